package monitortest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/tables/monitor"
)

// Findings is a monitor.Sink that keeps what it is given.
type Findings struct {
	// Refusal, if set, is the pipeline's answer.
	Refusal error

	Events []plog.LogRecord
	// Figures has each series under a name such as "table.column.mean orders.amount".
	Figures  map[string][]Figure
	Troubles []string
	Steps    map[monitor.Step]int

	taken int // of Events
}

// Figure is one data point.
type Figure struct {
	Start, End time.Time
	Value      float64
}

// Text gives an attribute, or "".
func Text(attributes pcommon.Map, key string) string {
	if value, ok := attributes.Get(key); ok {
		return value.AsString()
	}
	return ""
}

func place(attributes pcommon.Map) string {
	return strings.TrimSuffix(Text(attributes, "db.collection.name")+"."+Text(attributes, "db.column.name"), ".")
}

// News gives the events since its last call, as "firing null_rate orders.email" or "table_added orders".
func (f *Findings) News() (news []string) {
	for _, record := range f.Events[f.taken:] {
		attributes := record.Attributes()
		what := Text(attributes, "table.change")
		if record.EventName() == event.AlertName {
			what = Text(attributes, "alert.state") + " " + strings.TrimPrefix(Text(attributes, "alert.rule"), "table_")
		}
		news = append(news, what+" "+place(attributes))
	}
	f.taken = len(f.Events)
	return news
}

// Logs implements monitor.Sink.
func (f *Findings) Logs(_ context.Context, logs plog.Logs) error {
	if f.Refusal != nil {
		return f.Refusal
	}
	for _, record := range logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
		f.Events = append(f.Events, record)
	}
	return nil
}

// Metrics implements monitor.Sink.
func (f *Findings) Metrics(_ context.Context, metrics pmetric.Metrics) error {
	if f.Refusal != nil {
		return f.Refusal
	}
	if f.Figures == nil {
		f.Figures = map[string][]Figure{}
	}
	for _, metric := range metrics.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().All() {
		for _, p := range metric.Gauge().DataPoints().All() {
			name := metric.Name() + " " + place(p.Attributes())
			f.Figures[name] = append(f.Figures[name], Figure{p.StartTimestamp().AsTime(), p.Timestamp().AsTime(), p.DoubleValue()})
		}
	}
	return nil
}

// Trouble implements monitor.Sink.
func (f *Findings) Trouble(step monitor.Step, subject, reason string) {
	f.Troubles = append(f.Troubles, fmt.Sprintf("%s %s: %s", step, subject, reason))
}

// Done implements monitor.Sink.
func (f *Findings) Done(step monitor.Step) {
	if f.Steps == nil {
		f.Steps = map[monitor.Step]int{}
	}
	f.Steps[step]++
}
