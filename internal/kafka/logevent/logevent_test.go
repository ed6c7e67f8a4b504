package logevent

import (
	"encoding/hex"
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"pgregory.net/rapid"

	"github.com/fresnel/fresnel/internal/otlptest"
)

func encode(logs plog.Logs) (messages [][]byte) {
	var e Encoder
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			e.Enter(resource, scope)
			for _, record := range scope.LogRecords().All() {
				messages = append(messages, e.Append(nil, record))
			}
		}
	}
	return messages
}

func sample(records int) plog.Logs {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "cart")
	scope := resource.ScopeLogs().AppendEmpty()
	for i := range records {
		record := scope.LogRecords().AppendEmpty()
		record.SetTimestamp(1767225600000000001)
		record.SetSeverityNumber(plog.SeverityNumberError)
		record.Body().SetStr("hello")
		record.Attributes().PutInt("status", 503)
		record.Attributes().PutEmptyMap("user").PutDouble("score", 1)
		record.Attributes().PutStr("fresnel.id", "id-"+strconv.Itoa(i))
		record.Attributes().PutStr("fresnel.checksum", "sum")
	}
	return logs
}

// Each message also passes through an Avro library, which must read it and write it back the same.
func TestRoundTripIsLossless(t *testing.T) {
	otlptest.Check(t, func(t *rapid.T) {
		sent, received := otlptest.Logs(t), plog.NewLogs()
		decoder := NewDecoder(received)
		for _, message := range encode(sent) {
			var generic map[string]any
			rest, err := Schema.Decode(message, &generic)
			require.NoError(t, err)
			require.Empty(t, rest)
			again, err := Schema.Encode(generic)
			require.NoError(t, err)
			require.Equal(t, message, again)
			require.NoError(t, decoder.Decode(message))
		}
		require.ElementsMatch(t, otlptest.LogRecords(sent), otlptest.LogRecords(received))
	})
}

// Topics hold these bytes, so they must be read for ever.
func TestStoredMessage(t *testing.T) {
	const stored = "c30171c4f97702147570020869642d300863617274808082e288d2a30600040c7374617475730002ee07000000000875736572" +
		"0000000000021a7b2273636f7265223a312e307d00020a68656c6c6f020673756d00028280d0dfbd94b986310022000000000002" +
		"18736572766963652e6e616d650208636172740000000000000000000000000000"
	assert.Equal(t, stored, hex.EncodeToString(append(SingleObjectHeader[:10:10], encode(sample(1))[0]...)))

	message, err := hex.DecodeString(stored)
	require.NoError(t, err)
	var generic map[string]any
	_, err = Schema.DecodeSingleObject(message, &generic)
	require.NoError(t, err)
	assert.Equal(t, "id-0", generic["id"])
	assert.Equal(t, "cart", generic["service_id"])
	assert.Equal(t, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), generic["timestamp"])
	assert.Equal(t, "hello", generic["payload"])
	assert.Equal(t, "sum", generic["checksum"])
	assert.Len(t, generic["tags"], 2)
}

func TestRecordsShareTheirResourceAndABadOneLeavesNoTrace(t *testing.T) {
	sent, received := sample(3), plog.NewLogs()
	decoder := NewDecoder(received)
	for _, message := range encode(sent) {
		for length := range message {
			require.ErrorContains(t, decoder.Decode(message[:length]), "not a LogEvent")
		}
		require.ErrorContains(t, decoder.Decode(append(message, 0)), "1 bytes follow its end")
		require.NoError(t, decoder.Decode(message))
	}
	assert.Equal(t, 1, received.ResourceLogs().Len())
	assert.Equal(t, otlptest.LogRecords(sent), otlptest.LogRecords(received))
}

func TestAnotherProducerNeedsOnlyTheFirstFields(t *testing.T) {
	at := time.Date(2026, 1, 1, 0, 0, 0, 1000, time.UTC)
	message, err := Schema.Encode(map[string]any{"service_id": "billing", "timestamp": at, "payload": "paid"})
	require.NoError(t, err)
	logs := plog.NewLogs()
	require.NoError(t, NewDecoder(logs).Decode(message))
	record := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
	assert.Equal(t, at, record.Timestamp().AsTime())
	assert.Equal(t, "paid", record.Body().Str())
	assert.Equal(t, map[string]any{"service.name": "billing"}, record.Attributes().AsRaw())
}

func TestATimeThatOTLPCannotHoldIsLeftUnset(t *testing.T) {
	for _, micros := range []int64{-1, math.MaxInt64} {
		message, err := Schema.Encode(map[string]any{"timestamp": micros})
		require.NoError(t, err)
		logs := plog.NewLogs()
		require.NoError(t, NewDecoder(logs).Decode(message))
		assert.Zero(t, logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Timestamp())
	}
}

// Whatever decodes is written as a message that decodes to the same record.
func FuzzDecode(f *testing.F) {
	f.Add(encode(sample(1))[0])
	f.Fuzz(func(t *testing.T, message []byte) {
		first, second := plog.NewLogs(), plog.NewLogs()
		if NewDecoder(first).Decode(message) != nil {
			require.Zero(t, first.ResourceLogs().Len())
			return
		}
		require.NoError(t, NewDecoder(second).Decode(encode(first)[0]))
		require.Equal(t, encode(first), encode(second))
	})
}

func BenchmarkEncode(b *testing.B) {
	resource := sample(1).ResourceLogs().At(0)
	var e Encoder
	var message []byte
	e.Enter(resource, resource.ScopeLogs().At(0))
	b.ReportAllocs()
	for b.Loop() {
		message = e.Append(message[:0], resource.ScopeLogs().At(0).LogRecords().At(0))
	}
}

func BenchmarkDecode(b *testing.B) {
	messages := encode(sample(1000))
	b.ReportAllocs()
	for b.Loop() {
		decoder := NewDecoder(plog.NewLogs())
		for _, message := range messages {
			if err := decoder.Decode(message); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(1000*b.N), "ns/record")
}
