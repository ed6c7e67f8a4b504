package tabular

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
)

// jsonWriter prints an array of objects, one to a line, with keys in column order.
type jsonWriter struct {
	out     *bufio.Writer
	columns []Column
	keys    []string // encoded, with the colon
	started bool

	line    bytes.Buffer
	encoder *json.Encoder // writes to line
}

func newJSONWriter(out *bufio.Writer) *jsonWriter {
	w := &jsonWriter{out: out}
	w.encoder = json.NewEncoder(&w.line)
	w.encoder.SetEscapeHTML(false)
	return w
}

func (w *jsonWriter) Begin(columns []Column) error {
	w.columns = columns
	for _, name := range uniqueNames(columns) {
		w.line.Reset()
		if err := w.quote(name); err != nil {
			return err
		}
		w.keys = append(w.keys, w.line.String()+":")
	}
	return nil
}

func (w *jsonWriter) Row(cells []Cell) error {
	w.line.Reset()
	if w.started {
		w.line.WriteString(",\n{")
	} else {
		w.line.WriteString("[\n{")
	}
	w.started = true
	for i, cell := range cells {
		if i > 0 {
			w.line.WriteByte(',')
		}
		w.line.WriteString(w.keys[i])
		if err := w.value(w.columns[i].Kind, cell); err != nil {
			return err
		}
	}
	w.line.WriteByte('}')
	_, err := w.line.WriteTo(w.out)
	return err
}

func (w *jsonWriter) End() error {
	end := "[]\n"
	if w.started {
		end = "\n]\n"
	}
	if _, err := w.out.WriteString(end); err != nil {
		return err
	}
	return w.out.Flush()
}

// value falls back to a string for what JSON cannot hold: NaN, or a JSON column that is not strict JSON.
func (w *jsonWriter) value(kind Kind, cell Cell) error {
	switch {
	case cell.Null:
		w.line.WriteString("null")
		return nil
	case kind != Text && json.Compact(&w.line, []byte(cell.Text)) == nil:
		return nil
	}
	return w.quote(cell.Text)
}

func (w *jsonWriter) quote(text string) error {
	if err := w.encoder.Encode(text); err != nil {
		return err
	}
	w.line.Truncate(w.line.Len() - len("\n"))
	return nil
}

// uniqueNames numbers repeated names, since most parsers keep only one value of a key.
func uniqueNames(columns []Column) []string {
	taken := map[string]bool{}
	for _, column := range columns {
		taken[column.Name] = true
	}
	seen := map[string]bool{}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
		for n := 1; seen[column.Name] && taken[names[i]]; n++ {
			names[i] = fmt.Sprintf("%s_%d", column.Name, n)
		}
		seen[column.Name], taken[names[i]] = true, true
	}
	return names
}
