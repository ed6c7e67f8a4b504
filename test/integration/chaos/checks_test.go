//go:build integration

package chaos

import (
	"maps"
	"os"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

// checkCounts holds the audit to the sender and to SQL.
func (f *fleet) checkCounts(report harness.Report) {
	t := f.t
	replays := f.load.CheckDelivered(f.site)
	f.tiers.CheckSeals()
	assert.Zero(t, report.Status)
	assert.Empty(t, report.Unreadable)

	// An ack may be lost on its way, so the lake can have more than was acked.
	storedUnacked := f.load.StoredUnacked(f.site)
	t.Logf("%d frames had no ack, and %d of those are stored", f.load.Unacked(), storedUnacked)
	assert.Equal(t, harness.Counts{
		Stored:      (f.load.Acked() + storedUnacked) * harness.RecordsPerFrame,
		Duplicated:  replays,
		Unconfirmed: report.Unconfirmed, // for checkStreams
	}, report.Counts)

	type shown struct{ Rows, IDs int }
	const count = "SELECT count(*) AS rows, count(DISTINCT id) AS ids FROM logs"
	assert.Equal(t, []shown{{report.Stored + report.Duplicated, report.Stored}}, harness.Query[shown](f.site, count, "--raw"))
	assert.Equal(t, []shown{{report.Stored, report.Stored}}, harness.Query[shown](f.site, count), "the view shows each id once")

	// Zeros would agree with anything.
	assert.Positive(t, storedUnacked, "no ack was lost")
	assert.Positive(t, report.Duplicated, "nothing was replayed")
	assert.Positive(t, report.Unconfirmed, "no kill came between a record and its ledger entry")
}

// checkStreams explains what is unconfirmed or unclosed: each is the end of a run of the agent that was killed.
func (f *fleet) checkStreams(report harness.Report, lake census) {
	t := f.t
	const (
		inFlight = harness.LoadConnections * harness.RecordsPerFrame
		// The most that the load sends between two entries, if the second is late.
		betweenEntries = inFlight * int((ledgerInterval+2*time.Second)/loadPause)
	)
	require.Len(t, lake.streams, len(f.killed), "each run of the agent is one stream")
	var killed, unclosed []string
	want, total := map[string]int{}, 0
	for run, s := range lake.streams {
		all, overtaken := s.unconfirmed()
		if !f.killed[run] {
			assert.True(t, s.Closed, "stream %s, which was stopped", s.Stream)
			assert.Zero(t, all, "unconfirmed in stream %s, which was stopped", s.Stream)
			continue
		}
		killed = append(killed, s.Stream)
		assert.LessOrEqual(t, all, betweenEntries, "the ledger of stream %s fell behind", s.Stream)
		assert.LessOrEqual(t, overtaken, inFlight, "the ledger of stream %s left out records before its end", s.Stream)
		if total += all; all > 0 {
			want[s.Stream] = all
		}
	}
	for _, s := range report.Unclosed {
		unclosed = append(unclosed, s.Stream)
	}
	assert.ElementsMatch(t, killed, unclosed)
	assert.Equal(t, total, report.Unconfirmed)
	assert.Equal(t, want, byStream(report, "unconfirmed"))
}

func byStream(report harness.Report, kind string) map[string]int {
	counts := map[string]int{}
	for _, finding := range report.Findings {
		if finding.Kind == kind {
			counts[finding.Stream] += finding.Count
		}
	}
	return counts
}

// checkDeletion shows that the checks can fail. It takes the file that moves the most figures.
func (f *fleet) checkDeletion(before harness.Report, lake census) {
	t := f.t
	var victim string
	var lost share
	variety := func(s share) int { return 4*min(s.confirmed, 1) + 2*min(s.spare, 1) + min(s.unconfirmed, 1) }
	for _, path := range slices.Sorted(maps.Keys(lake.files)) {
		if s := lake.shareOf(path); variety(s) > variety(lost) {
			victim, lost = path, s
		}
	}
	require.Positive(t, lost.confirmed)
	require.NoError(t, os.Remove(victim))
	t.Logf("deleted a file with %+v", lost)

	want := before.Counts
	want.Stored -= lost.confirmed + lost.unconfirmed
	want.Missing += lost.confirmed
	want.Unconfirmed -= lost.unconfirmed
	want.Duplicated -= lost.spare
	after := f.site.Audit()
	assert.Equal(t, 1, after.Status)
	assert.Equal(t, want, after.Counts)
	assert.False(t, f.load.Delivered(f.site), "the sender's own check misses the loss")
}
