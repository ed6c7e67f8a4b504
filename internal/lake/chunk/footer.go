package chunk

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// footerEditor passes a file through, and leaves its page index out. For a column without bounds,
// parquet-go writes "" as every page's least and greatest value, so that readers which trust the
// index, such as Spark, would skip every page; and its own reader fails on an index with gaps.
type footerEditor struct {
	out    io.Writer
	passed int64
	tail   *bytes.Buffer // takes the writes while the file closes
}

func (e *footerEditor) Write(p []byte) (int, error) {
	if e.tail != nil {
		return e.tail.Write(p)
	}
	e.passed += int64(len(p))
	return e.out.Write(p)
}

func (e *footerEditor) finish(file *fileWriter) error {
	e.tail = new(bytes.Buffer)
	if err := file.Close(); err != nil {
		return err
	}
	// A file ends with the index, the footer, the footer's length in four bytes, and four magic bytes.
	tail, metadata := e.tail.Bytes(), file.File().Metadata()
	end := len(tail) - 8
	end -= int(binary.LittleEndian.Uint32(tail[end:]))
	for _, group := range metadata.RowGroups {
		for i := range group.Columns {
			c := &group.Columns[i]
			if c.ColumnIndexOffset != 0 {
				end = min(end, int(c.ColumnIndexOffset-e.passed))
			}
			c.ColumnIndexOffset, c.ColumnIndexLength, c.OffsetIndexOffset, c.OffsetIndexLength = 0, 0, 0, 0
		}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), metadata)
	if err != nil {
		return err
	}
	tail = binary.LittleEndian.AppendUint32(append(tail[:end], footer...), uint32(len(footer)))
	_, err = e.out.Write(append(tail, "PAR1"...))
	return err
}
