package chunk

// part is one chunk's steps for a column, and the rows of the row group that they cover.
type part struct {
	steps    []byte
	from, to int
}

const partBytes = 40

// leaf is one Parquet column of a row group.
type leaf struct {
	column *Column
	field  int // among the column's leaves
	parts  []part
	rows   int
}

// run is a value, or a null, at the same Parquet levels several times over.
type run struct {
	cell                   []byte // nil for a null
	repetition, definition uint8
	count                  int
}

// isBulky reports whether the values are long and seldom come in runs. A dictionary would copy them
// twice over, and make one page of them all, which a reader must hold whole.
func (l leaf) isBulky() bool {
	const bulkyBytes, bulkyRow = 4 << 20, 16 << 10
	size, largest, spelled := 0, 0, int64(0)
	for _, p := range l.parts {
		size, largest = size+len(p.steps), max(largest, len(p.steps))
	}
	if size < bulkyBytes || largest < bulkyBytes && size/l.rows < bulkyRow {
		return false
	}
	_ = l.runs(func(r run) bool { // encoding meets the same error
		spelled += int64(len(r.cell)) * int64(r.count)
		return true
	})
	return spelled <= 2*int64(size)
}

// zero is how a Required column spells a row that set nothing.
var zero = []byte{0}

// runs visits exactly l.rows rows, until visit gives false.
func (l leaf) runs(visit func(run) bool) error {
	malformed, kind := false, l.column.leaves()[l.field].Kind
	cells := func(cell []byte, count int) bool {
		switch {
		case count == 0:
			return true
		case cell == nil && l.column.Required:
			return visit(run{cell: zero, count: count})
		case cell == nil:
			return visit(run{count: count})
		case l.column.List:
			return l.items(cell, count, kind, &malformed, visit)
		default:
			malformed = !fits(kind, cell)
			return !malformed && visit(run{cell: cell, definition: 1, count: count})
		}
	}
	row, more := 0, true
	for _, p := range l.parts {
		if p.from < row {
			return ErrMalformed // a chunk has the column twice
		}
		var cell []byte
		more, row = more && cells(nil, p.from-row), p.from
		for steps := (cursor{rest: p.steps}); more && len(steps.rest) > 0; {
			step := steps.number()
			count := step >> stepBits
			switch step & (1<<stepBits - 1) {
			case stepValue:
				cell, count = steps.take(count), 1
			case stepSkip:
				cell = nil
			}
			if row += count; steps.failed || row > p.to {
				return ErrMalformed
			}
			more = cells(cell, count)
		}
	}
	if more {
		cells(nil, l.rows-row)
	}
	if malformed {
		return ErrMalformed
	}
	return nil
}

// items visits this leaf's field of each item, in count rows that hold the List in cell.
func (l leaf) items(cell []byte, count int, kind Kind, malformed *bool, visit func(run) bool) bool {
	if len(cell) == 0 {
		return visit(run{definition: levelEmptyList, count: count})
	}
	fields := max(1, len(l.column.Fields))
	for range count {
		for items, repetition := (cursor{rest: cell}), uint8(0); len(items.rest) > 0; repetition = 1 {
			item := run{repetition: repetition, definition: levelNullItem, count: 1}
			for field := range fields {
				if size := items.number(); size > 0 {
					if value := items.take(size - 1); field == l.field {
						item.cell, item.definition = value, levelItem
					}
				}
			}
			if *malformed = items.failed || item.cell != nil && !fits(kind, item.cell); *malformed || !visit(item) {
				return false
			}
		}
	}
	return true
}

func fits(kind Kind, cell []byte) bool { return kind != Double || len(cell) == 8 }
