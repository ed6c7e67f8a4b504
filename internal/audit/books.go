package audit

import (
	"github.com/fresnel/fresnel/internal/idset"
	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/seal"
)

// books is what the entries and receipts say. Its size follows the number of streams and of gaps in
// their ids, not the number of entries.
type books struct {
	latest map[seal.StreamID]*ledger.Entry
	closed map[seal.StreamID]bool

	accepted idset.Bag
	settled  idset.Bag // accepted for long enough to have arrived
	// An id is in neither if the ledger does not know on which side of the range's ends it lies.
	inside, outside idset.Bag

	excused idset.Bag            // named by any receipt
	dropped map[string]*dropping // by reason, within the range
	// Some receipts reach beyond the range, where their ids may be stored after all.
	straddling      idset.Bag
	straddlingTimes ledger.Times
}

type dropping struct {
	ids   idset.Bag
	times map[seal.StreamID]ledger.Times
}

func newBooks() books {
	return books{latest: map[seal.StreamID]*ledger.Entry{}, closed: map[seal.StreamID]bool{}, dropped: map[string]*dropping{}}
}

func (b *books) addEntry(e *ledger.Entry, isSettled bool, within catalog.Range) {
	if last := b.latest[e.Stream]; last == nil || e.Time.After(last.Time) {
		b.latest[e.Stream] = e
	}
	b.closed[e.Stream] = b.closed[e.Stream] || e.Closed
	accepted := idset.Set{e.Stream: e.Accepted}
	if b.accepted.AddSet(accepted); isSettled {
		b.settled.AddSet(accepted)
	}
	for numbers, times := range e.Numbers {
		switch {
		case !overlaps(within, times):
			b.outside.AddRange(e.Stream, numbers)
		case holds(within, times.First) && holds(within, times.Last):
			b.inside.AddRange(e.Stream, numbers)
		}
	}
}

func (b *books) addReceipt(r *ledger.Receipt, within catalog.Range) {
	if b.excused.AddSet(r.IDs); !overlaps(within, r.Times) {
		return
	}
	if !holds(within, r.First) || !holds(within, r.Last) {
		b.straddling.AddSet(r.IDs)
		b.straddlingTimes = b.straddlingTimes.Join(r.Times)
	}
	d := b.dropped[r.Reason]
	if d == nil {
		d = &dropping{times: map[seal.StreamID]ledger.Times{}}
		b.dropped[r.Reason] = d
	}
	d.ids.AddSet(r.IDs)
	for stream := range r.IDs {
		d.times[stream] = d.times[stream].Join(r.Times)
	}
}
