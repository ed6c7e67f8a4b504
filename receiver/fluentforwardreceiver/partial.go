package fluentforwardreceiver

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"
)

// The keys of a piece of a line that Docker has split.
const (
	keyLog            = "log"
	keyPartialMessage = "partial_message"
	keyPartialID      = "partial_id"
	keyPartialOrdinal = "partial_ordinal"
	keyPartialLast    = "partial_last"
)

// maxOpenLines bounds the lines that one connection has unfinished. Docker has two at most for
// each container: standard output and standard error.
const maxOpenLines = 256

// piece is one part of a split line. Its fields are views of the entry.
type piece struct {
	id      string
	ordinal int // from 1; 0 if it is not given
	last    bool
	text    []byte
}

// readPiece reports whether an entry is a piece. Docker sends the marks as strings; a relay may
// have given them types.
func readPiece(raw []byte) (p piece, ok bool) {
	if !bytes.Contains(raw, []byte(keyPartialID)) {
		return p, false
	}
	_, _, record := splitEntry(raw)
	texts, hasLast := 0, false
	for key, value := range pairs(record) {
		switch view(dataOf(key)) {
		case keyLog:
			p.text, texts = dataOf(value), texts+1
		case keyPartialID:
			p.id = view(dataOf(value))
		case keyPartialOrdinal:
			word, _ := decodeKey(value)
			p.ordinal, _ = strconv.Atoi(word)
		case keyPartialLast:
			word, _ := decodeKey(value)
			p.last, hasLast = word == "true", true
		}
	}
	return p, p.id != "" && texts == 1 && p.text != nil && hasLast
}

// line is consecutive pieces. It owns its memory.
type line struct {
	id       string
	first    entry // gives the time and the other keys
	cost     int64 // of first
	charged  int64 // for first
	text     buffer
	from, to int // ordinals
	ended    bool
	expires  time.Duration
}

// joiner joins one connection's split lines. When a line cannot be completed, what there is of it
// is passed on with its partial_* keys, so nothing is lost and a reader can still join it.
type joiner struct {
	config *PartialLinesConfig
	room   room
	emit   func(e entry, cost int64, whole bool)

	lines []*line // oldest first
	// clock runs only while the connection waits for its sender, so that back-pressure does not
	// expire a line whose next piece lies unread.
	clock time.Duration
}

// add takes an entry that readPiece recognised.
func (j *joiner) add(e entry, p piece, cost int64) {
	var l *line
	if i := slices.IndexFunc(j.lines, func(l *line) bool { return l.id == p.id && l.first.origin.tag == e.origin.tag }); i >= 0 {
		if l = j.lines[i]; (p.ordinal != 0 && p.ordinal != l.to+1) || !j.extend(l, p) {
			j.finish(l)
			l = nil
		}
	}
	if l == nil {
		if l = j.open(e, p, cost); l == nil {
			j.emit(e, cost, false)
			return
		}
	}
	if l.ended {
		j.finish(l)
	}
}

// open starts a line, or returns nil if there is no room for it.
func (j *joiner) open(e entry, p piece, cost int64) *line {
	if len(j.lines) == maxOpenLines {
		j.finish(j.lines[0])
	}
	from := max(p.ordinal, 1)
	l := &line{id: strings.Clone(p.id), cost: cost, from: from, to: from - 1, expires: j.clock + j.config.Timeout}
	l.charged = int64(len(e.raw)+len(e.origin.metadata)+len(e.origin.tag)) + recordCost
	if !j.room.memory.TryAcquire(l.charged) {
		return nil
	}
	if !j.extend(l, p) {
		j.room.memory.Release(l.charged)
		return nil
	}
	l.first = entry{bytes.Clone(e.raw), &origin{tag: e.origin.tag, metadata: bytes.Clone(e.origin.metadata)}}
	j.lines = append(j.lines, l)
	return l
}

// extend appends a piece, if the line's limit and the memory allow.
func (j *joiner) extend(l *line, p piece) bool {
	need, limit := int64(len(l.text.data)+len(p.text)), int64(j.config.MaxSize)
	if need > limit {
		return false
	}
	if need > int64(cap(l.text.data)) && !j.room.resize(&l.text, max(need, min(2*need, limit, j.room.maxBuffer))) {
		return false
	}
	l.text.data = append(l.text.data, p.text...)
	l.to, l.ended = l.to+1, p.last
	return true
}

// finish emits a line as one entry, whole or not.
func (j *joiner) finish(l *line) {
	j.lines = slices.DeleteFunc(j.lines, func(other *line) bool { return other == l })
	whole := l.ended && l.from == 1

	_, _, record := splitEntry(l.first.raw)
	fields := make([]byte, 0, len(record)+len(l.text.data))
	var count uint32
	for key, value := range pairs(record) {
		switch k := view(dataOf(key)); {
		case k == keyLog:
			fields = msgp.AppendStringFromBytes(append(fields, key...), l.text.data)
		case whole && (k == keyPartialMessage || k == keyPartialID || k == keyPartialOrdinal || k == keyPartialLast):
			continue
		case k == keyPartialLast:
			fields = msgp.AppendString(append(fields, key...), strconv.FormatBool(l.ended))
		default:
			fields = append(append(fields, key...), value...)
		}
		count++
	}
	raw := slices.Concat(l.first.raw[:len(l.first.raw)-len(record)], msgp.AppendMapHeader(nil, count), fields)
	j.emit(entry{raw, l.first.origin}, l.cost+int64(len(l.text.data)), whole)
	j.room.release(&l.text)
	j.room.memory.Release(l.charged)
}

// wake returns when the oldest line expires if the sender stays silent, or zero if there is none.
func (j *joiner) wake(now time.Time) time.Time {
	if len(j.lines) == 0 {
		return time.Time{}
	}
	return now.Add(j.lines[0].expires - j.clock)
}

// expire emits the lines that have waited too long.
func (j *joiner) expire() {
	for len(j.lines) > 0 && j.lines[0].expires <= j.clock {
		j.finish(j.lines[0])
	}
}

func (j *joiner) close() {
	for len(j.lines) > 0 {
		j.finish(j.lines[0])
	}
}
