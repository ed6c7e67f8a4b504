package seriescsv

import (
	"encoding/csv"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
)

// sampleRows is how many rows decide the separator and the columns.
const sampleRows = 200

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// sepLine is the first line by which Excel is told the separator.
	sepLine = regexp.MustCompile(`^(?i)"?sep=([,;\t| :])"?[,;\t]*\n`)
	// totalLabel starts the row that a spreadsheet adds below a table.
	totalLabel = regexp.MustCompile(`^(?i)(grand )?(totals?|sum):?$`)
	// remark starts a comment, or the fence around a table that was pasted from Markdown.
	remark = regexp.MustCompile("^(# |```)")
)

// record is a row that is not empty.
type record struct {
	line   int
	fields []string // trimmed, and without the empty ones at the end
}

func (r record) field(i int) string {
	if i < len(r.fields) {
		return r.fields[i]
	}
	return ""
}

// isData reports whether a row has a number, and beside it a time or another number.
func (r record) isData() bool {
	numbers, usable := 0, 0
	for _, field := range r.fields {
		if isNumber(field) {
			numbers++
			usable++
		} else if isTime(field) {
			usable++
		}
	}
	return numbers > 0 && usable > 1
}

// table is a file's rows, with any title above them left out.
type table struct {
	separator rune
	header    record // has no fields if there is none
	rows      []record
}

// split takes the separator that gives the most rows of data.
func split(text string) (table, error) {
	text = lineEnds.Replace(text)
	separators := []rune{';', '\t', '|', ','}
	if m := sepLine.FindStringSubmatch(text); m != nil {
		separators, text = []rune(m[1]), text[len(m[0])-1:]
	}
	t, most := table{separator: ','}, 0
	for _, separator := range separators {
		sample, _ := records(text, separator, sampleRows) // an error comes again below, if it matters
		if n := len(slices.DeleteFunc(sample, func(r record) bool { return !r.isData() })); n > most {
			t.separator, most = separator, n
		}
	}
	all, err := records(text, t.separator, math.MaxInt)
	if err != nil {
		return t, err
	}
	first := slices.IndexFunc(all, record.isData)
	if first < 0 {
		return t, noData(all)
	}
	// Rows with a gap or a mistake may come first, and must not pass for a title.
	for model := all[first]; first > 0 && resembles(all[first-1], model); {
		first--
	}
	t.rows = all[first:]
	if last := len(t.rows) - 1; last > 0 && totalLabel.MatchString(t.rows[last].fields[0]) {
		t.rows = t.rows[:last]
	}
	if first > 0 && len(all[first-1].fields) > 1 {
		t.header = all[first-1]
		// Files that were joined repeat it.
		t.rows = slices.DeleteFunc(t.rows, func(r record) bool { return slices.Equal(r.fields, t.header.fields) })
	}
	return t, nil
}

func noData(all []record) error {
	if len(all) < 2 {
		return errors.New("the file has no rows of data: it needs a time and a number in each, as in 2026-03-14 09:30,42")
	}
	last := all[len(all)-1]
	return cell{last.line, strings.Join(last.fields, " ")}.errorf(
		"is not a time and a number, nor is any other row: write them as in 2026-03-14 09:30,42 and save as CSV")
}

// resembles reports whether a row has a time or a number where a row of data has one.
func resembles(r, data record) bool {
	for i, field := range r.fields {
		if isTime(field) && isTime(data.field(i)) || isNumber(field) && isNumber(data.field(i)) {
			return true
		}
	}
	return false
}

// records reads up to a number of rows, skipping empty ones and comments.
func records(text string, separator rune, most int) ([]record, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	var all []record
	for len(all) < most {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return all, err
		}
		line, _ := reader.FieldPos(0)
		for i, field := range fields {
			if swallowedRows(field, separator) {
				return all, cell{line, field}.errorf("runs on into the rows below: close its quote")
			}
			fields[i] = strings.TrimSpace(field)
		}
		for len(fields) > 0 && fields[len(fields)-1] == "" {
			fields = fields[:len(fields)-1]
		}
		if len(fields) > 0 && !remark.MatchString(fields[0]) {
			all = append(all, record{line, fields})
		}
	}
	return all, nil
}

// swallowedRows reports whether a field's second line is a row of data, as after a stray quote.
func swallowedRows(field string, separator rune) bool {
	_, rest, found := strings.Cut(field, "\n")
	if !found {
		return false
	}
	next, _, _ := strings.Cut(rest, "\n")
	return record{fields: strings.Split(next, string(separator))}.isData()
}
