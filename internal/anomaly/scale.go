package anomaly

import "math"

// scale is a transformation under which errors are alike at every level.
type scale struct {
	kind scaleKind
	soft float64 // added first, so that values near zero are not magnified without limit
}

type scaleKind int

const (
	root        scaleKind = iota // noise grows as it does in counts
	plain                        // noise is constant
	logarithmic                  // noise is a share of the value
	scaleKinds
)

func (s scale) to(v float64) float64 {
	switch s.kind {
	case root:
		return 2 * math.Sqrt(max(v, 0)+s.soft)
	case logarithmic:
		return math.Log(max(v, 0) + s.soft)
	default:
		return v
	}
}

func (s scale) from(t float64) float64 {
	switch s.kind {
	case root:
		return t*math.Abs(t)/4 - s.soft
	case logarithmic:
		return math.Exp(min(t, 200)) - s.soft
	default:
		return t
	}
}

const (
	softShare  = 0.05 // of the mean forecast
	rootFavour = 2.0  // in log likelihood
)

// likeliestScale is Box and Cox's choice among three scales. The root lies between the others, so
// it is kept unless the evidence is clear.
func likeliestScale(values, forecasts []float64) scale {
	soft := 0.0
	for _, f := range forecasts {
		soft += softShare * f / float64(len(forecasts))
	}
	if soft < 1/largest {
		return scale{kind: plain}
	}
	// A hundred points settle it.
	stride := 1 + len(values)/128
	var misses [scaleKinds]float64
	var logs, n float64
	for i := 0; i < len(values); i += stride {
		for kind := range scaleKinds {
			misses[kind] += math.Abs(scale{kind, soft}.error(values[i], forecasts[i]))
		}
		logs += math.Log(max(values[i], 0) + soft)
		n++
	}
	best, least := root, n*math.Log(misses[root])+logs/2-rootFavour
	if cost := n * math.Log(misses[plain]); cost < least {
		best, least = plain, cost
	}
	if cost := n*math.Log(misses[logarithmic]) + logs; cost < least {
		best = logarithmic
	}
	return scale{best, soft}
}

// error is a value's distance from its forecast, on this scale.
func (s scale) error(value, forecast float64) float64 {
	if s.kind == logarithmic {
		// One logarithm costs half as much as two.
		return math.Log((max(value, 0) + s.soft) / (max(forecast, 0) + s.soft))
	}
	return s.to(value) - s.to(forecast)
}

func (s scale) errors(values, forecasts []float64) []float64 {
	errors := make([]float64, len(values))
	for i, v := range values {
		errors[i] = s.error(v, forecasts[i])
	}
	return errors
}
