package chunk

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A dictionary is given up if it has this many entries, and more than one for every two values.
// Doubles get longer: measurements have few digits, and so repeat in the long run.
const (
	dictionaryTrial       = 1024
	dictionaryTrialDouble = 32 << 10
)

// valueEncoder encodes the values of one column chunk that are not null, a page at a time.
type valueEncoder struct {
	kind     Kind
	encoding format.Encoding
	bounds   bounds

	indexes    map[string]int32
	dictionary []byte // plain
	total      int
	tooVaried  bool

	// The page so far, in the form that its encoding takes.
	count   int
	plain   []byte
	offsets []uint32
	numbers []int64
	chosen  []int32
	encoded []byte
}

func (e *valueEncoder) reset(c *Column, dictionary bool) {
	switch {
	case dictionary:
		e.encoding = format.RLEDictionary
	case c.Kind == Int || c.Kind == Timestamp:
		e.encoding = format.DeltaBinaryPacked
	case c.Kind == Text && c.Layout == Ordered:
		e.encoding = format.DeltaByteArray
	default:
		e.encoding = format.Plain
	}
	e.kind, e.bounds = c.Kind, bounds{kind: c.Kind, none: c.Layout == Varied && c.Kind == Text}
	e.indexes, e.dictionary, e.total, e.tooVaried = map[string]int32{}, e.dictionary[:0], 0, false
	e.emptyPage()
}

func (e *valueEncoder) emptyPage() {
	e.count, e.plain, e.offsets, e.numbers, e.chosen = 0, e.plain[:0], append(e.offsets[:0], 0), e.numbers[:0], e.chosen[:0]
}

func (e *valueEncoder) isFull() bool { return e.count >= pageValues || len(e.plain) >= pageBytes }

// add takes a value at least once, and up to count times while the page has room. It says how often.
func (e *valueEncoder) add(cell []byte, count int) (taken int) {
	if taken = max(1, min(count, pageValues-e.count)); e.encoding == format.RLEDictionary {
		e.chosen = appendRepeated(e.chosen, e.indexOf(cell), taken)
		e.count, e.total = e.count+taken, e.total+taken
		return taken
	}
	if e.encoding == format.DeltaBinaryPacked {
		n := number(cell)
		e.bounds.includeNumber(cell, n)
		e.numbers, e.count = appendRepeated(e.numbers, n, taken), e.count+taken
		return taken
	}
	e.bounds.include(cell)
	for taken = 0; taken == 0 || taken < count && !e.isFull(); taken++ {
		switch {
		case e.encoding == format.DeltaByteArray:
			e.plain = append(e.plain, cell...)
			e.offsets = append(e.offsets, uint32(len(e.plain)))
		case e.kind == Bool:
			if e.count%8 == 0 {
				e.plain = append(e.plain, 0)
			}
			e.plain[e.count/8] |= byte(bit(number(cell) != 0)) << (e.count % 8)
		default:
			e.plain = appendPlain(e.plain, e.kind, cell)
		}
		e.count++
	}
	return taken
}

// addLength is add for a plain text whose bytes the caller puts at the page's end.
func (e *valueEncoder) addLength(cell []byte) {
	e.bounds.include(cell)
	e.plain = binary.LittleEndian.AppendUint32(e.plain, uint32(len(cell)))
	e.count++
}

func appendRepeated[T int32 | int64](to []T, value T, count int) []T {
	for range count {
		to = append(to, value)
	}
	return to
}

func (e *valueEncoder) indexOf(cell []byte) int32 {
	index, known := e.indexes[string(cell)]
	if !known {
		index = int32(len(e.indexes))
		e.indexes[string(cell)], e.dictionary = index, appendPlain(e.dictionary, e.kind, cell)
		e.bounds.include(cell)
		if index > dictionaryTrial && int(index) > e.total/2 && (e.kind != Double || index > dictionaryTrialDouble) {
			e.tooVaried = true
		}
	}
	return index
}

// take gives the page's values, which are valid until the next call, and starts another page.
func (e *valueEncoder) take() (_ []byte, err error) {
	defer e.emptyPage()
	switch e.encoding {
	case format.RLEDictionary:
		e.encoded, err = parquet.RLEDictionary.EncodeInt32(e.encoded, e.chosen)
	case format.DeltaBinaryPacked:
		e.encoded, err = parquet.DeltaBinaryPacked.EncodeInt64(e.encoded, e.numbers)
	case format.DeltaByteArray:
		e.encoded, err = parquet.DeltaByteArray.EncodeByteArray(e.encoded, e.plain, e.offsets)
	default:
		return e.plain, nil
	}
	return e.encoded, err
}

func number(cell []byte) int64 {
	n, _ := binary.Varint(cell)
	return n
}

func appendPlain(to []byte, kind Kind, cell []byte) []byte {
	switch kind {
	case Text:
		return append(binary.LittleEndian.AppendUint32(to, uint32(len(cell))), cell...)
	case Double:
		return append(to, cell...)
	case Int32:
		return binary.LittleEndian.AppendUint32(to, uint32(number(cell)))
	case Bool:
		return append(to, byte(bit(number(cell) != 0)))
	default:
		return binary.LittleEndian.AppendUint64(to, uint64(number(cell)))
	}
}
