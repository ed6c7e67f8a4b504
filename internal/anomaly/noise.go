package anomaly

import (
	"math"
	"slices"
)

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
	if who.cycle != steady {
		values, forecasts = withoutIdle(values, forecasts)
	}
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
		// Bursts pass for noise that grows with the level, and a scale that allowed for it would hide them.
		n.scale.kind = root
		if who.cycle == steady {
			n.scale.kind = plain
		}
		n.sigma = deviation(n.scale.errors(values, forecasts))
	}
	n.flat = mostlyExact(values, forecasts)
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

// withoutIdle drops the times of a cycle at which nothing ever happens, as they would hide the
// noise at the others. It drops none if there are no others.
func withoutIdle(values, forecasts []float64) (_, _ []float64) {
	n := 0
	for i, v := range values {
		if v != 0 || forecasts[i] != 0 {
			values[n], forecasts[n] = v, forecasts[i]
			n++
		}
	}
	if n == 0 {
		return values, forecasts
	}
	return values[:n], forecasts[:n]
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
	if limit == 0 && len(sizes) > 2 {
		// Most errors are nothing, but three that are something count.
		limit = sizes[len(sizes)-3]
	}
	sum := 0.0
	for _, e := range errors {
		e = clamp(e, -limit, limit)
		sum += e * e
	}
	return math.Sqrt(sum / float64(len(errors)))
}

func mostlyExact(values, forecasts []float64) bool {
	exact := 0
	for i, v := range values {
		if math.Abs(v-forecasts[i]) <= 1e-9*math.Abs(v) {
			exact++
		}
	}
	return 2*exact > len(values)
}

// comeInRuns reports whether each error is correlated with the one before, by 0.1 more than chance allows.
func comeInRuns(errors []float64, sigma float64) bool {
	var products, squares, previous float64
	for _, e := range errors {
		e = clamp(e, -3*sigma, 3*sigma)
		products, squares, previous = products+e*previous, squares+e*e, e
	}
	return products > squares*(0.1+2/math.Sqrt(float64(len(errors))))
}

func (n *noise) add(o *outcome, who forecaster) {
	forecast := o.forecasts.by(who)
	// However often loads go missing from a regular series, that is no habit.
	missedLoad := o.standing == suspect && !n.bursty && o.value >= 0 && o.value < 0.6*forecast
	if math.IsNaN(forecast) || missedLoad {
		return
	}
	miss := n.scale.error(o.value, forecast)
	n.above.add(miss, o.standing, n.episode)
	n.below.add(-miss, o.standing, n.episode)
}

// around gives the bounds for a forecast.
func (n *noise) around(forecast float64, strict strictness) bounds {
	centre := n.scale.to(forecast)
	return bounds{n.scale.from(centre - n.distance(&n.below, strict)), n.scale.from(centre + n.distance(&n.above, strict))}
}

// distance says how far from the forecast one bound lies, on the noise's scale.
func (n *noise) distance(f *flank, strict strictness) float64 {
	// Few errors may have been small by luck. This is close to what Student's t allows for that.
	doubt := 1 + 7/float64(n.count)
	bell := strict.sigmas * n.sigma * doubt
	// Among independent errors, a new record is only a matter of time, so it needs more room.
	slack, margin := 2.0, strict.margin*doubt*1.15
	if n.bursty {
		slack, margin = 1, strict.margin
	}
	distance := max(bell, margin*f.singles.reach(slack))
	// Two large errors in a row are rarer than one, so after the first the bound draws in.
	if second := max(pairShare*bell, margin*f.pairs.reach(slack)); f.last > second {
		distance = min(distance, second)
	}
	return max(distance, vouchedMargin*f.vouched)
}
