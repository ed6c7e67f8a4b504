package anomaly

import (
	"math"
	"slices"
)

var (
	Z        = 4.0
	Margin   = 1.1
	Slack    = 1.5
	BSlack   = 1.0
	Doubt    = 7.0
	Soft     = 0.05
	Evidence = 2.0
	Burst    = 0.1
	Pair     = 0.75
	Mode     = 0.0
	WN       = 0.0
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
		width = 0.8
	case Highest:
		width = 0.65
	}
	// More points in a day are more chances of a false alert, which a Gaussian tail makes up for thus.
	chances := clamp(day/r.step, 1, 24)
	return strictness{sigmas: width * math.Sqrt(Z*Z+2*math.Log(chances)), margin: width * Margin}
}

// noise describes a forecaster's errors.
type noise struct {
	count int
	scale scale
	sigma float64
	// bursty says that errors come in runs. A bell curve then says little of how far they go,
	// so the bounds lean on the peaks that were seen.
	bursty       bool
	flat         bool // most forecasts were exact
	below, above flank
	episode      int // in points
}

// measure describes a forecaster's errors at some outcomes.
func measure(outcomes []outcome, who forecaster, negative bool, episode int) noise {
	values, forecasts := trusted(outcomes, who)
	n := noise{count: len(values), scale: scale{kind: plain}, episode: episode}
	if n.count == 0 {
		return n
	}
	if !negative {
		n.scale = likeliestScale(values, forecasts)
	}
	errors := n.scale.errors(values, forecasts)
	n.sigma = deviation(errors)
	n.bursty = comeInRuns(errors, n.sigma)
	if n.bursty && n.scale.kind != plain {
		if who.cycle == steady || Mode == 1 {
			n.scale.kind = plain
		} else if Mode == 0 {
			n.scale.kind = root
		}
		n.sigma = deviation(n.scale.errors(values, forecasts))
	}
	exact := 0
	for i, v := range values {
		if math.Abs(v-forecasts[i]) <= 1e-6*math.Abs(v) {
			exact++
		}
	}
	n.flat = 2*exact > n.count
	for i := range outcomes {
		n.add(&outcomes[i], who)
	}
	return n
}

// trusted gives the ordinary values for which a forecaster had a view, and those forecasts.
func trusted(outcomes []outcome, who forecaster) (values, forecasts []float64) {
	values, forecasts = make([]float64, 0, len(outcomes)), make([]float64, 0, len(outcomes))
	for i := range outcomes {
		if o := &outcomes[i]; o.standing == ordinary && !math.IsNaN(o.forecasts.by(who)) {
			values, forecasts = append(values, o.value), append(forecasts, o.forecasts.by(who))
		}
	}
	return values, forecasts
}

// deviation is the root mean square of errors, each limited so that a few wild ones do not swell it.
func deviation(errors []float64) float64 {
	// A few hundred are enough to place the limit.
	stride := 1 + len(errors)/256
	sizes := make([]float64, 0, 256)
	for i := 0; i < len(errors); i += stride {
		sizes = append(sizes, math.Abs(errors[i]))
	}
	slices.Sort(sizes)
	limit := 2.5 * sizes[(len(sizes)-1)*4/5] // 3.2 standard deviations of a Gaussian
	sum := 0.0
	for _, e := range errors {
		e = clamp(e, -limit, limit)
		sum += e * e
	}
	return math.Sqrt(sum / float64(len(errors)))
}

// comeInRuns reports whether each error is correlated with the one before, by more than chance.
func comeInRuns(errors []float64, sigma float64) bool {
	var products, squares, previous float64
	for _, e := range errors {
		e = clamp(e, -3*sigma, 3*sigma)
		products, squares, previous = products+e*previous, squares+e*e, e
	}
	return products > squares*(Burst+2/math.Sqrt(float64(len(errors))))
}

func (n *noise) add(o *outcome, who forecaster) {
	if forecast := o.forecasts.by(who); !math.IsNaN(forecast) {
		miss := n.scale.to(o.value) - n.scale.to(forecast)
		n.above.add(miss, o.standing, n.episode)
		n.below.add(-miss, o.standing, n.episode)
	}
}

// around gives the bounds for a forecast.
func (n *noise) around(forecast float64, strict strictness) bounds {
	centre := n.scale.to(forecast)
	return bounds{n.scale.from(centre - n.distance(&n.below, strict)), n.scale.from(centre + n.distance(&n.above, strict))}
}

// distance says how far from the forecast one bound lies, on the noise's scale.
func (n *noise) distance(f *flank, strict strictness) float64 {
	// Few errors may have been small by luck. This is close to what Student's t allows for that.
	bell := strict.sigmas * n.sigma * (1 + Doubt/float64(n.count))
	slack := Slack
	if n.bursty {
		slack = BSlack + WN/float64(n.count)
	}
	distance := max(bell, strict.margin*f.singles.reach(slack))
	// Two large errors in a row are rarer than one, so after the first the bound draws in.
	if second := max(Pair*bell, strict.margin*f.pairs.reach(slack)); f.last > second {
		distance = min(distance, second)
	}
	return max(distance, 1.25*f.vouched)
}
