package otlptest

import (
	"maps"
	"slices"
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// The functions below give each record, with its resource and scope, as quoted OTLP protobuf. Two
// batches hold the same records if these match, however they are grouped. Unlike pdata's Equal,
// that tells 0 from -0 and takes NaN for itself. The order of keys is ignored.

// LogRecords spells out each log record.
func LogRecords(logs plog.Logs) (records []string) {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				one := plog.NewLogs()
				r := one.ResourceLogs().AppendEmpty()
				s := r.ScopeLogs().AppendEmpty()
				copyOrigin(resource, scope, r, s)
				record.CopyTo(s.LogRecords().AppendEmpty())
				sortKeys(s.LogRecords().At(0).Attributes())
				records = append(records, quoted(new(plog.ProtoMarshaler).MarshalLogs(one)))
			}
		}
	}
	return records
}

// Spans spells out each span.
func Spans(traces ptrace.Traces) (records []string) {
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				one := ptrace.NewTraces()
				r := one.ResourceSpans().AppendEmpty()
				s := r.ScopeSpans().AppendEmpty()
				copyOrigin(resource, scope, r, s)
				span.CopyTo(s.Spans().AppendEmpty())
				sortKeys(s.Spans().At(0).Attributes())
				records = append(records, quoted(new(ptrace.ProtoMarshaler).MarshalTraces(one)))
			}
		}
	}
	return records
}

// Points spells out each data point.
func Points(metrics pmetric.Metrics) (records []string) {
	for _, resource := range metrics.ResourceMetrics().All() {
		for _, scope := range resource.ScopeMetrics().All() {
			for _, metric := range scope.Metrics().All() {
				for i := 0; ; i++ {
					one := pmetric.NewMetrics()
					r := one.ResourceMetrics().AppendEmpty()
					s := r.ScopeMetrics().AppendEmpty()
					copyOrigin(resource, scope, r, s)
					metric.CopyTo(s.Metrics().AppendEmpty())
					if keepPoint(s.Metrics().At(0), i); one.DataPointCount() == 0 {
						break
					}
					records = append(records, quoted(new(pmetric.ProtoMarshaler).MarshalMetrics(one)))
				}
			}
		}
	}
	return records
}

func keepPoint(m pmetric.Metric, i int) {
	switch m.Type() {
	case pmetric.MetricTypeGauge:
		m.Gauge().DataPoints().RemoveIf(allBut[pmetric.NumberDataPoint](i))
	case pmetric.MetricTypeSum:
		m.Sum().DataPoints().RemoveIf(allBut[pmetric.NumberDataPoint](i))
	case pmetric.MetricTypeHistogram:
		m.Histogram().DataPoints().RemoveIf(allBut[pmetric.HistogramDataPoint](i))
	case pmetric.MetricTypeExponentialHistogram:
		m.ExponentialHistogram().DataPoints().RemoveIf(allBut[pmetric.ExponentialHistogramDataPoint](i))
	case pmetric.MetricTypeSummary:
		m.Summary().DataPoints().RemoveIf(allBut[pmetric.SummaryDataPoint](i))
	}
}

func allBut[P point](i int) func(P) bool {
	return func(P) bool {
		i--
		return i != -1
	}
}

type (
	resourceSource interface {
		hasResource
		SchemaUrl() string
	}
	scopeSource interface {
		hasScope
		SchemaUrl() string
	}
)

func copyOrigin(resource resourceSource, scope scopeSource, toResource hasResource, toScope hasScope) {
	resource.Resource().CopyTo(toResource.Resource())
	sortKeys(toResource.Resource().Attributes())
	toResource.SetSchemaUrl(resource.SchemaUrl())
	scope.Scope().CopyTo(toScope.Scope())
	toScope.SetSchemaUrl(scope.SchemaUrl())
}

func sortKeys(m pcommon.Map) {
	members, sorted := maps.Collect(m.All()), pcommon.NewMap()
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if members[key].Type() == pcommon.ValueTypeMap {
			sortKeys(members[key].Map())
		}
		members[key].CopyTo(sorted.PutEmpty(key))
	}
	sorted.MoveTo(m)
}

func quoted(proto []byte, err error) string {
	if err != nil {
		panic(err) // pdata's protobuf marshalers never fail
	}
	return strconv.Quote(string(proto))
}
