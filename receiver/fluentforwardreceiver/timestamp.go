package fluentforwardreceiver

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/tinylib/msgp/msgp"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

const (
	extEventTime = 0x00 // Forward's own
	extTimestamp = 0xff // msgpack's standard one, type -1

	nanosPerSecond = 1_000_000_000
	// maxSeconds is in the year 2262, the last that int64 nanoseconds reach.
	maxSeconds = math.MaxInt64/nanosPerSecond - 5
)

// instant is a time as it was sent, which may be out of pdata's range.
type instant struct {
	seconds int64
	nanos   uint32
}

func (i instant) timestamp() (_ pcommon.Timestamp, inRange bool) {
	if i.seconds < 0 || i.seconds > maxSeconds {
		return 0, false
	}
	return pcommon.Timestamp(i.seconds*nanosPerSecond + int64(i.nanos)), true
}

// readInstant reads the time that b starts with. A nil is the zero time.
func readInstant(b []byte) (_ instant, isTime bool) {
	switch t := readToken(b); t.kind {
	case kindNil:
		return instant{}, true
	case kindInt, kindUint:
		seconds, _, err := msgp.ReadInt64Bytes(b)
		if err != nil {
			seconds = math.MaxInt64
		}
		return instant{seconds: seconds}, true
	case kindFloat:
		seconds, _, _ := msgp.ReadFloat64Bytes(b)
		return floatInstant(seconds), true
	case kindExt:
		return extInstant(b[t.head-1], b[t.head:t.head+t.length])
	default:
		return instant{}, false
	}
}

func extInstant(extType byte, data []byte) (_ instant, isTime bool) {
	be := binary.BigEndian
	switch {
	case extType == extEventTime && len(data) == 8:
		return instant{int64(be.Uint32(data)), be.Uint32(data[4:])}, true
	case extType != extTimestamp:
	case len(data) == 4:
		return instant{seconds: int64(be.Uint32(data))}, true
	case len(data) == 8:
		return instant{int64(be.Uint64(data) & (1<<34 - 1)), be.Uint32(data) >> 2}, true
	case len(data) == 12:
		return instant{int64(be.Uint64(data[4:])), be.Uint32(data)}, true
	}
	return instant{}, false
}

// floatInstant goes through the shortest decimal form, so that the sender's .123 does not become
// the .122999906 that the nearest float holds.
func floatInstant(seconds float64) instant {
	if math.IsNaN(seconds) || seconds < 0 || seconds > maxSeconds {
		return instant{seconds: math.MaxInt64}
	}
	_, fraction, _ := bytes.Cut(strconv.AppendFloat(make([]byte, 0, 32), seconds, 'f', -1, 64), []byte("."))
	i := instant{seconds: int64(seconds)}
	for place := range 9 {
		i.nanos *= 10
		if place < len(fraction) {
			i.nanos += uint32(fraction[place] - '0')
		}
	}
	return i
}
