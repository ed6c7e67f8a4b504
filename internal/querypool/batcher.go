package querypool

import (
	"encoding/gob"
	"errors"
	"slices"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/tabular"
)

// These bound what a query costs the collector itself.
const (
	batchSize = 256 * bytesize.KiB
	mostHeld  = 32 * bytesize.MiB // of a row, and of a result that is not streamed: twice the largest record
	cellSize  = 24                // beside its text
)

var errEnough = errors.New("there are more rows than were asked for")

// batcher is a worker's tabular.Writer. The rows that are left in next go with the last reply, so a
// short result that fails has shown nothing.
type batcher struct {
	replies  *gob.Encoder
	mostRows int

	next          reply
	rows          int
	size, waiting bytesize.Size
}

func (b *batcher) Begin(columns []tabular.Column) error {
	b.next.Columns = columns
	return nil
}

func (b *batcher) Row(cells []tabular.Cell) error {
	var size bytesize.Size
	for _, cell := range cells {
		size += bytesize.Size(cellSize + len(cell.Text))
	}
	if b.rows, b.waiting = b.rows+1, b.waiting+size; b.mostRows > 0 {
		b.size += EscapedSize(cells) // most results that are held go on to be JSON
	}
	switch {
	case size > mostHeld:
		return &Error{TooLarge, "a row of the result is " + size.String() + ", and the most is " + mostHeld.String() + ": select less, as with left(body, 1000)"}
	case b.mostRows > 0 && (b.rows > b.mostRows || b.rows > 1 && b.size > mostHeld):
		return errEnough
	}
	if b.next.Rows = append(b.next.Rows, slices.Clone(cells)); b.waiting < batchSize {
		return nil
	}
	full := b.next
	b.next, b.waiting = reply{}, 0
	return b.replies.Encode(full)
}

// EscapedSize is about what a row takes as JSON, which spells a control character in six bytes.
func EscapedSize(cells []tabular.Cell) (size bytesize.Size) {
	for _, cell := range cells {
		size += bytesize.Size(cellSize + len(cell.Text))
		for _, c := range []byte(cell.Text) {
			if c < ' ' && c != '\n' && c != '\r' && c != '\t' {
				size += 5
			}
		}
	}
	return size
}

func (b *batcher) End() error { return nil }
