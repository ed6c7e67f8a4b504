package monitor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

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

// judge opens and resolves alerts, by the newest windows.
func (v *visit) judge(h *history, plan []watched, windows []profile.Window) {
	incidents := map[profile.ID][]*store.Alert{}
	for _, a := range v.alerts {
		if a.IsOpen() && (h.isNew || !slices.ContainsFunc(plan, func(w watched) bool { return w.ID == a.Metric })) {
			v.news.abandon(v.table.Table, a)
			a.Resolved, v.update.Alerts = windows[0].End, append(v.update.Alerts, a)
		}
		if !h.isNew {
			incidents[a.Metric] = append(incidents[a.Metric], a)
		}
	}
	for _, w := range plan {
		var open *store.Alert
		if i := slices.IndexFunc(incidents[w.ID], (*store.Alert).IsOpen); i >= 0 {
			open = incidents[w.ID][i]
		}
		j := v.newJudge(h, w, incidents[w.ID])
		first := len(h.points) - len(windows)
		for i, p := range h.points {
			if verdict, ok := j.next(p, i >= first); ok && i >= first {
				open = v.follow(w, open, verdict, windows[i-first])
			}
		}
	}
}

// follow moves a metric's incident on by one point, and gives the alert that is then open.
func (v *visit) follow(w watched, open *store.Alert, j judged, window profile.Window) *store.Alert {
	// A table that stays silent is not well again just because that has become usual.
	stillSilent := w.Name == profile.Staleness && window.Rows == 0 && open != nil && open.Feedback != anomaly.Expected
	switch {
	case open == nil && j.firing && j.isOutside():
		id := xxh3.HashString(fmt.Sprint(v.table.ID, w.ID, j.time.Unix())) // the same if this is done again
		open = &store.Alert{ID: fmt.Sprintf("%012x", id>>16), Metric: w.ID, Opened: j.time}
		open.Summary = v.news.alert(v.table.Table, open, j)
	case open != nil && !j.firing && !stillSilent:
		open.Resolved = j.time
		v.news.alert(v.table.Table, open, j)
	case open == nil || w.Name != profile.NewValues:
		return open
	}
	if w.Name == profile.NewValues {
		digests := slices.Compact(slices.Sorted(slices.Values(append(open.Digests, window.NewDigests[w.Column]...))))
		open.Digests = digests[:min(len(digests), mostKnown)]
	}
	if v.update.Alerts = append(v.update.Alerts, open); !open.IsOpen() {
		return nil
	}
	return open
}

// A judge replays one metric's history. Keeping no model lets feedback rewrite what was learned.
type judge struct {
	watched
	place     int
	incidents []*store.Alert
	detector  *anomaly.Detector
	noise     noise

	// A count of faults that has always been 0 needs no warm-up: any other value is news.
	isFlawless, hasPast bool
	// A running total is judged by its change, and a table that has had no rows lately cannot be late.
	isUnjudged bool
}

var countsFaults = []profile.Name{profile.Duplicates, profile.NewValues, profile.NonFinite, profile.Malformed}

func (v *visit) newJudge(h *history, w watched, incidents []*store.Alert) *judge {
	j := &judge{watched: w, place: h.place(w.ID), incidents: incidents, isFlawless: slices.Contains(countsFaults, w.Name)}
	side := anomaly.Both
	if j.isFlawless || w.Name == profile.Staleness {
		side = anomaly.Above
	}
	options := anomaly.Options{Sensitivity: cmp.Or(w.rule.Sensitivity, v.Sensitivity), Side: cmp.Or(w.rule.Side, side)}
	j.detector, j.noise = anomaly.New(options), newNoise(h, w, options.Sensitivity, v.Config.MaxRows)
	rows := h.place(rowCount)
	j.isUnjudged = w.ID == rowCount && h.profile.Created == "" ||
		w.Name == profile.Staleness && !slices.ContainsFunc(h.points, func(p store.Point) bool { return p.At(rows) > 0 })
	return j
}

// next gives false for a point that says nothing.
func (j *judge) next(p store.Point, isNew bool) (judged, bool) {
	result := judged{time: p.Time, value: p.At(j.place), lower: math.Inf(-1), upper: math.Inf(1)}
	if math.IsNaN(result.value) {
		return result, false
	}
	if j.rule.Min != nil || j.rule.Max != nil {
		result.lower, result.upper = *cmp.Or(j.rule.Min, &result.lower), *cmp.Or(j.rule.Max, &result.upper)
		result.firing = result.isOutside()
		return result, true
	}
	if j.isUnjudged {
		return result, true
	}
	point, isFault := anomaly.Point{Time: p.Time, Value: result.value}, isNew
	if i := slices.IndexFunc(j.incidents, func(a *store.Alert) bool { return a.Covers(p.Time) }); i >= 0 && !isNew {
		point.Feedback, isFault = j.incidents[i].Feedback, j.incidents[i].Feedback != anomaly.Expected
	}
	tolerance, isEnough := j.noise.tolerance(p)
	if isEnough {
		point.Tolerance = tolerance
		verdict := j.detector.Observe(point)
		if result.lower, result.upper, result.firing = verdict.Lower, verdict.Upper, verdict.Firing; !verdict.Firing {
			j.noise.learn(p, result.value)
		}
	}
	isStrict := j.Name == profile.NewValues || j.isFlawless && j.hasPast
	if j.isFlawless, j.hasPast = j.isFlawless && (result.value == 0 || isStrict && isFault), true; isStrict {
		result.lower, result.upper, result.firing = math.Inf(-1), 0, result.value > 0
	}
	return result, isEnough || isStrict
}
