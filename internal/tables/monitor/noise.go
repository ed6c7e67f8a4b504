package monitor

import (
	"math"

	"github.com/fresnel/fresnel/internal/anomaly"
	"github.com/fresnel/fresnel/internal/tables/dialect"
	"github.com/fresnel/fresnel/internal/tables/profile"
	"github.com/fresnel/fresnel/internal/tables/store"
)

// fewestJudged is the least number of values whose rate or statistic says anything.
const fewestJudged = 20

// standardErrors allow for millions of metrics, and for the error of the forecast itself.
var standardErrors = map[anomaly.Sensitivity]float64{anomaly.Low: 9, "": 6, anomaly.Medium: 6, anomaly.High: 4.5, anomaly.Highest: 3}

// noise knows how far a figure strays by chance alone, given the rows behind it. A quiet hour then
// raises no alert by the standards of a busy one.
type noise struct {
	history  *history
	name     profile.Name
	z        float64 // standard errors
	mostRows float64
	isWhole  bool // the values, or their lengths, are whole numbers

	own, rows, nulls, elapsed, deviation, least, most int // places

	// These are of earlier points only.
	level, variance average
	last            float64
	repeats         average // how often the figure was what it had been before
	overrun         float64 // the most by which a silence outlasted those of a day and a week before
	low, high       float64 // the records among single values, or their lengths
}

func newNoise(h *history, id profile.ID, sensitivity anomaly.Sensitivity, mostRows int) noise {
	beside := func(name profile.Name) int { return h.place(profile.ID{Column: id.Column, Name: name}) }
	n := noise{
		history: h, name: id.Name, z: standardErrors[sensitivity], mostRows: math.Inf(1), low: math.Inf(1), high: math.Inf(-1),
		own: h.place(id), rows: h.place(rowCount), elapsed: h.place(elapsed), nulls: beside(profile.Nulls),
		deviation: beside(profile.Deviation), least: beside(profile.Min), most: beside(profile.Max),
	}
	if c := h.profile.Column(id.Column); c != nil {
		n.isWhole = c.Class == dialect.Integer
	}
	if id.Name == profile.MinLength || id.Name == profile.MeanLength || id.Name == profile.MaxLength {
		n.isWhole, n.least, n.most = true, beside(profile.MinLength), beside(profile.MaxLength)
	}
	if !h.isWindowed() {
		n.mostRows = float64(mostRows)
	}
	return n
}

// values is how many lie behind a point's figure.
func (n *noise) values(p store.Point) float64 {
	values := min(p.At(n.rows), n.mostRows)
	if nulls := p.At(n.nulls); nulls > 0 && n.name != profile.Nulls {
		values *= 1 - nulls
	}
	return values
}

// tolerance gives false for a point that says too little to be judged.
func (n *noise) tolerance(p store.Point) (float64, bool) {
	values := n.values(p)
	switch n.name {
	case profile.Rows:
		return n.ofRows(p), true
	case profile.RowChange:
		// A visit that was late took in more rows than a window's, and left the next one fewer.
		skew := math.Abs(p.At(n.elapsed)/n.history.width.Seconds() - 1)
		tolerance := 3 * skew * math.Abs(n.level.mean())
		if n.repeats.mean() > 0.5 { // a list that is edited now and then
			tolerance = max(tolerance, 3, p.At(n.rows)/1000)
		}
		return tolerance, skew <= 0.1
	case profile.Staleness:
		return n.ofSilence(p), true
	case profile.Duplicates, profile.NewValues, profile.NonFinite:
		return n.events(n.level.mean()), true
	case profile.Nulls, profile.Empties, profile.Malformed, profile.Trues:
		rate := n.level.mean()
		return n.events(values*rate*(1-rate)) / values, values >= fewestJudged
	case profile.Min, profile.Max, profile.Mean, profile.Deviation, profile.P05, profile.P50, profile.P95,
		profile.MinLength, profile.MeanLength, profile.MaxLength:
		return n.ofStatistic(values), values >= fewestJudged
	default:
		return 0, true // of a user's SQL nothing is known
	}
}

// events is how far a count of chance events strays. Rare ones have a longer tail than a bell curve.
func (n *noise) events(variance float64) float64 { return n.z*math.Sqrt(variance) + n.z*n.z/6 }

// ofRows allows for rows that come by chance, but never so much that a missed load would pass.
func (n *noise) ofRows(p store.Point) float64 {
	switch fewest, most := n.history.before(p.Time, n.rows); {
	case fewest == 0:
		return n.events(0)
	case fewest >= 2*n.z*n.z && fewest != most:
		return n.z * math.Sqrt(fewest)
	default:
		return 0
	}
}

// ofSilence is patient only where rows come few and far between.
func (n *noise) ofSilence(p store.Point) float64 {
	tolerance := n.history.width.Seconds() / 2
	if fewest, _ := n.history.before(p.Time, n.rows); fewest >= fewestJudged {
		return tolerance
	}
	return tolerance + n.z/2*n.overrun
}

func (n *noise) ofStatistic(values float64) float64 {
	span, deviation, step := max(n.high-n.low, 0), math.Sqrt(n.variance.mean()), 0.0
	if n.deviation < 0 || n.name == profile.MeanLength || deviation == 0 {
		deviation = span / 4
	}
	if n.isWhole {
		step = n.z / 4
	}
	// The further the records lie out, the longer is the tail, and the further the next may be beaten.
	outlier := 2*step + n.z/6*max(span, span*span/max(6*deviation, math.SmallestNonzeroFloat64))
	standardErrors := n.z * deviation / math.Sqrt(values)
	if n.repeats.mean() > 0.3 { // of a few values, such as prices, a percentile can jump to any
		step = max(step, n.z/5*span)
	}
	switch n.name {
	case profile.Mean, profile.MeanLength:
		return math.Hypot(standardErrors, outlier/values)
	case profile.Deviation:
		return standardErrors + outlier/math.Sqrt(values)
	case profile.P05, profile.P50:
		return max(2*standardErrors, n.z/6*deviation, step)
	case profile.P95:
		return max(8*standardErrors+5*outlier/values, n.z/3*deviation, step)
	default:
		return 1.5 * outlier // one row decides it
	}
}

func (n *noise) learn(p store.Point, value float64) {
	values, weight := n.values(p), 1.0
	if units[n.name] == ratio {
		weight = values
	}
	n.level.add(value, weight)
	if value == n.last {
		n.repeats.add(1, 1)
	} else {
		n.repeats.add(0, 1)
	}
	if n.last = value; n.name == profile.Staleness {
		if _, longest := n.history.before(p.Time, n.own); value-longest > n.overrun {
			n.overrun = value - longest
		}
	}
	n.variance.add(p.At(n.deviation)*p.At(n.deviation), values)
	if least, most := p.At(n.least), p.At(n.most); least <= most {
		n.low, n.high = min(n.low, least), max(n.high, most)
	}
}

// average is weighted, and mostly of the last hundred values.
type average struct{ sum, weight float64 }

func (a *average) add(value, weight float64) {
	const keep = 0.99
	if term := value * weight; !math.IsNaN(term) && !math.IsInf(term, 0) {
		a.sum, a.weight = keep*a.sum+term, keep*a.weight+weight
	}
}

func (a *average) mean() float64 {
	if a.weight == 0 {
		return 0
	}
	return a.sum / a.weight
}
