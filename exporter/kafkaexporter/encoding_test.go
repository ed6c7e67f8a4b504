package kafkaexporter

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"pgregory.net/rapid"

	"github.com/fresnel/fresnel/internal/kafka/logevent"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/signal"
)

// roundTrip wants a topic to hold what some generated batches did.
func roundTrip[T any](r *rig, topic string, draw func(*rapid.T) T, spell func(T) []string,
	consume func(context.Context, T) error, decode func([]byte) (T, error),
) {
	var want, got []string
	for seed := range 12 {
		batch := rapid.Custom(draw).Example(seed)
		want = append(want, spell(batch)...)
		require.NoError(r.t, consume(r.t.Context(), batch))
	}
	for _, message := range r.Read(topic) {
		batch, err := decode(message.Value)
		require.NoError(r.t, err)
		got = append(got, spell(batch)...)
	}
	require.NotEmpty(r.t, want)
	assert.ElementsMatch(r.t, want, got)
}

// through spells a batch as pdata itself reads it back, since JSON cannot carry every string.
func through[T any](t *testing.T, s *signal.Signal[T], encoding string, spell func(T) []string) func(T) []string {
	return func(batch T) []string {
		value, err := s.Marshal[encoding](batch)
		require.NoError(t, err)
		batch, err = s.Unmarshal[encoding](value)
		require.NoError(t, err)
		return spell(batch)
	}
}

func TestOTLPRoundTrips(t *testing.T) {
	for _, encoding := range []string{signal.Proto, signal.JSON} {
		for _, by := range []string{"", byService} {
			t.Run(encoding+" "+by, func(t *testing.T) {
				r, f := newRig(t), NewFactory()
				yaml := fmt.Sprintf("{logs: %s, traces: %[1]s, metrics: %[1]s}", fmt.Sprintf("{encoding: %s, partition_by: %q}", encoding, by))
				roundTrip(r, logsTopic, otlptest.Logs, through(t, signal.Logs, encoding, otlptest.LogRecords),
					r.logs(yaml).ConsumeLogs, signal.Logs.Unmarshal[encoding])
				roundTrip(r, "otlp_spans", otlptest.Traces, through(t, signal.Traces, encoding, otlptest.Spans),
					start(r, f.CreateTraces, yaml).ConsumeTraces, signal.Traces.Unmarshal[encoding])
				roundTrip(r, "otlp_metrics", otlptest.Metrics, through(t, signal.Metrics, encoding, otlptest.Points),
					start(r, f.CreateMetrics, yaml).ConsumeMetrics, signal.Metrics.Unmarshal[encoding])
			})
		}
	}
}

func TestAvroRoundTripsInSingleObjectFraming(t *testing.T) {
	r := newRig(t)
	roundTrip(r, logsTopic, otlptest.Logs, otlptest.LogRecords, r.logs(avro).ConsumeLogs, func(value []byte) (plog.Logs, error) {
		require.Equal(t, logevent.SingleObjectHeader, value[:10])
		logs := r.decode(value)
		require.Equal(t, 1, logs.LogRecordCount())
		return logs, nil
	})
}

func TestRawSendsOnlyBodies(t *testing.T) {
	r := newRig(t)
	r.send("logs: {encoding: raw}", numbered(4, func(i int, record plog.LogRecord) {
		require.NoError(t, record.Body().FromRaw([]any{[]byte("\xff"), "text", map[string]any{"a": 1}, nil}[i]))
	}))
	var values [][]byte
	for _, message := range r.Read(logsTopic) {
		values = append(values, message.Value)
	}
	assert.Equal(t, [][]byte{{0xff}, []byte(`"text"`), []byte(`{"a":1}`), {}}, values)
}

func TestConfluentFraming(t *testing.T) {
	r := newRig(t)
	registry := srfake.New(srfake.WithAuth("Basic " + base64.StdEncoding.EncodeToString([]byte("ann:hunter2"))))
	defer registry.Close()
	logs := numbered(3, func(i int, record plog.LogRecord) { record.Attributes().PutStr("to", []string{"", "", "no/good"}[i]) })
	r.send(avro+fmt.Sprintf("topic_from_attribute: to\nschema_registry: {url: %s, username: ann, password: hunter2}", registry.URL()), logs)

	schema, registered := registry.GetSchema(logsTopic+"-value", 1)
	require.True(t, registered)
	header := binary.BigEndian.AppendUint32([]byte{0}, uint32(schema.ID))
	for _, message := range r.Read(logsTopic) {
		assert.Equal(t, header, message.Value[:5])
	}
	assert.ElementsMatch(t, []string{"0", "1"}, r.ids(logsTopic))

	_, registered = registry.GetSchema("no/good-value", 1)
	assert.False(t, registered)
	require.Len(t, r.letters(), 1)
	assert.Equal(t, header, r.letters()[0].Value[:5], "a replay must not mix framings in a topic")
}

func TestARegistryThatIsAwayPushesBack(t *testing.T) {
	withoutGrace(t)
	r, registry := newRig(t, kfake.SeedTopics(1, "named")), srfake.New()
	defer registry.Close()
	e := r.logs(avro + tryOnce + byAttribute + fmt.Sprintf("schema_registry: {url: %s, username: ann, password: hunter2}", registry.URL()))
	for _, topic := range []string{logsTopic, "named"} {
		registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		})
		err := e.ConsumeLogs(t.Context(), addressed(topic))
		require.ErrorContains(t, err, "503")
		assert.NotContains(t, err.Error(), "hunter2")
		assert.False(t, consumererror.IsPermanent(err))

		registry.ClearInterceptors()
		require.NoError(t, e.ConsumeLogs(t.Context(), addressed(topic)))
		assert.Equal(t, []string{"0"}, r.ids(topic))
	}
	assert.Empty(t, r.letters())
}

func TestASubjectThatRefusesCostsOnlyItsRecords(t *testing.T) {
	withoutGrace(t)
	r, registry := newRig(t, kfake.SeedTopics(1, "orders")), srfake.New()
	defer registry.Close()
	registry.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		incompatible := strings.Contains(request.URL.Path, "orders-value")
		if incompatible {
			w.WriteHeader(http.StatusConflict)
		}
		return incompatible
	})
	r.send(avro+tryOnce+byAttribute+"schema_registry: {url: "+registry.URL()+"}", addressed("", "orders"))
	assert.Equal(t, []string{"0"}, r.ids(logsTopic))
	assert.Equal(t, []string{"1"}, r.deadIDs())
	assert.Zero(t, r.Size("orders"))
}

func TestADeepRecordHasItsOwnMessage(t *testing.T) {
	r := newRig(t)
	r.send("{}", numbered(3, func(i int, record plog.LogRecord) {
		value := record.Body()
		for range 60 * (i % 2) {
			value = value.SetEmptyMap().PutEmpty("in")
		}
	}))
	var readable []string
	messages := r.Read(logsTopic)
	for _, message := range messages {
		if logs, err := signal.Logs.Unmarshal[signal.Proto](message.Value); err == nil {
			readable = append(readable, idsOf(logs)...)
		}
	}
	assert.Len(t, messages, 2)
	assert.Equal(t, []string{"0", "2"}, readable)
}

func TestHeadersAndCounts(t *testing.T) {
	r := newRig(t)
	e := r.logs(avro + "record_headers: {team: search}")
	require.NoError(t, e.ConsumeLogs(t.Context(), plog.NewLogs()))
	require.NoError(t, e.ConsumeLogs(t.Context(), numbered(5, nil)))
	size := 0
	for _, message := range r.Read(logsTopic) {
		assert.Equal(t, []kgo.RecordHeader{{Key: "team", Value: []byte("search")}}, message.Headers)
		size += len(message.Value)
	}
	assert.Equal(t, map[string]int64{"logs": 5}, otlptest.Counts(t, r.telemetry, "otelcol_kafka_exporter_messages", "signal"))
	assert.Equal(t, map[string]int64{"kafka": int64(size)}, otlptest.Counts(t, r.telemetry, "otelcol_kafka_exporter_bytes", "exporter"))
}

// BenchmarkLogs includes the fake broker's own work.
func BenchmarkLogs(b *testing.B) {
	logs := numbered(1000, func(i int, record plog.LogRecord) {
		record.Body().SetStr(fmt.Sprint("GET /orders/", i, strings.Repeat(" took 12 ms", 15)))
		record.Attributes().PutInt("status", 200)
	})
	for _, encoding := range logEncodings {
		b.Run(encoding, func(b *testing.B) {
			e := newRig(b).logs("logs: {encoding: " + encoding + "}")
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, e.ConsumeLogs(b.Context(), logs))
			}
		})
	}
}
