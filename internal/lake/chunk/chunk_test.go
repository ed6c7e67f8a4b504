package chunk

import (
	"bytes"
	"encoding/hex"
	"io"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var fixed = []Column{
	{Name: "n", Kind: Int, Layout: Ordered, Required: true},
	{Name: "service", Kind: Text},
	{Name: "body", Kind: Text, Layout: Varied},
	{Name: "pairs", Kind: Struct, List: true, Fields: []Column{{Name: "key", Kind: Text}, {Name: "weight", Kind: Double}}},
}

var (
	status = Column{Name: "attr_status", Kind: Int, Source: `"status"`}
	tags   = Column{Name: "attr_tags", Kind: Text, List: true, Source: `"tags"`}
)

func write(out io.Writer, chunks ...[]byte) error {
	schema, parsed := NewSchema(fixed), make([]Chunk, len(chunks))
	for i, data := range chunks {
		if err := parsed[i].Parse(data); err != nil {
			return err
		}
		if err := schema.Include(&parsed[i]); err != nil {
			return err
		}
	}
	w := NewWriter(out, &schema, nil)
	for i := range parsed {
		if err := w.Write(&parsed[i]); err != nil {
			return err
		}
	}
	return w.Close()
}

func toFile(t *testing.T, chunks ...[]byte) *bytes.Reader {
	var out bytes.Buffer
	require.NoError(t, write(&out, chunks...))
	return bytes.NewReader(out.Bytes())
}

func sample() []byte {
	b := NewBuilder(fixed)
	b.Text(1, "cart")
	b.EndRow()
	b.Int(0, -1)
	b.Bytes(3, List{}.Text("k").Null())
	b.Int(b.Add(&status), 200)
	b.EndRow()
	b.Extend(1)
	return b.Finish("t")
}

// Released spools must stay readable, so these bytes never change.
func TestVersion1Layout(t *testing.T) {
	assert.Equal(t, "01017402016e0200000306040107736572766963650100000610636172740505706169727307010005060c026b000b617474725f73746174757302000822737461747573220406089003", hex.EncodeToString(sample()))
}

func TestATakenBufferGivesTheSameChunk(t *testing.T) {
	for _, spare := range []int{0, 10, 1 << 10, 2 * mostKept} {
		copied, taken := NewBuilder(fixed), NewBuilder(fixed)
		for _, size := range []int{3, mostKept + 1, mostKept + 1, 0, mostKept + 2, 3} {
			for _, column := range []int{2, 1}[:1+size%2] {
				value := bytes.Repeat([]byte{byte(size + column)}, size)
				copied.Bytes(column, value)
				assert.Empty(t, taken.Take(column, append(make([]byte, 0, size+spare), value...)))
			}
			for _, b := range []*Builder{copied, taken} {
				b.Int(b.Add(&status), int64(size))
				b.EndRow()
			}
		}
		require.Equal(t, copied.Size(), taken.Size())
		want, got := copied.Finish("t"), taken.Finish("t")
		taken.Text(2, "next") // a chunk must outlive its builder's next use
		taken.EndRow()
		taken.Finish("u")
		require.True(t, bytes.Equal(want, got), "with %d bytes to spare", spare)
	}
}

func TestColumnsAddedAtRunTimeShareOneFile(t *testing.T) {
	b := NewBuilder(fixed)
	b.Int(0, 1)
	b.EndRow()
	before := b.Finish("t")
	b.Int(0, 2)
	b.EndRow()
	b.Int(0, 3)
	b.Int(b.Add(&status), 503)
	b.EndRow()
	between := b.Finish("t")
	b.Int(0, 4)
	b.Bytes(b.Add(&tags), List{}.Text("a").Text("b"))
	b.EndRow()

	type row struct {
		N      int64    `parquet:"n"`
		Status *int64   `parquet:"attr_status"`
		Tags   []string `parquet:"attr_tags,list,optional"`
	}
	file := toFile(t, before, between, b.Finish("t"))
	rows, err := parquet.Read[row](file, file.Size())
	require.NoError(t, err)
	assert.Equal(t, []row{{N: 1}, {N: 2}, {N: 3, Status: new(int64(503))}, {N: 4, Tags: []string{"a", "b"}}}, rows)
}

func TestOneNameHasOneType(t *testing.T) {
	b := NewBuilder(fixed)
	b.Text(b.Add(&Column{Name: status.Name, Kind: Text, Source: status.Source}), "ok")
	b.EndRow()
	require.ErrorContains(t, write(io.Discard, sample(), b.Finish("t")), `"attr_status" has two definitions`)
}

// A chunk is refused as malformed, or else gives exactly its rows.
func FuzzWrite(f *testing.F) {
	f.Add(sample())
	f.Fuzz(func(t *testing.T, data []byte) {
		var out bytes.Buffer
		if err := write(&out, data); err != nil {
			require.ErrorIs(t, err, ErrMalformed)
			return
		}
		var c Chunk
		require.NoError(t, c.Parse(data))
		file, err := parquet.OpenFile(bytes.NewReader(out.Bytes()), int64(out.Len()))
		require.NoError(t, err)
		rows := 0
		require.NoError(t, Read(file, fixed, func(*Row) error { rows++; return nil }))
		require.Equal(t, c.Rows, rows)
	})
}
