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

// column gives its cells without holding them.
type column struct {
	lines []int32
	text  func(i int) string
}

func (c column) cell(i int) cell { return cell{int(c.lines[i]), c.text(i)} }

// convention is one way to read a column. Its error continues a sentence that names the text.
type convention[T any] func(text string) (T, error)

// settle reads a column by each convention. Those that can read all of it must agree; if they
// do not, the error ends with the advice.
func settle[T any](c column, conventions []convention[T], same func(a, b T) bool, advice string) ([]T, error) {
	values := make([]T, len(c.lines))
	var failure error
	agreed, furthest := false, -1
	for _, read := range conventions {
		differs := -1
		n, err := readColumn(c, read, func(i int, v T) {
			if !agreed {
				values[i] = v
			} else if differs < 0 && !same(values[i], v) {
				differs = i
			}
		})
		switch {
		case err != nil:
			if n > furthest {
				furthest, failure = n, err
			}
		case differs >= 0:
			return nil, c.cell(differs).errorf("is ambiguous, and no other row settles it: %s", advice)
		default:
			agreed = true
		}
	}
	if !agreed {
		return nil, failure
	}
	return values, nil
}

// readColumn says how many cells it could read before an error.
func readColumn[T any](c column, read convention[T], use func(i int, v T)) (int, error) {
	for i := range c.lines {
		v, err := read(c.text(i))
		if err != nil {
			return i, c.cell(i).errorf("%w", err)
		}
		use(i, v)
	}
	return len(c.lines), nil
}
