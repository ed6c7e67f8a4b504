package chunk

import (
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
)

const (
	// A row group is held in memory, compressed, until one of these ends it.
	rowGroupBytes = 32 << 20
	rowGroupRows  = 1 << 18
	// pageBytes is what the compressor sees at once: larger pages compress better.
	pageBytes = 1 << 20
	// pageRows ends the pages of narrow columns, each of which would otherwise buffer pageBytes.
	pageRows = 1 << 14
)

var codec = &zstd.Codec{Level: zstd.SpeedFastest}

// fileWriter has no type of row: its schema is made at run time, and it is written by column.
type fileWriter = parquet.GenericWriter[any]

// Writer writes chunks as one Parquet file.
type Writer struct {
	out     *footerEditor
	file    *fileWriter
	index   map[string]int
	columns []columnWriter
	steps   [][]byte // of the chunk being written, by column

	groupBytes, groupRows, pageRows int
}

// NewWriter starts a file. The schema must include every chunk that will be written.
func NewWriter(out io.Writer, schema *Schema, metadata map[string]string) *Writer {
	columns := slices.Concat(schema.fixed, schema.Added())
	w := &Writer{out: &footerEditor{out: out}, index: indexByName(columns), steps: make([][]byte, len(columns))}
	options := []parquet.WriterOption{
		parquet.NewSchema("fresnel", newGroup(columns)),
		parquet.Compression(codec),
		parquet.PageBufferSize(pageBytes),
		parquet.DataPageStatistics(false), // readers go by those of the row group
	}
	for key, value := range metadata {
		options = append(options, parquet.KeyValueMetadata(key, value))
	}
	for i := range columns {
		for _, leaf := range columns[i].leaves() {
			if !schema.bounded(&columns[i], &leaf) {
				options = append(options, parquet.SkipPageBounds(columns[i].path(&leaf)...))
			}
		}
	}
	w.file = parquet.NewGenericWriter[any](w.out, options...)

	leaves, batch := w.file.ColumnWriters(), new(valueBatch)
	for i := range columns {
		n := len(columns[i].leaves())
		w.columns = append(w.columns, columnWriter{column: &columns[i], fields: columns[i].leaves(), leaves: leaves[:n], batch: batch})
		leaves = leaves[n:]
	}
	return w
}

// Write adds a chunk's rows. It keeps no reference to them.
func (w *Writer) Write(c *Chunk) error {
	clear(w.steps)
	for _, in := range c.columns {
		i, ok := w.index[string(in.name)]
		if !ok {
			return fmt.Errorf("%w: unknown column %q", ErrMalformed, in.name)
		}
		w.steps[i] = in.steps
		w.groupBytes += len(in.steps)
	}
	for i := range w.columns {
		if err := w.columns[i].write(w.steps[i], c.Rows); err != nil {
			return fmt.Errorf("column %s: %w", w.columns[i].column.Name, err)
		}
	}
	w.groupRows, w.pageRows = w.groupRows+c.Rows, w.pageRows+c.Rows
	switch {
	case w.groupBytes >= rowGroupBytes || w.groupRows >= rowGroupRows:
		w.groupBytes, w.groupRows, w.pageRows = 0, 0, 0
		return w.file.Flush()
	case w.pageRows >= pageRows:
		return w.endPages()
	default:
		return nil
	}
}

func (w *Writer) endPages() error {
	w.pageRows = 0
	for _, leaf := range w.file.ColumnWriters() {
		if err := leaf.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the file.
func (w *Writer) Close() error {
	if err := w.endPages(); err != nil {
		return err
	}
	if err := w.file.Flush(); err != nil {
		return err
	}
	return w.out.finish(w.file)
}
