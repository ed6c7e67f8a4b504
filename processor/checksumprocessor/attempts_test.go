package checksumprocessor

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/seal"
)

func TestOnlyTheSameBatchKeepsItsIDsAcrossAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := run(t, "{}", refuse)
		firstID := func(ctx context.Context, bodies ...string) uint64 {
			logs, records := batch(bodies...)
			_ = r.ConsumeLogs(ctx, logs)
			require.Equal(t, seal.Intact, seal.NewVerifier(nil, false).Verify(records.At(0), logs.ResourceLogs().At(0).Resource()))
			id, _ := seal.Of(records.At(0))
			return seal.ParseID(id).Sequence
		}
		var attempts, routed ledger.Attempts
		retried := func() context.Context { return attempts.Next(t.Context()) }
		assert.Equal(t, []uint64{0, 0, 2, 4, 6, 8, 9}, []uint64{
			firstID(retried(), "a", "b"), firstID(retried(), "a", "b"), firstID(t.Context(), "a", "b"),
			firstID(retried(), "b", "a"), firstID(retried(), "b", "c"), firstID(retried(), "b"), firstID(ledger.Unrepeatable(retried()), "b"),
		})
		once := routed.Next(t.Context())
		assert.Equal(t, []uint64{10, 11, 12}, []uint64{firstID(once, "c"), firstID(once, "c"), firstID(routed.Next(t.Context()), "c")},
			"two parts of one attempt may differ only in what the checksum leaves out")
		r.answerWith(nil)
		assert.EqualValues(t, 8, firstID(retried(), "b"))
		last := r.end().ResourceLogs()
		assert.Contains(t, last.At(last.Len()-1).ScopeLogs().At(0).LogRecords().At(0).Body().Str(), `"closed":true,"accepted":"8"`)
	})
}
