package chunk

import (
	"encoding/binary"
	"math"
	"slices"
)

// A column is a series of steps. Each starts with a varint: a count, shifted left over one of these.
const (
	stepValue  = 0 // one row; the count is the length of the value that follows
	stepRepeat = 1 // rows that hold the last value again
	stepSkip   = 2 // rows that hold nothing
	stepBits   = 2
)

// mostKept is the largest buffer that is kept for use again.
const mostKept = 4 << 20

// Builder collects rows. Set each of a row's columns at most once, then call EndRow.
type Builder struct {
	vectors []vector
	added   map[string]int // columns beyond the fixed ones, by name
	fixed   int
	rows    int
	size    int
	spelled int64
}

// vector is one column's steps.
type vector struct {
	column  *Column
	steps   []byte
	last    int   // where the last value starts; it ends steps. Zero if there is none to repeat
	number  int64 // the last value, if Int set it
	repeats int   // rows that repeat the last value and are not in steps yet
	rows    int   // rows covered by steps and repeats
}

// adjoins reports whether the row after so many could repeat the last value.
func (v *vector) adjoins(rows int) bool { return v.last != 0 && v.rows == rows }

// NewBuilder starts a chunk. The fixed columns are addressed by their index.
func NewBuilder(fixed []Column) *Builder {
	b := &Builder{vectors: make([]vector, len(fixed)), fixed: len(fixed), added: map[string]int{}}
	for i := range fixed {
		b.vectors[i].column = &fixed[i]
	}
	return b
}

// Add gives the index of a column that is not one of the fixed ones. It holds until Finish.
func (b *Builder) Add(c *Column) int {
	i, ok := b.added[c.Name]
	if !ok {
		i = len(b.vectors)
		b.added[c.Name] = i
		if i < cap(b.vectors) {
			b.vectors = b.vectors[:i+1] // keeps an earlier chunk's buffer
		} else {
			b.vectors = append(b.vectors, vector{})
		}
		b.vectors[i].column = c
	}
	return i
}

// Text sets a Text column.
func (b *Builder) Text(column int, s string) { put(b, column, s) }

// Bytes sets a Text column, or a list column from a List.
func (b *Builder) Bytes(column int, p []byte) { put(b, column, p) }

// Take is Bytes for a buffer, which it gives back empty. One that is too large to keep becomes the column's own.
func (b *Builder) Take(column int, buffer []byte) []byte {
	v := &b.vectors[column]
	if cap(buffer) <= mostKept || isRepeat(v, b.rows, buffer) {
		put(b, column, buffer)
		return Emptied(buffer)
	}
	b.beginValue(v, len(buffer))
	v.steps = slices.Insert(buffer, 0, v.steps...)
	return nil
}

// Int sets an Int, Int32 or Timestamp column.
func (b *Builder) Int(column int, n int64) {
	if v := &b.vectors[column]; n != 0 || !v.column.Required {
		b.putNumber(v, n)
	}
}

// putNumber is put for a varint, which it need not spell to see a repeat.
func (b *Builder) putNumber(v *vector, n int64) {
	if v.adjoins(b.rows) && v.number == n {
		b.repeat(v, 1)
		return
	}
	v.catchUp(b.rows)
	v.last, v.number = len(v.steps)+1, n
	v.steps = binary.AppendVarint(append(v.steps, 0), n)
	size := len(v.steps) - v.last
	v.steps[v.last-1] = byte(size<<stepBits | stepValue) // a varint is so short that its step takes one byte
	v.rows++
	b.size, b.spelled = b.size+size+2, b.spelled+int64(size)
}

// Double sets a Double column.
func (b *Builder) Double(column int, f float64) {
	var buf [8]byte
	put(b, column, binary.LittleEndian.AppendUint64(buf[:0], math.Float64bits(f)))
}

// Bool sets a Bool column.
func (b *Builder) Bool(column int, v bool) { b.Int(column, bit(v)) }

// Extend gives a column's last value to the rows that have been completed since it was set.
func (b *Builder) Extend(column int) {
	if v := &b.vectors[column]; v.last != 0 && v.rows < b.rows {
		b.repeat(v, b.rows-v.rows)
	}
}

func (b *Builder) repeat(v *vector, rows int) {
	v.repeats, v.rows = v.repeats+rows, v.rows+rows
	b.spelled += int64(rows) * int64(len(v.steps)-v.last)
}

// IsSet reports whether this row has set a column.
func (b *Builder) IsSet(column int) bool { return b.vectors[column].rows > b.rows }

// EndRow completes a row.
func (b *Builder) EndRow() { b.rows++ }

// Rows counts the completed rows.
func (b *Builder) Rows() int { return b.rows }

// Size is about how many bytes the chunk has.
func (b *Builder) Size() int { return b.size }

// Spelled is the size of the values with every repeat spelled out, which is the work of writing them.
func (b *Builder) Spelled() int64 { return b.spelled }

func put[T string | []byte](b *Builder, column int, value T) {
	v := &b.vectors[column]
	if isRepeat(v, b.rows, value) {
		b.repeat(v, 1)
		return
	}
	b.beginValue(v, len(value))
	v.steps = append(v.steps, value...)
}

func isRepeat[T string | []byte](v *vector, rows int, value T) bool {
	return v.adjoins(rows) && string(v.steps[v.last:]) == string(value)
}

// beginValue writes a row's step up to the value, which the caller appends.
func (b *Builder) beginValue(v *vector, size int) {
	v.catchUp(b.rows)
	v.steps = binary.AppendUvarint(v.steps, uint64(size)<<stepBits|stepValue)
	v.last = len(v.steps)
	v.rows++
	b.size, b.spelled = b.size+size+2, b.spelled+int64(size)
}

// catchUp writes the steps that are owed for the first rows rows.
func (v *vector) catchUp(rows int) {
	if v.repeats > 0 {
		v.steps = binary.AppendUvarint(v.steps, uint64(v.repeats)<<stepBits|stepRepeat)
		v.repeats = 0
	}
	if v.rows < rows {
		v.steps = binary.AppendUvarint(v.steps, uint64(rows-v.rows)<<stepBits|stepSkip)
		v.rows = rows
	}
}

// Finish gives the chunk and empties the builder. The label says where the rows belong.
func (b *Builder) Finish(label string) []byte {
	const outline = 16 // about what the numbers around a label or a column take
	size := len(label) + outline
	for i := range b.vectors {
		if v := &b.vectors[i]; v.rows > 0 {
			size += len(v.column.Name) + len(v.column.Source) + len(v.steps) + outline
		}
	}
	// A buffer that would be dropped holds the whole chunk if it can, which spares a copy of a large record.
	host := slices.IndexFunc(b.vectors, func(v vector) bool { return v.rows > 0 && cap(v.steps) > max(size, mostKept) })
	if host >= 0 {
		size -= len(b.vectors[host].steps)
	}
	dst := append(make([]byte, 0, size), version)
	dst = appendSized(dst, label)
	dst = binary.AppendUvarint(dst, uint64(b.rows))
	for i := range b.vectors {
		v := &b.vectors[i]
		if v.rows > 0 {
			v.catchUp(v.rows)
			dst = appendSized(dst, v.column.Name)
			dst = append(dst, byte(v.column.Kind), byte(bit(v.column.List)))
			dst = appendSized(dst, v.column.Source)
			if dst = binary.AppendUvarint(dst, uint64(len(v.steps))); i == host {
				dst = slices.Insert(v.steps, 0, dst...)
			} else {
				dst = append(dst, v.steps...)
			}
		}
		*v = vector{column: v.column, steps: Emptied(v.steps)}
	}
	b.vectors, b.rows, b.size, b.spelled = b.vectors[:b.fixed], 0, 0, 0
	clear(b.added)
	return dst
}

// Emptied gives a buffer for use again, unless one large record has made it too large to keep.
func Emptied[B ~[]byte](buffer B) B {
	if cap(buffer) > mostKept {
		return nil
	}
	return buffer[:0]
}

func appendSized[T string | []byte](dst []byte, value T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

func bit(v bool) int64 {
	if v {
		return 1
	}
	return 0
}

// List is the value of a list column: its items in order, and for a list of structs, every field
// of each item in turn. Each is its length plus one, then its bytes; a lone zero is null.
type List []byte

// Null appends a null.
func (l List) Null() List { return append(l, 0) }

// Text appends a string.
func (l List) Text(s string) List { return appendItem(l, s) }

// Bytes appends a string.
func (l List) Bytes(p []byte) List { return appendItem(l, p) }

// Int appends an integer or a timestamp.
func (l List) Int(n int64) List {
	var buf [binary.MaxVarintLen64]byte
	return appendItem(l, binary.AppendVarint(buf[:0], n))
}

// Double appends a double.
func (l List) Double(f float64) List {
	return binary.LittleEndian.AppendUint64(append(l, 8+1), math.Float64bits(f))
}

// Bool appends a boolean.
func (l List) Bool(v bool) List { return l.Int(bit(v)) }

func appendItem[T string | []byte](l List, value T) List {
	return append(binary.AppendUvarint(l, uint64(len(value))+1), value...)
}
