package monitor

import (
	"fmt"
	"slices"
	"time"

	"github.com/fresnel/fresnel/internal/tables/profile"
)

// A nightly load of yesterday's events comes after their windows were measured, and would look like a missed
// load for ever. So until a table's rows have once been there in time, its empty windows are read again.
// From then on, late rows are a fault, and teach nothing.

// longestLag is how long an empty window is read again.
const longestLag = 3 * day

// delay is how long a window's rows have to arrive.
func (v *visit) delay() time.Duration {
	return *v.Delay + roundUp(v.table.Arrival.Lag, v.width())
}

// rereadFrom moves the start of a collection back over the empty windows before it.
func (v *visit) rereadFrom(h *history, from time.Time) time.Time {
	if a := v.table.Arrival; a.IsPunctual || a.Lag >= longestLag || !h.isWindowed() {
		return from
	}
	oldest := v.reach(from, max(longestLag, h.width))
	for _, p := range slices.Backward(h.points) {
		if !p.Time.Equal(from) || !from.After(oldest) || p.At(h.place(rowCount)) > 0 {
			break
		}
		from = from.Add(-h.width)
	}
	return from
}

// learnLag reports whether rows have come late, and are late again. The table is then measured later from now on.
func (v *visit) learnLag(h *history, reread, latest []profile.Window) bool {
	arrival, last := &v.table.Arrival, latest[len(latest)-1]
	if last.Rows > 0 {
		isOnSchedule := !h.isNew && v.now.Sub(v.slot(last.End)) <= max(h.width/12, time.Minute)
		arrival.IsPunctual = arrival.IsPunctual || isOnSchedule
		return false
	}
	i := slices.IndexFunc(reread, func(w profile.Window) bool { return w.Rows > 0 })
	if i < 0 {
		return false
	}
	lag := latest[0].End.Sub(reread[i].End)
	arrival.Lag += lag + (lag / 4).Truncate(h.width) // a load does not come at quite the same time each day
	v.Sink.Trouble(Collecting, v.table.String(), fmt.Sprintf("its rows arrive late, so each window is now measured %v after its end; set delay to choose", v.delay()))
	return true
}
