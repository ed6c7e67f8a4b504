package seriescsv

import "fmt"

// cell is a field's text, trimmed, and the line on which its row starts.
type cell struct {
	line int
	text string
}

// errorf continues a sentence whose subject is the cell.
func (c cell) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %.60q "+format, append([]any{c.line, c.text}, args...)...)
}

// convention is one way to read a column. Its error continues a sentence that names the text.
type convention[T any] func(text string) (T, error)

// settle reads a column by each convention. Those that can read all of it must agree; if they
// do not, the error ends with the advice.
func settle[T any](cells []cell, conventions []convention[T], same func(a, b T) bool, advice string) ([]T, error) {
	var agreed []T
	var failure error
	furthest := -1
	for _, read := range conventions {
		column, err := readColumn(cells, read)
		switch {
		case err != nil:
			if len(column) > furthest {
				furthest, failure = len(column), err
			}
		case agreed == nil:
			agreed = column
		default:
			for i := range column {
				if !same(agreed[i], column[i]) {
					return nil, cells[i].errorf("is ambiguous, and no other row settles it: %s", advice)
				}
			}
		}
	}
	if agreed == nil {
		return nil, failure
	}
	return agreed, nil
}

// readColumn gives what it could read before an error, too.
func readColumn[T any](cells []cell, read convention[T]) ([]T, error) {
	column := make([]T, 0, len(cells))
	for _, c := range cells {
		v, err := read(c.text)
		if err != nil {
			return column, c.errorf("%w", err)
		}
		column = append(column, v)
	}
	return column, nil
}
