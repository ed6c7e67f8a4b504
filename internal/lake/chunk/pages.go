package chunk

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// pageBytes is what the compressor sees at once: larger pages compress better.
	pageBytes  = 1 << 20
	pageValues = 1 << 16
)

// compressors have a page's window. With the default, which parquet-go's codec takes, each holds 16 MiB.
var compressors = sync.Pool{New: func() any {
	c, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(pageBytes), // the options are valid
		zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true))
	return c
}}

// pageWriter writes column chunks, one after another, in buffers that it keeps.
type pageWriter struct {
	out    io.Writer
	offset int // in the file

	leaf         leaf
	meta         format.ColumnMetaData
	values       valueEncoder
	repetitions  levels
	definitions  levels
	count        int    // of the page's values, nulls included
	nullsBefore  int64  // in earlier pages
	waiting      []byte // the pages so far, if a dictionary must go before them
	page, packed []byte
	err          error
}

var physicalTypes = [...]format.Type{
	Text: format.ByteArray, Int: format.Int64, Timestamp: format.Int64, Int32: format.Int32, Double: format.Double, Bool: format.Boolean,
}

// write tries a dictionary first, unless the column is known to be better off without.
func (w *pageWriter) write(l leaf) (format.ColumnMetaData, error) {
	field, start := &l.column.leaves()[l.field], w.offset
	err := w.encode(l, field, field.Layout != Ordered && field.Kind != Bool && !l.isBulky())
	if err == nil && w.values.encoding == format.RLEDictionary && (w.values.tooVaried || w.values.total == 0) {
		err = w.encode(l, field, false)
	}
	if err != nil {
		return w.meta, err
	}
	w.meta.DataPageOffset = int64(start)
	if w.values.encoding == format.RLEDictionary {
		w.meta.DictionaryPageOffset = int64(start)
		w.meta.Encoding = append(w.meta.Encoding, format.Plain)
		w.addPage(w.values.dictionary, nil, format.PageHeader{
			Type:                 format.DictionaryPage,
			DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(len(w.values.indexes)), Encoding: format.Plain}),
		})
		w.meta.DataPageOffset = int64(w.offset)
		w.put(w.waiting)
	}
	w.meta.TotalCompressedSize = int64(w.offset - start)
	w.meta.Statistics.MinValue, w.meta.Statistics.MaxValue = w.values.bounds.plain()
	return w.meta, w.err
}

func (w *pageWriter) put(p []byte) {
	n, err := w.out.Write(p)
	w.offset, w.err = w.offset+n, cmp.Or(w.err, err)
}

func (w *pageWriter) encode(l leaf, field *Column, dictionary bool) error {
	w.values.reset(field, dictionary)
	w.leaf, w.waiting, w.count, w.nullsBefore = l, w.waiting[:0], 0, 0
	w.repetitions.reset()
	w.definitions.reset()
	w.meta = format.ColumnMetaData{
		Type: physicalTypes[field.Kind], PathInSchema: l.column.path(field), Codec: format.Zstd,
		Encoding: []format.Encoding{format.RLE, w.values.encoding},
	}
	if err := l.runs(w.add); err != nil {
		return err
	}
	if w.count > 0 {
		w.endPage(nil)
	}
	return nil
}

func (w *pageWriter) add(r run) bool {
	for r.count > 0 {
		if r.repetition == 0 && w.values.isFull() { // a page ends between rows
			w.endPage(nil)
		}
		taken, isLong := r.count, len(r.cell) >= pageBytes && w.values.encoding == format.Plain && !w.leaf.column.List
		switch {
		case r.cell == nil:
			w.meta.Statistics.NullCount += int64(taken)
		case isLong:
			w.values.addLength(r.cell)
			taken = 1
		default:
			taken = w.values.add(r.cell, r.count)
		}
		w.repetitions.add(r.repetition, taken)
		w.definitions.add(r.definition, taken)
		w.count, r.count = w.count+taken, r.count-taken
		if isLong {
			w.endPage(r.cell)
		}
	}
	return !w.values.tooVaried && w.err == nil
}

// endPage takes a last text that is too long to be copied into the page, or nil.
func (w *pageWriter) endPage(long []byte) {
	if w.page = w.page[:0]; w.leaf.column.List {
		w.page = w.repetitions.appendTo(w.page)
	}
	if !w.leaf.column.Required {
		w.page = w.definitions.appendTo(w.page)
	}
	values, err := w.values.take()
	w.page, w.err = append(w.page, values...), errors.Join(w.err, err)
	w.addPage(w.page, long, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(w.count), Encoding: w.values.encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: w.meta.Statistics.NullCount - w.nullsBefore},
	})})
	w.meta.NumValues, w.count, w.nullsBefore = w.meta.NumValues+int64(w.count), 0, w.meta.Statistics.NullCount
	w.repetitions.reset()
	w.definitions.reset()
}

func (w *pageWriter) addPage(page, long []byte, header format.PageHeader) {
	packed, checksum := w.compress(page, long), uint32(0)
	for _, p := range packed {
		header.CompressedPageSize, checksum = header.CompressedPageSize+int32(len(p)), crc32.Update(checksum, crc32.IEEETable, p)
	}
	header.UncompressedPageSize, header.CRC = int32(len(page)+len(long)), int32(checksum)
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	w.err = errors.Join(w.err, err)
	w.meta.TotalUncompressedSize += int64(len(head) + len(page) + len(long))
	for _, p := range slices.Insert(packed, 0, head) {
		if header.Type == format.DataPage && w.values.encoding == format.RLEDictionary {
			w.waiting = append(w.waiting, p...)
		} else {
			w.put(p)
		}
	}
}

// compress makes one frame of a page and its long text.
func (w *pageWriter) compress(page, long []byte) (packed pieces) {
	compressor := compressors.Get().(*zstd.Encoder)
	defer compressors.Put(compressor)
	if long == nil {
		w.packed = compressor.EncodeAll(page, w.packed[:0])
		return pieces{w.packed}
	}
	compressor.ResetContentSize(&packed, int64(len(page)+len(long)))
	defer compressor.Reset(nil)
	_, first := compressor.Write(page)
	_, second := compressor.Write(long)
	w.err = errors.Join(w.err, first, second, compressor.Close())
	return packed
}

// pieces grow without copying what they have.
type pieces [][]byte

func (ps *pieces) Write(p []byte) (int, error) {
	*ps = append(*ps, bytes.Clone(p))
	return len(p), nil
}

// levels are written in the run-length half of Parquet's hybrid encoding, as they come.
type levels struct {
	encoded []byte
	level   uint8
	count   int
}

func (l *levels) reset() { *l = levels{encoded: l.encoded[:0]} }

func (l *levels) add(level uint8, count int) {
	if level != l.level {
		l.endRun()
	}
	l.level, l.count = level, l.count+count
}

func (l *levels) endRun() {
	if l.count > 0 {
		l.encoded, l.count = append(binary.AppendUvarint(l.encoded, uint64(l.count)<<1), l.level), 0
	}
}

func (l *levels) appendTo(page []byte) []byte {
	l.endRun()
	return append(binary.LittleEndian.AppendUint32(page, uint32(len(l.encoded))), l.encoded...)
}
