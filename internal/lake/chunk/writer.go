package chunk

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// A row group is held in memory, as steps, until one of these ends it.
	rowGroupBytes = 16 << 20
	rowGroupRows  = 1 << 18
	blockBytes    = 1 << 20

	magic = "PAR1"
)

// Writer writes chunks as one Parquet file.
//
// The schema, the encodings and the footer are parquet-go's, but the pages are put together here.
// Its own writer takes a value for every row of every column, and buffers a page for each column,
// which a table of a thousand sparse columns cannot afford. Here a run costs the same however long
// it is, and one column is encoded at a time.
type Writer struct {
	out     *bufio.Writer
	footer  format.FileMetaData
	failed  error // of the schema
	columns []Column
	index   map[string]int

	parts       [][]part // of the row group, by column
	blocks      [][]byte // back the parts; those from filling on are empty
	filling     int
	rows, bytes int
	pages       pageWriter
}

// NewWriter starts a file. The schema must include every chunk that will be written.
func NewWriter(out io.Writer, schema *Schema, metadata map[string]string) *Writer {
	columns := slices.Concat(schema.fixed, schema.Added())
	w := &Writer{out: bufio.NewWriterSize(out, 256<<10), columns: columns, index: indexByName(columns), parts: make([][]part, len(columns))}
	w.footer, w.failed = emptyFooter(columns, metadata)
	w.pages.out = w.out
	w.pages.put([]byte(magic))
	return w
}

func emptyFooter(columns []Column, metadata map[string]string) (format.FileMetaData, error) {
	options := []parquet.WriterOption{parquet.NewSchema("fresnel", newGroup(columns))}
	for key, value := range metadata {
		options = append(options, parquet.KeyValueMetadata(key, value))
	}
	empty := parquet.NewGenericWriter[any](io.Discard, options...) // it has no rows to have a type
	if err := empty.Close(); err != nil {
		return format.FileMetaData{}, err
	}
	return *empty.File().Metadata(), nil
}

// Write adds a chunk's rows. It keeps no reference to them.
func (w *Writer) Write(c *Chunk) error {
	for _, in := range c.columns {
		w.bytes += len(in.steps) + partBytes
	}
	isLast := w.bytes >= rowGroupBytes || w.rows+c.Rows >= rowGroupRows // of its row group, and so needs no copy
	for _, in := range c.columns {
		i, ok := w.index[string(in.name)]
		if !ok {
			return fmt.Errorf("%w: unknown column %q", ErrMalformed, in.name)
		}
		if !isLast || c.Rows == 0 {
			in.steps = w.keep(in.steps)
		}
		w.parts[i] = append(w.parts[i], part{steps: in.steps, from: w.rows, to: w.rows + c.Rows})
	}
	if w.rows += c.Rows; !isLast {
		return nil
	}
	return w.flush()
}

// keep copies steps into memory that the next row group uses again.
func (w *Writer) keep(steps []byte) []byte {
	if len(steps) > blockBytes/2 {
		return bytes.Clone(steps)
	}
	if w.filling < len(w.blocks) && len(w.blocks[w.filling])+len(steps) > cap(w.blocks[w.filling]) {
		w.filling++
	}
	if w.filling == len(w.blocks) {
		w.blocks = append(w.blocks, make([]byte, 0, min(blockBytes, 16<<10<<min(len(w.blocks), 8)))) // most files are small
	}
	start := len(w.blocks[w.filling])
	w.blocks[w.filling] = append(w.blocks[w.filling], steps...)
	return w.blocks[w.filling][start:]
}

func (w *Writer) flush() error {
	if w.rows == 0 {
		return nil
	}
	group := format.RowGroup{NumRows: int64(w.rows), FileOffset: int64(w.pages.offset), Ordinal: int16(len(w.footer.RowGroups))}
	for i := range w.columns {
		c := &w.columns[i]
		for field := range c.leaves() {
			written, err := w.pages.write(leaf{column: c, field: field, parts: w.parts[i], rows: w.rows})
			if err != nil {
				return fmt.Errorf("column %s: %w", c.Name, err)
			}
			group.Columns = append(group.Columns, format.ColumnChunk{MetaData: written})
			group.TotalByteSize += written.TotalUncompressedSize
			group.TotalCompressedSize += written.TotalCompressedSize
		}
		clear(w.parts[i])
		w.parts[i] = w.parts[i][:0]
	}
	w.footer.RowGroups, w.footer.NumRows = append(w.footer.RowGroups, group), w.footer.NumRows+group.NumRows
	for i := range w.blocks {
		w.blocks[i] = w.blocks[i][:0]
	}
	w.rows, w.bytes, w.filling = 0, 0, 0
	return nil
}

// SetMetadata adds a key to the footer.
func (w *Writer) SetMetadata(key, value string) {
	w.footer.KeyValueMetadata = append(w.footer.KeyValueMetadata, format.KeyValue{Key: key, Value: value})
}

// Close ends the file.
func (w *Writer) Close() error {
	if err := cmp.Or(w.failed, w.flush()); err != nil {
		return err
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return err
	}
	_, _ = w.out.Write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	return w.out.Flush()
}
