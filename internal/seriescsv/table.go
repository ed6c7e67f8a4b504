package seriescsv

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// The first rows decide the separator and the columns. Each of their fields is tried in every spelling, which is slow.
const (
	sampleRows   = 200
	sampleFields = 50_000
)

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

// packed is a record in a fraction of the memory, as a file has millions.
type packed struct {
	line   int
	fields string
}

// betweenFields is in no UTF-8 text.
const betweenFields = "\xff"

func (p packed) record() record { return record{p.line, strings.Split(p.fields, betweenFields)} }

func (p packed) isData() bool { return p.record().isData() }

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
		if numbers > 0 && usable > 1 {
			return true
		}
	}
	return false
}

// table is a file's rows, with any title above them left out.
type table struct {
	separator rune
	header    record // has no fields if there is none
	rows      []packed
	sample    []record // the first rows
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
		start, _ := records(text, separator, sampleRows) // an error comes again below, if it matters
		if n := len(slices.DeleteFunc(sampleOf(start), func(r record) bool { return !r.isData() })); n > most {
			t.separator, most = separator, n
		}
	}
	all, err := records(text, t.separator, mostRows+1)
	if err != nil {
		return t, err
	}
	if len(all) > mostRows {
		return t, fmt.Errorf("the file has more than %d rows: keep fewer", mostRows)
	}
	first := slices.IndexFunc(all, packed.isData)
	if first < 0 {
		return t, noData(all)
	}
	// Rows with a gap or a mistake may come first, and must not pass for a title.
	for model := all[first].record(); first > 0 && resembles(all[first-1].record(), model); {
		first--
	}
	t.rows = all[first:]
	if last := len(t.rows) - 1; last > 0 && totalLabel.MatchString(t.rows[last].record().fields[0]) {
		t.rows = t.rows[:last]
	}
	if first > 0 && strings.Contains(all[first-1].fields, betweenFields) {
		header := all[first-1]
		t.header = header.record()
		// Files that were joined repeat it.
		t.rows = slices.DeleteFunc(t.rows, func(p packed) bool { return p.fields == header.fields })
	}
	t.sample = sampleOf(t.rows)
	return t, nil
}

func sampleOf(rows []packed) (sample []record) {
	for i, fields := 0, 0; i < min(len(rows), sampleRows) && fields < sampleFields; i++ {
		sample = append(sample, rows[i].record())
		fields += len(sample[i].fields)
	}
	return sample
}

func noData(all []packed) error {
	if len(all) < 2 {
		return errors.New("the file has no rows of data: it needs a time and a number in each, as in 2026-03-14 09:30,42")
	}
	last := all[len(all)-1].record()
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
func records(text string, separator rune, most int) ([]packed, error) {
	// The reader takes 40 bytes for each field of a row, so it is cut off within a long one.
	source := &io.LimitedReader{R: strings.NewReader(text)}
	reader := csv.NewReader(source)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	reader.ReuseRecord = true
	var all []packed
	for len(all) < most {
		start := reader.InputOffset()
		source.N = 2 * longestRow // with room for reading ahead
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) && source.N == 0 {
			return all, fmt.Errorf("the file has more than %d MiB of empty lines in a row", longestRow>>20)
		}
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
		if reader.InputOffset()-start > longestRow {
			return all, fmt.Errorf("line %d: the row is longer than %d MiB: keep only the two columns", line, longestRow>>20)
		}
		for len(fields) > 0 && fields[len(fields)-1] == "" {
			fields = fields[:len(fields)-1]
		}
		if len(fields) > mostColumns {
			return all, fmt.Errorf("line %d: the row has more than %d columns: keep only the two", line, mostColumns)
		}
		if len(fields) > 0 && !remark.MatchString(fields[0]) {
			all = append(all, packed{line, strings.Join(fields, betweenFields)})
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
