package anomaly

import (
	"math"
	"slices"
)

// Detector judges the points of one series. It is not safe for concurrent use.
type Detector struct {
	options Options
	recent  []float64
	firing  bool
}

// New returns a Detector that has seen nothing.
func New(options Options) *Detector { return &Detector{options: options} }

// Observe judges a point by the earlier ones, then learns from it. Points come in time order.
func (d *Detector) Observe(p Point) Verdict {
	v := Verdict{Lower: math.Inf(-1), Upper: math.Inf(1), Firing: d.firing}
	if n := len(d.recent); n >= 12 {
		sorted := slices.Sorted(slices.Values(d.recent))
		middle := sorted[n/2]
		width := max(3*(sorted[n*3/4]-sorted[n/4]), math.Abs(middle)/20, p.Tolerance)
		if d.options.Side != Above {
			v.Lower = middle - width
		}
		if d.options.Side != Below {
			v.Upper = middle + width
		}
	}
	if math.IsNaN(p.Value) || math.IsInf(p.Value, 0) {
		return v
	}
	v.Firing = p.Feedback != Expected && (p.Value < v.Lower || p.Value > v.Upper)
	v.Alert, d.firing = v.Firing && !d.firing, v.Firing
	if p.Feedback != Real {
		d.recent = append(d.recent[max(0, len(d.recent)-59):], p.Value)
	}
	return v
}
