package anomaly

import (
	"math"
	"slices"
	"time"
)

// Times are seconds, as floats, which hold any date that a time.Time does.
const (
	minute = 60.0
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day
)

// tickLengths each divide a day.
var tickLengths = [...]float64{
	5 * minute, 10 * minute, 15 * minute, 20 * minute, 30 * minute,
	hour, 2 * hour, 3 * hour, 4 * hour, 6 * hour, 8 * hour, 12 * hour, day,
}

// sample is a Point that is not a gap, or its increase if the series is a running total.
type sample struct {
	at        float64 // since 1970
	zone      float64 // the wall clock's lead over UTC
	value     float64
	tolerance float64
	feedback  Feedback
	// offBeat marks an increase over much more or less than a step. It may span busy and quiet
	// times, so it is judged loosely and never learned.
	offBeat bool
	// repeat marks a point with the time and value of the one before, which has nothing to teach.
	repeat bool
}

func (s sample) teaches() bool {
	return !math.IsNaN(s.value) && s.feedback != Real && !s.offBeat && !s.repeat
}

func newSample(p Point) sample {
	_, zone := p.Time.Zone()
	s := sample{
		at:       float64(p.Time.Unix()) + float64(p.Time.Nanosecond())/float64(time.Second),
		zone:     float64(zone),
		value:    p.Value,
		feedback: p.Feedback,
	}
	if p.Tolerance > 0 {
		s.tolerance = p.Tolerance
	}
	return s
}

// rhythm is what must be known of a series before a model of it can be built.
type rhythm struct {
	step  float64 // the usual time between points
	tick  float64 // the length of a season's slot
	phase float64 // where in a tick points fall, so that jitter does not move them to the next
	unit  float64 // a power of two near the values, by which they are divided so that squares stay finite
	total bool    // the values are a running total, so their increases are judged
}

func inferRhythm(history []sample) rhythm {
	r := rhythm{step: day, tick: day, unit: 1, total: isTotal(history)}
	steps, sizes := make([]float64, 0, len(history)), make([]float64, 0, len(history))
	for i, s := range history {
		if i > 0 && s.at > history[i-1].at {
			steps = append(steps, s.at-history[i-1].at)
		}
		if s.value != 0 {
			sizes = append(sizes, math.Abs(s.value))
		}
	}
	if len(steps) > 0 {
		r.step = median(steps)
	}
	if len(sizes) > 0 {
		// The limit keeps the unit, and its inverse, within a float's range.
		r.unit = math.Ldexp(1, max(math.Ilogb(median(sizes)), -1000))
	}
	for _, tick := range slices.Backward(tickLengths[:]) {
		if tick >= 0.85*r.step {
			r.tick = tick
		}
	}
	last := history[len(history)-1]
	// A point just short of the hour, or of midnight, belongs to the tick that is about to start.
	early := r.tick / 10
	r.phase = math.Mod(last.at+last.zone+early, r.tick) - early
	return r
}

// suits reports whether a model built for r will do for a series that now has the other rhythm.
func (r rhythm) suits(other rhythm) bool {
	return r.total == other.total && r.sameStep(other) && within(r.unit, other.unit, 1e30)
}

func (r rhythm) sameStep(other rhythm) bool { return within(r.step, other.step, 3.5) }

func within(a, b, factor float64) bool { return a/b < factor && b/a < factor }

// isTotal reports whether the values hardly ever fall, and keep what they gain, unlike a sawtooth.
func isTotal(history []sample) bool {
	var rises []float64
	falls := 0
	for i := 1; i < len(history); i++ {
		switch change := history[i].value - history[i-1].value; {
		case change > 0:
			rises = append(rises, change)
		case change < 0:
			falls++
		}
	}
	if len(rises) < 3 || 20*falls > len(rises) {
		return false
	}
	level := func(three []sample) float64 {
		return median([]float64{three[0].value, three[1].value, three[2].value})
	}
	return level(history[len(history)-3:])-level(history) > 0.5*float64(len(rises))*median(rises)
}

// tickOf counts ticks from a Monday's midnight on the sample's own wall clock.
func (r rhythm) tickOf(s sample) int64 {
	const mondayToEpoch = 3 * day
	return int64(math.Round((s.at + s.zone + mondayToEpoch - r.phase) / r.tick))
}

// points gives the number of points in a span of time, kept between two limits.
func (r rhythm) points(span float64, least, most int) int {
	return int(clamp(math.Round(span/r.step), float64(least), float64(most)))
}

// median reorders its argument.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[(len(values)-1)/2]/2 + values[len(values)/2]/2
}

func clamp(x, low, high float64) float64 {
	switch {
	case x < low:
		return low
	case x > high:
		return high
	}
	return x
}
