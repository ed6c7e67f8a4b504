//go:build integration

package chaos

import (
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

// setting is read from the environment, which reaches the test through make.
func setting(t *testing.T, name string, otherwise int) int {
	text := os.Getenv(name)
	if text == "" {
		return otherwise
	}
	n, err := strconv.Atoi(text)
	require.NoError(t, err, name)
	return n
}

func TestChaos(t *testing.T) {
	seed, rounds := setting(t, "CHAOS_SEED", 1), setting(t, "CHAOS_ROUNDS", 50)
	require.GreaterOrEqual(t, rounds, len(faults), "CHAOS_ROUNDS must leave a round for each kind of fault")
	t.Logf("CHAOS_SEED=%d CHAOS_ROUNDS=%d", seed, rounds)

	f := startFleet(t)
	struck, bitten := map[*fault]int{}, map[*fault]int{}
	stored, overtaken := 0, 0
	for i, r := range plan(uint64(seed), rounds) {
		t.Logf("round %d: %s", i+1, r)
		var mends []func()
		for _, b := range r.blows {
			time.Sleep(b.delay)
			bit, mend := b.strike(f, b)
			mends = append(mends, mend)
			if struck[b.fault]++; bit {
				bitten[b.fault]++
			}
		}
		time.Sleep(r.hold)

		report := f.auditUnsettled()
		t.Logf("  stored %d, pending %d, duplicated %d", report.Stored, report.Pending, report.Duplicated)
		require.GreaterOrEqual(t, report.Stored, stored, "the lake shrank")
		if stored = report.Stored; report.Pending > 0 {
			overtaken++
		}

		for _, which := range r.mends {
			mends[which]()
		}
		f.awaitFlow()
	}
	f.drain()

	for i := range faults {
		kind := &faults[i]
		t.Logf("%-30s struck %2d, bit %2d", kind.name, struck[kind], bitten[kind])
		assert.Positive(t, bitten[kind], "%q never bit", kind.name)
	}
	t.Logf("%d of %d audits in mid-run had records pending", overtaken, rounds)
	assert.Positive(t, overtaken, "no ledger overtook its records, so no audit had the chance of a false alarm")

	report := f.site.Audit()
	t.Logf("audit: %+v, %d streams unclosed", report.Counts, len(report.Unclosed))
	lake := takeCensus(t, f)
	f.checkCounts(report)
	f.checkStreams(report, lake)
	f.checkDeletion(report, lake)
}

// auditUnsettled audits a lake that is being written to, with the default --settle.
func (f *fleet) auditUnsettled() harness.Report {
	report := f.site.Audit("--settle", "10m")
	require.Zero(f.t, report.Status, "a false alarm: %+v", report)
	require.Zero(f.t, report.Missing+report.Altered+report.Dropped+len(report.Unreadable), "a false alarm: %+v", report)
	return report
}
