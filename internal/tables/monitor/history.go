package monitor

import (
	"math"
	"slices"
	"time"

	"github.com/fresnel/fresnel/internal/tables/profile"
	"github.com/fresnel/fresnel/internal/tables/store"
)

var rowCount = profile.ID{Name: profile.Rows}

// history is a table's points, in order.
type history struct {
	width   time.Duration
	profile *profile.Profile
	isNew   bool // those that are stored have another basis

	series []profile.ID
	places map[profile.ID]int
	points []store.Point
	dirty  map[time.Time]bool
}

func (h *history) addSeries(id profile.ID) {
	h.places[id], h.series = len(h.series), append(h.series, id)
}

// place gives -1 for a metric that has never been measured.
func (h *history) place(id profile.ID) int {
	if i, ok := h.places[id]; ok {
		return i
	}
	return -1
}

func (h *history) find(at time.Time) (int, bool) {
	return slices.BinarySearchFunc(h.points, at, func(p store.Point, at time.Time) int { return p.Time.Compare(at) })
}

func (h *history) hasValues(id profile.ID) bool {
	place := h.place(id)
	return slices.ContainsFunc(h.points, func(p store.Point) bool { return !math.IsNaN(p.At(place)) })
}

// add sets some metrics in a window's point. The number of rows is always kept: the others are judged by it.
func (h *history) add(w profile.Window, plan []watched) {
	i, found := h.find(w.End)
	if h.dirty[w.End] = true; !found {
		h.points = slices.Insert(h.points, i, store.Point{Time: w.End})
	}
	set := func(id profile.ID, value float64) {
		if h.place(id) < 0 {
			h.addSeries(id)
		}
		h.points[i].Set(h.place(id), value)
	}
	if !found {
		set(rowCount, w.Rows)
	}
	for _, m := range plan {
		switch value, measured := w.Values[m.ID]; {
		case m.ID == rowCount:
		case m.Name == profile.RowChange && i > 0 && h.profile.Created == "":
			last := h.points[i-1]
			set(m.ID, (w.Rows-last.At(h.place(rowCount)))*h.width.Seconds()/w.End.Sub(last.Time).Seconds())
		case m.Name == profile.Staleness:
			set(m.ID, h.staleness(i, w))
		case measured:
			set(m.ID, value)
		default:
			set(m.ID, math.NaN())
		}
	}
}

// staleness is the seconds from the newest row to a window's end.
func (h *history) staleness(i int, w profile.Window) float64 {
	if !w.Newest.IsZero() {
		return w.End.Sub(w.Newest).Seconds()
	}
	if i > 0 {
		last := h.points[i-1]
		return last.At(h.place(profile.ID{Name: profile.Staleness})) + w.End.Sub(last.Time).Seconds()
	}
	if newest := h.profile.Newest; !newest.IsZero() && newest.Before(w.End) {
		return w.End.Sub(newest).Seconds()
	}
	return math.NaN()
}

func (h *history) changed() []store.Point {
	return slices.DeleteFunc(slices.Clone(h.points), func(p store.Point) bool { return !h.dirty[p.Time] })
}
