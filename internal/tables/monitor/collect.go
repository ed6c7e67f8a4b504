package monitor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/tables/profile"
	"github.com/fresnel/fresnel/internal/tables/store"
)

// collect measures the windows that have ended since the last time, and judges them. It adds
// no figure if it fails.
func (v *visit) collect(ctx context.Context) error {
	t, end := v.table, v.lastEnd()
	h, from, err := v.resume(ctx, end)
	if err != nil {
		return stateError{err}
	}
	v.learnFromAlerts()
	plan := v.plan()
	measured, err := v.measure(ctx, plan, v.rereadFrom(h, from), end)
	if errors.Is(err, source.ErrInterrupted) && t.Interruptions > 0 && !h.isNew {
		t.Cursor = end.Add(-v.width()) // a backlog that takes too long would only grow
	}
	if err != nil {
		return err
	}
	first := slices.IndexFunc(measured.Windows, func(w profile.Window) bool { return w.End.After(from) })
	if v.learnLag(h, measured.Windows[:first], measured.Windows[first:]) {
		t.Basis = "" // its latest points are wrong
		return v.collect(ctx)
	}
	if err := v.extend(ctx, h, plan, measured.Windows[first:]); err != nil {
		return err
	}
	v.judge(h, plan)
	v.news.figures(t.Table, h, plan)
	v.noteFailures(measured.Failed)
	t.Series, t.SQL, t.Basis, t.Cursor, t.MeasuredAt, t.Due = h.series, sqlOf(plan), v.basis(), end, v.now, v.slot(end.Add(v.width()))
	v.update.Points, v.update.Afresh, v.update.Forget = h.changed(), h.isNew, v.horizon(end)
	return nil
}

// extend adds the latest windows to a history, and before them the past of any metric that is new.
func (v *visit) extend(ctx context.Context, h *history, plan []watched, windows []profile.Window) error {
	t := v.table
	fresh := slices.DeleteFunc(slices.Clone(plan), func(w watched) bool { return h.place(w.ID) >= 0 && t.SQL[w.Name] == w.SQL })
	for _, w := range fresh {
		h.clear(w.ID)
	}
	if err := v.backfill(ctx, h, fresh, windows[0].End.Add(-h.width)); err != nil {
		return err
	}
	for _, w := range fresh { // with no past to learn an enum from, its first window is the norm
		if w.Name == profile.NewValues && !h.hasValues(w.ID) {
			v.learn(w.Column, windows[0].NewDigests[w.Column])
		}
	}
	for _, window := range windows {
		v.discountKnown(window)
		h.add(window, plan)
	}
	if h.latest = windows; !h.isWindowed() && !t.MeasuredAt.IsZero() {
		h.set(len(h.points)-1, elapsed, v.now.Sub(t.MeasuredAt).Seconds())
	}
	return nil
}

// resume gives the table's history, and where it ends.
func (v *visit) resume(ctx context.Context, end time.Time) (h *history, from time.Time, err error) {
	t := v.table
	if t.Basis != v.basis() {
		h = newHistory(t.Profile, v.width(), nil)
		h.isNew = true
		return h, end.Add(-v.width()), nil
	}
	h = newHistory(t.Profile, v.width(), t.Series)
	h.points, err = v.Store.Points(ctx, t.ID)
	return h, latest(t.Cursor, v.horizon(end)), err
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
	if len(fresh) == 0 || !h.isWindowed() || v.Config.Backfill < v.width() {
		return nil
	}
	for _, w := range fresh {
		// A sample of rows of any age would hide how often new values have come.
		if w.Name == profile.NewValues && !h.profile.Recent {
			defer v.learn(w.Column, v.table.Known[w.Column])
			delete(v.table.Known, w.Column)
		}
	}
	past, err := v.measure(ctx, fresh, v.reach(to, v.Config.Backfill), to)
	if source.IsRefusal(err) {
		v.Sink.Trouble(Collecting, v.table.String(), "its history was not backfilled: "+err.Error())
		return nil
	} else if err != nil {
		return err
	}
	// Before its first row, a table was not empty: it did not exist, or its rows have expired.
	first := firstWhole(past.Windows, func(w profile.Window) bool { return w.Rows > 0 })
	firstOf := map[string]int{}
	for _, w := range fresh {
		if w.Name == profile.Nulls && !h.isNew { // nor was an added column null before its first value
			firstOf[w.Column] = firstWhole(past.Windows, func(window profile.Window) bool { return window.Rows > 0 && window.Values[w.ID] < 1 })
		}
	}
	for i, window := range past.Windows {
		if v.discountKnown(window); i >= first {
			h.add(window, slices.DeleteFunc(slices.Clone(fresh), func(w watched) bool { return i < firstOf[w.Column] }))
		}
		for column, digests := range window.NewDigests {
			v.learn(column, digests)
		}
	}
	return nil
}

// firstWhole finds where something has begun, past the window that has only a part of it.
func firstWhole(windows []profile.Window, hasBegun func(profile.Window) bool) int {
	switch i := slices.IndexFunc(windows, hasBegun); i {
	case -1:
		return len(windows)
	case 0:
		return 0
	default:
		return i + 1
	}
}

func sqlOf(plan []watched) map[profile.Name]string {
	sql := map[profile.Name]string{}
	for _, w := range plan {
		if w.SQL != "" {
			sql[w.Name] = w.SQL
		}
	}
	return sql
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
