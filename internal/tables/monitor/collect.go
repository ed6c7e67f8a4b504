package monitor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fresnel/fresnel/internal/anomaly"
	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/tables/profile"
	"github.com/fresnel/fresnel/internal/tables/store"
)

// collect measures the windows that have ended since the last time, and judges them. It changes
// nothing if it fails, but for giving up on a backlog that takes too long.
func (v *visit) collect(ctx context.Context) error {
	t, end := v.table, v.lastEnd()
	h, from, err := v.resume(ctx, end)
	if err != nil {
		return stateError{err}
	}
	for _, a := range v.alerts {
		if a.Feedback == anomaly.Expected {
			v.learn(a.Metric.Column, a.Digests)
		}
	}
	plan := v.plan()
	fresh := slices.DeleteFunc(slices.Clone(plan), func(w watched) bool { return h.place(w.ID) >= 0 })
	latest, err := v.measure(ctx, plan, from, end)
	if errors.Is(err, source.ErrInterrupted) && t.Interruptions > 0 && t.Basis == v.basis() && end.Sub(from) > v.width() {
		t.Cursor = end.Add(-v.width())
	}
	if err != nil {
		return err
	}
	if err := v.backfill(ctx, h, fresh, from); err != nil {
		return err
	}
	for _, w := range fresh { // with no past to learn an enum from, its first window is the norm
		if w.Name == profile.NewValues && !h.hasValues(w.ID) {
			v.learnFrom(latest.Windows, w.ID)
		}
	}
	for _, window := range latest.Windows {
		v.discountKnown(window)
		h.add(window, plan)
	}
	v.judge(h, plan, latest.Windows)
	v.news.figures(t.Table, h, plan, latest.Windows, v.width())
	v.noteFailures(latest.Failed)
	t.Series, t.Basis, t.Cursor, t.Due = h.series, v.basis(), end, v.slot(end.Add(v.width()))
	if v.update.Points, v.update.Forget = h.changed(), v.reach(end, v.Config.History); h.isNew {
		v.update.Forget = v.now.Add(v.Config.History) // all that there was
	}
	return nil
}

// resume gives the table's history, and where it ends.
func (v *visit) resume(ctx context.Context, end time.Time) (h *history, from time.Time, err error) {
	t := v.table
	h = &history{width: v.width(), profile: t.Profile, isNew: t.Basis != v.basis(), places: map[profile.ID]int{}, dirty: map[time.Time]bool{}}
	if h.isNew {
		return h, end.Add(-v.width()), nil
	}
	for _, id := range t.Series {
		h.addSeries(id)
	}
	if h.points, err = v.Store.Points(ctx, t.ID); t.Cursor.Before(v.reach(end, v.Config.Backfill)) {
		return h, v.reach(end, v.Config.Backfill), err
	}
	return h, t.Cursor, err
}

func (v *visit) measure(ctx context.Context, plan []watched, from, to time.Time) (*profile.Measurement, error) {
	t := v.table
	metrics := make([]profile.Metric, len(plan))
	for i, w := range plan {
		metrics[i] = w.Metric
		metrics[i].Known = t.Known[w.Column]
		metrics[i].Suspect = slices.ContainsFunc(t.Failed, func(f store.Failure) bool { return f.ID == w.ID })
	}
	return v.profiler.Measure(ctx, t.Table, t.Profile, metrics, profile.Span{From: from, To: to, Width: v.width(), MostRows: v.Config.MaxRows})
}

// backfill gives new metrics a past. Without one, they only warm up more slowly.
func (v *visit) backfill(ctx context.Context, h *history, fresh []watched, to time.Time) error {
	if len(fresh) == 0 || v.table.Profile.Created == "" || v.Config.Backfill < v.width() {
		return nil
	}
	past, err := v.measure(ctx, fresh, v.reach(to, v.Config.Backfill), to)
	if source.IsFault(err) || errors.Is(err, source.ErrInterrupted) {
		v.Sink.Trouble(Collecting, v.table.String(), "its history was not backfilled: "+err.Error())
		return nil
	} else if err != nil {
		return err
	}
	// Before its first row, a table was not empty: it did not exist, or its rows have expired. That window is partial.
	first := slices.IndexFunc(past.Windows, func(w profile.Window) bool { return w.Rows > 0 })
	if first < 0 {
		return nil
	}
	for _, w := range fresh {
		if w.Name == profile.NewValues {
			v.learnFrom(past.Windows, w.ID)
		}
	}
	if first > 0 {
		first++
	}
	for _, window := range past.Windows[first:] {
		v.discountKnown(window)
		h.add(window, fresh)
	}
	return nil
}

func (v *visit) learnFrom(windows []profile.Window, id profile.ID) {
	for _, window := range windows {
		v.learn(id.Column, window.NewDigests[id.Column])
	}
}

// discountKnown takes out the values that were learned after the window was measured.
func (v *visit) discountKnown(window profile.Window) {
	for column, digests := range window.NewDigests {
		digests = slices.DeleteFunc(digests, func(digest string) bool { return slices.Contains(v.table.Known[column], digest) })
		window.NewDigests[column], window.Values[profile.ID{Column: column, Name: profile.NewValues}] = digests, float64(len(digests))
	}
}

func (v *visit) noteFailures(failed map[profile.ID]string) {
	before := v.table.Failed
	v.table.Failed = nil
	for _, id := range slices.SortedFunc(maps.Keys(failed), func(a, b profile.ID) int { return strings.Compare(a.String(), b.String()) }) {
		failure := store.Failure{ID: id, Reason: failed[id]}
		if v.table.Failed = append(v.table.Failed, failure); !slices.Contains(before, failure) {
			v.Sink.Trouble(Collecting, v.table.String()+"."+id.String(), failure.Reason)
		}
	}
}
