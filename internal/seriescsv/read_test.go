package seriescsv

import (
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// layouts each hold 1234.5 on 13 March 2026 and a gap on the day after.
var layouts = map[string]string{
	"plain":           "timestamp,value\n2026-03-13,1234.5\n2026-03-14,\n",
	"windows":         "\ufefftimestamp,value\r\n2026-03-13,1234.5\r\n2026-03-14,NaN",
	"old mac":         "timestamp,value\r2026-03-13,1234.5\r2026-03-14\r",
	"no header":       "2026-03-13,1234.5\n2026-03-14,n/a\n",
	"german":          "Datum;Anzahl\n13.03.2026;1.234,5\n14.03.2026;\n",
	"sep line":        "sep=;\nday;rows\n13/03/2026;1 234,5\n14/03/2026;#N/A\n",
	"tabs":            "Rows\tDay\n1234.5\t3/13/26\n\t3/14/26\n",
	"title and total": "Orders, daily\nExported,2026-04-01\n\nDay,Rows\n,\n2026-03-13,\"1,234.5\"\n\n2026-03-14,\nTotal,1234.5\n",
	"extra columns":   "host,VALUE,errors,Timestamp\na,1234.5,3,2026-03-13\na,,4,2026-03-14\n",
	"pandas":          ",day,rows\n0,2026-03-13,1234.5\n1,2026-03-14,\n",
	"date and time":   "Date,Time,Rows\n2026-03-13,00:00,1234.5\n2026-03-14,00:00,\n",
	"joined files":    "t,n\n1773360000,1234.5\nt,n\n1773446400,null\n",
}

func TestLayouts(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(layouts["tabs"])
	require.NoError(t, err)
	check := func(name, text string) {
		rows, err := Read(strings.NewReader(text), Options{})
		require.NoError(t, err, name)
		require.Len(t, rows, 2, name)
		assert.Equal(t, "2026-03-13T00:00:00Z", rows[0].Time.Format(time.RFC3339), name)
		assert.Equal(t, "2026-03-14T00:00:00Z", rows[1].Time.Format(time.RFC3339), name)
		assert.Equal(t, "1234.5", rows[0].ValueText, name)
		assert.True(t, math.IsNaN(rows[1].Value), name)
	}
	check("utf-16", utf16)
	for name, text := range layouts {
		check(name, text)
	}
}

func columnOf(text string) column { return column{[]int32{1}, func(int) string { return text }} }

func TestTimes(t *testing.T) {
	want := time.Date(2026, time.March, 14, 21, 30, 0, 0, time.UTC)
	for _, text := range []string{
		"2026-03-14 21:30", "2026-03-14T21:30:00.000Z", "2026-03-14 22:30:00+01", "2026/3/14 16:30 -0500",
		"2026-03-14 22:30:00 +0100 CET", "2026-03-14 21:30:00 UTC", "3/14/2026 9:30:00 PM", "14.03.26 21:30",
		"14-Mar-26 21:30", "March 14th, 2026 at 9:30 pm", "Sat, 14 Mar 2026 21:30:00 GMT", "14/Mar/2026:21:30:00 +0000",
		"20260314T213000Z", "20260314213000", "1773523800", "1773523800000", "1773523800000000000",
	} {
		got, err := readTimes(columnOf(text), Options{})
		require.NoError(t, err)
		assert.True(t, want.Equal(got[0]), "%s gave %v", text, got[0])
	}
}

func TestNumbers(t *testing.T) {
	for text, want := range map[string]float64{
		"1,234,567": 1234567, "1.234.567": 1234567, "12,34,567.5": 1234567.5, "1'234.5": 1234.5, "1\u202f234": 1234,
		"0,125": 0.125, "1,5E+03": 1500, "−2": -2, "(2.5)": -2.5, "-$3": -3, "3 €": 3, "12.5%": 0.125, "９６": 96,
	} {
		got, err := readValues(columnOf(text), "", ';')
		require.NoError(t, err)
		assert.Equal(t, []float64{want}, got, text)
	}
}

func TestAmbiguityNamesItsFlag(t *testing.T) {
	for _, c := range []struct {
		text, message string
		options       Options
	}{
		{"01/02/2024,5\n", `line 1: "01/02/2024" is ambiguous, and no other row settles it: give --date-order dmy or --date-order mdy`, Options{DateOrder: DMY}},
		{"24-02-01,5\n", "--date-order ymd", Options{DateOrder: YMD}},
		{"t;n\n2024-02-01;5,000\n", `line 2: "5,000" is ambiguous, and no other row settles it: give --decimal`, Options{Decimal: Comma}},
		{"t;n\n2024-02-01;5.000\n", `line 2: "5.000" is ambiguous`, Options{Decimal: Point}},
		{"date,n\n45323,5\n", `line 2: "45323" is a number, but not clearly a time: give --epoch`, Options{Epoch: Excel}},
		{"t,a,b\n2024-02-01,4,5\n", `give --value-column with 2 ("a") or 3 ("b")`, Options{ValueColumn: "B"}},
		{"2024-01-01,2024-02-01,5\n", "give --time-column with 1", Options{TimeColumn: "2"}},
	} {
		_, err := Read(strings.NewReader(c.text), Options{})
		require.ErrorContains(t, err, c.message)
		rows, err := Read(strings.NewReader(c.text), c.options)
		require.NoError(t, err)
		assert.Equal(t, "2024-02-01", rows[0].Time.Format(time.DateOnly))
		assert.Equal(t, 5.0, rows[0].Value)
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, message := range map[string]string{
		"":                                             "no rows of data",
		"t,n\n2024-02-30,1\n2024-03-01,2\n":            `line 2: "2024-02-30" is not a time`,
		"2024-03-01,about 3\n2024-03-02,2\n":           `line 1: "about 3" is not a number`,
		"t,n\n2024-03-01,1,234\n":                      "has 3 fields where 2 are expected",
		"t,n\n13/01/2024,1\n01/14/2024,2\n":            `line 3: "01/14/2024" is not a date in the order dmy`,
		"t,n\n2024-03-01 09:00 IST,1\n":                "zone abbreviations",
		"t,n,note\n2024-03-01,1,\"a\n2024-03-02,2,b\n": "close its quote",
	} {
		_, err := Read(strings.NewReader(text), Options{})
		assert.ErrorContains(t, err, message)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestSizeLimit(t *testing.T) {
	_, err := Read(io.MultiReader(strings.NewReader("t,n\n"), endless{}), Options{})
	assert.ErrorContains(t, err, "larger than 32 MiB")
}

func TestRowLimits(t *testing.T) {
	const row = "2024-03-01,1"
	for message, text := range map[string]string{
		"more than 3000000 rows":               "sep=,\n" + strings.Repeat("1\n", mostRows+1),
		"line 2: the row is longer than 1 MiB": row + "\n" + row + strings.Repeat(",", 3*longestRow),
		"more than 16384 columns":              row + strings.Repeat(",1", mostColumns),
		"1 MiB of empty lines":                 row + strings.Repeat("\n", 3*longestRow) + row,
	} {
		_, err := Read(strings.NewReader(text), Options{})
		assert.ErrorContains(t, err, message)
	}
	rows, err := Read(strings.NewReader(strings.Repeat(row+strings.Repeat(" ", longestRow-len(row)-1)+"\n", 3)), Options{})
	require.NoError(t, err)
	assert.Len(t, rows, 3)
}

func TestWideRowsMakeAShortSample(t *testing.T) {
	wide, err := split(strings.Repeat("2024-03-01"+strings.Repeat(",1", sampleFields/5)+"\n", 10))
	require.NoError(t, err)
	assert.Len(t, wide.sample, 5)
	assert.Len(t, wide.rows, 10)
}

func TestAByteThatIsNotUTF8SplitsNoField(t *testing.T) {
	rows, err := Read(strings.NewReader("\ufeffhost,time,value\na\xffb,2024-03-01,7\n"), Options{})
	require.NoError(t, err)
	assert.Equal(t, "7", rows[0].ValueText)
}

func TestRowsShareTheirZone(t *testing.T) {
	rows, err := Read(strings.NewReader("2024-03-01 09:00+05:30,1\n2024-03-02 09:00+05:30,2\n"), Options{})
	require.NoError(t, err)
	assert.Same(t, rows[0].Time.Location(), rows[1].Time.Location())
}

func FuzzRead(f *testing.F) {
	for _, text := range layouts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := Read(strings.NewReader(text), Options{})
		if err != nil {
			return
		}
		require.NotEmpty(t, rows)
		for _, row := range rows {
			require.True(t, math.IsNaN(row.Value) || plainNumber.MatchString(row.ValueText), row)
		}
	})
}
