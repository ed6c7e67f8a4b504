package checksumprocessor

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/ledger/ledgertest"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/seal"
)

func TestDuplicatesAreIntactRecordsThatWereAcceptedBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := run(t, "mode: verify", refuse)
		logs, records := batch("a", "b", "c")
		ledgertest.Seal(logs)
		records.At(2).Body().SetStr("altered")
		records.AppendEmpty()
		duplicates := func() int64 {
			return otlptest.Counts(t, r.metrics, "otelcol_checksum_duplicates", "processor")["checksum"]
		}

		require.ErrorIs(t, r.ConsumeLogs(t.Context(), logs), errRefused)
		r.answerWith(nil)
		require.NoError(t, r.ConsumeLogs(t.Context(), logs))
		assert.Zero(t, duplicates())
		assert.Equal(t, map[string]int64{"intact": 2, "altered": 1, "unsealed": 1}, r.outcomes())

		records.At(0).CopyTo(records.AppendEmpty())
		require.NoError(t, r.ConsumeLogs(t.Context(), logs))
		assert.EqualValues(t, 3, duplicates())
	})
}

func TestRecentIDsAreBoundedAndNeverImagined(t *testing.T) {
	var r recentIDs
	run := make([]seal.ID, 3*pageIDs)
	for i := range run {
		run[i] = seal.ID{Stream: 1, Sequence: uint64(i)}
	}
	assert.Zero(t, r.add(run))
	var imagined, busy int64
	for n := range seal.StreamID(3 * generationPages) {
		if imagined += r.add([]seal.ID{{Stream: 2 + n}}); n%1024 == 0 {
			busy += r.add(run[:1])
		}
	}
	assert.Zero(t, imagined)
	assert.EqualValues(t, 96, busy, "a page in use is kept")
	assert.LessOrEqual(t, len(r.young)+len(r.old), 2*generationPages)
	assert.EqualValues(t, pageIDs, r.add(run), "and the others are forgotten")
}
