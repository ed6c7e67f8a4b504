package signal

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// checkDepth nests a value ever deeper. pdata must read whatever TooDeep lets pass, and 30 maps must pass.
func checkDepth[T any](t *testing.T, s *Signal[T], place func(T) pcommon.Map) {
	for _, nest := range []func(pcommon.Value) pcommon.Value{
		func(v pcommon.Value) pcommon.Value { return v.SetEmptyMap().PutEmpty("in") },
		func(v pcommon.Value) pcommon.Value { return v.SetEmptySlice().AppendEmpty() },
	} {
		batch := s.New()
		value := place(batch).PutEmpty("deep")
		for depth := 1; depth <= 60; depth++ {
			value = nest(value)
			value.SetInt(1)
			encoded, err := s.Marshal[Proto](batch)
			require.NoError(t, err)
			if _, err := s.Unmarshal[Proto](encoded); err != nil {
				require.Equal(t, map[int]bool{0: true}, s.TooDeep(batch), "at depth %d", depth)
			} else if depth <= 30 {
				require.Empty(t, s.TooDeep(batch), "at depth %d", depth)
			}
		}
		require.NotEmpty(t, s.TooDeep(batch))
	}
}

func TestTooDeepFindsWhatProtobufCannotCarry(t *testing.T) {
	checkDepth(t, Logs, func(batch plog.Logs) pcommon.Map {
		return batch.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Attributes()
	})
	checkDepth(t, Logs, func(batch plog.Logs) pcommon.Map {
		resource := batch.ResourceLogs().AppendEmpty()
		resource.ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
		return resource.Resource().Attributes()
	})
	checkDepth(t, Traces, func(batch ptrace.Traces) pcommon.Map {
		return batch.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty().Events().AppendEmpty().Attributes()
	})
	checkDepth(t, Metrics, func(batch pmetric.Metrics) pcommon.Map {
		gauge := batch.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty().SetEmptyGauge()
		return gauge.DataPoints().AppendEmpty().Exemplars().AppendEmpty().FilteredAttributes()
	})
}
