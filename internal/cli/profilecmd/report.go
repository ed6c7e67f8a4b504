package profilecmd

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/fresnel/fresnel/internal/tables/dialect"
	"github.com/fresnel/fresnel/internal/tables/profile"
	"github.com/fresnel/fresnel/internal/tabular"
)

const (
	profiled = "profiled"
	skipped  = "skipped"
)

// tableReport's JSON is a public format.
type tableReport struct {
	Schema      string               `json:"schema"`
	Name        string               `json:"name"`
	Kind        string               `json:"kind"`
	Status      string               `json:"status"`
	Reason      string               `json:"reason"`
	SampledRows int                  `json:"sampled_rows"`
	Recent      bool                 `json:"recent"`
	Created     string               `json:"created_column,omitempty"`
	Rows        *float64             `json:"measured_rows,omitempty"`
	Suggestions []profile.Suggestion `json:"suggestions"`
	Columns     []columnReport       `json:"columns"`
}

type columnReport struct {
	Name        string                   `json:"name"`
	Type        string                   `json:"type"`
	Reason      string                   `json:"reason,omitempty"`
	Nulls       int                      `json:"nulls"`
	Distinct    int                      `json:"distinct,omitempty"`
	Suggestions []profile.Suggestion     `json:"suggestions"`
	Metrics     map[profile.Name]float64 `json:"metrics,omitempty"`
	Failed      map[profile.Name]string  `json:"failed_metrics,omitempty"`
}

func newReport(t dialect.Table, p *profile.Profile, failure error) tableReport {
	none := []profile.Suggestion{}
	r := tableReport{Schema: t.Schema, Name: t.Name, Kind: t.Kind, Status: profiled, Suggestions: none, Columns: []columnReport{}}
	if failure != nil {
		r.Status, r.Reason = skipped, failure.Error()
		for _, c := range t.Columns {
			r.Columns = append(r.Columns, columnReport{Name: c.Name, Type: c.Type, Suggestions: none})
		}
		return r
	}
	r.SampledRows, r.Recent, r.Created, r.Suggestions = p.Sampled, p.Recent, p.Created, p.Suggestions
	for _, c := range p.Columns {
		r.Columns = append(r.Columns, columnReport{Name: c.Name, Type: c.Type, Reason: c.Unread, Nulls: c.Nulls, Distinct: c.Distinct, Suggestions: append(none, c.Suggestions...)})
	}
	return r
}

func (r *tableReport) addFigures(m *profile.Measurement, failure error) {
	if failure != nil {
		r.Reason = "it was not measured: " + failure.Error()
		return
	}
	r.Rows = &m.Windows[0].Rows
	for i := range r.Columns {
		c := &r.Columns[i]
		c.Metrics, c.Failed = map[profile.Name]float64{}, map[profile.Name]string{}
		for _, name := range profile.ColumnNames {
			id := profile.ID{Column: c.Name, Name: name}
			if value, ok := m.Windows[0].Values[id]; ok {
				c.Metrics[name] = value
			} else if reason, ok := m.Failed[id]; ok {
				c.Failed[name] = reason
			}
		}
	}
}

func printJSON(w io.Writer, tables []tableReport) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(map[string][]tableReport{"tables": tables})
}

func printText(w io.Writer, tables []tableReport) error {
	out, passedOver, suggestions := bufio.NewWriter(w), 0, 0
	for _, t := range tables {
		if t.Status == skipped {
			passedOver++
			continue
		}
		fmt.Fprintln(out, tabular.Escape(t.heading()))
		lines := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		printLines(lines, columnReport{Name: "(table)", Reason: t.Reason, Suggestions: t.Suggestions})
		suggestions += len(t.Suggestions)
		for _, c := range t.Columns {
			printLines(lines, c)
			suggestions += len(c.Suggestions)
		}
		if err := lines.Flush(); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	for _, t := range tables {
		if t.Status == skipped {
			fmt.Fprintln(out, tabular.Escape(fmt.Sprintf("Skipped %s.%s: %s", t.Schema, t.Name, t.Reason)))
		}
	}
	fmt.Fprintf(out, "%s profiled and %d skipped, with %s.\n", english.Plural(len(tables)-passedOver, "table", ""), passedOver, english.Plural(suggestions, "suggestion", ""))
	return out.Flush()
}

func (r *tableReport) heading() string {
	text := fmt.Sprintf("%s.%s (%s): %s %s sampled", r.Schema, r.Name, r.Kind, humanize.Comma(int64(r.SampledRows)), english.PluralWord(r.SampledRows, "row", ""))
	if r.Recent {
		text += " from the last two days of " + r.Created
	}
	if r.Rows != nil {
		text += ", " + humanize.Commaf(*r.Rows) + " measured"
	}
	return text
}

// printLines names a column on the first of its lines only.
func printLines(w io.Writer, c columnReport) {
	line := func(kind, text string) {
		fmt.Fprintf(w, "  %s\t%s\t%s\t%s\n", tabular.Escape(c.Name), tabular.Escape(c.Type), kind, tabular.Escape(text))
		c.Name, c.Type = "", ""
	}
	for _, s := range c.Suggestions {
		line(string(s.Kind), s.Reason)
	}
	var figures []string
	for _, name := range profile.ColumnNames {
		if value, ok := c.Metrics[name]; ok {
			figures = append(figures, fmt.Sprintf("%s %.6g", name, value))
		} else if reason, ok := c.Failed[name]; ok {
			line("failed", string(name)+": "+reason)
		}
	}
	switch {
	case len(figures) > 0:
		line("=", strings.Join(figures, ", "))
	case c.Reason != "":
		line("failed", c.Reason)
	case c.Name != "":
		line("-", "nothing to watch")
	}
}
