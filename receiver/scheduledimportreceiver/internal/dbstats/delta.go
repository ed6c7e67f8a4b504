package dbstats

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/shelf"
)

// totals are counters that start together.
type totals [4]int64

func (t *totals) add(more totals) {
	for i := range t {
		t[i] += more[i]
	}
}

// entry is one row of a server's counters. Several may have one name, as a statement has for each of its users.
type entry struct {
	// key has all that the server tells about when the counters started, so that a reset makes a new one.
	key    uint64
	born   int64 // microseconds by the server's clock, or 0 if it does not tell
	name   string
	text   shelf.Text // not yet masked
	isOurs bool
	totals totals
}

func keyOf(parts ...string) uint64 { return xxh3.HashString(strings.Join(parts, "\x00")) }

// reading is a set of counters at one time.
type reading struct {
	entries   []entry
	isPartial bool // the server has entries that were hidden, or past a limit
	// form changes when the same counters would get other keys, as when an extension is updated.
	form string
}

// baseline is the last reading. It is stored, and holds no entry that the server has dropped.
type baseline struct {
	Instance string `json:"instance"`
	Form     string `json:"form,omitempty"`
	// Taken is by the collector's clock, in nanoseconds, and Clock by the server's, in microseconds.
	Taken     int64             `json:"taken"`
	Clock     int64             `json:"clock"`
	IsPartial bool              `json:"partial,omitempty"`
	Totals    map[uint64]totals `json:"totals"`
}

// rise is what the entries of one name gained. It is stored.
type rise struct {
	Name string `json:"name"`
	Text string `json:"text,omitempty"`
	By   totals `json:"by"`

	// texts are those of its entries. Masking is slow, so Text is made of them only if the rise is kept.
	texts  []shelf.Text
	isOurs bool
}

// rises are those of one period, in nanoseconds by the collector's clock. They are stored.
type rises struct {
	From int64  `json:"from"`
	To   int64  `json:"to"`
	Of   []rise `json:"of"`
}

// advance moves the baseline to a reading, if there is one, and gives what was gained. Where the server does not tell
// enough, it errs low: nothing is counted twice, and a first reading counts nothing.
func (b *baseline) advance(r *reading, of identity, taken int64) rises {
	if r == nil {
		return rises{}
	}
	last := *b
	// Periods are told apart by their starts, even if one replica's clock is behind another's.
	*b = baseline{Instance: of.instance, Form: r.form, Taken: max(taken, last.Taken+1), Clock: of.now, IsPartial: r.isPartial, Totals: make(map[uint64]totals, len(r.entries))}
	for _, e := range r.entries {
		sum := b.Totals[e.key]
		sum.add(e.totals)
		b.Totals[e.key] = sum
	}
	if last.Taken == 0 || last.Form != b.Form {
		return rises{}
	}
	gained, places, seen := rises{From: last.Taken, To: b.Taken}, map[string]int{}, map[uint64]bool{}
	for _, e := range r.entries {
		e.totals = b.Totals[e.key]
		by := last.gain(e, of)
		if seen[e.key] || by == (totals{}) {
			continue
		}
		seen[e.key] = true
		place, ok := places[e.name]
		if !ok {
			place, places[e.name], gained.Of = len(gained.Of), len(gained.Of), append(gained.Of, rise{Name: e.name})
		}
		sum := &gained.Of[place]
		sum.texts, sum.isOurs = append(sum.texts, e.text), sum.isOurs || e.isOurs
		sum.By.add(by)
	}
	return gained
}

func (b *baseline) gain(e entry, of identity) (by totals) {
	before, wasThere := b.Totals[e.key]
	isSameServer := b.Instance == of.instance
	switch {
	case !wasThere && (isSameServer && !b.IsPartial || e.born > max(b.Clock, of.started)):
		return e.totals
	case !wasThere || !isSameServer:
		return totals{}
	}
	for i := range by {
		by[i] = e.totals[i] - before[i]
	}
	// With a known birth, a fall of any other total than the first is an overflow, not a reset.
	if by[0] < 0 || e.born == 0 && slices.Min(by[:]) < 0 {
		return e.totals
	}
	for i := range by {
		by[i] = max(by[i], 0)
	}
	return by
}
