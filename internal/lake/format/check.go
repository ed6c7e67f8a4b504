package format

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// CheckRest finds what would fail or mislead a query in a file of logs or events, and that ScanSealed
// can pass over: a damaged page of another column, or a name that SQL takes for another's.
func CheckRest(r io.ReaderAt, size int64) error {
	return scan(r, size, func(file *parquet.File) error {
		names := map[string]bool{}
		for _, column := range file.Schema().Fields() {
			name := strings.ToLower(column.Name())
			if names[name] {
				return fmt.Errorf("two of its columns are named %q, in some letter case", name)
			}
			names[name] = true
		}
		for _, group := range file.RowGroups() {
			for leaf, path := range file.Schema().Columns() {
				if slices.Contains(sealedColumns, path[0]) {
					continue
				}
				if err := readPages(group.ColumnChunks()[leaf]); err != nil {
					return fmt.Errorf("column %s: %w", path[0], err)
				}
			}
		}
		return nil
	})
}

func readPages(column parquet.ColumnChunk) error {
	pages := column.Pages()
	defer pages.Close()
	for left := column.NumValues(); left > 0; {
		page, err := pages.ReadPage()
		if err != nil {
			return err
		}
		left -= page.NumValues()
		parquet.Release(page)
	}
	return nil
}
