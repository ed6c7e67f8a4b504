package chunk

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go"
)

// parquet-go ends a page only between calls, so a call is kept small beside a page.
const (
	batchValues = 1024
	batchBytes  = 128 << 10
)

// valueBatch is the whole rows that wait to go to one Parquet column.
type valueBatch struct {
	values []parquet.Value
	bytes  int
}

// columnWriter spells out one column's steps as Parquet values.
type columnWriter struct {
	column *Column
	fields []Column
	leaves []*parquet.ColumnWriter // one for each of fields
	batch  *valueBatch
}

// write gives every leaf exactly rows rows: parquet-go would close a file whose columns differ in
// length without a word.
func (w *columnWriter) write(steps []byte, rows int) error {
	for leaf := range w.leaves {
		if err := w.writeLeaf(leaf, cursor{rest: steps}, rows); err != nil {
			return err
		}
	}
	return nil
}

func (w *columnWriter) writeLeaf(leaf int, steps cursor, rows int) error {
	var cell []byte
	for rows > 0 {
		kind, count := stepSkip, rows // the rows after the last step hold nothing
		if len(steps.rest) > 0 {
			step := steps.number()
			kind, count = step&(1<<stepBits-1), step>>stepBits
		}
		switch kind {
		case stepValue:
			cell, count = steps.take(count), 1
		case stepSkip:
			cell = nil
		}
		if steps.failed || count > rows {
			return ErrMalformed
		}
		rows -= count
		var err error
		if w.column.List {
			err = w.addLists(leaf, cell, count)
		} else {
			err = w.addScalars(cell, count)
		}
		if err != nil {
			return err
		}
	}
	return w.flush(leaf)
}

// addScalars adds count rows that hold cell, or nothing if it is nil.
func (w *columnWriter) addScalars(cell []byte, count int) error {
	var value parquet.Value
	switch {
	case w.column.Required:
		value = scalar(w.column.Kind, cell)
	case cell != nil:
		value = scalar(w.column.Kind, cell).Level(0, 1, 0)
	}
	for b := w.batch; count > 0; count-- {
		b.values = append(b.values, value)
		if b.bytes += len(cell); len(b.values) >= batchValues || b.bytes >= batchBytes {
			if err := w.flush(0); err != nil {
				return err
			}
		}
	}
	return nil
}

// addLists adds count rows that hold the List in cell, or nothing if it is nil.
func (w *columnWriter) addLists(leaf int, cell []byte, count int) error {
	for b := w.batch; count > 0; count-- {
		switch {
		case cell == nil:
			b.values = append(b.values, parquet.Value{})
		case len(cell) == 0:
			b.values = append(b.values, parquet.Value{}.Level(0, levelEmptyList, 0))
		default:
			if err := w.addItems(leaf, cursor{rest: cell}); err != nil {
				return err
			}
		}
		if b.bytes += len(cell); len(b.values) >= batchValues || b.bytes >= batchBytes {
			if err := w.flush(leaf); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *columnWriter) addItems(leaf int, items cursor) error {
	for repetition := 0; len(items.rest) > 0; repetition = 1 {
		for field := range w.fields {
			value := parquet.Value{}.Level(repetition, levelNullItem, 0)
			if size := items.number(); size > 0 {
				value = scalar(w.fields[field].Kind, items.take(size-1)).Level(repetition, levelItem, 0)
			}
			if field == leaf {
				w.batch.values = append(w.batch.values, value)
			}
		}
	}
	if items.failed {
		return ErrMalformed
	}
	return nil
}

func (w *columnWriter) flush(leaf int) error {
	b := w.batch
	if len(b.values) == 0 {
		return nil
	}
	_, err := w.leaves[leaf].WriteRowValues(b.values)
	b.values, b.bytes = b.values[:0], 0
	return err
}

func scalar(kind Kind, cell []byte) parquet.Value {
	switch kind {
	case Text:
		return parquet.ByteArrayValue(cell)
	case Double:
		var bits [8]byte
		copy(bits[:], cell)
		return parquet.DoubleValue(math.Float64frombits(binary.LittleEndian.Uint64(bits[:])))
	}
	n, _ := binary.Varint(cell)
	switch kind {
	case Bool:
		return parquet.BooleanValue(n != 0)
	case Int32:
		return parquet.Int32Value(int32(n))
	default:
		return parquet.Int64Value(n)
	}
}
