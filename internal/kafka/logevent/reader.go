package logevent

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/fresnel/fresnel/internal/spell"
)

var errShort = errors.New("it ends too soon")

// reader takes Avro's values off a message. After an error it gives zeros, so that callers check once.
// The strings that it gives are views of the message.
type reader struct {
	rest string
	err  error
}

func (r *reader) check(err error) {
	if err != nil && r.err == nil {
		r.rest, r.err = "", err
	}
}

func (r *reader) take(n int64) (taken string) {
	if n < 0 || n > int64(len(r.rest)) {
		r.check(errShort)
		return ""
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *reader) long() int64 {
	if len(r.rest) > 0 && r.rest[0] < 0x80 {
		zigzag := int64(r.rest[0])
		r.rest = r.rest[1:]
		return zigzag>>1 ^ -(zigzag & 1)
	}
	n, size := binary.Varint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		r.check(errors.New("a number is cut short or too long"))
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) double() float64 {
	var bits [8]byte
	copy(bits[:], r.take(8))
	return math.Float64frombits(binary.LittleEndian.Uint64(bits[:]))
}

func (r *reader) bytes() string { return r.take(r.long()) }

func (r *reader) text() string {
	s, err := spell.ParseText(r.bytes())
	r.check(err)
	return s
}

// branch reads which of a union's types follows.
func (r *reader) branch(of int64) int64 {
	n := r.long()
	if n < 0 || n >= of {
		r.check(fmt.Errorf("a union of %d types has branch %d", of, n))
		return 0
	}
	return n
}

// present reads the start of a value that may be null.
func (r *reader) present() bool { return r.branch(2) == 1 }

func (r *reader) id(name string, into []byte) {
	digits := r.bytes()
	if digits == "" {
		return
	}
	if len(digits) == 2*len(into) {
		if _, err := hex.Decode(into, []byte(digits)); err == nil {
			return
		}
	}
	r.check(fmt.Errorf("%s is not %d hex digits", name, 2*len(into)))
}

// items yields once for each item of an array, with the number left in its block.
func (r *reader) items() iter.Seq[int] {
	return func(yield func(int) bool) {
		for count := r.long(); count != 0; count = r.long() {
			if count < 0 {
				count = -count
				r.long() // the block's size in bytes
			}
			// Every item takes a byte at least, so a count that lies costs nothing.
			if count < 0 || count > int64(len(r.rest)) {
				r.check(errShort)
			}
			for ; count > 0 && r.err == nil; count-- {
				if !yield(int(count)) {
					return
				}
			}
		}
	}
}
