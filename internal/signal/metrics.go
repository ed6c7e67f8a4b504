package signal

import (
	"iter"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/fresnel/fresnel/internal/weight"
)

// Metrics is the signal of data points.
var Metrics = &Signal[pmetric.Metrics]{
	Name: "metrics", New: pmetric.NewMetrics, Count: pmetric.Metrics.DataPointCount, Items: metricItems, Split: splitMetrics, TooDeep: deepPoints,
	Resources: func(batch pmetric.Metrics) iter.Seq[pcommon.Resource] {
		return resources(batch.ResourceMetrics().All())
	},
	MoveAll: func(from, to pmetric.Metrics) { from.ResourceMetrics().MoveAndAppendTo(to.ResourceMetrics()) },
	Shape:   weight.Metrics,
	Marshal: map[string]func(pmetric.Metrics) ([]byte, error){
		Proto: new(pmetric.ProtoMarshaler).MarshalMetrics, JSON: new(pmetric.JSONMarshaler).MarshalMetrics,
	},
	Unmarshal: map[string]func([]byte) (pmetric.Metrics, error){
		Proto: new(pmetric.ProtoUnmarshaler).UnmarshalMetrics, JSON: new(pmetric.JSONUnmarshaler).UnmarshalMetrics,
	},
}

func metricItems(batch pmetric.Metrics) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, resource := range batch.ResourceMetrics().All() {
			for _, scope := range resource.ScopeMetrics().All() {
				for _, metric := range scope.Metrics().All() {
					points := pointsOf(metric)
					for i := range points.count {
						if !yield(Item{Resource: resource.Resource(), Attributes: points.attributes(i)}) {
							return
						}
					}
				}
			}
		}
	}
}

func splitMetrics(batch pmetric.Metrics, partOf []int, parts int) []pmetric.Metrics {
	s := newSplitter(pmetric.NewMetrics, partOf, parts)
	for _, resource := range batch.ResourceMetrics().All() {
		resourceIn := lazy(func(part int) pmetric.ResourceMetrics {
			return copyResource(resource, s.parts[part].ResourceMetrics().AppendEmpty())
		})
		for _, scope := range resource.ScopeMetrics().All() {
			scopeIn := lazy(func(part int) pmetric.ScopeMetrics {
				return copyScope(scope, resourceIn(part).ScopeMetrics().AppendEmpty())
			})
			for _, metric := range scope.Metrics().All() {
				metricIn := lazy(func(part int) pmetric.Metric { return copyDescription(metric, scopeIn(part).Metrics().AppendEmpty()) })
				points := pointsOf(metric)
				for i := range points.count {
					if part, kept := s.next(); kept {
						points.copy(i, metricIn(part))
					}
				}
			}
		}
	}
	return s.parts
}

// points are a metric's data points, whatever their type.
type points struct {
	count      int
	attributes func(i int) pcommon.Map
	exemplars  func(i int) (pmetric.ExemplarSlice, bool)
	copy       func(i int, to pmetric.Metric)
}

func pointsOf(m pmetric.Metric) points {
	switch m.Type() {
	case pmetric.MetricTypeGauge:
		return typed(m, func(m pmetric.Metric) pmetric.NumberDataPointSlice { return m.Gauge().DataPoints() })
	case pmetric.MetricTypeSum:
		return typed(m, func(m pmetric.Metric) pmetric.NumberDataPointSlice { return m.Sum().DataPoints() })
	case pmetric.MetricTypeHistogram:
		return typed(m, func(m pmetric.Metric) pmetric.HistogramDataPointSlice { return m.Histogram().DataPoints() })
	case pmetric.MetricTypeExponentialHistogram:
		return typed(m, func(m pmetric.Metric) pmetric.ExponentialHistogramDataPointSlice {
			return m.ExponentialHistogram().DataPoints()
		})
	case pmetric.MetricTypeSummary:
		return typed(m, func(m pmetric.Metric) pmetric.SummaryDataPointSlice { return m.Summary().DataPoints() })
	default:
		return points{}
	}
}

type (
	point[P any] interface {
		Attributes() pcommon.Map
		CopyTo(P)
	}
	pointSlice[P any] interface {
		Len() int
		At(int) P
		AppendEmpty() P
	}
)

func typed[P point[P], S pointSlice[P]](m pmetric.Metric, of func(pmetric.Metric) S) points {
	all := of(m)
	return points{
		count:      all.Len(),
		attributes: func(i int) pcommon.Map { return all.At(i).Attributes() },
		exemplars: func(i int) (exemplars pmetric.ExemplarSlice, ok bool) {
			point, ok := any(all.At(i)).(interface{ Exemplars() pmetric.ExemplarSlice }) // a summary has none
			if ok {
				exemplars = point.Exemplars()
			}
			return exemplars, ok
		},
		copy: func(i int, to pmetric.Metric) { all.At(i).CopyTo(of(to).AppendEmpty()) },
	}
}

// copyDescription copies all of a metric but its points.
func copyDescription(from, to pmetric.Metric) pmetric.Metric {
	to.SetName(from.Name())
	to.SetDescription(from.Description())
	to.SetUnit(from.Unit())
	from.Metadata().CopyTo(to.Metadata())
	switch from.Type() {
	case pmetric.MetricTypeGauge:
		to.SetEmptyGauge()
	case pmetric.MetricTypeSum:
		to.SetEmptySum().SetAggregationTemporality(from.Sum().AggregationTemporality())
		to.Sum().SetIsMonotonic(from.Sum().IsMonotonic())
	case pmetric.MetricTypeHistogram:
		to.SetEmptyHistogram().SetAggregationTemporality(from.Histogram().AggregationTemporality())
	case pmetric.MetricTypeExponentialHistogram:
		to.SetEmptyExponentialHistogram().SetAggregationTemporality(from.ExponentialHistogram().AggregationTemporality())
	case pmetric.MetricTypeSummary:
		to.SetEmptySummary()
	}
	return to
}
