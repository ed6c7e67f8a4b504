package monitor

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fresnel/fresnel/internal/anomaly"
	"github.com/fresnel/fresnel/internal/tables/profile"
	"github.com/fresnel/fresnel/internal/tables/store"
)

// judged is one point of one metric, with its bounds.
type judged struct {
	time         time.Time
	value        float64
	lower, upper float64
	firing       bool
}

func (j judged) isOutside() bool { return j.value < j.lower || j.value > j.upper }

// A judge replays one metric's history. Keeping no model lets feedback rewrite what was learned.
type judge struct {
	watched
	place     int
	incidents []*store.Alert
	detector  *anomaly.Detector
	noise     noise

	// A running total is judged by its change, and a table that has had no rows lately cannot be late.
	isUnjudged bool
	// An enum that is closed has no room for a new value.
	isClosed bool
	// A count of faults that has always been 0 needs no warm-up: more than a few strays is news.
	isFlawless, hasPast bool
	strays              float64
}

// mostStrays is how many values of a window may repeat, or be mistyped, by chance.
const mostStrays = 2

func (v *visit) newJudge(h *history, w watched, incidents []*store.Alert) *judge {
	j := &judge{watched: w, place: h.place(w.ID), incidents: incidents}
	side := anomaly.Above
	switch w.Name {
	case profile.NewValues:
		j.isClosed = !j.keepsGrowing(h)
	case profile.NonFinite:
		j.isFlawless = true
	case profile.Duplicates, profile.Malformed:
		if j.isFlawless = true; w.Name == profile.Malformed || !identifiesRows(h.profile, w.Column) {
			j.strays = mostStrays
		}
	case profile.Staleness:
		j.isUnjudged = !slices.ContainsFunc(h.points, func(p store.Point) bool { return p.At(h.place(rowCount)) > 0 })
	default:
		side, j.isUnjudged = anomaly.Both, w.ID == rowCount && !h.isWindowed()
	}
	options := anomaly.Options{Sensitivity: anomaly.Sensitivity(cmp.Or(w.rule.Sensitivity, v.Sensitivity)), Side: cmp.Or(anomaly.Side(w.rule.Side), side)}
	j.detector, j.noise = anomaly.New(options), newNoise(h, w.ID, options.Sensitivity, v.Config.MaxRows)
	return j
}

// identifiesRows tells a table's own key from a column, such as a customer's id, that is unique only by luck.
func identifiesRows(p *profile.Profile, column string) bool {
	return p.Columns[0].Name == column || strings.EqualFold(column, "id")
}

// keepsGrowing reports whether new values are usual. Two days' sample takes a batch's number for an
// enum, and at times a small count too, whose larger values come ever more rarely.
func (j *judge) keepsGrowing(h *history) bool {
	points, enough := h.points[h.past()/2:h.past()], 3
	if c := h.profile.Column(j.Column); c != nil && c.Has(profile.Distribution) {
		points, enough = h.points[:h.past()], 2
	}
	for _, p := range points {
		if p.At(j.place) > 0 && j.incidentAt(p.Time) == nil {
			enough--
		}
	}
	return enough <= 0
}

func (j *judge) incidentAt(at time.Time) *store.Alert {
	if i := slices.IndexFunc(j.incidents, func(a *store.Alert) bool { return a.Covers(at) }); i >= 0 {
		return j.incidents[i]
	}
	return nil
}

// next gives false for a point that says nothing.
func (j *judge) next(p store.Point, isNew bool) (judged, bool) {
	result := judged{time: p.Time, value: p.At(j.place), lower: math.Inf(-1), upper: math.Inf(1)}
	switch {
	case math.IsNaN(result.value):
		return result, false
	case j.rule.isFixed():
		result.lower, result.upper = *cmp.Or(j.rule.Min, &result.lower), *cmp.Or(j.rule.Max, &result.upper)
	case j.isClosed:
		result.upper = 0
	case !j.isUnjudged:
		return j.byPast(p, result, isNew)
	}
	result.firing = result.isOutside()
	return result, true
}

func (j *judge) byPast(p store.Point, result judged, isNew bool) (judged, bool) {
	point, wasFault := anomaly.Point{Time: p.Time, Value: result.value}, false
	if a := j.incidentAt(p.Time); a != nil && (!isNew || a.Feedback == anomaly.Real) {
		point.Feedback, wasFault = a.Feedback, a.Feedback != anomaly.Expected
	}
	var isEnough bool
	if point.Tolerance, isEnough = j.noise.tolerance(p); isEnough {
		verdict := j.detector.Observe(point)
		result.lower, result.upper, result.firing = verdict.Lower, verdict.Upper, verdict.Firing
	}
	isStrict := j.isFlawless && j.hasPast
	if isStrict {
		if result.lower, result.upper = math.Inf(-1), j.strays; j.Name == profile.Malformed {
			result.upper = (j.strays + 0.5) / max(j.noise.values(p), 1) // it is a rate
		}
		result.firing = result.isOutside()
	}
	j.isFlawless, j.hasPast = j.isFlawless && (result.value == 0 || wasFault || isNew && result.firing), true
	if !result.firing {
		j.noise.learn(p, result.value)
	}
	return result, isEnough || isStrict
}
