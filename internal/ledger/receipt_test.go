package ledger

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/idset"
	"github.com/fresnel/fresnel/internal/seal"
)

var (
	keys  = seal.Keys{"k": []byte("0123456789abcdef")}
	keyed = NewSigner("k", keys)
)

// This is format version 1, which every later release must read.
const receiptVersion1 = `{"version":1,"reason":"throttle.over_limit","component":"processors::throttle",` +
	`"ids":"000000000000000a:0-1,5 000000000000000b:7","first_time":"2000-01-01T00:00:00Z","last_time":"2000-01-01T00:07:00Z"}`

func withID(id string) plog.LogRecord {
	record := plog.NewLogRecord()
	record.Attributes().PutStr(event.ID, id)
	return record
}

// sent gives a record whose time is as many minutes as its number.
func sent(stream seal.StreamID, n uint64) plog.LogRecord {
	record := withID(seal.ID{Stream: stream, Sequence: n}.String())
	record.SetTimestamp(pcommon.NewTimestampFromTime(minutes(0, 0).First) + pcommon.Timestamp(n*60e9))
	return record
}

func receiptsOf(d *Drops, signer *Signer) (records []plog.LogRecord) {
	logs := plog.NewLogs()
	d.AppendTo(logs, signer, "processors::throttle")
	for _, record := range field.Records(logs) {
		records = append(records, record)
	}
	return records
}

// told gives each receipt as its reason, its ids and its verdict where HMAC is required.
func told(t *testing.T, d *Drops) (all []string) {
	for _, record := range receiptsOf(d, keyed) {
		require.True(t, IsBookkeeping(record))
		receipt, err := ParseReceipt(record.Body().Str())
		require.NoError(t, err)
		ids, _ := receipt.IDs.MarshalText()
		all = append(all, fmt.Sprintf("%s %s %s", receipt.Reason, ids, seal.NewVerifier(keys, true).Verify(record, pcommon.NewResource())))
	}
	return all
}

func receiptFor(reason string, n uint64, signer *Signer) plog.LogRecord {
	var d Drops
	d.Add(reason, sent(streamA, n))
	return receiptsOf(&d, signer)[0]
}

func TestReceiptVersion1(t *testing.T) {
	var d Drops
	for _, record := range []plog.LogRecord{sent(streamB, 7), sent(streamA, 5), sent(streamA, 0), sent(streamA, 1), sent(streamA, 1)} {
		d.Add("throttle.over_limit", record)
	}
	records := receiptsOf(&d, unkeyed)
	require.Len(t, records, 1)
	assert.Equal(t, []string{"fresnel.receipt", receiptVersion1}, []string{records[0].EventName(), records[0].Body().Str()})

	receipt, err := ParseReceipt(receiptVersion1)
	require.NoError(t, err)
	assert.Equal(t, &Receipt{
		Version: 1, Reason: "throttle.over_limit", Component: "processors::throttle", Times: minutes(0, 7),
		IDs: idset.Set{streamA: {{First: 0, Last: 1}, {First: 5, Last: 5}}, streamB: {{First: 7, Last: 7}}},
	}, receipt)
}

func TestOnlyWhatALedgerConfirmsGetsAReceipt(t *testing.T) {
	var d Drops
	entry := withID(entryID.String())
	entry.SetEventName(event.LedgerName)
	for _, record := range []plog.LogRecord{plog.NewLogRecord(), withID("not ours"), entry} {
		d.Add("cut", record)
	}
	logs := plog.NewLogs()
	d.AppendTo(logs, keyed, "")
	assert.Zero(t, logs.ResourceLogs().Len())
}

func TestOurKeyDoesNotVouchForARecordThatFailed(t *testing.T) {
	var d Drops
	failed := sent(streamA, 2)
	failed.Attributes().PutStr(event.Integrity, event.IntegrityFailed)
	d.Add("two", sent(streamA, 0))
	d.Add("one", sent(streamA, 1))
	d.Add("one", failed)
	assert.Equal(t, []string{"one 000000000000000a:1 intact", "two 000000000000000a:0 intact", "one 000000000000000a:2 not_hmac"}, told(t, &d))
}

func TestADroppedReceiptIsPassedOnUnlessItIsAltered(t *testing.T) {
	altered := receiptFor("first", 2, unkeyed)
	altered.Body().SetStr(strings.Replace(altered.Body().Str(), "a:2", "a:2-99", 1))
	var d Drops
	for _, receipt := range []plog.LogRecord{receiptFor("first", 0, unkeyed), receiptFor("first", 1, keyed), altered} {
		d.Add("second", receipt)
	}
	assert.Equal(t, []string{"first 000000000000000a:0-1 not_hmac"}, told(t, &d))

	for n := range uint64(100) {
		d.Add("second", receiptFor(fmt.Sprint("reason_", n), n, unkeyed))
	}
	assert.Len(t, told(t, &d), 16)
}

func TestScatteredIDsAreDividedAmongSmallReceipts(t *testing.T) {
	var d Drops
	var want, got idset.Bag
	for n := range uint64(2 * 1250) {
		id := seal.ID{Stream: seal.StreamID(1 + n/6), Sequence: seal.Bookkeeping - 10 + n%6 + n%6/2}
		d.Add("cut", withID(id.String()))
		want.Add(id)
	}
	records, names := receiptsOf(&d, unkeyed), map[string]bool{}
	for _, record := range records {
		assert.Less(t, len(record.Body().Str()), 60_000)
		receipt, err := ParseReceipt(record.Body().Str())
		require.NoError(t, err)
		got.AddSet(receipt.IDs)
		id, _ := seal.Of(record)
		names[id] = true
	}
	assert.Equal(t, [2]int{2, 2}, [2]int{len(records), len(names)})
	assert.Equal(t, want.Set(), got.Set())
}

func TestBadReceiptsAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{`"version":1`, `"version":2`, "upgrade fresnel"},
		{"throttle.over_limit", "Any Text", "no reason"},
		{"b:7", "b:7-18446744073709551615", "no sealer gives"},
		{"b:7", "0:7", "no sealer gives"},
		{"b:7", "a:7", "named twice"},
		{"b:7", "x:7", "not a stream's id"},
		{"07:00Z", "07:00+24:00", "timezone"},
	} {
		_, err := ParseReceipt(strings.Replace(receiptVersion1, c[0], c[1], 1))
		assert.ErrorContains(t, err, c[2])
	}
}

func FuzzParseReceipt(f *testing.F) {
	f.Add(receiptVersion1)
	f.Add(`{"version":1,"reason":"a","ids":"000000000000000a:"}`)
	f.Fuzz(func(t *testing.T, body string) {
		receipt, err := ParseReceipt(body)
		if err != nil {
			return
		}
		written, err := json.Marshal(receipt)
		require.NoError(t, err)
		again, err := ParseReceipt(string(written))
		require.NoError(t, err)
		require.Empty(t, receipt.IDs.Minus(again.IDs))
		require.Empty(t, again.IDs.Minus(receipt.IDs))
	})
}
