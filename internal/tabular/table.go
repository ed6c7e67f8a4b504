package tabular

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	// Widths are taken from the first rows only, so that a long result needs no more memory.
	sampleRows  = 1000
	sampleBytes = 4 << 20
	// One long value does not widen its column past this. It is printed whole, out of line.
	maxWidth = 100
)

type tableWriter struct {
	out     *bufio.Writer
	columns []Column
	widths  []int
	rows    int

	sample     [][]string // the header and the first rows; nil once they are printed
	sampleSize int
}

func (w *tableWriter) Begin(columns []Column) error {
	w.columns = columns
	w.widths = make([]int, len(columns))
	w.measure(display(header(columns)))
	return nil
}

func (w *tableWriter) Row(cells []Cell) error {
	w.rows++
	if w.sample == nil {
		return w.print(display(cells))
	}
	w.measure(display(cells))
	if w.rows < sampleRows && w.sampleSize < sampleBytes {
		return nil
	}
	return w.printSample()
}

func (w *tableWriter) End() error {
	if w.sample != nil {
		if err := w.printSample(); err != nil {
			return err
		}
	}
	noun := "rows"
	if w.rows == 1 {
		noun = "row"
	}
	if _, err := fmt.Fprintf(w.out, "(%d %s)\n", w.rows, noun); err != nil {
		return err
	}
	return w.out.Flush()
}

func (w *tableWriter) measure(row []string) {
	w.sample = append(w.sample, row)
	for i, text := range row {
		w.sampleSize += len(text)
		w.widths[i] = max(w.widths[i], min(screenWidth(text), maxWidth))
	}
}

func (w *tableWriter) printSample() error {
	rule := make([]string, len(w.widths))
	for i, n := range w.widths {
		rule[i] = strings.Repeat("-", n)
	}
	rows := append([][]string{w.sample[0], rule}, w.sample[1:]...)
	w.sample = nil
	for _, row := range rows {
		if err := w.print(row); err != nil {
			return err
		}
	}
	return nil
}

func (w *tableWriter) print(row []string) error {
	// A value may be very long, so it is not copied into a line. The writer keeps an error for the last call.
	write := func(text string) { _, _ = w.out.WriteString(text) }
	for i, text := range row {
		if i > 0 {
			write("  ")
		}
		padding := strings.Repeat(" ", max(0, w.widths[i]-screenWidth(text)))
		isNumber := w.columns[i].Kind == Number
		if isNumber {
			write(padding)
		}
		if write(text); !isNumber && i < len(row)-1 {
			write(padding)
		}
	}
	return w.out.WriteByte('\n')
}

func display(cells []Cell) []string {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = "NULL"
		if !cell.Null {
			row[i] = Escape(cell.Text)
		}
	}
	return row
}

// Escape spells out, as \n, \x1b or \u202e, the characters that a terminal would act on.
func Escape(text string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	if !strings.ContainsFunc(text, movesTerminal) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if movesTerminal(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func movesTerminal(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// screenWidth is the number of terminal cells that text takes.
func screenWidth(text string) (cells int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case r > unicode.MaxASCII && unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}
