package format

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/fresnel/fresnel/internal/idset"
	"github.com/fresnel/fresnel/internal/lake/chunk"
	"github.com/fresnel/fresnel/internal/seal"
)

// longestIDs bounds the footer's list of ids. A file whose ids are more scattered has none.
const longestIDs = 32 << 10

// Writer writes one file, and lists its ids in the footer so that queries find copies without reading rows.
type Writer struct {
	file *chunk.Writer
	ids  *idset.Bag // nil in a table with no ids
	rows int
}

// Write adds a chunk's rows. It keeps no reference to them.
func (w *Writer) Write(c *chunk.Chunk) (err error) {
	if w.rows += c.Rows; w.ids != nil {
		err = c.Texts("id", func(text []byte, rows int) {
			for i := 0; i < rows && len(text) > 0; i++ {
				w.ids.Add(seal.ParseID(text))
			}
		})
	}
	return cmp.Or(err, w.file.Write(c))
}

// Close ends the file.
func (w *Writer) Close() error {
	if w.ids != nil {
		repeats, _ := w.ids.Repeats()
		if text, _ := w.ids.Set().MarshalText(); len(repeats) == 0 && len(text) <= longestIDs {
			w.file.SetMetadata(IDsKey, fmt.Sprintf("%d %s", w.rows, text))
		}
	}
	return w.file.Close()
}

// ReadIDs gives the ids of a file of logs or events, from its footer if that has them. It is no
// proof of what the rows hold.
func ReadIDs(r io.ReaderAt, size int64) (*idset.Bag, error) {
	file, err := open(r, size)
	if err != nil {
		return nil, err
	}
	ids := new(idset.Bag)
	listed, _ := file.Lookup(IDsKey)
	// An engine that adds or removes rows may keep the footer's keys.
	if text, fresh := strings.CutPrefix(listed, strconv.FormatInt(file.NumRows(), 10)+" "); fresh {
		var set idset.Set
		if set.UnmarshalText([]byte(text)) == nil {
			ids.AddSet(set)
			return ids, nil
		}
	}
	return ids, ScanIDs(r, size, func(row *Stamp) {
		if row.HasID {
			ids.Add(row.ID)
		}
	})
}
