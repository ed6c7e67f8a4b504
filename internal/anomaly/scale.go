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

// likeliestScale is Box and Cox's choice among three scales. The root lies between the others, so
// it is kept unless the evidence is clear.
func likeliestScale(values, forecasts []float64) scale {
	soft := Soft * mean(forecasts)
	if soft <= 0 {
		return scale{kind: plain}
	}
	// A few hundred points settle it.
	stride := 1 + len(values)/256
	var misses [scaleKinds]float64
	var logs, n float64
	for i := 0; i < len(values); i += stride {
		for kind := range scaleKinds {
			s := scale{kind, soft}
			misses[kind] += math.Abs(s.to(values[i]) - s.to(forecasts[i]))
		}
		logs += math.Log(max(values[i], 0) + soft)
		n++
	}
	best, least := root, n*math.Log(misses[root])+logs/2-Evidence
	if cost := n * math.Log(misses[plain]); cost < least {
		best, least = plain, cost
	}
	if cost := n*math.Log(misses[logarithmic]) + logs; cost < least {
		best = logarithmic
	}
	return scale{best, soft}
}

// errors gives each value's distance from its forecast, on this scale.
func (s scale) errors(values, forecasts []float64) []float64 {
	errors := make([]float64, len(values))
	for i, v := range values {
		errors[i] = s.to(v) - s.to(forecasts[i])
	}
	return errors
}
