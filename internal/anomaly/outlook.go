package anomaly

import "math"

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
}

func (m *model) locate(s sample) place {
	perDay := int64(len(m.seasons[daily].slots))
	p := place{tick: m.rhythm.tickOf(s)}
	ofWeek := (p.tick%(7*perDay) + 7*perDay) % (7 * perDay)
	index := [cycles]int64{daily: ofWeek % perDay, workweek: ofWeek % perDay, weekly: ofWeek}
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
	}
	return o
}

// around surrounds a forecast with the usual noise, and at least with the least width.
func (m *model) around(forecast, tolerance float64) bounds {
	share := 1e-9 // for rounding
	if m.noise.flat {
		share = flatShare
	}
	least := max(tolerance, share*math.Abs(forecast))
	b := m.noise.around(forecast, m.strict).union(bounds{forecast - least, forecast + least})
	return m.grain.widen(b, forecast, m.strict.sigmas)
}

// flatShare is the least distance to a bound in a history without noise, as a share of the forecast.
const flatShare = 0.01

// allowForFirsts widens the bounds at a time of the week that is hardly known yet.
func (m *model) allowForFirsts(o *outlook) {
	switch {
	case o.weekend && o.slots[weekly].seen == 0:
		o.bounds = o.union(bounds{0, 2 * o.forecast})
	case o.slots[workweek].seen == 0:
		// All that is known of this time of day may come from a quiet weekend.
		o.bounds = o.union(bounds{0, max(20*o.forecast, 4*o.upper)})
	}
	// A cycle cannot prove itself before its second turn, so until then its forecast is allowed too.
	for _, slot := range o.slots[workweek:] {
		if slot.seen > 0 {
			o.bounds = o.union(m.around(slot.typical, 0))
		}
	}
}
