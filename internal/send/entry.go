package send

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/fresnel/fresnel/internal/forward"
)

// appendEntry appends a line as [time, record].
func appendEntry(b []byte, l line, now time.Time) []byte {
	b = msgp.AppendArrayHeader(b, 2)
	timeAt := len(b)
	b = forward.AppendEventTime(b, now)

	if l.ordinal > 0 {
		// These are the marks that Docker puts on the pieces of a long line.
		b = msgp.AppendStringFromBytes(msgp.AppendString(msgp.AppendMapHeader(b, 5), "message"), l.text)
		for _, s := range []string{
			"partial_message", "true", "partial_id", l.pieceID,
			"partial_ordinal", strconv.Itoa(l.ordinal), "partial_last", strconv.FormatBool(l.last),
		} {
			b = msgp.AppendString(b, s)
		}
		return b
	}
	if withObject, ok := appendObject(b, l.text); ok {
		if own, ok := ownTime(withObject[len(b):]); ok {
			forward.AppendEventTime(withObject[:timeAt], own) // overwrites now, in place
		}
		return withObject
	}
	return msgp.AppendStringFromBytes(msgp.AppendString(msgp.AppendMapHeader(b, 1), "message"), l.text)
}

// appendObject appends text as a map, if it is a JSON object that the receiver will take as one.
func appendObject(b, text []byte) (_ []byte, ok bool) {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, false
	}
	const entryRoom = 16 // for the array and the time around the record
	out, weight, valid := forward.AppendJSON(b, text)
	return out, valid && weight.Depth <= forward.DefaultMaxDepth &&
		weight.Values+entryRoom <= forward.MaxRecordValues &&
		len(out)-len(b)+entryRoom <= forward.DefaultMaxRecordSize
}

// ownTime returns the time that a record's time fields give, if all that can be read agree.
func ownTime(record []byte) (own time.Time, ok bool) {
	pairs, rest, _ := msgp.ReadMapHeaderBytes(record)
	for range pairs {
		key, value, _ := msgp.ReadStringZC(rest)
		rest, _ = msgp.Skip(value)
		if !isTimeKey(key) {
			continue
		}
		t := readTime(value)
		if !forward.FitsEventTime(t) {
			continue
		}
		if ok && !t.Equal(own) {
			return time.Time{}, false
		}
		own, ok = t, true
	}
	return own, ok
}

func isTimeKey(key []byte) bool {
	for _, name := range []string{"time", "timestamp", "@timestamp", "ts", "@t"} {
		if bytes.EqualFold(key, []byte(name)) {
			return true
		}
	}
	return false
}

// readTime returns the zero time for a value that could mean more than one instant.
func readTime(value []byte) time.Time {
	if text, _, err := msgp.ReadStringBytes(value); err == nil {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
			if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
				return t
			}
		}
		return time.Time{}
	}
	whole, _, err := msgp.ReadInt64Bytes(value)
	fraction := 0.0
	if err != nil {
		f, _, err := msgp.ReadFloat64Bytes(value)
		if err != nil || math.Abs(f) >= math.MaxInt64 {
			return time.Time{}
		}
		whole, fraction = int64(f), f-math.Trunc(f)
	}
	// From 2001 to 2096, counts of seconds, milliseconds, microseconds and nanoseconds do not overlap.
	for unit := time.Second; unit > 0; unit /= 1000 {
		if seconds := whole / int64(time.Second/unit); seconds >= 1e9 && seconds < 4e9 {
			// A float's digits below a microsecond are noise.
			return time.Unix(0, whole*int64(unit)).Add(time.Duration(fraction * float64(unit)).Round(time.Microsecond))
		}
	}
	return time.Time{}
}
