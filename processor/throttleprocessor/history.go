package throttleprocessor

import (
	"encoding/binary"
	"iter"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/pattern"
)

const historySize = 4 << 20

// An entry is the position of its group's previous one, a time, a length, a severity, and then the message.
const (
	timeAt      = 8
	lengthAt    = 16
	severityAt  = 18
	entryHeader = 19
	entryRoom   = entryHeader + pattern.MaxMessage + 32 // the writer may overshoot by one number
	refused     = 1<<64 - 1                             // in place of the time
)

// position counts the bytes ever written to a history. Zero is no entry.
type position uint64

// history is a ring of the newest messages that passed, chained by group. Copying a message costs
// far less than masking it, so patterns are worked out only once a group is over its limit.
type history struct {
	ring []byte
	head position
}

func newHistory() *history { return &history{ring: make([]byte, historySize), head: 1} }

func (h *history) add(previous position, now time.Duration, record plog.LogRecord) position {
	if left := historySize - h.head%historySize; left < entryRoom {
		h.head += left
	}
	at := h.head
	entry := h.ring[at%historySize:][:entryRoom:entryRoom]
	length := len(pattern.AppendMessage(entry[entryHeader:entryHeader], record))
	binary.LittleEndian.PutUint64(entry, uint64(previous))
	binary.LittleEndian.PutUint64(entry[timeAt:], uint64(now))
	binary.LittleEndian.PutUint16(entry[lengthAt:], uint16(length))
	entry[severityAt] = byte(record.SeverityNumber())
	h.head += position(entryHeader + length)
	return at
}

// chain gives a group's entries that are newer than after and not yet overwritten, newest first.
func (h *history) chain(newest, after position) iter.Seq2[position, entry] {
	return func(yield func(position, entry) bool) {
		for at := newest; at > after && h.head+entryRoom <= at+historySize; {
			e := entry(h.ring[at%historySize:])
			if !yield(at, e) {
				return
			}
			at = position(binary.LittleEndian.Uint64(e))
		}
	}
}

// entry points into the ring, and is valid until the next add.
type entry []byte

func (e entry) message() []byte {
	return e[entryHeader:][:binary.LittleEndian.Uint16(e[lengthAt:])]
}

func (e entry) severity() plog.SeverityNumber { return plog.SeverityNumber(e[severityAt]) }

// passedAt gives false for a message whose batch was refused.
func (e entry) passedAt() (time.Duration, bool) {
	at := binary.LittleEndian.Uint64(e[timeAt:])
	return time.Duration(at), at != refused
}

func (e entry) refuse() { binary.LittleEndian.PutUint64(e[timeAt:], refused) }
