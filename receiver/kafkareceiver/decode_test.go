package kafkareceiver

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"pgregory.net/rapid"

	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/kafka/logevent"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/seal"
	"github.com/fresnel/fresnel/internal/signal"
)

// draw gives the same few batches every time.
func draw[T any](generate func(*rapid.T) T) (batches []T) {
	for seed := range 8 {
		batches = append(batches, rapid.Custom(generate).Example(seed))
	}
	return batches
}

func spellAll[T any](spell func(T) []string, batches []T) (items []string) {
	for _, batch := range batches {
		items = append(items, spell(batch)...)
	}
	return items
}

// sendOTLP gives what pdata itself reads from the messages, since its JSON does not keep every bit.
func sendOTLP[T any](b *broker, s *signal.Signal[T], encoding, to string, batches []T) (read []T, items int) {
	var records []*kgo.Record
	for _, batch := range batches {
		value, err := s.Marshal[encoding](batch)
		require.NoError(b.t, err)
		again, err := s.Unmarshal[encoding](value)
		require.NoError(b.t, err)
		read, items, records = append(read, again), items+s.Count(batch), append(records, &kgo.Record{Topic: to, Value: value})
	}
	require.Positive(b.t, items)
	b.Produce(records...)
	return read, items
}

func avroOf(header []byte, logs plog.Logs) (messages [][]byte) {
	var encoder logevent.Encoder
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			encoder.Enter(resource, scope)
			for _, record := range scope.LogRecords().All() {
				messages = append(messages, encoder.Append(slices.Clone(header), record))
			}
		}
	}
	return messages
}

func sealAll(logs plog.Logs, cover seal.Cover) plog.Logs {
	sealer, id := seal.NewSealer(seal.Method{Algorithm: seal.XXH3, Cover: cover}, nil), seal.ID{Stream: seal.NewStream()}
	for resource, record := range field.Records(logs) {
		sealer.Seal(record, resource, id)
		id.Sequence++
	}
	return logs
}

func assertIntact(t *testing.T, logs plog.Logs) {
	t.Helper()
	for resource, record := range field.Records(logs) {
		assert.Equal(t, seal.Intact, seal.NewVerifier(nil, false).Verify(record, resource))
	}
}

// unstarted gives a receiver whose decoding can be called with no broker.
func unstarted(t *testing.T, yaml string) *kafkaReceiver[plog.Logs] {
	rig := newRig(t, "127.0.0.1:1", yaml)
	created, err := NewFactory().CreateLogs(t.Context(), rig.set, rig.cfg, consumertest.NewNop())
	require.NoError(t, err)
	r := created.(*kafkaReceiver[plog.Logs])
	r.avro, err = newAvroSchemas(t.Context(), r.cfg)
	require.NoError(t, err)
	t.Cleanup(r.avro.close)
	return r
}

// decodeOne gives the message's records, or why it is a dead letter.
func decodeOne[V string | []byte](t *testing.T, r *kafkaReceiver[plog.Logs], value V) (plog.Logs, error) {
	message := &sarama.ConsumerMessage{Topic: topic, Value: []byte(value)}
	logs, bad, err := r.decode(t.Context(), []*sarama.ConsumerMessage{message})
	require.NoError(t, err)
	if bad[message] != nil {
		assert.Zero(t, logs.ResourceLogs().Len(), "a bad message leaves no trace")
	}
	return logs, bad[message]
}

func firstRecord(logs plog.Logs) plog.LogRecord {
	return logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
}

func TestAllSignalsInOneGroup(t *testing.T) {
	for _, encoding := range []string{signal.Proto, signal.JSON} {
		t.Run(encoding, func(t *testing.T) {
			b := newBroker(t, 1, kfake.SeedTopics(1, "otlp_spans", "otlp_metrics"))
			logs, records := sendOTLP(b, signal.Logs, encoding, topic, draw(otlptest.Logs))
			traces, spans := sendOTLP(b, signal.Traces, encoding, "otlp_spans", draw(otlptest.Traces))
			metrics, points := sendOTLP(b, signal.Metrics, encoding, "otlp_metrics", draw(otlptest.Metrics))
			r := b.rig(strings.ReplaceAll("{logs: {encoding: E}, traces: {encoding: E}, metrics: {encoding: E}}", "E", encoding)).start()
			var gotTraces consumertest.TracesSink
			var gotMetrics consumertest.MetricsSink
			r.run(NewFactory().CreateTraces(t.Context(), r.set, r.cfg, &gotTraces))
			r.run(NewFactory().CreateMetrics(t.Context(), r.set, r.cfg, &gotMetrics))

			r.await(records)
			eventually(t, "all have come", func() bool { return gotTraces.SpanCount() >= spans && gotMetrics.DataPointCount() >= points })
			assert.ElementsMatch(t, spellAll(otlptest.LogRecords, logs), otlptest.LogRecords(r.logs()))
			assert.ElementsMatch(t, spellAll(otlptest.Spans, traces), spellAll(otlptest.Spans, gotTraces.AllTraces()))
			assert.ElementsMatch(t, spellAll(otlptest.Points, metrics), spellAll(otlptest.Points, gotMetrics.AllMetrics()))
			assert.Empty(t, r.letters())
		})
	}
}

func TestAvroIsLosslessAndKeepsTheSeal(t *testing.T) {
	b, sent := newBroker(t, 1), plog.NewLogs()
	for _, logs := range draw(otlptest.Logs) {
		signal.Logs.MoveAll(logs, sent)
	}
	require.Positive(t, sent.LogRecordCount())
	b.Produce(messagesOf(0, avroOf(logevent.SingleObjectHeader, sealAll(sent, seal.CoverRecord))...)...)
	r := b.rig("logs: {encoding: avro}").start()
	r.await(sent.LogRecordCount())
	assert.ElementsMatch(t, otlptest.LogRecords(sent), otlptest.LogRecords(r.logs()))
	assertIntact(t, r.logs())
}

func TestAPlainMessageHasItsTopicAndTimeAndATombstoneIsNoRecord(t *testing.T) {
	b, at := newBroker(t, 1), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	b.Produce(&kgo.Record{Topic: topic, Value: []byte("a"), Timestamp: at}, &kgo.Record{Topic: topic, Value: []byte{}}, &kgo.Record{Topic: topic})
	r := b.rig(asText).start()
	b.awaitCommit(0, 3)
	assert.Equal(t, []string{"a", ""}, r.bodies())
	assert.Empty(t, r.letters())
	assert.Equal(t, map[string]any{"messaging.destination.name": topic}, r.logs().ResourceLogs().At(0).Resource().Attributes().AsRaw())
	assert.Equal(t, at, firstRecord(r.logs()).Timestamp().AsTime())
	assert.True(t, firstRecord(r.logs()).ObservedTimestamp().AsTime().After(at))
}

func TestPlainBodies(t *testing.T) {
	for _, c := range []struct {
		encoding, value string
		want            any
	}{
		{"json", `{"n": 9007199254740993, "f": 1.0, "l": [null]}` + "\n", map[string]any{"n": int64(9007199254740993), "f": 1.0, "l": []any{nil}}},
		{"json", `"text"`, "text"},
		{"text", "héllo \xff", "héllo \xff"},
		{"text_utf-8", "héllo", "héllo"},
		{"raw", "\x00\xff", []byte{0, 0xff}},
	} {
		logs, err := decodeOne(t, unstarted(t, "logs: {encoding: "+c.encoding+"}"), c.value)
		require.NoError(t, err)
		assert.Equal(t, c.want, firstRecord(logs).Body().AsRaw())
	}
}

func TestWhatCannotBeDecoded(t *testing.T) {
	const request = `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":BODY}]}]}]}`
	deep := strings.Repeat(`{"arrayValue":{"values":[`, 5000) + strings.Repeat(`]}}`, 5000)
	header := string(logevent.SingleObjectHeader)
	for name, c := range map[string]struct{ encoding, value, want string }{
		"a huge length in protobuf": {"otlp_proto", "\x0a\xff\xff\xff\xff\x07", "not otlp_proto"},
		"other protobuf":            {"otlp_proto", "\x10\x01", "it holds no logs"},
		"other JSON":                {"otlp_json", `{"message": "hi"}`, "it holds no logs"},
		"another signal":            {"otlp_json", `{"resourceSpans": [{}]}`, "it holds no logs"},
		"two requests":              {"otlp_json", strings.Repeat(strings.Replace(request, "BODY", "{}", 1)+"\n", 2), "not exactly one JSON value"},
		"deep OTLP":                 {"otlp_json", strings.Replace(request, "BODY", deep, 1), "nests too deep"},
		"two JSON values":           {"json", "{} {}", "not JSON"},
		"deep JSON":                 {"json", deep, "not JSON"},
		"text for Avro":             {"avro", "hello", "not Avro"},
		"another fingerprint":       {"avro", "\xc3\x01aaaaaaaa", "the fingerprint 6161616161616161"},
		"no registry":               {"avro", "\x00\x00\x00\x00\x01", "needs schema_registry"},
		"a huge count of tags":      {"avro", header + "\x00\x00\x00\x00\xfe\xff\xff\xff\xff\x7f", "ends too soon"},
	} {
		_, err := decodeOne(t, unstarted(t, "logs: {encoding: "+c.encoding+"}"), c.value)
		assert.ErrorContains(t, err, c.want, name)
	}
}

func TestAnEmptyRequestIsNoLetter(t *testing.T) {
	for value, encoding := range map[string]string{"": signal.Proto, "{}": signal.JSON, `{"resourceLogs": []}`: signal.JSON} {
		logs, err := decodeOne(t, unstarted(t, "logs: {encoding: "+encoding+"}"), value)
		require.NoError(t, err)
		assert.Zero(t, logs.LogRecordCount())
	}
}

func TestHeadersGoToTheirOwnRecordsAndBreakNoSeal(t *testing.T) {
	b := newBroker(t, 1)
	covered := logsOf("covered")
	covered.ResourceLogs().At(0).Resource().Attributes().PutStr("host", "h")
	var records []*kgo.Record
	add := func(logs plog.Logs, headers ...string) {
		record := messagesOf(0, avroOf(logevent.SingleObjectHeader, logs)...)[0]
		for pair := range slices.Chunk(headers, 2) {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: pair[0], Value: []byte(pair[1])})
		}
		records = append(records, record)
	}
	add(sealAll(logsOf("one"), seal.CoverBody), "tenant", "1", "other", "x", "tenant", "repeated")
	add(sealAll(covered, seal.CoverRecord), "tenant", "1")
	add(sealAll(logsOf("two"), seal.CoverBody), "zone", "z", "tenant", "2")
	add(sealAll(logsOf("none"), seal.CoverBody))
	b.Produce(records...)

	r := b.rig("logs: {encoding: avro}\nbatch: {max_messages: 4, timeout: 1h}\nheader_extraction: {extract_headers: true, headers: [tenant, zone]}").start()
	r.await(4)
	got := map[string]map[string]any{}
	for resource, record := range field.Records(r.logs()) {
		got[record.Body().Str()] = resource.Attributes().AsRaw()
	}
	assert.Equal(t, map[string]map[string]any{
		"one": {"kafka.header.tenant": "1"}, "covered": {"host": "h"},
		"two": {"kafka.header.tenant": "2", "kafka.header.zone": "z"}, "none": {},
	}, got)
	assertIntact(t, r.logs())
}
