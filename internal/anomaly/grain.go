package anomaly

import "math"

// grain is the size of one event, in a count or a rate of rare events. Their usual error is
// nothing, which does not say how many may come together.
type grain struct {
	zero  bool    // a value was zero
	least float64 // the least value above zero
	fits  bool    // that value could be one event: 1, or a rate of 2% at most
}

func (g *grain) add(value, unit float64) {
	g.zero = g.zero || value == 0
	if value > 0 && (g.least == 0 || value < g.least) {
		g.least, g.fits = value, value*unit == 1 || value*unit <= 0.02
	}
}

// widen makes room around a forecast for events that come independently, as in a Poisson count.
func (g *grain) widen(b bounds, forecast, sigmas float64) bounds {
	if !g.zero || !g.fits || forecast < 0 {
		return b
	}
	spread := sigmas * math.Sqrt(forecast*g.least)
	skew := sigmas * 0.8 * g.least
	return b.union(bounds{forecast - spread, forecast + spread + skew})
}
