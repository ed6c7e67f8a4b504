package fluentforwardreceiver

import (
	"encoding/binary"
	"iter"
	"unsafe"
)

// The msgp library reads numbers for us, but it cannot resume inside a value or weigh one.
// This file reads the headers for that. Apart from readToken and measure, its functions take only
// bytes that measure or a scanner has already walked.

type kind uint8

const (
	kindInvalid kind = iota
	kindNil
	kindBool
	kindInt
	kindUint
	kindFloat
	kindText // str and bin: senders use them interchangeably
	kindExt
	kindArray
	kindMap
)

const emptyMap = 0x80

// format is what a value's first byte says about it.
type format struct {
	kind       kind
	head       uint8 // bytes before the data or the members; all the bytes of a number
	lengthSize uint8 // bytes of the length that follows the first byte
	length     uint8 // the length, if the first byte implies it
}

var formats = func() (f [256]format) {
	for i := range uint8(128) {
		f[i] = format{kind: kindInt, head: 1}
	}
	for i := range uint8(32) {
		f[0xa0+i] = format{kind: kindText, head: 1, length: i}
		f[0xe0+i] = format{kind: kindInt, head: 1}
	}
	for i := range uint8(16) {
		f[0x80+i] = format{kind: kindMap, head: 1, length: i}
		f[0x90+i] = format{kind: kindArray, head: 1, length: i}
	}
	for i := range uint8(5) {
		f[0xd4+i] = format{kind: kindExt, head: 2, length: 1 << i}
	}
	for i := range uint8(4) {
		f[0xcc+i] = format{kind: kindUint, head: 1 + 1<<i}
		f[0xd0+i] = format{kind: kindInt, head: 1 + 1<<i}
	}
	for i := range uint8(3) {
		f[0xc4+i] = format{kind: kindText, head: 1 + 1<<i, lengthSize: 1 << i}
		f[0xd9+i] = f[0xc4+i]
		f[0xc7+i] = format{kind: kindExt, head: 2 + 1<<i, lengthSize: 1 << i}
	}
	for i := range uint8(2) {
		f[0xc2+i] = format{kind: kindBool, head: 1}
		f[0xca+i] = format{kind: kindFloat, head: 1 + 4<<i}
		f[0xdc+i] = format{kind: kindArray, head: 1 + 2<<i, lengthSize: 2 << i}
		f[0xde+i] = format{kind: kindMap, head: 1 + 2<<i, lengthSize: 2 << i}
	}
	f[0xc0] = format{kind: kindNil, head: 1}
	f[0xc1] = format{kind: kindInvalid, head: 1}
	return f
}()

// token is a value's header.
type token struct {
	kind   kind
	head   int64
	length int64 // bytes of text or of an extension, members of an array, pairs of a map
}

// readToken reads the header at the start of b. It is zero if b is too short to hold it.
func readToken(b []byte) token {
	if len(b) == 0 {
		return token{}
	}
	f := formats[b[0]]
	if len(b) < int(f.head) {
		return token{}
	}
	t := token{kind: f.kind, head: int64(f.head), length: int64(f.length)}
	switch f.lengthSize {
	case 1:
		t.length = int64(b[1])
	case 2:
		t.length = int64(binary.BigEndian.Uint16(b[1:]))
	case 4:
		t.length = int64(binary.BigEndian.Uint32(b[1:]))
	}
	return t
}

// members is the number of values directly inside an array or a map, keys included.
func (t token) members() int64 {
	if t.kind == kindMap {
		return 2 * t.length
	}
	return t.length
}

func (t token) isContainer() bool { return t.kind >= kindArray }

// kindOf returns the kind of the value that b starts with.
func kindOf(b []byte) kind {
	if len(b) == 0 {
		return kindInvalid
	}
	return formats[b[0]].kind
}

// extent is the weight of some values.
type extent struct {
	size       int64 // bytes
	values     int64 // values at every depth, keys included
	containers int64
}

// measure walks count values, and reports whether b holds them all. It needs no stack, so nesting cannot hurt it.
func measure(b []byte, count int64) (_ extent, ok bool) {
	var size, values, containers int64
	for ; values < count; values++ {
		if size >= int64(len(b)) {
			return extent{}, false
		}
		if c := b[size]; c&0xe0 == 0xa0 { // Most values are short strings.
			size += 1 + int64(c&0x1f)
			continue
		}
		switch t := readToken(b[size:]); {
		case t.kind == kindInvalid:
			return extent{}, false
		case t.isContainer():
			size, count, containers = size+t.head, count+t.members(), containers+1
		default:
			size += t.head + t.length
		}
	}
	return extent{size, values, containers}, size <= int64(len(b))
}

// cut splits b after its first value.
func cut(b []byte) (value, rest []byte) {
	if t := readToken(b); !t.isContainer() {
		return b[:t.head+t.length], b[t.head+t.length:]
	}
	e, _ := measure(b, 1)
	return b[:e.size], b[e.size:]
}

// nestsWithin reports whether the first value of b has at most depth levels of containers.
func nestsWithin(b []byte, depth int) (rest []byte, ok bool) {
	t := readToken(b)
	if !t.isContainer() {
		return b[t.head+t.length:], true
	}
	b, ok = b[t.head:], depth > 0
	for n := t.members(); n > 0 && ok; n-- {
		b, ok = nestsWithin(b, depth-1)
	}
	return b, ok
}

// dataOf returns the bytes of a str or bin, and nil for any other value.
func dataOf(b []byte) []byte {
	if t := readToken(b); t.kind == kindText {
		return b[t.head : t.head+t.length]
	}
	return nil
}

// view returns b as a string without copying it. The string is valid for as long as b is unchanged.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// pairs yields the keys and values of the map that b starts with, and nothing if it is no map.
func pairs(b []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		t := readToken(b)
		if t.kind != kindMap {
			return
		}
		rest := b[t.head:]
		for range t.length {
			var key, value []byte
			key, rest = cut(rest)
			value, rest = cut(rest)
			if !yield(key, value) {
				return
			}
		}
	}
}
