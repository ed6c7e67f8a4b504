package kafkaexporter

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/disk"
	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/kafka/kafkatest"
	"github.com/fresnel/fresnel/internal/kafka/logevent"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/signal"
)

const (
	logsTopic  = "otlp_logs"
	partitions = 4

	avro     = "logs: {encoding: avro}\n"
	tryOnce  = "retry_on_failure: {enabled: false}\n"
	tryOften = "retry_on_failure: {initial_interval: 1ms, max_interval: 10ms, max_elapsed_time: 1m}\n"
)

// logEncodings are one that has a message for each record, and one that has not.
var logEncodings = []string{encodingAvro, signal.Proto}

// A rig is a cluster with the default topics, and exporters for it.
type rig struct {
	*kafkatest.Cluster
	t          testing.TB
	folder     string // of dead letters
	telemetry  *componenttest.Telemetry
	logger     *zap.Logger
	logged     *observer.ObservedLogs
	extensions host
}

type host map[component.ID]component.Component

func (h host) GetExtensions() map[component.ID]component.Component { return h }

func newRig(t testing.TB, options ...kfake.Opt) *rig {
	core, logged := observer.New(zap.DebugLevel)
	return &rig{
		Cluster: kafkatest.New(t, append(options, kfake.SeedTopics(partitions, logsTopic, "otlp_spans", "otlp_metrics"))...),
		t:       t, folder: t.TempDir(), telemetry: componenttest.NewTelemetry(), logger: zap.New(core), logged: logged,
	}
}

func (r *rig) config(yaml string) *Config {
	cfg := defaultConfig().(*Config)
	cfg.Client.Brokers, cfg.DeadLetter.Directory = []string{r.Address()}, r.folder
	cfg.Client.Metadata.Retry.Max, cfg.Producer.Linger = 0, 0 // which only add waits
	require.NoError(r.t, otlptest.Configure(r.t, yaml, cfg))
	return cfg
}

func start[E component.Component](r *rig, create func(context.Context, exporter.Settings, component.Config) (E, error), yaml string) E {
	set := exportertest.NewNopSettings(typ)
	set.ID, set.TelemetrySettings = component.NewID(typ), r.telemetry.NewTelemetrySettings()
	set.Logger = r.logger
	e, err := create(r.t.Context(), set, r.config(yaml))
	require.NoError(r.t, err)
	require.NoError(r.t, e.Start(r.t.Context(), r.extensions))
	r.t.Cleanup(func() { require.NoError(r.t, e.Shutdown(context.Background())) })
	return e
}

func (r *rig) logs(yaml string) exporter.Logs { return start(r, NewFactory().CreateLogs, yaml) }

// send wants a new exporter to ack a batch.
func (r *rig) send(yaml string, logs plog.Logs) {
	r.t.Helper()
	logs.MarkReadOnly()
	require.NoError(r.t, r.logs(yaml).ConsumeLogs(r.t.Context(), logs))
}

// switchable makes the broker hang up on every request while the flag is set.
func (r *rig) switchable() (away *atomic.Bool) {
	away = new(atomic.Bool)
	r.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		r.KeepControl()
		return nil, errors.New("away"), away.Load()
	})
	return away
}

func (r *rig) createTopic(name string, maxMessageBytes int) {
	request, topic := kmsg.NewPtrCreateTopicsRequest(), kmsg.NewCreateTopicsRequestTopic()
	topic.Topic, topic.NumPartitions, topic.ReplicationFactor = name, 1, 1
	topic.Configs = []kmsg.CreateTopicsRequestTopicConfig{{Name: "max.message.bytes", Value: new(strconv.Itoa(maxMessageBytes))}}
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(r.t.Context(), r.Client())
	require.NoError(r.t, err)
	require.Zero(r.t, response.Topics[0].ErrorCode)
}

// decode reads otlp_proto, or Avro in either framing.
func (r *rig) decode(value []byte) plog.Logs {
	r.t.Helper()
	if header, isAvro := map[byte]int{0xc3: 10, 0: 5}[value[0]]; isAvro {
		logs := plog.NewLogs()
		require.NoError(r.t, logevent.NewDecoder(logs).Decode(value[header:]))
		return logs
	}
	logs, err := signal.Logs.Unmarshal[signal.Proto](value)
	require.NoError(r.t, err)
	return logs
}

// stored gives the ids of a topic's records, and the attributes of its events.
func (r *rig) stored(topic string) (ids []string, events []map[string]any) {
	r.t.Helper()
	for _, message := range r.Read(topic) {
		logs := r.decode(message.Value)
		if _, record := first(logs); record.EventName() == event.DeadLetterName {
			events = append(events, record.Attributes().AsRaw())
		} else {
			ids = append(ids, idsOf(logs)...)
		}
	}
	return ids, events
}

func (r *rig) ids(topic string) []string {
	ids, _ := r.stored(topic)
	return ids
}

func (r *rig) letters() (letters []deadletter.Letter) {
	paths, _, err := deadletter.Files(disk.OS, r.folder)
	require.NoError(r.t, err)
	for _, path := range paths {
		some, err := deadletter.ReadFile(disk.OS, path)
		require.NoError(r.t, err)
		letters = append(letters, some...)
	}
	return letters
}

func (r *rig) deadIDs() (ids []string) {
	for _, letter := range r.letters() {
		ids = append(ids, idsOf(r.decode(letter.Value))...)
	}
	return ids
}

// numbered gives records with the ids "0", "1", ... under one empty resource. edit may be nil.
func numbered(records int, edit func(i int, record plog.LogRecord)) plog.Logs {
	logs := plog.NewLogs()
	to := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for i := range records {
		record := to.AppendEmpty()
		record.Attributes().PutStr(event.ID, strconv.Itoa(i))
		if edit != nil {
			edit(i, record)
		}
	}
	return logs
}

func first(logs plog.Logs) (plog.ResourceLogs, plog.LogRecord) {
	resource := logs.ResourceLogs().At(0)
	return resource, resource.ScopeLogs().At(0).LogRecords().At(0)
}

func idsOf(logs plog.Logs) (ids []string) {
	for _, record := range field.Records(logs) {
		id, _ := record.Attributes().Get(event.ID)
		ids = append(ids, id.Str())
	}
	return ids
}

// noise does not compress, so brokers see the size that the exporter does.
func noise(seed, size int) []byte {
	bytes := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(bytes) // it never fails
	return bytes
}

func partitionsOf(messages []*kgo.Record) map[int32]bool {
	used := map[int32]bool{}
	for _, message := range messages {
		used[message.Partition] = true
	}
	return used
}

func eachLogEncoding(t *testing.T, test func(t *testing.T, yaml string)) {
	for _, encoding := range logEncodings {
		t.Run(encoding, func(t *testing.T) { test(t, fmt.Sprintf("logs: {encoding: %s}\n", encoding)) })
	}
}
