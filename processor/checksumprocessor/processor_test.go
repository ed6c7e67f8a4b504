package checksumprocessor

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"pgregory.net/rapid"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/seal"
	"github.com/fresnel/fresnel/processor/checksumprocessor/internal/metadatatest"
)

const key = "0123456789abcdef"

func configure(t *testing.T, yaml string) (*Config, error) {
	cfg := defaultConfig().(*Config)
	return cfg, otlptest.Configure(t, yaml, cfg)
}

// start gives a function that runs a batch through a processor, and one that gives its counts.
func start(t *testing.T, yaml string) (process func(plog.Logs), outcomes func() map[string]int64) {
	cfg, err := configure(t, yaml)
	require.NoError(t, err)
	telemetry := componenttest.NewTelemetry()
	t.Cleanup(func() { require.NoError(t, telemetry.Shutdown(context.Background())) })
	p, err := NewFactory().CreateLogs(t.Context(), metadatatest.NewSettings(telemetry), cfg, consumertest.NewNop())
	require.NoError(t, err)
	return func(logs plog.Logs) { assert.NoError(t, p.ConsumeLogs(t.Context(), logs)) },
		func() map[string]int64 { return otlptest.Counts(t, telemetry, "otelcol_checksum_records", "outcome") }
}

func batch(bodies ...string) (plog.Logs, plog.LogRecordSlice) {
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, body := range bodies {
		records.AppendEmpty().Body().SetStr(body)
	}
	return logs, records
}

func TestConcurrentBatchesGetEveryNumberOnce(t *testing.T) {
	process, _ := start(t, "{}")
	ids := make([]string, 40)
	var senders sync.WaitGroup
	for i := range 20 {
		senders.Go(func() {
			logs, records := batch("a", "b")
			process(logs)
			ids[2*i], _ = seal.Of(records.At(0))
			ids[2*i+1], _ = seal.Of(records.At(1))
		})
	}
	senders.Wait()
	slices.Sort(ids)
	for i, id := range ids {
		assert.Equal(t, ids[0][:16]+seal.ID{Sequence: uint64(i)}.String()[16:], id)
	}
}

func TestSealedRecordsAreNotSealedAgain(t *testing.T) {
	first, _ := start(t, "{}")
	second, outcomes := start(t, "{cover: record}")
	logs, records := batch("sealed")
	first(logs)
	before := otlptest.LogRecords(logs)
	records.AppendEmpty().Attributes().PutStr(event.ID, "half a seal")
	second(logs)

	assert.Equal(t, before[0], otlptest.LogRecords(logs)[0])
	id, _ := seal.Of(records.At(1))
	assert.Regexp(t, `^[0-9a-f]{16}-0{16}$`, id)
	assert.Equal(t, map[string]int64{"already_sealed": 1, "sealed": 1}, outcomes())
}

func TestVerifyMarksCountsAndPassesOn(t *testing.T) {
	sealWithKey, _ := start(t, "{algorithm: hmac-sha256, keys: {k: "+key+"}}")
	verify, outcomes := start(t, "{mode: verify, keys: {k: "+key+"}}")
	logs, records := batch("kept", "changed")
	sealWithKey(logs)
	records.At(1).Body().SetStr("by someone")
	records.AppendEmpty()
	verify(logs)

	var marked []bool
	for _, record := range records.All() {
		mark, ok := record.Attributes().Get(event.Integrity)
		marked = append(marked, ok && mark.Str() == "failed")
	}
	assert.Equal(t, []bool{false, true, false}, marked)
	assert.Equal(t, map[string]int64{"intact": 1, "altered": 1, "unsealed": 1}, outcomes())
}

func TestResealKeepsTheID(t *testing.T) {
	first, _ := start(t, "{}")
	reseal, _ := start(t, "{mode: reseal}")
	verify, outcomes := start(t, "{mode: verify}")
	logs, records := batch("card 4111")
	first(logs)
	before, _ := seal.Of(records.At(0))
	records.At(0).Body().SetStr("card ****")
	reseal(logs)
	verify(logs)

	after, _ := seal.Of(records.At(0))
	assert.Equal(t, before, after)
	assert.Equal(t, map[string]int64{"intact": 1}, outcomes())
}

func TestAnySealSurvivesOTLP(t *testing.T) {
	reseal, _ := start(t, "{mode: reseal, cover: record}")
	otlptest.Check(t, func(t *rapid.T) {
		logs := otlptest.Logs(t)
		reseal(logs)
		wire, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
		require.NoError(t, err)
		logs, err = new(plog.ProtoUnmarshaler).UnmarshalLogs(wire)
		require.NoError(t, err)
		for resource, record := range field.Records(logs) {
			require.Equal(t, seal.Intact, seal.NewVerifier(nil, false).Verify(record, resource))
		}
	})
}

func TestBadConfigsNameTheKey(t *testing.T) {
	for yaml, cause := range map[string]string{
		"{mode: sign}":                               `mode: found "sign", want seal, verify or reseal`,
		"{algorithm: md5}":                           `algorithm: found "md5"`,
		"{mode: verify, cover: all}":                 `cover: found "all"`,
		"{algorithm: hmac-sha256}":                   "keys: hmac-sha256 needs at least one",
		"{keys: {k: " + key + "}}":                   "xxh3 takes no key",
		"{algorithm: hmac-sha256, keys: {k: short}}": "keys::k: found 5 bytes",
		"{ledger: {interval: 0s}}":                   "interval: found 0s, want at least 1ms",
		"{ledger: {every: 1m}}":                      "every",
		"{mode: verify, key_id: k}":                  `key_id: found "k", want one of []`,
		"{require: hmac}":                            "only mode verify",
		"{mode: verify, require: hmac}":              "needs at least one",
		"{algorithm: hmac-sha256, keys: {a: " + key + ", b: " + key + "}}": `key_id: found "", want one of ["a" "b"]`,
	} {
		_, err := configure(t, yaml)
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), key)
	}
}
