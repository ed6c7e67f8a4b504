package seal

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"fmt"

	"github.com/zeebo/xxh3"
)

// StreamID names one run of a sealer. It is random, so no state has to outlive a process.
type StreamID uint64

// Foreign stands for the stream of every id that no sealer of ours made.
const Foreign StreamID = 0

// NewStream never gives Foreign.
func NewStream() (stream StreamID) {
	for stream == Foreign {
		var random [8]byte
		rand.Read(random[:])
		stream = StreamID(binary.BigEndian.Uint64(random[:]))
	}
	return stream
}

func (s StreamID) String() string { return string(appendHex(nil, uint64(s))) }

// MarshalText gives 16 hex digits.
func (s StreamID) MarshalText() ([]byte, error) { return appendHex(nil, uint64(s)), nil }

// UnmarshalText takes only what MarshalText gives.
func (s *StreamID) UnmarshalText(text []byte) error {
	n, ok := parseHex(text)
	if *s = StreamID(n); !ok {
		return fmt.Errorf("%.50q is not a stream's id", text)
	}
	return nil
}

// ID names one record for ever. It is written as two runs of 16 hex digits around a dash, so that
// a stream's ids sort in order as text.
type ID struct {
	Stream   StreamID
	Sequence uint64
}

// Bookkeeping is the first sequence number of ledger entries and receipts. No sender's record is
// given one, so a sender cannot have such a record of its own making sealed.
const Bookkeeping uint64 = 1 << 63

// IsBookkeeping reports whether the id is that of a ledger entry or a receipt.
func (id ID) IsBookkeeping() bool { return id.Sequence >= Bookkeeping }

const (
	hexLength = 16
	idLength  = hexLength + 1 + hexLength
)

func (id ID) String() string { return string(id.append(nil)) }

func (id ID) append(dst []byte) []byte {
	return appendHex(append(appendHex(dst, uint64(id.Stream)), '-'), id.Sequence)
}

// ParseID reads an id. Any other text becomes a number in the stream Foreign, which tells it from
// others but for a chance of one in 2^63.
func ParseID[T string | []byte](text T) ID {
	if len(text) == idLength && text[hexLength] == '-' {
		stream, ok1 := parseHex(text[:hexLength])
		sequence, ok2 := parseHex(text[hexLength+1:])
		if ok1 && ok2 {
			return ID{StreamID(stream), sequence}
		}
	}
	return ID{Foreign, xxh3.HashString(string(text)) % Bookkeeping}
}

func appendHex(dst []byte, n uint64) []byte {
	var raw [8]byte
	return hex.AppendEncode(dst, binary.BigEndian.AppendUint64(raw[:0], n))
}

// digits has each lower-case hex digit's value plus one.
var digits = [256]byte{'0': 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 'a': 11, 12, 13, 14, 15, 16}

// parseHex is strconv.ParseUint for one spelling only, and several times as fast.
func parseHex[T string | []byte](text T) (n uint64, ok bool) {
	if len(text) != hexLength {
		return 0, false
	}
	var invalid byte
	for i := range hexLength {
		digit := digits[text[i]] - 1
		n, invalid = n<<4|uint64(digit), invalid|digit
	}
	return n, invalid < 16
}
