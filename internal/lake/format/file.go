package format

import (
	"fmt"
	"io"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/fresnel/fresnel/internal/lake/chunk"
)

// Version is the format that this release writes, and the newest that it reads.
const Version = 1

// Keys in a file's footer.
const (
	VersionKey = "fresnel.format"
	TableKey   = "fresnel.table"
	// ColumnsKey holds a JSON object that gives each typed column's field path.
	ColumnsKey = "fresnel.columns"
)

// NewWriter starts one of the table's files.
func (t *Table) NewWriter(w io.Writer, schema *chunk.Schema) *chunk.Writer {
	paths := []byte{'{'}
	for i, c := range schema.Added() {
		if i > 0 {
			paths = append(paths, ',')
		}
		paths = append(append(appendJSONString(paths, c.Name), ':'), c.Source...)
	}
	return chunk.NewWriter(w, schema, map[string]string{
		VersionKey: strconv.Itoa(Version),
		TableKey:   t.Name,
		ColumnsKey: string(append(paths, '}')),
	})
}

// read calls visit for each row of one of the table's files.
func (t *Table) read(r io.ReaderAt, size int64, visit func(*rowReader)) error {
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	written, _ := file.Lookup(VersionKey)
	if version, err := strconv.Atoi(written); err != nil || version > Version {
		return fmt.Errorf("the file has lake format %q, and this release reads formats up to %d", written, Version)
	}
	reader := &rowReader{common: &t.common}
	rows := 0
	return chunk.Read(file, t.columns, func(row *chunk.Row) error {
		reader.Row = row
		visit(reader)
		if rows++; reader.err != nil {
			return fmt.Errorf("row %d: %w", rows, reader.err)
		}
		return nil
	})
}
