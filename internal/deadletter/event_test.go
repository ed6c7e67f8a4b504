package deadletter

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/seal"
)

func TestEventHasAReceiptForEverySealedRecord(t *testing.T) {
	letters := []Letter{{Note: Note{Component: "exporters::kafka", Reason: TooLarge, Time: time.Now()}}}
	held := plog.NewLogs()
	records := held.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	records.AppendEmpty()
	assert.Equal(t, 1, Event(t.Context(), letters, held).LogRecordCount(), "none is sealed")

	for n := range uint64(50) { // more than the event names
		record := records.AppendEmpty()
		record.Attributes().PutStr(event.ID, seal.ID{Stream: 0xa, Sequence: n}.String())
		record.SetTimestamp(pcommon.NewTimestampFromTime(time.Date(2020, 1, 1, 0, 0, int(n), 0, time.UTC)))
	}
	keys := seal.Keys{"k": []byte("0123456789abcdef")}
	logs := Event(ledger.WithSigner(t.Context(), ledger.NewSigner("k", keys)), letters, held)
	require.Equal(t, 2, logs.LogRecordCount())
	receipt := logs.ResourceLogs().At(1).ScopeLogs().At(0).LogRecords().At(0)
	assert.JSONEq(t, `{"version":1,"reason":"dead_letter.too_large","component":"exporters::kafka","ids":"000000000000000a:0-49",
		"first_time":"2020-01-01T00:00:00Z","last_time":"2020-01-01T00:00:49Z"}`, receipt.Body().Str())
	assert.Equal(t, seal.Intact, seal.NewVerifier(keys, true).Verify(receipt, pcommon.NewResource()))
}
