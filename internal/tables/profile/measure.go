package profile

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/tables/dialect"
)

// DefaultMostRows is the usual Span.MostRows.
const DefaultMostRows = 1_000_000

// mostProbes bounds the scans that one batch spends on finding the metrics that fail.
const mostProbes = 64

// Span is which rows to measure.
type Span struct {
	// With a row-creation column: from From up to To, in windows of Width. All are whole seconds.
	From, To time.Time
	Width    time.Duration
	// With none: the table as it is, counted whole, but measured on no more than MostRows. It ends at To.
	MostRows int
}

// Window is the figures of the rows made in one stretch of time.
type Window struct {
	End    time.Time
	Rows   float64
	Newest time.Time // zero if it has no rows, or they have no times
	// Values lacks the metrics that have none, such as the mean of no rows.
	Values map[ID]float64
	// NewDigests has some of those that NewValues counted, by column.
	NewDigests map[string][]string
}

// Measurement has every window of a span, in order, and why some metrics are in none.
type Measurement struct {
	Windows []Window
	Failed  map[ID]string
}

type job struct {
	Span
	table   dialect.Table
	profile *Profile
}

func (j job) isWindowed() bool { return j.profile.Created != "" }

// Measure takes one query, unless the table is very wide or a metric fails. It leaves the metrics of
// the table itself to the caller, since they follow from Rows and Newest.
func (p *Profiler) Measure(ctx context.Context, t dialect.Table, profile *Profile, metrics []Metric, span Span) (*Measurement, error) {
	j, result := job{span, t, profile}, &Measurement{Failed: map[ID]string{}}
	first := span.To
	if j.isWindowed() {
		if span.Width < time.Second {
			return nil, fmt.Errorf("a window of %v is too short", span.Width)
		}
		first = span.From.Add(span.Width)
	}
	for end := first; !end.After(span.To); end = end.Add(max(span.Width, time.Second)) {
		result.Windows = append(result.Windows, Window{End: end, Values: map[ID]float64{}})
	}
	metrics = slices.DeleteFunc(slices.Clone(metrics), func(m Metric) bool {
		if c := profile.Column(m.Column); m.Column != "" && (c == nil || p.operand(c, m.Name) == "") {
			result.Failed[m.ID] = fmt.Sprintf("%s does not apply to this column", m.Name)
			return true
		}
		return m.Column == "" && m.SQL == ""
	})
	counted := false
	run := func(metrics []Metric) error {
		var rows []source.Row
		if err := p.source.Query(ctx, p.statement(j, metrics, !counted), func(row source.Row) {
			if len(rows) <= len(result.Windows) { // a user's expression may be no aggregate
				rows = append(rows, slices.Clone(row))
			}
		}); err != nil {
			return err
		}
		for _, row := range rows {
			result.take(row, metrics, !counted)
		}
		counted = true
		return nil
	}
	for _, batch := range batches(p.sql, metrics) {
		if err := isolate(batch, mostProbes, run, func(m Metric, err error) { result.Failed[m.ID] = err.Error() }); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func (r *Measurement) take(row source.Row, metrics []Metric, withCount bool) {
	number := func(i int) float64 {
		n, _ := strconv.ParseFloat(row[i].String, 64) // these are ours, and 0 if null
		return n
	}
	index := int(number(0)) // null for a date such as MySQL's 2024-05-00
	if !row[0].Valid || index < 0 || index >= len(r.Windows) || len(row) != leading+len(metrics) {
		return
	}
	w := &r.Windows[index]
	if withCount {
		if w.Rows = number(1); number(2) != 0 {
			w.Newest = time.Unix(int64(number(2)), 0).UTC()
		}
	}
	for i, m := range metrics {
		switch cell := row[leading+i]; {
		case m.Name == NewValues && m.SQL == "":
			digests := slices.DeleteFunc(strings.Split(cell.String, ","), func(text string) bool { return !isDigest(text) })
			if w.Values[m.ID] = float64(len(digests)); len(digests) > 0 {
				if w.NewDigests == nil {
					w.NewDigests = map[string][]string{}
				}
				w.NewDigests[m.Column] = digests
			}
		case cell.Valid:
			if value, err := strconv.ParseFloat(cell.String, 64); err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
				w.Values[m.ID] = value
			} else {
				r.Failed[m.ID] = "its result is not a finite number"
			}
		}
	}
}
