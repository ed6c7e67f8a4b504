package tabular

import (
	"bufio"
	"strings"
	"unicode"
	"unicode/utf8"
)

// csvWriter does not use encoding/csv, which cannot write NULL and the empty string differently.
type csvWriter struct {
	out  *bufio.Writer
	line []byte
}

func (w *csvWriter) Begin(columns []Column) error {
	return w.Row(header(columns))
}

func (w *csvWriter) Row(cells []Cell) error {
	w.line = w.line[:0]
	for i, cell := range cells {
		if i > 0 {
			w.line = append(w.line, ',')
		}
		if !cell.Null {
			w.line = appendField(w.line, cell.Text)
		}
	}
	w.line = append(w.line, '\n')
	_, err := w.out.Write(w.line)
	return err
}

func (w *csvWriter) End() error { return w.out.Flush() }

func header(columns []Column) []Cell {
	cells := make([]Cell, len(columns))
	for i, column := range columns {
		cells[i].Text = column.Name
	}
	return cells
}

func appendField(line []byte, text string) []byte {
	if isFormula(text) {
		text = "'" + text
	}
	// In some locales a spreadsheet splits at ";" or a tab, and what follows would start a cell.
	if text != "" && !strings.ContainsAny(text, ",\"\r\n;\t") {
		return append(line, text...)
	}
	line = append(line, '"')
	line = append(line, strings.ReplaceAll(text, `"`, `""`)...)
	return append(line, '"')
}

// isFormula reports whether a spreadsheet might evaluate text. Some trim it first, and some
// take the full-width signs too.
func isFormula(text string) bool {
	trimmed := strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	first, _ := utf8.DecodeRuneInString(trimmed)
	return strings.ContainsRune("=+-@＝＋－＠", first) && !finiteNumber.MatchString(text)
}
