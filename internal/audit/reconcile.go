package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/fresnel/fresnel/internal/idset"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/seal"
)

// absent gives the confirmed ids that are neither stored nor dropped.
func (a *audit) absent() (missing, pending idset.Set) {
	all := a.notStored(a.books.accepted.Set()).Minus(a.books.excused.Set())
	missing = all.Intersect(a.books.settled.Set())
	return missing, all.Minus(missing)
}

// notStored also leaves out the ids that the ledger puts outside the range.
func (a *audit) notStored(ids idset.Set) idset.Set {
	return ids.Minus(a.books.outside.Set()).Minus(a.rows.stored.Set()).Minus(a.rows.outside.Set())
}

func (a *audit) reconcile(ctx context.Context) (*Report, error) {
	r := &Report{
		Stored: a.rows.stored.Set().Count(), Unsealed: a.rows.unsealed, Unverified: a.rows.unverified,
		UnsignedReceipts: a.rows.unsigned, DroppedByReason: map[string]uint64{}, Findings: []Finding{},
	}
	if err := a.reportAbsent(ctx, r); err != nil {
		return nil, err
	}
	a.reportAltered(r)
	if err := a.reportExtra(ctx, r); err != nil {
		return nil, err
	}
	a.reportDropped(r)
	slices.SortFunc(r.Findings, func(f, g Finding) int {
		return cmp.Or(cmp.Compare(slices.Index(kinds, f.Kind), slices.Index(kinds, g.Kind)),
			strings.Compare(f.Host, g.Host), cmp.Compare(f.Stream, g.Stream), strings.Compare(f.Reason, g.Reason))
	})
	r.Unclosed, r.Covers = a.unclosed(r.Findings), covers(a.rows.methods)
	r.Unreadable = append([]Unreadable{}, a.unreadable...)
	slices.SortFunc(r.Unreadable, func(u, v Unreadable) int { return strings.Compare(u.File, v.File) })
	r.Unreadable = slices.CompactFunc(r.Unreadable, func(u, v Unreadable) bool { return u.File == v.File })
	return r, nil
}

// add files a finding, and gives its count.
func (a *audit) add(r *Report, f Finding) uint64 {
	if entry := a.books.latest[f.Stream]; entry != nil {
		f.Host = entry.Host
	}
	if f.Stream == seal.Foreign {
		f.IDs = nil // they are hashes
	}
	slices.Sort(f.Files)
	r.Findings = append(r.Findings, f)
	return f.Count
}

func (a *audit) reportAbsent(ctx context.Context, r *Report) error {
	missing, pending := a.absent()
	spans, err := a.locateAbsent(ctx, missing.Union(pending))
	report := func(kind Kind, absent idset.Set) (n uint64) {
		for stream, ids := range absent {
			n += a.add(r, Finding{Kind: kind, Stream: stream, Count: ids.Count(), IDs: ids, Times: spans[stream].timesOf(ids)})
		}
		return n
	}
	r.Missing, r.Pending = report(Missing, missing), report(Pending, pending)
	return err
}

func (a *audit) reportAltered(r *Report) {
	for key, t := range a.rows.altered {
		r.Altered += a.add(r, Finding{
			Kind: Altered, Reason: string(key.verdict), Stream: key.stream, Count: t.rows,
			IDs: t.ids.Set()[key.stream], Times: t.times, Files: t.files,
		})
	}
}

// reportExtra reports the rows beyond one for each confirmed id.
func (a *audit) reportExtra(ctx context.Context, r *Report) (err error) {
	report := func(kind Kind, found idset.Set, count func(seal.StreamID) uint64) (n uint64, err error) {
		traces, err := a.locateRows(ctx, found)
		for stream, ids := range found {
			t := traceOf(&traces, stream)
			n += a.add(r, Finding{Kind: kind, Stream: stream, Count: count(stream), IDs: ids, Times: t.times, Files: t.files})
		}
		return n, err
	}
	repeats, extra := a.rows.stored.Repeats()
	if r.Duplicated, err = report(Duplicated, repeats, func(s seal.StreamID) uint64 { return extra[s] }); err != nil {
		return err
	}
	unconfirmed := a.rows.stored.Set().Minus(a.books.accepted.Set())
	r.Unconfirmed, err = report(Unconfirmed, unconfirmed, func(s seal.StreamID) uint64 { return unconfirmed[s].Count() })
	return err
}

// reportDropped counts an id once, though a replay may have dropped it for a second reason.
func (a *audit) reportDropped(r *Report) {
	var counted idset.Set
	for _, reason := range slices.Sorted(maps.Keys(a.books.dropped)) {
		d := a.books.dropped[reason]
		dropped := a.notStored(d.ids.Set()).Minus(counted)
		for stream, ids := range dropped {
			r.DroppedByReason[reason] += a.add(r, Finding{Kind: Dropped, Reason: reason, Stream: stream, Count: ids.Count(), IDs: ids, Times: d.times[stream]})
		}
		r.Dropped, counted = r.Dropped+r.DroppedByReason[reason], counted.Union(dropped)
	}
}

// unclosed gives the open streams that ran during the range, or have records in it.
func (a *audit) unclosed(findings []Finding) []Unclosed {
	found, stored := map[seal.StreamID]bool{}, a.rows.stored.Set()
	for _, f := range findings {
		found[f.Stream] = true
	}
	streams := []Unclosed{}
	for stream, e := range a.books.latest {
		nextDue := e.Time.Add(ledger.Heartbeat)
		if !a.books.closed[stream] && (found[stream] || stored[stream] != nil || overlaps(a.Within, ledger.Times{First: e.Opened, Last: nextDue})) {
			streams = append(streams, Unclosed{Stream: stream, Origin: e.Origin, Opened: e.Opened, LastEntry: e.Time, Silent: a.started.Sub(nextDue) > a.Settle})
		}
	}
	for stream := range stored {
		if stream != seal.Foreign && a.books.latest[stream] == nil {
			streams = append(streams, Unclosed{Stream: stream, Silent: true})
		}
	}
	slices.SortFunc(streams, func(s, t Unclosed) int {
		return cmp.Or(s.LastEntry.Compare(t.LastEntry), cmp.Compare(s.Stream, t.Stream))
	})
	return streams
}

func covers(methods map[seal.Method]uint64) []Cover {
	all := []Cover{}
	for m, n := range methods {
		all = append(all, Cover{Algorithm: m.Algorithm, Cover: m.Cover, KeyID: m.KeyID, Rows: n, Fields: coveredFields[m.Cover]})
	}
	slices.SortFunc(all, func(c, d Cover) int {
		return cmp.Or(cmp.Compare(c.Algorithm, d.Algorithm), cmp.Compare(c.Cover, d.Cover), cmp.Compare(c.KeyID, d.KeyID))
	})
	return all
}
