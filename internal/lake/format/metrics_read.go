package format

import (
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/xpdata"
)

// ReadMetrics gives back the data points in a file of the metrics table.
func ReadMetrics(file io.ReaderAt, size int64) (pmetric.Metrics, error) {
	c, metrics := &metricColumns, pmetric.NewMetrics()
	var resource pmetric.ResourceMetrics
	var scope pmetric.ScopeMetrics
	var metric pmetric.Metric
	var last [][]parquet.Value
	return metrics, Metrics.read(file, size, func(r *rowReader) {
		newScope := r.origin(
			func() resourceHolder { resource = metrics.ResourceMetrics().AppendEmpty(); return resource },
			func() scopeHolder { scope = resource.ScopeMetrics().AppendEmpty(); return scope },
		)
		if r.differs(&last, c.name, c.metadata) || newScope {
			metric = scope.Metrics().AppendEmpty()
			r.metric(metric)
		}
		if r.err != nil {
			return
		}
		p := r.point(metric)
		p.SetTimestamp(timestamp(r.Value(c.pointTime)))
		p.SetStartTimestamp(timestamp(r.Value(c.startTime)))
		p.SetFlags(pmetric.DataPointFlags(r.Value(c.flags).Uint32()))
		r.attributes(new(xpdata.MapBuilder), p.Attributes())
	})
}

func (r *rowReader) metric(m pmetric.Metric) {
	c := &metricColumns
	m.SetName(r.text(r.Value(c.name)))
	m.SetUnit(r.text(r.Value(c.unit)))
	m.SetDescription(r.text(r.Value(c.description)))
	r.object(r.Value(c.metadata), m.Metadata())
	temporality := pmetric.AggregationTemporality(r.Value(c.temporality).Int32())
	switch metricType := r.Value(c.metricType).String(); metricType {
	case typeGauge:
		m.SetEmptyGauge()
	case typeSum:
		m.SetEmptySum().SetAggregationTemporality(temporality)
		m.Sum().SetIsMonotonic(r.Value(c.monotonic).Boolean())
	case typeHistogram:
		m.SetEmptyHistogram().SetAggregationTemporality(temporality)
	case typeExponential:
		m.SetEmptyExponentialHistogram().SetAggregationTemporality(temporality)
	case typeSummary:
		m.SetEmptySummary()
	default:
		r.check(fmt.Errorf("unknown metric type %q", metricType))
	}
}

// point adds the row to m, with the fields of its type.
func (r *rowReader) point(m pmetric.Metric) point {
	c := &metricColumns
	switch m.Type() {
	case pmetric.MetricTypeGauge:
		return r.number(m.Gauge().DataPoints().AppendEmpty())
	case pmetric.MetricTypeSum:
		return r.number(m.Sum().DataPoints().AppendEmpty())
	case pmetric.MetricTypeHistogram:
		p := m.Histogram().DataPoints().AppendEmpty()
		r.histogram(p)
		r.counts(c.bucketCounts, p.BucketCounts())
		for i := range r.Len(c.explicitBounds) {
			p.ExplicitBounds().Append(r.Item(c.explicitBounds, i, 0).Double())
		}
		return p
	case pmetric.MetricTypeExponentialHistogram:
		p := m.ExponentialHistogram().DataPoints().AppendEmpty()
		r.histogram(p)
		p.SetScale(r.Value(c.scale).Int32())
		p.SetZeroCount(r.Value(c.zeroCount).Uint64())
		p.SetZeroThreshold(r.Value(c.zeroThreshold).Double())
		p.Positive().SetOffset(r.Value(c.positiveOffset).Int32())
		r.counts(c.positiveCounts, p.Positive().BucketCounts())
		p.Negative().SetOffset(r.Value(c.negativeOffset).Int32())
		r.counts(c.negativeCounts, p.Negative().BucketCounts())
		return p
	default:
		p := m.Summary().DataPoints().AppendEmpty()
		p.SetCount(r.Value(c.count).Uint64())
		p.SetSum(r.Value(c.sum).Double())
		for i := range r.Len(c.quantiles) {
			q := p.QuantileValues().AppendEmpty()
			q.SetQuantile(r.Item(c.quantiles, i, 0).Double())
			q.SetValue(r.Item(c.quantiles, i, 1).Double())
		}
		return p
	}
}

func (r *rowReader) number(p pmetric.NumberDataPoint) point {
	setNumber(p, r.Value(metricColumns.value), r.Value(metricColumns.valueInt))
	r.exemplars(p.Exemplars())
	return p
}

type numberHolder interface {
	SetIntValue(int64)
	SetDoubleValue(float64)
}

func setNumber(holder numberHolder, value, valueInt parquet.Value) {
	if !valueInt.IsNull() {
		holder.SetIntValue(valueInt.Int64())
	} else if !value.IsNull() {
		holder.SetDoubleValue(value.Double())
	}
}

func (r *rowReader) histogram(p histogramPoint) {
	c := &metricColumns
	p.SetCount(r.Value(c.count).Uint64())
	if r.Has(c.sum) {
		p.SetSum(r.Value(c.sum).Double())
	}
	if r.Has(c.min) {
		p.SetMin(r.Value(c.min).Double())
	}
	if r.Has(c.max) {
		p.SetMax(r.Value(c.max).Double())
	}
	r.exemplars(p.Exemplars())
}

func (r *rowReader) counts(column int, into pcommon.UInt64Slice) {
	for i := range r.Len(column) {
		into.Append(r.Item(column, i, 0).Uint64())
	}
}

func (r *rowReader) exemplars(into pmetric.ExemplarSlice) {
	column := metricColumns.exemplars
	for i := range r.Len(column) {
		x := into.AppendEmpty()
		x.SetTimestamp(timestamp(r.Item(column, i, 0)))
		setNumber(x, r.Item(column, i, 1), r.Item(column, i, 2))
		x.SetTraceID(r.traceID(r.Item(column, i, 3)))
		x.SetSpanID(r.spanID(r.Item(column, i, 4)))
		r.object(r.Item(column, i, 5), x.FilteredAttributes())
	}
}
