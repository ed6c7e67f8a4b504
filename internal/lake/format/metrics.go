package format

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/fresnel/fresnel/internal/lake/chunk"
)

type metricIndexes struct {
	commonColumns
	// The metric's own, from name to metadata: the same for each of its points.
	name, metricType, unit, description, temporality, monotonic, metadata int

	value, valueInt, count, sum, min, max, bucketCounts, explicitBounds int
	scale, zeroCount, zeroThreshold                                     int
	positiveOffset, positiveCounts, negativeOffset, negativeCounts      int
	quantiles, exemplars, pointTime, startTime, flags                   int
}

var metricLayout, metricColumns = func() (all layout, c metricIndexes) {
	all, c.commonColumns = define(func(l *layout) {
		c.name = l.text("name", chunk.Repetitive)
		c.metricType = l.text("type", chunk.Repetitive)
		c.unit = l.text("unit", chunk.Repetitive)
		c.description = l.text("description", chunk.Varied)
		c.temporality = l.add(chunk.Column{Name: "aggregation_temporality", Kind: chunk.Int32})
		c.monotonic = l.add(chunk.Column{Name: "is_monotonic", Kind: chunk.Bool})
		c.metadata = l.text("metadata", chunk.Varied)
		c.value = l.double("value")
		c.valueInt = l.add(count("value_int"))
		c.count = l.add(count("count"))
		c.sum = l.double("sum")
		c.min = l.double("min")
		c.max = l.double("max")
		c.bucketCounts = l.add(listOf(count("bucket_counts")))
		c.explicitBounds = l.add(listOf(double("explicit_bounds")))
		c.scale = l.add(chunk.Column{Name: "scale", Kind: chunk.Int32})
		c.zeroCount = l.add(count("zero_count"))
		c.zeroThreshold = l.double("zero_threshold")
		c.positiveOffset = l.add(chunk.Column{Name: "positive_offset", Kind: chunk.Int32})
		c.positiveCounts = l.add(listOf(count("positive_bucket_counts")))
		c.negativeOffset = l.add(chunk.Column{Name: "negative_offset", Kind: chunk.Int32})
		c.negativeCounts = l.add(listOf(count("negative_bucket_counts")))
		c.quantiles = l.structs("quantile_values", double("quantile"), double("value"))
		c.exemplars = l.structs("exemplars", nanos("time_unix_nano"), double("value"), count("value_int"),
			text("trace_id", chunk.Varied), text("span_id", chunk.Varied), text("filtered_attributes", chunk.Varied))
		c.pointTime = l.nanos("time_unix_nano")
		c.startTime = l.nanos("start_time_unix_nano")
		c.flags = l.count("flags")
	})
	return all, c
}()

// The values of the type column.
const (
	typeGauge       = "gauge"
	typeSum         = "sum"
	typeHistogram   = "histogram"
	typeExponential = "exponential_histogram"
	typeSummary     = "summary"
)

// point is what all five kinds of data point have.
type point interface {
	Attributes() pcommon.Map
	Timestamp() pcommon.Timestamp
	SetTimestamp(pcommon.Timestamp)
	StartTimestamp() pcommon.Timestamp
	SetStartTimestamp(pcommon.Timestamp)
	Flags() pmetric.DataPointFlags
	SetFlags(pmetric.DataPointFlags)
}

// histogramPoint is what the two kinds of histogram add to that.
type histogramPoint interface {
	Count() uint64
	SetCount(uint64)
	HasSum() bool
	Sum() float64
	SetSum(float64)
	HasMin() bool
	Min() float64
	SetMin(float64)
	HasMax() bool
	Max() float64
	SetMax(float64)
	Exemplars() pmetric.ExemplarSlice
}

// Metrics encodes a row for each data point.
func (e *Encoder) Metrics(metrics pmetric.Metrics, arrival time.Time) ([][]byte, error) {
	e.begin(nil, arrival)
	for _, resource := range metrics.ResourceMetrics().All() {
		e.enterResource(resource.Resource(), resource.SchemaUrl())
		for _, scope := range resource.ScopeMetrics().All() {
			e.enterScope(scope.Scope(), scope.SchemaUrl())
			for _, metric := range scope.Metrics().All() {
				e.metric(metric)
			}
		}
	}
	return e.finish()
}

func (e *Encoder) metric(m pmetric.Metric) {
	c := &metricColumns
	switch m.Type() {
	case pmetric.MetricTypeGauge:
		for _, p := range m.Gauge().DataPoints().All() {
			if e.refused() {
				return
			}
			r := e.startPoint(m, typeGauge, p)
			r.number(p)
			r.end()
		}
	case pmetric.MetricTypeSum:
		for _, p := range m.Sum().DataPoints().All() {
			if e.refused() {
				return
			}
			r := e.startPoint(m, typeSum, p)
			r.Int(c.temporality, int64(m.Sum().AggregationTemporality()))
			r.Bool(c.monotonic, m.Sum().IsMonotonic())
			r.number(p)
			r.end()
		}
	case pmetric.MetricTypeHistogram:
		for _, p := range m.Histogram().DataPoints().All() {
			if e.refused() {
				return
			}
			r := e.startPoint(m, typeHistogram, p)
			r.histogram(p, m.Histogram().AggregationTemporality())
			r.counts(c.bucketCounts, p.BucketCounts())
			r.list(c.explicitBounds, func(l chunk.List) chunk.List {
				for _, bound := range p.ExplicitBounds().All() {
					l = l.Double(bound)
				}
				return l
			})
			r.end()
		}
	case pmetric.MetricTypeExponentialHistogram:
		for _, p := range m.ExponentialHistogram().DataPoints().All() {
			if e.refused() {
				return
			}
			r := e.startPoint(m, typeExponential, p)
			r.histogram(p, m.ExponentialHistogram().AggregationTemporality())
			r.Int(c.scale, int64(p.Scale()))
			r.Int(c.zeroCount, int64(p.ZeroCount()))
			r.Double(c.zeroThreshold, p.ZeroThreshold())
			r.Int(c.positiveOffset, int64(p.Positive().Offset()))
			r.counts(c.positiveCounts, p.Positive().BucketCounts())
			r.Int(c.negativeOffset, int64(p.Negative().Offset()))
			r.counts(c.negativeCounts, p.Negative().BucketCounts())
			r.end()
		}
	case pmetric.MetricTypeSummary:
		for _, p := range m.Summary().DataPoints().All() {
			if e.refused() {
				return
			}
			r := e.startPoint(m, typeSummary, p)
			r.Int(c.count, int64(p.Count()))
			r.Double(c.sum, p.Sum())
			r.list(c.quantiles, func(l chunk.List) chunk.List {
				for _, q := range p.QuantileValues().All() {
					l = l.Double(q.Quantile()).Double(q.Value())
				}
				return l
			})
			r.end()
		}
	}
}

func (e *Encoder) startPoint(m pmetric.Metric, metricType string, p point) row {
	c := &metricColumns
	r := e.startRow(Metrics, p.Attributes(), p.Timestamp(), 0)
	r.text(c.name, m.Name())
	r.Text(c.metricType, metricType)
	r.text(c.unit, m.Unit())
	r.text(c.description, m.Description())
	if m.Metadata().Len() > 0 {
		r.object(c.metadata, m.Metadata())
	}
	r.Int(c.pointTime, int64(p.Timestamp()))
	r.Int(c.startTime, int64(p.StartTimestamp()))
	r.Int(c.flags, int64(p.Flags()))
	r.attributes(p.Attributes(), nil)
	return r
}

// number puts an integer in value too, so that one column serves every query.
func (r row) number(p pmetric.NumberDataPoint) {
	switch p.ValueType() {
	case pmetric.NumberDataPointValueTypeInt:
		r.Double(metricColumns.value, float64(p.IntValue()))
		r.Int(metricColumns.valueInt, p.IntValue())
	case pmetric.NumberDataPointValueTypeDouble:
		r.Double(metricColumns.value, p.DoubleValue())
	}
	r.exemplars(p.Exemplars())
}

func (r row) histogram(p histogramPoint, temporality pmetric.AggregationTemporality) {
	c := &metricColumns
	r.Int(c.temporality, int64(temporality))
	r.Int(c.count, int64(p.Count()))
	if p.HasSum() {
		r.Double(c.sum, p.Sum())
	}
	if p.HasMin() {
		r.Double(c.min, p.Min())
	}
	if p.HasMax() {
		r.Double(c.max, p.Max())
	}
	r.exemplars(p.Exemplars())
}

func (r row) counts(column int, counts pcommon.UInt64Slice) {
	r.list(column, func(l chunk.List) chunk.List {
		for _, n := range counts.All() {
			l = l.Int(int64(n))
		}
		return l
	})
}

func (r row) exemplars(exemplars pmetric.ExemplarSlice) {
	r.list(metricColumns.exemplars, func(l chunk.List) chunk.List {
		for _, x := range exemplars.All() {
			l = l.Int(int64(x.Timestamp()))
			switch x.ValueType() {
			case pmetric.ExemplarValueTypeInt:
				l = l.Double(float64(x.IntValue())).Int(x.IntValue())
			case pmetric.ExemplarValueTypeDouble:
				l = l.Double(x.DoubleValue()).Null()
			default:
				l = l.Null().Null()
			}
			traceID, spanID := x.TraceID(), x.SpanID()
			l = r.e.idItem(l, traceID[:], traceID.IsEmpty())
			l = r.e.idItem(l, spanID[:], spanID.IsEmpty())
			l = r.e.objectItem(l, x.FilteredAttributes())
		}
		return l
	})
}
