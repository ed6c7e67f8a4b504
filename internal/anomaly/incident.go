package anomaly

import "math"

// incident is a run of points that began outside the bounds. They are held back from the model
// until it is known whether they were a fault or a new level.
type incident struct {
	held []heldSample
	calm float64 // evidence that the values are back; 1 is enough
	// The sums over the points that lay outside, whose ratio is the fault's size.
	values, forecasts float64
}

type heldSample struct {
	sample
	forecast float64
	outside  bool
	foreseen bool // a longer cycle than the chosen one had it nearly right
}

// add weighs one more point, and reports whether the incident is over.
func (in *incident) add(s sample, o *outlook, r rhythm) (over bool) {
	outside := o.excludes(s.value)
	if s.teaches() {
		in.held = append(in.held, heldSample{s, o.forecast, outside, o.foresaw(s.value)})
	}
	switch {
	case outside:
		in.calm = 0
		in.values, in.forecasts = in.values+s.value, in.forecasts+o.forecast
	case in.refutedBy(s.value, o):
		in.calm += 1 / float64(r.points(3*hour, 1, 12))
	default:
		// Weak evidence must outlast a night, or in daily data a weekend.
		in.calm += 1 / float64(r.points(16*hour, 3, 36))
	}
	return in.calm > 0.999 // 1, but for rounding
}

// refutedBy reports whether a value inside the bounds shows that the fault has ended. One near the
// bound does not, nor one at a quiet time, when the fault would have stayed inside too.
func (in *incident) refutedBy(value float64, o *outlook) bool {
	if in.forecasts > 0 && in.values < in.forecasts && !o.excludes(o.forecast*in.values/in.forecasts) {
		return false
	}
	if in.values > in.forecasts {
		return value <= (o.forecast+o.upper)/2
	}
	return value >= (o.forecast+o.lower)/2
}

// patience is the number of points after which an incident is taken for a new level. It outlasts
// a long weekend.
func (r rhythm) patience() int { return r.points(3*day, 7, 72) }

// fitShift explains samples as their forecasts times a factor or, if that is clearly better, plus an offset.
func fitShift(held []heldSample) shift {
	var ratios, offsets []float64
	foreseen := 0
	for _, h := range held {
		if h.foreseen {
			foreseen++
		}
		offsets = append(offsets, h.value-h.forecast)
		if h.forecast > 0 && h.value >= 0 {
			ratios = append(ratios, min(h.value/h.forecast, largest))
		}
	}
	if 2*foreseen > len(held) {
		// The level has not moved: the wrong cycle was chosen.
		return shift{factor: 1}
	}
	moved := shift{factor: 1, offset: median(offsets)}
	if 2*len(ratios) <= len(held) {
		return moved
	}
	scaled := shift{factor: median(ratios)}
	var movedMiss, scaledMiss float64
	for _, h := range held {
		movedMiss += math.Abs(h.value - moved.apply(h.forecast))
		scaledMiss += math.Abs(h.value - scaled.apply(h.forecast))
	}
	if len(held) > 1 && movedMiss < 0.9*scaledMiss {
		return moved
	}
	return scaled
}
