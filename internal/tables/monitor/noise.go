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

// noise knows how far a figure strays by chance alone, given the rows behind it. A quiet hour then
// raises no alert by the standards of a busy one.
type noise struct {
	name     profile.Name
	z        float64 // standard errors
	width    float64 // of a window, in seconds
	mostRows float64
	isWhole  bool // the column has whole numbers

	rows, nulls, deviation, shortest, longest int // places
	// These are of earlier points only.
	level, spread, swing average
}

var standardErrors = map[anomaly.Sensitivity]float64{anomaly.Low: 6, "": 5, anomaly.Medium: 5, anomaly.High: 4, anomaly.Highest: 3}

func newNoise(h *history, w watched, sensitivity anomaly.Sensitivity, mostRows int) noise {
	beside := func(name profile.Name) int { return h.place(profile.ID{Column: w.Column, Name: name}) }
	n := noise{
		name: w.Name, z: standardErrors[sensitivity], width: h.width.Seconds(), mostRows: math.Inf(1), rows: h.place(rowCount),
		nulls: beside(profile.Nulls), deviation: beside(profile.Deviation), shortest: beside(profile.MinLength), longest: beside(profile.MaxLength),
	}
	if c := h.profile.Column(w.Column); c != nil {
		n.isWhole = c.Class == dialect.Integer
	}
	if h.profile.Created == "" {
		n.mostRows = float64(mostRows)
	}
	return n
}

// tolerance gives false for a point of too few rows.
func (n *noise) tolerance(p store.Point) (float64, bool) {
	rows := p.At(n.rows)
	values := min(rows, n.mostRows)
	if nulls := p.At(n.nulls); nulls > 0 && n.name != profile.Nulls {
		values *= 1 - nulls
	}
	standardError := n.z * n.spread.mean / math.Sqrt(values)
	var tolerance float64
	switch n.name {
	case profile.Rows:
		return 0, true
	case profile.RowChange:
		return max(3, rows/1000), true
	case profile.Staleness:
		return n.width / 2, true
	case profile.Duplicates, profile.NewValues, profile.NonFinite:
		return 0, true
	case profile.Nulls, profile.Empties, profile.Malformed, profile.Trues:
		// The second term is for rare events, whose tail is longer than a bell curve's.
		tolerance = n.z*math.Sqrt(n.level.mean*(1-n.level.mean)/values) + n.z*n.z/6/values
	case profile.Mean:
		tolerance = 1.5 * standardError
	case profile.MeanLength:
		tolerance = max(standardError, 0.5)
	case profile.Deviation:
		tolerance = max(3*standardError, n.z*n.swing.mean*2)
	case profile.P05, profile.P50, profile.P95:
		// A percentile jumps between neighbouring values.
		if tolerance = max(6*standardError, n.spread.mean); n.isWhole {
			tolerance = max(tolerance, 1.5)
		}
	case profile.Min, profile.Max:
		tolerance = n.z * (n.spread.mean + 2*n.swing.mean) // one row decides it
	case profile.MinLength, profile.MaxLength:
		tolerance = max(3, n.z*(n.spread.mean/2+n.swing.mean))
	default:
		return 0, true // of a user's SQL nothing is known
	}
	return tolerance, values >= fewestJudged
}

func (n *noise) learn(p store.Point, value float64) {
	if n.level.count > 0 {
		n.swing.add(math.Abs(value - n.level.mean))
	}
	n.level.add(value)
	if n.name == profile.MinLength || n.name == profile.MeanLength || n.name == profile.MaxLength {
		n.spread.add((p.At(n.longest) - p.At(n.shortest)) / 3)
	} else {
		n.spread.add(p.At(n.deviation))
	}
}

// average weighs about the last 30 values.
type average struct{ mean, count float64 }

func (a *average) add(value float64) {
	if !math.IsNaN(value) {
		a.count = min(a.count+1, 30)
		a.mean += (value - a.mean) / a.count
	}
}
