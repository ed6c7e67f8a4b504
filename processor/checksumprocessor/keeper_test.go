package checksumprocessor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/seal"
	"github.com/fresnel/fresnel/processor/checksumprocessor/internal/metadata"
	"github.com/fresnel/fresnel/processor/checksumprocessor/internal/metadatatest"
)

const withKey = "algorithm: hmac-sha256, keys: {k: " + key + "}"

var errRefused = errors.New("refused")

func refuse(context.Context) error { return errRefused }

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

// rig is a running processor and the end of its pipeline, in a synctest bubble.
type rig struct {
	processor.Logs
	t       *testing.T
	metrics *componenttest.Telemetry

	mu     sync.Mutex
	answer func(context.Context) error
	taken  plog.Logs
	keyed  bool // whether the last call had a key for receipts
}

func run(t *testing.T, yaml string, answer func(context.Context) error) *rig {
	cfg, err := configure(t, yaml)
	require.NoError(t, err)
	r := &rig{t: t, metrics: componenttest.NewTelemetry(), answer: answer, taken: plog.NewLogs()}
	next, err := consumer.NewLogs(r.receive)
	require.NoError(t, err)
	set := metadatatest.NewSettings(r.metrics)
	set.ID = component.NewID(metadata.Type)
	set.Resource.Attributes().PutStr("service.instance.id", "i-1")
	r.Logs, err = NewFactory().CreateLogs(t.Context(), set, cfg, next)
	require.NoError(t, err)
	require.NoError(t, r.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() {
		require.NoError(t, errors.Join(r.Shutdown(context.Background()), r.metrics.Shutdown(context.Background())))
	})
	synctest.Wait()
	return r
}

func (r *rig) receive(ctx context.Context, logs plog.Logs) error {
	r.mu.Lock()
	answer := r.answer
	r.mu.Unlock()
	if answer != nil {
		return answer(ctx)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keyed = ledger.SignerOf(ctx).HasKey()
	for _, resource := range logs.ResourceLogs().All() {
		resource.CopyTo(r.taken.ResourceLogs().AppendEmpty())
	}
	return nil
}

// answerWith takes nil for a pipeline that accepts.
func (r *rig) answerWith(answer func(context.Context) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func (r *rig) send(bodies ...string) error {
	logs, _ := batch(bodies...)
	return r.ConsumeLogs(r.t.Context(), logs)
}

// end shuts the processor down, and gives all that its pipeline accepted.
func (r *rig) end() plog.Logs {
	require.NoError(r.t, r.Shutdown(r.t.Context()))
	return r.taken
}

func (r *rig) outcomes() map[string]int64 {
	return otlptest.Counts(r.t, r.metrics, "otelcol_checksum_records", "outcome")
}

func entriesIn(t *testing.T, logs plog.Logs) (entries []*ledger.Entry) {
	for _, record := range field.Records(logs) {
		if id, _ := seal.Of(record); record.EventName() == event.LedgerName {
			entry, err := ledger.ParseEntry(seal.ParseID(id), record.Body().Str())
			require.NoError(t, err)
			entries = append(entries, entry)
		}
	}
	return entries
}

// said gives each entry's age, its accepted numbers and whether it closes the stream.
func said(t *testing.T, logs plog.Logs) (all []string) {
	for _, entry := range entriesIn(t, logs) {
		numbers, _ := entry.Accepted.MarshalText()
		all = append(all, fmt.Sprintf("%v [%s] %t", entry.Time.Sub(entry.Opened), numbers, entry.Closed))
	}
	return all
}

func TestLedgerOpensTellsItsNewsAndCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := run(t, "{}", nil)
		require.NoError(t, r.send("a", "b"))
		time.Sleep(16*time.Minute + time.Second)
		require.NoError(t, r.send("c"))
		assert.Equal(t, []string{"0s [] false", "30s [0-1] false", "15m30s [0-1] false", "16m1s [0-2] true"}, said(t, r.end()))
		assert.Equal(t, map[string]int64{"sealed": 3}, r.outcomes())
	})
}

func TestEntrySaysWhereAndWhen(t *testing.T) {
	machine, err := os.Hostname()
	require.NoError(t, err)
	for yaml, host := range map[string]string{"{}": machine, "ledger: {host: node-1}": "node-1"} {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Hour)
			r, now := run(t, yaml, nil), time.Now().UTC()
			logs, records := batch("early", "from a wrong clock")
			records.At(0).SetTimestamp(pcommon.NewTimestampFromTime(now.Add(-time.Minute)))
			records.At(1).SetTimestamp(pcommon.NewTimestampFromTime(now.AddDate(1, 0, 0)))
			require.NoError(t, r.ConsumeLogs(t.Context(), logs))

			last := entriesIn(t, r.end())[1]
			id, _ := seal.Of(records.At(0))
			assert.Equal(t, seal.ParseID(id).Stream, last.Stream)
			assert.Equal(t, ledger.Origin{Host: host, Instance: "i-1", Component: "checksum"}, last.Origin)
			assert.Equal(t, []ledger.Span{{End: 2, Times: ledger.Times{First: now.Add(-time.Minute), Last: now}}}, last.Spans)
		})
	}
}

func TestRefusedBatchIsConfirmedOnlyIfItIsOfferedAgain(t *testing.T) {
	for _, mode := range []string{modeSeal, modeReseal} {
		synctest.Test(t, func(t *testing.T) {
			r := run(t, "{ledger: {interval: 1m}, mode: "+mode+"}", refuse)
			again, _ := batch("a", "b")
			require.ErrorIs(t, r.ConsumeLogs(t.Context(), again), errRefused)
			require.ErrorIs(t, r.send("c", "d"), errRefused)
			r.answerWith(nil)
			require.NoError(t, r.send("c", "d")) // decoded anew
			time.Sleep(61 * time.Second)
			require.NoError(t, r.ConsumeLogs(t.Context(), again))
			assert.Equal(t, []string{"1m0s [4-5] false", "1m1s [0-1,4-5] true"}, said(t, r.end()))
		})
	}
}

func TestAPipelineThatHangsHoldsUpNeitherStartNorStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		r := run(t, "{}", hang)
		assert.Zero(t, r.end().LogRecordCount())
		assert.Equal(t, 10*time.Second, time.Since(began))
	})
}

func TestLedgerCanBeTurnedOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := run(t, "ledger: {enabled: false}", nil)
		require.NoError(t, r.send("a"))
		time.Sleep(time.Hour)
		assert.Equal(t, 1, r.end().LogRecordCount())
	})
}

func TestEntriesAreSignedAndOutliveEnrichment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := run(t, "{cover: record, "+withKey+"}", nil)
		require.NoError(t, first.send("a"))
		logs := first.end()
		for resource := range field.Records(logs) {
			resource.Attributes().PutStr("region", "eu")
		}
		second, last := run(t, "ledger: {enabled: false}", nil), run(t, "{mode: verify, require: hmac, keys: {k: "+key+"}}", nil)
		require.NoError(t, second.ConsumeLogs(t.Context(), logs))
		require.NoError(t, last.ConsumeLogs(t.Context(), logs))
		assert.Equal(t, map[string]int64{"already_sealed": 1, "bookkeeping": 2}, second.outcomes())
		assert.Equal(t, map[string]int64{"altered": 1, "bookkeeping": 2}, last.outcomes())
		assert.Equal(t, []bool{true, false, true}, []bool{first.keyed, second.keyed, last.keyed})
	})
}

func TestResealVouchesOnlyForEntriesThatStillHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := run(t, "{}", nil)
		time.Sleep(ledger.Heartbeat + time.Second)
		logs := first.end()
		entry := func(i int) plog.LogRecord { return logs.ResourceLogs().At(i).ScopeLogs().At(0).LogRecords().At(0) }
		entry(1).Body().SetStr("****")
		entry(2).Attributes().PutStr(event.Integrity, event.IntegrityFailed)
		r := run(t, "{mode: reseal, cover: record, "+withKey+"}", nil)
		require.NoError(t, r.ConsumeLogs(t.Context(), logs))

		var verdicts []seal.Verdict
		for resource, record := range field.Records(logs) {
			resource.Attributes().PutStr("region", "eu")
			verdicts = append(verdicts, seal.NewVerifier(seal.Keys{"k": []byte(key)}, true).Verify(record, resource))
		}
		assert.Equal(t, []seal.Verdict{seal.Intact, seal.Altered, seal.NotHMAC}, verdicts)
		assert.Equal(t, map[string]int64{"bookkeeping": 3}, r.outcomes())
	})
}
