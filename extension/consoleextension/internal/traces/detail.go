package traces

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/fresnel/fresnel/extension/consoleextension/internal/filter"
	"github.com/fresnel/fresnel/extension/consoleextension/internal/web"
	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/query"
	"github.com/fresnel/fresnel/internal/schema"
)

const (
	mostItems     = 128 // of events, of links, and of the fields in one table
	longestText   = 8000
	longestFilter = 500
)

// detail is all that is known of one span.
type detail struct {
	Time          time.Time
	TraceID       string `json:"trace_id"`
	SpanID        string `json:"span_id"`
	Parent        string `json:"parent_span_id"`
	Name, Service string
	Kind          ptrace.SpanKind
	Status        ptrace.StatusCode `json:"status_code"`
	Message       string            `json:"status_message"`
	Scope         string            `json:"scope_name"`
	Version       string            `json:"scope_version"`
	Began         int64
	Lasted        *time.Duration
	Events        []event
	Links         []link
	MoreEvents    int
	MoreLinks     int
	Dropped       int64

	Attributes, Resource table  `json:"-"`
	Logs                 string `json:"-"`
}

type event struct {
	Name       string
	Time       int64  `json:"time_unix_nano"`
	Attributes string // JSON

	After *time.Duration `json:"-"` // the span's start
	Stack string         `json:"-"`
	Table table          `json:"-"`
}

type link struct {
	TraceID    string `json:"trace_id"`
	SpanID     string `json:"span_id"`
	Attributes string // JSON

	URL   string `json:"-"`
	Table table  `json:"-"`
}

type table struct {
	Fields []field
	More   int
	// IsCut says that there may be more than were counted.
	IsCut bool
}

type field struct {
	web.Field
	Search string // leads to the spans that have the same value
}

func (d detail) Failed() bool { return d.Status == ptrace.StatusCodeError }

func loadDetail(r *web.Request) (d detail, err error) {
	at, err := timeOf(r)
	if err != nil {
		return d, err
	}
	// The span's own time keeps the search to one hour's files, and tells apart the spans that have no id.
	within := catalog.Range{Since: at.Truncate(time.Microsecond), Until: at.Truncate(time.Microsecond).Add(time.Microsecond)}
	result, err := r.Site.Lake.Rows(r.Context(), fmt.Sprintf(`
		SELECT * REPLACE (events[:%[1]d] AS events, links[:%[1]d] AS links), %s AS began, %s AS lasted,
			greatest(len(events) - %[1]d, 0) AS moreEvents, greatest(len(links) - %[1]d, 0) AS moreLinks,
			list_sum([dropped_attributes_count, dropped_events_count, dropped_links_count]) AS dropped
		FROM spans WHERE trace_id = %[4]s AND coalesce(span_id, '') = %s ORDER BY began <> %d LIMIT 1`,
		mostItems, startSQL, durationSQL, query.Literal(r.PathValue("id")), query.Literal(r.Param("span")), at.UnixNano()), within, 1)
	if err != nil {
		return d, err
	}
	found, err := web.Decode[detail](result)
	if err != nil {
		return d, err
	}
	if len(found) == 0 {
		return d, web.NotFound("The lake has no such span.")
	}
	d = found[0]
	for _, text := range []*string{&d.Name, &d.Service, &d.Message, &d.Scope, &d.Version} {
		*text = shorten(*text)
	}
	d.Attributes = d.searchable(web.Fields(result.Columns, result.Rows[0], schema.InAttributes))
	d.Resource = d.searchable(web.Fields(result.Columns, result.Rows[0], schema.InResource))
	for i := range d.Events {
		d.Events[i].describe(d.Began)
	}
	for i := range d.Links {
		l := &d.Links[i]
		l.URL, l.Table = traceURL(l.TraceID, l.SpanID, d.Time), tabulate(web.Flatten([]byte(l.Attributes)))
	}
	if end := d.Time; d.SpanID != "" {
		if d.Lasted != nil {
			end = end.Add(*d.Lasted)
		}
		d.Logs = logsURL(d.Time, end, filter.Is("trace_id", d.TraceID), filter.Is("span_id", d.SpanID))
	}
	return d, nil
}

func (e *event) describe(began int64) {
	fields := web.Flatten([]byte(e.Attributes))
	if i := slices.IndexFunc(fields, func(f web.Field) bool { return f.Name == "exception.stacktrace" }); i >= 0 {
		e.Stack = shorten(fields[i].Value)
		fields = slices.Delete(fields, i, i+1)
	}
	if e.Name, e.Table = shorten(e.Name), tabulate(fields); e.Time > 0 {
		e.After = new(time.Duration(e.Time - began))
	}
}

func (d detail) searchable(fields []web.Field) table {
	t, hour := tabulate(fields), catalog.Range{Since: d.Time, Until: d.Time}.Widen(30*time.Minute)
	for i, f := range t.Fields {
		// A filter would take an attribute that is called "name" for the span's own.
		if _, hidden := columns[f.Name]; !hidden && len(f.Name)+len(f.Value) <= longestFilter {
			t.Fields[i].Search = web.Between(section, hour.Since, hour.Until, filter.Param, filter.Is(f.Name, f.Value))
		}
	}
	return t
}

func tabulate(fields []web.Field) (t table) {
	for _, f := range fields[:min(len(fields), mostItems)] {
		t.Fields = append(t.Fields, field{Field: web.Field{Name: shorten(f.Name), Value: shorten(f.Value)}})
	}
	t.More, t.IsCut = len(fields)-len(t.Fields), len(fields) >= web.MostFields-1 // an event's stack is taken out
	return t
}

func shorten(text string) string {
	if len(text) <= longestText {
		return text
	}
	return fmt.Sprintf("%s… (%d more bytes)", strings.ToValidUTF8(text[:longestText], ""), len(text)-longestText)
}
