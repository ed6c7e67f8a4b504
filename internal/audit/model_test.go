package audit

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"pgregory.net/rapid"

	"github.com/fresnel/fresnel/internal/idset"
	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/seal"
)

// fate is what became of one record.
type fate struct {
	at                           time.Time
	copies                       int
	accepted, receipted, altered bool
}

// live plays a sealer's life, in which anything may happen to any record or entry but the last.
func live(t *rapid.T, w *world, noon time.Time) map[seal.ID]fate {
	fates := map[seal.ID]fate{}
	var rows, books []plog.LogRecord
	for range rapid.IntRange(1, 25).Draw(t, "batches") {
		var times []time.Time
		around := rapid.IntRange(0, 120).Draw(t, "around")
		for _, minute := range rapid.SliceOfN(rapid.IntRange(around, around+50), 1, 5).Draw(t, "minutes") {
			times = append(times, noon.Add(time.Duration(minute)*time.Minute))
		}
		accepted := rapid.IntRange(0, 3).Draw(t, "answer") < 3
		for i, record := range recordsOf(w.seal(accepted, times...)) {
			f := fate{times[i], rapid.SampledFrom([]int{1, 1, 1, 0, 2, 3}).Draw(t, "copies"), accepted, false, false}
			switch rapid.IntRange(0, 6).Draw(t, "harm") {
			case 5:
				f.receipted = true
				books = append(books, recordsOf(w.receipt(w.signer, "throttle.over_limit", record))...)
			case 6:
				f.altered = true
				record.Body().SetStr("payment refused")
			}
			for range f.copies {
				rows = append(rows, record)
			}
			fates[idOf(record)] = f
		}
		if entries := w.entries(false); rapid.Bool().Draw(t, "entry arrives") {
			books = append(books, recordsOf(entries)...)
		}
	}
	rows = rapid.Permutation(rows).Draw(t, "order")
	w.store(only(rows[:len(rows)/2]...))
	w.store(only(rows[len(rows)/2:]...))
	w.store(only(append(books, recordsOf(w.entries(true))...)...))
	return fates
}

func (f fate) addTo(c *counts) {
	switch {
	case f.copies > 0:
		c.stored++
		c.duplicated += uint64(f.copies - 1)
		if f.altered {
			c.altered += uint64(f.copies)
		}
		if !f.accepted {
			c.unconfirmed++
		}
	case f.receipted:
		c.dropped++
	case f.accepted:
		c.missing++
	}
}

func (f fate) isMissing() bool { return f.accepted && f.copies == 0 && !f.receipted }

func TestFiguresAreExactWhateverHappens(t *testing.T) {
	noon := time.Now().UTC().Truncate(time.Hour).Add(-5 * time.Hour)
	otlptest.Check(t, func(t *rapid.T) {
		w := newWorld(t, "")
		fates := live(t, w, noon)
		var within catalog.Range
		if rapid.Bool().Draw(t, "has a range") {
			within.Since = noon.Add(time.Duration(rapid.IntRange(0, 150).Draw(t, "since")) * time.Minute)
			within.Until = within.Since.Add(time.Duration(rapid.IntRange(1, 90).Draw(t, "length")) * time.Minute)
		}
		report := w.audit(Options{Within: within})

		var missing Finding
		if report.Missing > 0 {
			missing = report.Findings[0]
		}
		var want counts
		for id, f := range fates {
			named := missing.IDs.Overlaps(idset.Range{First: id.Sequence, Last: id.Sequence})
			// A ledger may not know that a missing record lay outside the range.
			if holds(within, f.at) || named {
				f.addTo(&want)
				require.Equal(t, f.isMissing(), named, id)
			}
			if named {
				require.WithinRange(t, f.at, missing.First, missing.Last)
			}
		}
		require.Equal(t, want, countsOf(report))
		require.Equal(t, want.missing+want.altered > 0, report.Failed())
		require.Empty(t, report.Unclosed)
	})
}
