package weight_test

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"

	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/signal"
	"github.com/fresnel/fresnel/internal/weight"
)

// within puts fields in the message at a path of field numbers.
func within(fields []byte, path ...protowire.Number) []byte {
	for _, number := range slices.Backward(path) {
		fields = protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), fields)
	}
	return fields
}

const many = 50_000

func empties(number protowire.Number) []byte { return bytes.Repeat(within(nil, number), many) }

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func checkNear[T any](t *testing.T, s *signal.Signal[T], name string, request []byte) {
	t.Helper()
	before := liveHeap()
	decoded, err := s.Unmarshal[signal.Proto](request)
	require.NoError(t, err, name)
	held := liveHeap() - before + int64(len(request))
	runtime.KeepAlive(decoded)
	estimate, err := s.Shape().Proto(request)
	require.NoError(t, err, name)
	assert.InDelta(t, 1.25, float64(estimate)/float64(held), 0.85, "%s: %d for %d", name, estimate, held)
}

func TestTheDensestRequestsWeighAboutWhatPdataHolds(t *testing.T) {
	checkNear(t, signal.Logs, "resources", empties(1))
	checkNear(t, signal.Logs, "scopes", within(empties(2), 1))
	checkNear(t, signal.Logs, "records", within(empties(2), 1, 2))
	checkNear(t, signal.Logs, "records of early senders", within(empties(2), 1, 1000))
	checkNear(t, signal.Logs, "attributes", within(empties(6), 1, 2, 2))
	checkNear(t, signal.Logs, "elements", within(empties(1), 1, 2, 2, 5, 5))
	checkNear(t, signal.Logs, "keys of an entity", within(empties(3), 1, 1, 3))
	checkNear(t, signal.Traces, "spans", within(empties(2), 1, 2))
	checkNear(t, signal.Traces, "events", within(empties(11), 1, 2, 2))
	checkNear(t, signal.Metrics, "points", within(empties(1), 1, 2, 2, 5))
	checkNear(t, signal.Metrics, "buckets", within(make([]byte, many), 1, 2, 2, 10, 1, 8, 2))
}

func checkBothEncodings[T any](t *rapid.T, s *signal.Signal[T], batch T) {
	added := map[string]int64{}
	for encoding, weigh := range map[string]func([]byte) (int64, error){signal.Proto: s.Shape().Proto, signal.JSON: s.Shape().JSON} {
		request, err := s.Marshal[encoding](batch)
		require.NoError(t, err)
		n, err := weigh(request)
		require.NoError(t, err)
		added[encoding] = n - int64(len(request))
		require.Greater(t, added[encoding], int64(80*s.Count(batch)))
	}
	// Protobuf also spells out the empty messages that JSON leaves out.
	require.InEpsilon(t, added[signal.Proto], added[signal.JSON], 0.3)
}

func TestWhatPdataWritesIsWeighedAlikeInBothEncodings(t *testing.T) {
	otlptest.Check(t, func(t *rapid.T) {
		checkBothEncodings(t, signal.Logs, otlptest.Logs(t))
		checkBothEncodings(t, signal.Traces, otlptest.Traces(t))
		checkBothEncodings(t, signal.Metrics, otlptest.Metrics(t))
	})
}

func TestEachSpellingOfJSONWeighsTheSame(t *testing.T) {
	for _, keys := range [][3]string{
		{"resourceLogs", "scopeLogs", "logRecords"},
		{"resource_logs", "scope_logs", "log_records"},
		{"resourceLogs", "deprecatedScopeLogs", "logRecords"},
		{"resourceLogs", "deprecated_scope_logs", `log\u0052ecords`},
	} {
		request := `{"new": [{}], "` + keys[0] + `": [{"resource": null, "` + keys[1] + `": [{"` + keys[2] + `": [{}, {}]}]}]}`
		n, err := weight.Logs().JSON([]byte(request))
		require.NoError(t, err)
		assert.EqualValues(t, len(request)+16*(1+6+3+7+2*11), n, keys)
	}
}

func TestADoubleMayHaveAnySize(t *testing.T) {
	_, err := weight.Logs().JSON([]byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"doubleValue":0.1e40}}]}]}]}`))
	require.NoError(t, err)
}

func TestWhatCannotBeWeighedIsAnError(t *testing.T) {
	_, err := weight.Logs().Proto(within(empties(2), 1, 2)[:100])
	require.ErrorContains(t, err, "unexpected EOF")
	_, err = weight.Logs().Proto(protowire.AppendTag(nil, 9, protowire.StartGroupType))
	require.ErrorContains(t, err, "group")
	_, err = weight.Logs().JSON([]byte(`{"resourceLogs": [{`))
	require.Error(t, err)
	_, err = weight.Logs().JSON([]byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":` + strings.Repeat(`{"arrayValue":{"values":[`, 5000)))
	require.ErrorContains(t, err, "nests over 10,000")
}

// Whatever pdata reads of a request that was weighed must have been counted.
func FuzzWeigh(f *testing.F) {
	f.Add(within(slices.Concat(within(nil, 2), within(nil, 2, 6, 2, 6, 1)), 1, 2))
	f.Add([]byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{},{"traceId":"","body":{"arrayValue":{"values":[{}]}}}]}]}]}`))
	f.Fuzz(func(t *testing.T, request []byte) {
		for encoding, weigh := range map[string]func([]byte) (int64, error){signal.Proto: weight.Logs().Proto, signal.JSON: weight.Logs().JSON} {
			n, err := weigh(request)
			if err != nil {
				continue
			}
			if logs, err := signal.Logs.Unmarshal[encoding](request); err == nil {
				require.GreaterOrEqual(t, n, int64(len(request)+176*logs.LogRecordCount()+48*logs.ResourceLogs().Len()))
			}
		}
	})
}
