package chunk

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// cells are written as text, with "" for a null, to compare what goes in with what parquet-go reads.
func setCell(b *Builder, c *Column, n int) string {
	column := b.Add(c)
	switch {
	case c.List:
		list := List{}
		for i := range n % 4 {
			list = list.Int(int64(n + i))
		}
		b.Bytes(column, list)
		return fmt.Sprint([]int{n, n + 1, n + 2}[:n%4])
	case c.Kind == Text:
		b.Text(column, fmt.Sprintf("%030d", n))
		return fmt.Sprintf("%030d", n)
	case c.Kind == Double:
		b.Double(column, float64(n))
	case c.Kind == Bool:
		b.Bool(column, n%3 == 0)
		return fmt.Sprint(n%3 == 0)
	default:
		b.Int(column, int64(n))
	}
	return fmt.Sprint(n)
}

func readCell(row *Row, c *Column, column int) string {
	switch {
	case !row.Has(column):
		return ""
	case c.List:
		items := []int64{}
		for i := range row.Len(column) {
			items = append(items, row.Item(column, i, 0).Int64())
		}
		return fmt.Sprint(items)
	case c.Kind == Double:
		return fmt.Sprint(int(row.Value(column).Double()))
	default:
		return row.Value(column).String()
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
	want, values, left := make([][]string, len(columns)), make([]int, len(columns)), make([]int, len(columns))
	for row := range rowGroupRows + 20_000 {
		for i := range columns {
			if left[i]--; left[i] < 0 {
				values[i] = random.IntN([]int{9, 1 << 30}[i%2]) - 2
				if row > 100_000 && random.IntN(20_000) == 0 {
					left[i] = random.IntN(2 * pageValues)
				}
			}
			text := ""
			if values[i] >= 0 && values[i]%7 != 6 {
				text = setCell(b, &columns[i], values[i])
			}
			want[i] = append(want[i], text)
		}
		if b.EndRow(); random.IntN(2000) == 0 {
			chunks = append(chunks, b.Finish("t"))
		}
	}
	file := open(t, toFile(t, append(chunks, b.Finish("t"))...))
	got := make([][]string, len(columns))
	require.NoError(t, Read(file, columns, func(row *Row) error {
		for i := range columns {
			got[i] = append(got[i], readCell(row, &columns[i], i))
		}
		return nil
	}))
	require.Greater(t, len(file.RowGroups()), 1)
	for i, c := range columns {
		assert.True(t, slices.Equal(want[i], got[i]), c.Name)
		written := file.Metadata().RowGroups[0].Columns[len(fixed)+1+i].MetaData
		assert.Equal(t, i%2 == 0 && c.Kind != Bool, slices.Contains(written.Encoding, format.RLEDictionary), c.Name)
	}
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
