package fluentforwardreceiver

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/semaphore"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/forward"
)

const (
	jsonSpace = " \t\r\n"
	// maxZstdWindow is twice what the levels up to 19 use.
	maxZstdWindow = 16 << 20
)

// unpacker turns compressed payloads and JSON frames into plain msgpack.
type unpacker struct {
	space *space
	limit bytesize.Size
	// turns bounds the working memory, which the budget does not see.
	turns *semaphore.Weighted
	tools sync.Pool
}

type unpackTools struct {
	gzip    gzip.Reader
	zstd    *zstd.Decoder
	scratch [spillBufferSize]byte
}

func newUnpacker(cfg *Config, s *space) *unpacker {
	turns := min(max(int64(cfg.Limits.Memory/(24*bytesize.MiB)), 1), int64(runtime.GOMAXPROCS(0)))
	return &unpacker{
		space: s,
		limit: cfg.Limits.MaxExpandedSize,
		turns: semaphore.NewWeighted(turns),
		tools: sync.Pool{New: func() any { return new(unpackTools) }},
	}
}

// decompress expands all of payload, so that its size and checksum are known to be good before
// any of it is delivered.
func (u *unpacker) decompress(ctx context.Context, out *unpacked, method string, payload []byte) error {
	if err := u.turns.Acquire(ctx, 1); err != nil {
		return err
	}
	defer u.turns.Release(1)
	tools := u.tools.Get().(*unpackTools)
	defer u.tools.Put(tools)

	source := bytes.NewReader(payload)
	defer source.Reset(nil) // The pooled decoders must not keep the frame alive.
	stream, err := tools.open(method, source)
	out.expected = 4 * int64(len(payload))
	for size := 0; err == nil; {
		var n int
		n, err = stream.Read(tools.scratch[:])
		if size += n; bytesize.Size(size) > u.limit {
			return refuse(reasonMaxExpandedSize, "a %s payload expands past limits::max_expanded_size (%v)", method, u.limit)
		}
		if writeErr := out.append(ctx, tools.scratch[:n]); writeErr != nil {
			return writeErr
		}
	}
	if !errors.Is(err, io.EOF) {
		return refuse(reasonMalformed, "cannot expand a payload compressed with %.32q: %v", method, err)
	}
	return nil
}

func (t *unpackTools) open(method string, source io.Reader) (_ io.Reader, err error) {
	switch method {
	case "gzip":
		return &t.gzip, t.gzip.Reset(source)
	case "zstd":
		if t.zstd == nil {
			// With a concurrency of 1 it starts no goroutines, and needs no Close.
			t.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
			if err != nil {
				return nil, err
			}
		}
		return t.zstd, t.zstd.Reset(source)
	}
	return nil, errors.New("only gzip and zstd are known")
}

// translate turns whole JSON frames into msgpack, and counts those that are not valid.
func (u *unpacker) translate(ctx context.Context, out *unpacked, text []byte) (broken int, err error) {
	if err := u.turns.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer u.turns.Release(1)

	out.expected = int64(len(text))
	var frame []byte
	for {
		// Whatever precedes a bracket is white space, a null sent as a heartbeat, or rubbish.
		start := bytes.IndexAny(text, "[{")
		if start < 0 {
			start = len(text)
		}
		if len(bytes.Trim(text[:start], jsonSpace+"nul")) > 0 {
			broken++
		}
		if text = text[start:]; len(text) == 0 {
			return broken, nil
		}
		size, _, _ := new(jsonScanner).scan(text)
		var valid bool
		if frame, _, valid = forward.AppendJSON(frame[:0], text[:size]); !valid {
			broken++
		}
		if err := out.append(ctx, frame); err != nil {
			return broken, err
		}
		text = text[size:]
	}
}

// unpacked is an unpacker's output: in memory while there is room, and then on disk.
type unpacked struct {
	space    *space
	expected int64 // a guess at the final size
	buf      buffer
	spill    *spillFile
}

func (u *unpacked) append(ctx context.Context, b []byte) error {
	if need := int64(len(u.buf.data) + len(b)); u.spill == nil && need > int64(cap(u.buf.data)) {
		size := max(min(max(2*int64(cap(u.buf.data)), u.expected), u.space.maxBuffer), need)
		err := u.space.await(ctx, func() (err error) {
			if !u.space.resize(&u.buf, size) {
				u.spill, err = u.space.newSpillFile()
			}
			return err
		})
		if err == nil && u.spill != nil {
			err = u.spill.append(ctx, u.buf.data)
			u.space.release(&u.buf)
		}
		if err != nil {
			return err
		}
	}
	if u.spill != nil {
		return u.spill.append(ctx, b)
	}
	u.buf.data = append(u.buf.data, b...)
	return nil
}

// block returns the output. It is valid until close.
func (u *unpacked) block() (block, error) {
	if u.spill != nil {
		return u.spill.block()
	}
	return block{data: u.buf.data}, nil
}

func (u *unpacked) close() {
	u.spill.close()
	u.space.release(&u.buf)
}
