package spoolprocessor

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/signal"
)

// readBack gives the batch of each request that the entries make.
func readBack[T any](t require.TestingT, s *signal.Signal[T], entries [][]byte, size int) (batches []T) {
	joined := requests{size: size}
	for _, entry := range entries {
		require.NoError(t, joined.add(entry))
	}
	for _, r := range joined.all {
		batch, err := s.Unmarshal[r.encoding](r.bytes)
		require.NoError(t, err)
		batches = append(batches, batch)
	}
	return batches
}

func checkRoundTrip[T any](t *testing.T, s *signal.Signal[T], draw func(*rapid.T) T, spell func(T) []string) {
	otlptest.Check(t, func(t *rapid.T) {
		batch := draw(t)
		entries, err := encode(s, batch, rapid.IntRange(50, 5000).Draw(t, "split"))
		require.NoError(t, err)
		var items []string
		for _, part := range readBack(t, s, entries, rapid.IntRange(50, 5000).Draw(t, "join")) {
			items = append(items, spell(part)...)
		}
		require.Equal(t, spell(batch), items)
	})
}

func TestEntriesKeepEverySignalWhole(t *testing.T) {
	t.Run("logs", func(t *testing.T) { checkRoundTrip(t, signal.Logs, otlptest.Logs, otlptest.LogRecords) })
	t.Run("traces", func(t *testing.T) { checkRoundTrip(t, signal.Traces, otlptest.Traces, otlptest.Spans) })
	t.Run("metrics", func(t *testing.T) { checkRoundTrip(t, signal.Metrics, otlptest.Metrics, otlptest.Points) })
}

func TestLargeBatchIsSplitUnlessItsResourceIsWhatIsLarge(t *testing.T) {
	logs := batch(slices.Repeat([]string{strings.Repeat("x", 100)}, 1000)...)
	entries, err := encode(signal.Logs, logs, 10_000)
	require.NoError(t, err)
	for _, entry := range entries {
		assert.Less(t, len(entry), 10_500)
	}
	logs.ResourceLogs().At(0).Resource().Attributes().PutStr("huge", strings.Repeat("x", 1e6))
	entries, err = encode(signal.Logs, logs, 10_000)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestRecordTooDeepForProtobufIsKeptApart(t *testing.T) {
	logs := batch("deep", "flat")
	value := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Body()
	for range 100 {
		value = value.SetEmptyMap().PutEmpty("in")
	}
	entries, err := encode(signal.Logs, logs, 1<<20)
	require.NoError(t, err)
	parts := readBack(t, signal.Logs, entries, 1<<20)
	require.Len(t, parts, 2)
	assert.Equal(t, otlptest.LogRecords(logs), append(otlptest.LogRecords(parts[0]), otlptest.LogRecords(parts[1])...))
}

// These bytes are format version 1, which every later release must read.
func TestStoredEntriesStayReadable(t *testing.T) {
	parts := readBack(t, signal.Logs, [][]byte{
		[]byte("\x0a\x09\x12\x07\x12\x05\x2a\x03\x0a\x01a\x01"),
		[]byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":"b"}}]}]}]}` + "\x02"),
	}, 1<<20)
	assert.Equal(t, otlptest.LogRecords(batch("a", "b")), append(otlptest.LogRecords(parts[0]), otlptest.LogRecords(parts[1])...))
	assert.ErrorContains(t, new(requests).add([]byte{3}), "format 3")
}
