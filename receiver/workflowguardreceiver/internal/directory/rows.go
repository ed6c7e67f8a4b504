package directory

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// remark starts a comment, or is Markdown's rule or fence. In a table, "#data" may be a team.
var remark = regexp.MustCompile("^(# |```|:?--+:?$)")

const (
	// longestRow bounds its fields, each of which costs far more than its separator.
	longestRow = 1 << 20
	readAhead  = 8 << 10 // more than a csv.Reader's
)

func newReader(text io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return r
}

// trim also drops the empty fields at the end.
func trim(fields []string) []string {
	for i, field := range fields {
		fields[i] = strings.TrimFunc(field, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	}
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

// eachRow gives the rows below the header that are not empty. None is wider than it.
func (h header) eachRow(text string, take func(line int, fields []string) error) error {
	text = text[h.end:]
	rest := &io.LimitedReader{R: strings.NewReader(text)}
	r := newReader(rest, h.separator)
	for isFirst := true; ; {
		start := r.InputOffset()
		// The reader passes over empty lines, which are no part of the row.
		rest.N = int64(len(text[start:])-len(strings.TrimLeft(text[start:], "\n"))) + longestRow + readAhead
		fields, err := r.Read()
		if err != nil {
			return nil //nolint:nilerr // with lazy quotes, the only error is the end
		}
		line, _ := r.FieldPos(0)
		line += h.line
		raw := strings.Trim(text[start:r.InputOffset()], "\n")
		row := cell{line, raw}
		switch fields = trim(fields); {
		case len(raw) > longestRow:
			return row.errorf("is longer than %d MiB, or has a stray quote", longestRow>>20)
		case strings.Contains(raw, "\n") && !isStrict(raw, h.separator):
			return row.errorf("has a stray quote, and runs on into the rows below: close it")
		case h.isFiller(fields):
			continue
		case len(fields) > len(h.kinds) && h.titles == nil:
			return row.errorf("has several fields, and no header above it has a column such as username or email")
		case len(fields) > len(h.kinds):
			return row.errorf("has %d fields, and the header on line %d has %d: quote any that holds %q", len(fields), h.line, len(h.kinds), h.separator)
		case isFirst && h.isAnother(fields):
			return row.errorf("looks like a header, and so does line %d: keep one", h.line)
		case isFirst && h.titles == nil && kindOf(fields[0]) >= status:
			return row.errorf("heads the only column: add one such as username or email")
		}
		isFirst = false
		if err := take(line, fields); err != nil {
			return err
		}
	}
}

func isStrict(row string, separator rune) bool {
	r := newReader(strings.NewReader(row), separator)
	r.LazyQuotes = false
	_, err := r.Read()
	return err == nil
}

// isFiller reports whether a row is empty, a remark, or the header again, as in files that were joined.
func (h header) isFiller(fields []string) bool {
	first := slices.IndexFunc(fields, func(field string) bool { return field != "" })
	return first < 0 || slices.Equal(fields, h.titles) || remark.MatchString(fields[first]) && (first == 0 || remark.MatchString(fields[len(fields)-1])) ||
		fields[0] != "" && fields[0][0] == '#' && (len(fields) == 1 || h.kinds[0] == name)
}

// isAnother reports whether a row has titles where names belong.
func (h header) isAnother(fields []string) bool {
	for i, field := range fields {
		if len(fields) > 1 && h.kinds[i] == name && kindOf(field) == name {
			return true
		}
	}
	return false
}
