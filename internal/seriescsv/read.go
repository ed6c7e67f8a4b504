// Package seriescsv reads one time series from a CSV file as people and spreadsheets save it.
// Where a file can be read in two ways, the error names the line, the text and the flag of
// `fresnel backtest` that settles it.
package seriescsv

import (
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes limits a file, as UTF-8. All of it is held in memory, since any row may settle how
// the others are spelled.
const MaxBytes = 32 << 20

// A row or a field takes far more memory than its few bytes. MaxBytes of rows that have a
// time in seconds and a value are fewer than mostRows.
const (
	mostRows    = 3_000_000
	mostColumns = 16_384 // as in Excel
	longestRow  = 1 << 20
)

// Options settle what a file leaves open. Each may be empty.
type Options struct {
	// TimeColumn and ValueColumn are names in the header, or positions from 1.
	TimeColumn, ValueColumn string
	DateOrder               DateOrder
	Epoch                   Epoch
	Decimal                 Decimal
}

// Row is one row of data.
type Row struct {
	Time     time.Time
	TimeText string  // as the file has it
	Value    float64 // NaN for a gap
	// ValueText is the value as the file has it if that is a plain number, and otherwise its
	// shortest plain spelling. It is empty for a gap.
	ValueText string
}

// Read gives a file's rows, in its order.
func Read(r io.Reader, options Options) ([]Row, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the file is larger than %d MiB: keep only the two columns, or fewer rows", MaxBytes>>20)
	}
	t, err := split(strings.ToValidUTF8(string(text), "\ufffd"))
	if err != nil {
		return nil, err
	}
	separator := t.separator // so that the table can be freed
	rows, lines, err := t.series(options)
	if err != nil {
		return nil, err
	}
	times, err := readTimes(column{lines, func(i int) string { return rows[i].TimeText }}, options)
	if err != nil {
		return nil, err
	}
	for i := range rows {
		rows[i].Time = times[i]
	}
	values, err := readValues(column{lines, func(i int) string { return rows[i].ValueText }}, options.Decimal, separator)
	if err != nil {
		return nil, err
	}
	for i := range rows {
		rows[i].Value, rows[i].ValueText = values[i], spell(values[i], rows[i].ValueText)
	}
	return rows, nil
}
