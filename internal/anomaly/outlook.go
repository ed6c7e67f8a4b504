package anomaly

import (
	"math"
	"slices"
)

// bounds is a range of normal values.
type bounds struct{ lower, upper float64 }

var unbounded = bounds{math.Inf(-1), math.Inf(1)}

func (b bounds) excludes(value float64) bool { return value < b.lower || value > b.upper }

func (b bounds) union(other bounds) bounds {
	return bounds{min(b.lower, other.lower), max(b.upper, other.upper)}
}

// watched opens the bound that a side ignores.
func (b bounds) watched(side Side) bounds {
	switch side {
	case Above:
		b.lower = unbounded.lower
	case Below:
		b.upper = unbounded.upper
	}
	return b
}

// place is where a sample falls in each cycle.
type place struct {
	tick    int64
	slots   [cycles]*slot
	weekend bool
	weekday *slot // the same time on working days
}

func (m *model) locate(s sample) place {
	perDay := int64(len(m.seasons[daily].slots))
	p := place{tick: m.rhythm.tickOf(s)}
	ofWeek := (p.tick%(7*perDay) + 7*perDay) % (7 * perDay)
	index := [cycles]int64{daily: ofWeek % perDay, workweek: ofWeek % perDay, weekly: ofWeek}
	p.weekday = &m.seasons[workweek].slots[index[workweek]]
	if p.weekend = ofWeek >= 5*perDay; p.weekend {
		index[workweek] += perDay
	}
	for c, i := range index {
		p.slots[c] = &m.seasons[c].slots[i]
	}
	return p
}

// outlook is the model's view of a point before its value is known.
type outlook struct {
	place
	bounds
	forecasts forecasts
	forecast  float64 // the chosen one
}

// foresaw reports whether a cycle of a week came much nearer to a value than the chosen forecast.
func (o *outlook) foresaw(value float64) bool {
	return slices.ContainsFunc(o.slots[workweek:], func(s *slot) bool {
		return s.seen > 0 && 3*math.Abs(value-s.typical) < math.Abs(value-o.forecast)
	})
}

func (m *model) predict(s sample) outlook {
	o := outlook{place: m.locate(s), bounds: unbounded, forecast: math.NaN()}
	for c, slot := range o.slots {
		for g, lever := range slot.levers(s.at) {
			f := math.NaN()
			if slot.seen > 0 {
				f = clamp(slot.typical+lever*m.seasons[c].trends[g].slope(), -largest, largest)
				if !m.negative && f < 0 {
					f = 0
				}
			}
			o.forecasts[c][g] = f
		}
	}
	// A simpler cycle stands in where the chosen one has an empty slot.
	for c := m.chosen.cycle; c >= steady && math.IsNaN(o.forecast); c-- {
		o.forecast = o.forecasts[c][m.chosen.growth]
	}
	if m.noise.count > 0 {
		o.bounds = m.around(o.forecast, s.tolerance)
		if o.slots[weekly].seen < 2 {
			m.allowForFirsts(&o)
		}
		if s.offBeat {
			o.bounds = o.union(bounds{0, m.around(m.seasons[weekly].span().upper, s.tolerance).upper})
		}
	}
	return o
}

// around surrounds a forecast with the usual noise, and at least with the least width.
func (m *model) around(forecast, tolerance float64) bounds {
	share := 1e-9 // for rounding
	if m.noise.flat {
		share = flatShare
	}
	size := math.Abs(forecast)
	if size == 0 {
		size = 1 // the unit, which is near the other values if there are any
	}
	// No forecast follows a cycle exactly, even one without noise.
	least := max(tolerance, share*size, cycleShare*min(size, m.swing))
	b := m.noise.around(forecast, m.strict).union(bounds{forecast - least, forecast + least})
	return m.grain.widen(b, forecast, m.strict.sigmas)
}

// The least distances to a bound, as shares of the forecast.
const (
	flatShare  = 0.01 // in a history without noise
	cycleShare = 0.05 // in one with a cycle, unless that swings by less than the forecast
)

// allowForFirsts widens the bounds at a time of the week that is hardly known yet.
func (m *model) allowForFirsts(o *outlook) {
	switch {
	case o.weekend && o.slots[weekly].seen == 0:
		// The first weekend may be quiet, or twice as busy.
		o.bounds = o.union(bounds{0, max(2*o.forecast, m.around(o.weekday.typical, 0).upper)})
	case o.slots[workweek].seen == 0 && float64(len(m.outcomes))*m.rhythm.step < 4*day:
		// The series began at a weekend, which says nothing of working days.
		o.bounds = unbounded
	case o.slots[workweek].seen == 0:
		// The time of day is new.
		o.bounds = o.union(bounds{0, m.around(m.seasons[workweek].span().upper, 0).upper})
	}
	// A cycle cannot prove itself before its second turn, so until then its forecast is allowed too.
	for _, slot := range o.slots[workweek:] {
		if slot.seen > 0 {
			o.bounds = o.union(m.around(slot.typical, 0))
		}
	}
}
