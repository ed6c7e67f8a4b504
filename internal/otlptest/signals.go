package otlptest

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/xpdata/entity"
	"pgregory.net/rapid"
)

func (s source) entities(resource pcommon.Resource) {
	for range s.upTo(1) {
		ref := entity.ResourceEntityRefs(resource).AppendEmpty()
		ref.SetType(s.text())
		ref.SetSchemaUrl(s.text())
		ref.IdKeys().Append(s.text())
		ref.DescriptionKeys().Append(s.text(), s.text())
	}
}

// Logs draws a batch in which every field of a record varies.
func Logs(t *rapid.T) plog.Logs {
	s, logs := source{t}, plog.NewLogs()
	for range 1 + s.upTo(2) {
		resource := logs.ResourceLogs().AppendEmpty()
		s.resource(resource)
		for range 1 + s.upTo(1) {
			scope := resource.ScopeLogs().AppendEmpty()
			s.scope(scope)
			for range s.upTo(5) {
				s.log(scope.LogRecords().AppendEmpty())
			}
		}
	}
	return logs
}

func (s source) log(r plog.LogRecord) {
	r.SetTimestamp(s.time())
	r.SetObservedTimestamp(s.time())
	r.SetSeverityNumber(plog.SeverityNumber(s.int32()))
	r.SetSeverityText(s.text())
	r.SetEventName(s.text())
	r.SetTraceID(s.traceID())
	r.SetSpanID(s.spanID())
	r.SetFlags(plog.LogRecordFlags(s.uint32()))
	r.SetDroppedAttributesCount(s.uint32())
	s.value(r.Body(), 2)
	s.attributes(r.Attributes())
}

// Traces is Logs for spans.
func Traces(t *rapid.T) ptrace.Traces {
	s, traces := source{t}, ptrace.NewTraces()
	for range 1 + s.upTo(2) {
		resource := traces.ResourceSpans().AppendEmpty()
		s.resource(resource)
		scope := resource.ScopeSpans().AppendEmpty()
		s.scope(scope)
		for range s.upTo(4) {
			s.span(scope.Spans().AppendEmpty())
		}
	}
	return traces
}

func (s source) span(span ptrace.Span) {
	span.SetName(s.text())
	span.SetTraceID(s.traceID())
	span.SetSpanID(s.spanID())
	span.SetParentSpanID(s.spanID())
	span.TraceState().FromRaw(s.text())
	span.SetKind(ptrace.SpanKind(s.int32()))
	span.SetFlags(s.uint32())
	span.SetStartTimestamp(s.time())
	span.SetEndTimestamp(s.time())
	span.Status().SetCode(ptrace.StatusCode(s.int32()))
	span.Status().SetMessage(s.text())
	span.SetDroppedAttributesCount(s.uint32())
	span.SetDroppedEventsCount(s.uint32())
	span.SetDroppedLinksCount(s.uint32())
	s.attributes(span.Attributes())
	for range s.upTo(2) {
		event := span.Events().AppendEmpty()
		event.SetName(s.text())
		event.SetTimestamp(s.time())
		event.SetDroppedAttributesCount(s.uint32())
		s.attributes(event.Attributes())
	}
	for range s.upTo(2) {
		link := span.Links().AppendEmpty()
		link.SetTraceID(s.traceID())
		link.SetSpanID(s.spanID())
		link.TraceState().FromRaw(s.text())
		link.SetFlags(s.uint32())
		link.SetDroppedAttributesCount(s.uint32())
		s.attributes(link.Attributes())
	}
}

// Metrics is Logs for all five types of metric.
func Metrics(t *rapid.T) pmetric.Metrics {
	s, metrics := source{t}, pmetric.NewMetrics()
	for range 1 + s.upTo(1) {
		resource := metrics.ResourceMetrics().AppendEmpty()
		s.resource(resource)
		scope := resource.ScopeMetrics().AppendEmpty()
		s.scope(scope)
		for range 1 + s.upTo(4) {
			m := scope.Metrics().AppendEmpty()
			m.SetName(s.text())
			m.SetUnit(s.text())
			m.SetDescription(s.text())
			s.attributes(m.Metadata())
			add := s.metricType(m)
			for range s.upTo(3) {
				add()
			}
		}
	}
	return metrics
}

// metricType gives the metric a type, and returns a function that adds a point.
func (s source) metricType(m pmetric.Metric) func() {
	temporality := pmetric.AggregationTemporality(s.upTo(2))
	switch s.upTo(4) {
	case 0:
		points := m.SetEmptyGauge().DataPoints()
		return func() { s.numberPoint(points.AppendEmpty()) }
	case 1:
		m.SetEmptySum().SetAggregationTemporality(temporality)
		m.Sum().SetIsMonotonic(s.bool())
		return func() { s.numberPoint(m.Sum().DataPoints().AppendEmpty()) }
	case 2:
		m.SetEmptyHistogram().SetAggregationTemporality(temporality)
		return func() {
			p := m.Histogram().DataPoints().AppendEmpty()
			s.histogram(p)
			s.counts(p.BucketCounts())
			for range s.upTo(3) {
				p.ExplicitBounds().Append(s.double())
			}
		}
	case 3:
		m.SetEmptyExponentialHistogram().SetAggregationTemporality(temporality)
		return func() {
			p := m.ExponentialHistogram().DataPoints().AppendEmpty()
			s.histogram(p)
			p.SetScale(s.int32())
			p.SetZeroCount(s.uint64())
			p.SetZeroThreshold(s.double())
			for _, side := range []pmetric.ExponentialHistogramDataPointBuckets{p.Positive(), p.Negative()} {
				side.SetOffset(s.int32())
				s.counts(side.BucketCounts())
			}
		}
	default:
		points := m.SetEmptySummary().DataPoints()
		return func() {
			p := points.AppendEmpty()
			s.point(p)
			p.SetCount(s.uint64())
			p.SetSum(s.double())
			for range s.upTo(2) {
				q := p.QuantileValues().AppendEmpty()
				q.SetQuantile(s.double())
				q.SetValue(s.double())
			}
		}
	}
}

type point interface {
	Attributes() pcommon.Map
	SetTimestamp(pcommon.Timestamp)
	SetStartTimestamp(pcommon.Timestamp)
	SetFlags(pmetric.DataPointFlags)
}

func (s source) point(p point) {
	s.attributes(p.Attributes())
	p.SetTimestamp(s.time())
	p.SetStartTimestamp(s.time())
	p.SetFlags(pmetric.DataPointFlags(s.uint32()))
}

type hasNumber interface {
	SetIntValue(int64)
	SetDoubleValue(float64)
}

func (s source) number(holder hasNumber) {
	switch s.upTo(2) {
	case 0:
		holder.SetIntValue(s.int64())
	case 1:
		holder.SetDoubleValue(s.double())
	}
}

func (s source) numberPoint(p pmetric.NumberDataPoint) {
	s.point(p)
	s.number(p)
	s.exemplars(p.Exemplars())
}

type histogramPoint interface {
	point
	SetCount(uint64)
	SetSum(float64)
	SetMin(float64)
	SetMax(float64)
	Exemplars() pmetric.ExemplarSlice
}

func (s source) histogram(p histogramPoint) {
	s.point(p)
	p.SetCount(s.uint64())
	for _, set := range []func(float64){p.SetSum, p.SetMin, p.SetMax} {
		if s.bool() {
			set(s.double())
		}
	}
	s.exemplars(p.Exemplars())
}

func (s source) counts(counts pcommon.UInt64Slice) {
	for range s.upTo(3) {
		counts.Append(s.uint64())
	}
}

func (s source) exemplars(exemplars pmetric.ExemplarSlice) {
	for range s.upTo(2) {
		x := exemplars.AppendEmpty()
		s.number(x)
		x.SetTimestamp(s.time())
		x.SetTraceID(s.traceID())
		x.SetSpanID(s.spanID())
		s.attributes(x.FilteredAttributes())
	}
}
