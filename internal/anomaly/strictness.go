package anomaly

import "math"

// The distances to a bound at medium sensitivity.
const (
	dailySigmas = 4.0 // a Gaussian strays so far once in 40 years of days
	peakMargin  = 1.1
	// pairShare scales the sigmas after an error that was already that large. Two in a row at
	// three quarters are about as rare as one in full.
	pairShare = 0.75
	// vouchedMargin leaves room for an expected peak to come back a little higher.
	vouchedMargin = 1.25
)

// strictness is what a sensitivity comes to for one series.
type strictness struct {
	sigmas float64 // the least distance to a bound, in standard deviations
	margin float64 // the least distance to a bound, in multiples of the largest usual error
}

func newStrictness(s Sensitivity, r rhythm) strictness {
	width := 1.0
	switch s {
	case Low:
		width = 1.5
	case High:
		width = 0.85
	case Highest:
		width = 0.7
	}
	// Each point is a chance of a false alert. This keeps their rate for each day about level.
	chances := clamp(day/r.step, 1, 24)
	sigmas := math.Sqrt(dailySigmas*dailySigmas + 2*math.Log(chances))
	return strictness{sigmas: width * sigmas, margin: width * peakMargin}
}
