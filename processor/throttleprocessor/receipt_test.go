package throttleprocessor

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/ledger/ledgertest"
	"github.com/fresnel/fresnel/internal/seal"
	"github.com/fresnel/fresnel/processor/throttleprocessor/internal/metadata"
)

// through gives the one batch that a new throttle passes on.
func through(t *testing.T, yaml string, logs plog.Logs) plog.Logs {
	set, sink := processortest.NewNopSettings(metadata.Type), new(consumertest.LogsSink)
	set.ID = component.NewID(metadata.Type)
	p, err := newThrottle(set, configured(t, yaml), sink)
	require.NoError(t, err)
	logs.MarkReadOnly()
	require.NoError(t, p.ConsumeLogs(ledgertest.Keyed(t.Context()), logs))
	require.Len(t, sink.AllLogs(), 1)
	return sink.AllLogs()[0]
}

func TestDroppedRecordsGetAReceiptBesideTheSurvivors(t *testing.T) {
	flood := func() plog.Logs { return from("a", slices.Insert(like(99), 80, "disk full")...) }
	out := through(t, classic, ledgertest.Seal(flood()))
	assert.Equal(t, 60+1+1, out.LogRecordCount())
	assert.Equal(t, []string{"processors::throttle throttle.over_limit 60-79,81-99 hmac-sha256"}, ledgertest.Receipts(t, out))

	out = through(t, "{limit: 0, novel_limit: 0}", ledgertest.Seal(flood()))
	assert.Equal(t, []string{"processors::throttle throttle.over_limit 0-99 hmac-sha256"}, ledgertest.Receipts(t, out))

	assert.Equal(t, 61, through(t, classic, flood()).LogRecordCount(), "none for what is unsealed")
	for _, action := range []string{actionMark, actionDryRun} {
		assert.Equal(t, 100, through(t, classic+"action: "+action, ledgertest.Seal(flood())).LogRecordCount(), action)
	}
}

func TestReceiptTellsTheQuotaFromTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := through(t, "{quota: {bytes: 1KiB}, novel_limit: 0}", ledgertest.Seal(from("a", like(5)...)))
		assert.Equal(t, []string{"processors::throttle throttle.over_quota 0-4 hmac-sha256"}, ledgertest.Receipts(t, out))
	})
}

func TestASecondThrottleLosesNoReceipt(t *testing.T) {
	const strict = "{limit: 0, novel_limit: 0, event_limit: %d}"
	first := func() plog.Logs { return through(t, classic, ledgertest.Seal(from("a", like(100)...))) }
	const own = "processors::throttle throttle.over_limit 0-59 hmac-sha256"
	assert.Equal(t, []string{"processors::throttle throttle.over_limit 60-99 hmac-sha256", own},
		ledgertest.Receipts(t, through(t, fmt.Sprintf(strict, 1), first())))
	assert.Equal(t, []string{own, "processors::throttle throttle.over_limit 60-99 xxh3"},
		ledgertest.Receipts(t, through(t, fmt.Sprintf(strict, 0), first())))
}

func TestAFleetsLedgersHaveAnAllowanceOfTheirOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "{limit: 0, novel_limit: 0, event_limit: 2}")
		entries := func(n int) plog.Logs {
			return with(from("", like(n)...), func(record plog.LogRecord) {
				record.SetEventName(event.LedgerName)
				record.Attributes().PutStr(event.ID, seal.ID{Stream: seal.NewStream(), Sequence: seal.Bookkeeping}.String())
			})
		}
		r.refuse(true)
		require.ErrorIs(t, r.ConsumeLogs(t.Context(), entries(150)), errRefused)
		r.refuse(false)
		assert.Len(t, r.send(with(from("", like(9)...), func(record plog.LogRecord) { record.SetEventName(event.LedgerName) })), 2)
		assert.Len(t, r.send(entries(300)), 200)
		time.Sleep(time.Minute)
		assert.Len(t, r.send(entries(300)), 200+2)
	})
}
