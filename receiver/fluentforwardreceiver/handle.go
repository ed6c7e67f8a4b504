package fluentforwardreceiver

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/fresnel/fresnel/internal/forward"
)

// maxBrokenFrames in a row mean that the peer speaks some other protocol.
const maxBrokenFrames = 8

// handleBlock adds the records of whole frames to the batch. An error ends the connection.
func (c *connection) handleBlock(ctx context.Context, frames block) error {
	if !c.reader.json {
		return c.handleFrames(ctx, frames)
	}
	out := unpacked{space: c.server.space}
	defer out.close()
	broken, err := c.server.unpacker.translate(ctx, &out, frames.data)
	if err != nil {
		return err
	}
	for range broken {
		c.server.telemetry.refused(ctx, c.peer, refuse(reasonMalformed, "a frame is not valid JSON"))
	}
	if frames, err = out.block(); err != nil {
		return err
	}
	defer c.batch.flush(ctx)
	return c.handleFrames(ctx, frames)
}

func (c *connection) handleFrames(ctx context.Context, frames block) error {
	for rest := frames.data; len(rest) > 0; {
		if kindOf(rest) == kindNil { // a heartbeat
			rest = rest[1:]
			continue
		}
		f, after, err := readFrame(rest)
		rest = after
		o := origin{metadata: f.metadata, borrowed: frames.borrowed}
		if f.chunk != nil {
			o.receipt = &receipt{}
			c.receipts = append(c.receipts, o.receipt)
		}
		if err == nil {
			c.brokenFrames = 0
			err = c.handleFrame(ctx, &f, o, int64(len(rest)))
		} else {
			c.brokenFrames++
		}
		if err == nil {
			continue
		}
		if o.receipt != nil {
			o.receipt.failed = true
		}
		// The frame's end is known, so the ones behind it are unharmed.
		r, refused := errors.AsType[*refusal](err)
		if !refused || c.brokenFrames > maxBrokenFrames {
			return err
		}
		c.server.telemetry.refused(ctx, c.peer, r)
	}
	return nil
}

// handleFrame handles a frame that has following more bytes behind it in its block.
func (c *connection) handleFrame(ctx context.Context, f *frame, o origin, following int64) error {
	if o.receipt != nil {
		o.receipt.ack = encodeAck(f.chunk, c.reader.json)
	} else {
		c.sendsBlind = true
	}
	if f.signal != 0 {
		c.server.telemetry.notLogs(ctx, c.peer, f.signal)
		return nil
	}
	o.tag = name(bytes.Clone(f.tag))

	if f.compression != "" {
		// The batch's budget must not be held while waiting for a turn or for room.
		c.batch.flush(ctx)
		out := unpacked{space: c.server.space}
		defer out.close()
		if err := c.server.unpacker.decompress(ctx, &out, f.compression, f.entries); err != nil {
			return err
		}
		payload, err := out.block()
		if err != nil {
			return err
		}
		defer c.batch.flush(ctx)
		f.entries, o.borrowed, following = payload.data, payload.borrowed, 0
	}
	return c.handleEntries(ctx, f, &o, following)
}

// handleEntries delivers nothing from a broken payload, because its sender will send it all again.
// To spare most payloads a walk, what is unread is checked only before a step that cannot be undone.
func (c *connection) handleEntries(ctx context.Context, f *frame, o *origin, following int64) error {
	cfg := c.server.config
	joining := o.receipt == nil && cfg.PartialLines.MaxSize > 0
	checked := f.mode != modePacked
	var counts [verdicts]int64
	for unread := f.entries; len(unread) > 0; {
		raw, size, v, rest := f.cutEntry(unread, &cfg.Limits)
		e := entry{raw, o}
		var p piece
		isPiece := false
		if v == isRecord && joining && o.group == nil {
			p, isPiece = readPiece(raw)
		}
		if v == isRecord && !checked && (isPiece || !c.batch.fits(e, size.cost())) {
			if checked = true; !isWhole(rest) {
				v = isBroken
			}
		}

		switch {
		case v == isBroken:
			c.batch.discard(int(counts[isRecord]))
			return refuse(reasonMalformed, "a packed payload ends inside an entry, or is not msgpack")
		case isPiece:
			c.joiner.add(e, p, size.cost())
		case v == isRecord:
			c.batch.add(ctx, e, size.cost(), int64(len(unread))+following)
		case v == isGroupStart:
			_, metadata, body := splitEntry(raw)
			o = o.within(&group{metadata, body, size.cost()})
		case v == isGroupEnd:
			o = o.within(nil)
		}
		counts[v]++
		unread = rest
	}
	c.reportSkipped(ctx, o, &counts)
	return nil
}

var errMalformedEntry = errors.New("an entry is not a time followed by a map")

func (c *connection) reportSkipped(ctx context.Context, o *origin, counts *[verdicts]int64) {
	t, limits := c.server.telemetry, &c.server.config.Limits
	t.dropped(ctx, c.peer, reasonMalformed, counts[isMalformed]+counts[isNoEntry], errMalformedEntry)
	if n := counts[isTooDeep]; n > 0 {
		t.dropped(ctx, c.peer, reasonMaxDepth, n, fmt.Errorf("a record nests deeper than limits::max_depth (%d)", limits.MaxDepth))
	}
	if n := counts[isTooLarge]; n > 0 {
		t.dropped(ctx, c.peer, reasonMaxRecordSize, n,
			fmt.Errorf("a record is over limits::max_record_size (%v), or has over %d keys and values", limits.MaxRecordSize, forward.MaxRecordValues))
	}
	if o.receipt != nil && counts[isNoEntry]+counts[isTooDeep]+counts[isTooLarge] > 0 {
		o.receipt.refused = true
	}
}
