package anomaly

import "math"

// grain is the size of one event, in a count or a rate of rare events. Their usual error is
// nothing, which does not say how many may come together.
type grain struct {
	zero  bool    // a value was zero
	least float64 // the least value above zero
	fits  bool    // that value could be one event: 1, or a rate of 2% at most

	last  float64 // the latest value
	steps int     // how often a value differed from the one before by exactly 1
	one   float64 // 1, in the rhythm's unit, once that has happened twice
}

func (g *grain) add(value, unit float64) {
	if math.Abs(value-g.last)*unit == 1 {
		if g.steps++; g.steps > 1 {
			g.one = 1 / unit
		}
	}
	g.last = value
	g.zero = g.zero || value == 0
	if value > 0 && (g.least == 0 || value < g.least) {
		g.least, g.fits = value, value*unit == 1 || value*unit <= 0.02
	}
}

// widen makes room around a forecast for single steps, and for events that come as in a Poisson count.
func (g *grain) widen(b bounds, forecast, sigmas float64) bounds {
	// A whole number that has flickered will again.
	b = b.union(bounds{forecast - 1.5*g.one, forecast + 1.5*g.one})
	if !g.zero || !g.fits || forecast < 0 {
		return b
	}
	spread := sigmas * math.Sqrt(forecast*g.least)
	skew := sigmas * 1.2 * g.least
	return b.union(bounds{forecast - spread, forecast + spread + skew})
}
