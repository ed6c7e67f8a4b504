package chunk

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A cell is made from a number, or is null. Comparing numbers spares formatting millions of values,
// which is slow under the race detector.
const null = -1

func textOf(n int) string { return "a value long enough to fill pages " + strconv.Itoa(n) }

func setCell(b *Builder, c *Column, n int) {
	switch column := b.Add(c); {
	case c.List:
		list := List{}
		for i := range n % 4 {
			list = list.Int(int64(n + i))
		}
		b.Bytes(column, list)
	case c.Kind == Text:
		b.Text(column, textOf(n))
	case c.Kind == Double:
		b.Double(column, float64(n))
	case c.Kind == Bool:
		b.Bool(column, n%3 == 0)
	default:
		b.Int(column, int64(n))
	}
}

// holds reports whether parquet-go read what setCell wrote.
func holds(row *Row, c *Column, column, n int) bool {
	switch has := row.Has(column); {
	case n == null || !has:
		return n == null && !has
	case c.List:
		same := row.Len(column) == n%4
		for i := range n % 4 {
			same = same && row.Item(column, i, 0).Int64() == int64(n+i)
		}
		return same
	case c.Kind == Text:
		return string(row.Value(column).ByteArray()) == textOf(n)
	case c.Kind == Double:
		return row.Value(column).Double() == float64(n)
	case c.Kind == Bool:
		return row.Value(column).Boolean() == (n%3 == 0)
	default:
		return row.Value(column).Int64() == int64(n)
	}
}

// It is large enough for several pages and row groups, and for dictionaries to be given up.
func TestRunsAndNullsAcrossPagesAndRowGroups(t *testing.T) {
	var columns []Column
	for i, c := range []Column{{Kind: Text}, {Kind: Int}, {Kind: Double}, {Kind: Bool}, {Kind: Int, List: true}} {
		for _, values := range []string{"few", "many"} {
			c.Name, c.Source = fmt.Sprint("c", i, values), "{}"
			columns = append(columns, c)
		}
	}
	random, b := rand.New(rand.NewPCG(1, 0)), NewBuilder(fixed)
	var chunks [][]byte
	want, values, left := make([][]int, len(columns)), make([]int, len(columns)), make([]int, len(columns))
	for row := range rowGroupRows + 20_000 {
		for i := range columns {
			if left[i]--; left[i] < 0 {
				values[i] = random.IntN([]int{9, 1 << 30}[i%2]) - 2
				if row > 100_000 && random.IntN(20_000) == 0 {
					left[i] = random.IntN(2 * pageValues)
				}
			}
			n := null
			if values[i] >= 0 && values[i]%7 != 6 {
				n = values[i]
				setCell(b, &columns[i], n)
			}
			want[i] = append(want[i], n)
		}
		if b.EndRow(); random.IntN(2000) == 0 {
			chunks = append(chunks, b.Finish("t"))
		}
	}
	file := open(t, toFile(t, append(chunks, b.Finish("t"))...))
	rows := 0
	require.NoError(t, Read(file, columns, func(row *Row) error {
		for i := range columns {
			if !holds(row, &columns[i], i, want[i][rows]) {
				return fmt.Errorf("row %d of %s: found %v, want the cell of %d", rows, columns[i].Name, row.Values(i), want[i][rows])
			}
		}
		rows++
		return nil
	}))
	require.Equal(t, len(want[0]), rows)
	require.Greater(t, len(file.RowGroups()), 1)
	for i, c := range columns {
		written := file.Metadata().RowGroups[0].Columns[len(fixed)+1+i].MetaData
		assert.Equal(t, i%2 == 0 && c.Kind != Bool, slices.Contains(written.Encoding, format.RLEDictionary), c.Name)
	}
}

// longTexts gives a chunk with a row for each text, or a null for an empty one.
func longTexts(texts ...string) ([]byte, Column) {
	b, c := NewBuilder(fixed), Column{Name: "attr_long", Kind: Text, Source: "{}"}
	for _, text := range texts {
		if text != "" {
			b.Text(b.Add(&c), text)
		}
		b.EndRow()
	}
	return b.Finish("t"), c
}

func TestLongTextsGetADictionaryOnlyIfTheyRepeat(t *testing.T) {
	a, b := strings.Repeat("a", 2*pageBytes), strings.Repeat("b", 3*pageBytes)
	for _, c := range []struct {
		texts      []string
		dictionary bool
	}{
		{[]string{"short", "", a, a, b, "", "short"}, false},
		{[]string{a, b}, false},
		{[]string{a, a, a, a, b, b}, true},
	} {
		data, column := longTexts(c.texts...)
		file := open(t, toFile(t, data))
		var read []string
		require.NoError(t, Read(file, []Column{column}, func(row *Row) error {
			read = append(read, string(row.Value(0).ByteArray()))
			return nil
		}))
		assert.True(t, slices.Equal(c.texts, read), "the texts have changed")
		written := file.Metadata().RowGroups[0].Columns
		assert.Equal(t, c.dictionary, slices.Contains(written[len(written)-1].MetaData.Encoding, format.RLEDictionary))
	}
}

// A writer must be able to store whatever it had the memory to ack.
func TestALongTextIsNotCopied(t *testing.T) {
	data, _ := longTexts(strings.Repeat("a", 2*rowGroupBytes))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.NoError(t, write(io.Discard, data))
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(data)))
}

func open(t *testing.T, data *bytes.Reader) *parquet.File {
	file, err := parquet.OpenFile(data, data.Size())
	require.NoError(t, err)
	return file
}

// Readers skip rows by these, so a wrong one loses data.
func TestBoundsAreTrueOrAbsent(t *testing.T) {
	for _, c := range []struct {
		kind   Kind
		values []any
		want   string
	}{
		{Int, []any{5, -7, 9, 0}, "-7 9"},
		{Int, []any{-3}, "-3 -3"},
		{Text, []any{"b", "", "é", "z"}, " é"},
		{Text, []any{"a", strings.Repeat("x", longestBounded+1), "b"}, "none"},
		{Double, []any{-1.5, -2.5, math.Inf(1), 3.0}, "-2.5 +Inf"},
		{Double, []any{0.0}, "-0 0"},
		{Double, []any{math.Copysign(0, -1)}, "-0 0"},
		{Double, []any{1.0, math.NaN(), 2.0}, "none"},
		{Bool, []any{true, false}, "false true"},
	} {
		b := NewBuilder(fixed)
		b.EndRow()
		for _, value := range c.values {
			switch column := b.Add(&Column{Name: "x", Kind: c.kind, Source: "{}"}); value := value.(type) {
			case int:
				b.Int(column, int64(value))
			case string:
				b.Text(column, value)
			case float64:
				b.Double(column, value)
			case bool:
				b.Bool(column, value)
			}
			b.EndRow()
		}
		written, got := open(t, toFile(t, b.Finish("t"))).RowGroups()[0].ColumnChunks()[len(fixed)+1].(*parquet.FileColumnChunk), "none"
		if least, greatest, ok := written.Bounds(); ok {
			got = fmt.Sprint(least, greatest)
		}
		assert.Equal(t, c.want, got, c.values)
		assert.EqualValues(t, 1, written.NullCount())
	}
}
