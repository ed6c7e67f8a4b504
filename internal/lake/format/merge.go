package format

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/fresnel/fresnel/internal/extsort"
	"github.com/fresnel/fresnel/internal/lake/chunk"
)

const (
	sortMemory = 32 << 20
	// A chunk of merged rows is passed on at about this size.
	mergedChunk = 1 << 20
)

// Merger makes one file of the rows of several, in order of service and time, with every value as it was.
type Merger struct {
	table   *Table
	schema  chunk.Schema
	columns []chunk.Column // the fixed ones, and then the typed ones as they are met
	typed   map[string]int
	sorter  *extsort.Sorter
}

// NewMerger gives one that the caller closes.
func (t *Table) NewMerger() *Merger {
	return &Merger{table: t, schema: t.Schema(), columns: slices.Clone(t.columns), typed: map[string]int{}, sorter: extsort.New(sortMemory)}
}

// Close frees its temporary file.
func (m *Merger) Close() error { return m.sorter.Close() }

// Add takes the rows of a file for which keep, given their numbers in order, is true. After an error
// the merger holds part of the file.
func (m *Merger) Add(ctx context.Context, r io.ReaderAt, size int64, keep func(row int64) bool) error {
	return scan(r, size, func(file *parquet.File) error {
		columns, places, err := m.include(file)
		if err != nil {
			return err
		}
		var key, flat []byte
		number, common := int64(-1), &m.table.common
		return chunk.Read(file, columns, func(row *chunk.Row) error {
			if number++; !keep(number) {
				return ctx.Err()
			}
			flat = chunk.Emptied(flat)
			for i := range columns {
				flat = row.AppendFlat(flat, i, &columns[i], places[i])
			}
			key = append(append(key[:0], row.Value(common.service).ByteArray()...), 0)
			key = binary.BigEndian.AppendUint64(key, uint64(row.Value(common.time).Int64())^1<<63)
			if err := m.sorter.Add(key, flat); err != nil {
				return err
			}
			return ctx.Err()
		})
	})
}

// include gives a file's columns, and the place of each among the merger's.
func (m *Merger) include(file *parquet.File) (columns []chunk.Column, places []int, err error) {
	if _, ours := file.Lookup(VersionKey); !ours || !strings.HasPrefix(file.Metadata().CreatedBy, ourLibrary) {
		return nil, nil, errors.New("another engine wrote it")
	}
	typed, err := typedColumns(file)
	if err != nil {
		return nil, nil, err
	}
	columns = slices.Clone(m.table.columns)
	for i := range columns {
		places = append(places, i)
	}
	for _, c := range typed {
		column := storedColumn(c)
		if err := m.schema.Add(column); err != nil {
			return nil, nil, err
		}
		if _, met := m.typed[c.Name]; !met {
			m.typed[c.Name], m.columns = len(m.columns), append(m.columns, column)
		}
		columns, places = append(columns, column), append(places, m.typed[c.Name])
	}
	return columns, places, chunk.Describes(columns, file)
}

// Write writes the file, with some more keys in its footer.
func (m *Merger) Write(ctx context.Context, to io.Writer, footer map[string]string) error {
	out, rows := m.table.NewWriter(to, &m.schema), chunk.NewBuilder(m.columns)
	for key, value := range footer {
		out.file.SetMetadata(key, value)
	}
	var c chunk.Chunk
	flush := func() error {
		if err := errors.Join(ctx.Err(), c.Parse(rows.Finish(""))); err != nil {
			return err
		}
		return out.Write(&c)
	}
	err := m.sorter.Each(func(flat []byte) error {
		if rows.Flat(flat); rows.Size() < mergedChunk && rows.Rows() < chunk.MaxRows {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
		return err
	}
	return out.Close()
}
