package chunk

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// footerEditor passes a file through, and takes the column index of each column without bounds
// out of its footer. parquet-go writes such an index with "" as every page's least and greatest
// value, and readers that trust it, such as Spark, would skip every page.
type footerEditor struct {
	out     io.Writer
	bounded []bool        // by leaf
	tail    *bytes.Buffer // takes the writes while the file closes
}

func (e *footerEditor) Write(p []byte) (int, error) {
	if e.tail != nil {
		return e.tail.Write(p)
	}
	return e.out.Write(p)
}

func (e *footerEditor) finish(file *parquet.Writer) error {
	e.tail = new(bytes.Buffer)
	if err := file.Close(); err != nil {
		return err
	}
	metadata := file.File().Metadata()
	for _, group := range metadata.RowGroups {
		for leaf, bounded := range e.bounded {
			if !bounded {
				group.Columns[leaf].ColumnIndexOffset, group.Columns[leaf].ColumnIndexLength = 0, 0
			}
		}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), metadata)
	if err != nil {
		return err
	}
	// A file ends with its footer, the footer's length in four bytes, and four magic bytes.
	tail := e.tail.Bytes()
	end := len(tail) - 8
	tail = append(tail[:end-int(binary.LittleEndian.Uint32(tail[end:]))], footer...)
	tail = binary.LittleEndian.AppendUint32(tail, uint32(len(footer)))
	_, err = e.out.Write(append(tail, "PAR1"...))
	return err
}
