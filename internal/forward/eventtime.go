package forward

import (
	"encoding/binary"
	"time"
)

// AppendEventTime appends t as an EventTime: msgpack extension 0, holding seconds and
// nanoseconds. t must satisfy FitsEventTime.
func AppendEventTime(b []byte, t time.Time) []byte {
	b = append(b, 0xd7, 0)
	b = binary.BigEndian.AppendUint32(b, uint32(t.Unix()))
	return binary.BigEndian.AppendUint32(b, uint32(t.Nanosecond()))
}

// Fluent Bit reserves the last two seconds of EventTime for entries that open and close a group.
const (
	GroupStartSeconds = 0xFFFFFFFF
	GroupEndSeconds   = 0xFFFFFFFE
)

// FitsEventTime reports whether an EventTime can carry t: from 1970 to early 2106.
func FitsEventTime(t time.Time) bool {
	return t.Unix() >= 0 && t.Unix() < GroupEndSeconds
}
