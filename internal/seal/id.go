package seal

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"sync/atomic"
)

// ID names one record for ever. It is written as two runs of 16 hex digits around a dash, so that
// a stream's ids sort in order as text.
type ID struct {
	Stream   uint64
	Sequence uint64
}

const idLength = 16 + 1 + 16

func (id ID) String() string { return string(id.append(nil)) }

func (id ID) append(dst []byte) []byte {
	var raw [8]byte
	dst = append(hex.AppendEncode(dst, binary.BigEndian.AppendUint64(raw[:0], id.Stream)), '-')
	return hex.AppendEncode(dst, binary.BigEndian.AppendUint64(raw[:0], id.Sequence))
}

// Stream hands out ids, from sequence number 0. It is safe for concurrent use.
type Stream struct {
	id   uint64
	next atomic.Uint64
}

// NewStream starts a stream with a random id. Streams never resume, so no state has to outlive a process.
func NewStream() *Stream {
	var random [8]byte
	rand.Read(random[:])
	return &Stream{id: binary.BigEndian.Uint64(random[:])}
}

// Reserve gives the first of n consecutive ids.
func (s *Stream) Reserve(n int) ID {
	return ID{Stream: s.id, Sequence: s.next.Add(uint64(n)) - uint64(n)}
}
