package format

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/fresnel/fresnel/internal/idset"
	"github.com/fresnel/fresnel/internal/lake/chunk"
	"github.com/fresnel/fresnel/internal/seal"
)

// longestIDs bounds the footer's list of ids. A file whose ids are more scattered has none.
const longestIDs = 32 << 10

// ourLibrary starts the created_by of every file that a Writer wrote.
const ourLibrary = "github.com/parquet-go/parquet-go"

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
	ids := new(idset.Bag)
	return ids, scan(r, size, func(file *parquet.File) error {
		if listed, ok := listedIDs(file); ok {
			ids.AddSet(listed)
			return nil
		}
		return chunk.ReadScalars(file, []string{"id"}, func(row []parquet.Value) error {
			if text := bytesOf(row[0]); len(text) > 0 {
				ids.Add(seal.ParseID(text))
			}
			return nil
		})
	})
}

// listedIDs believes only a list that fits its file. An engine that rewrites rows may keep the
// footer's keys, and no CRC covers a footer.
func listedIDs(file *parquet.File) (ids idset.Set, ok bool) {
	listed, _ := file.Lookup(IDsKey)
	text, fresh := strings.CutPrefix(listed, strconv.FormatInt(file.NumRows(), 10)+" ")
	if !fresh || !strings.HasPrefix(file.Metadata().CreatedBy, ourLibrary) || ids.UnmarshalText([]byte(text)) != nil {
		return nil, false
	}
	rows := uint64(file.NumRows())
	for _, ranges := range ids {
		for _, r := range ranges {
			if r.Last-r.First >= rows {
				return nil, false
			}
			rows -= r.Last - r.First + 1
		}
	}
	return ids, true
}
