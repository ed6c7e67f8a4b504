package kafkareceiver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/disk"
	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/kafka/kafkatest"
	"github.com/fresnel/fresnel/internal/otlptest"
)

const (
	topic  = "otlp_logs"
	group  = "otel-collector"
	asText = "logs: {encoding: text}\n"
)

func init() {
	rejoinPause, watchInterval, slowCall = 20*time.Millisecond, 30*time.Millisecond, 50*time.Millisecond
	leaveTimeout = kafkatest.Patience
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, kafkatest.Patience, 5*time.Millisecond, what)
}

// rig is a receiver, with the host and the pipeline around it.
type rig struct {
	t         *testing.T
	cfg       *Config
	set       receiver.Settings
	telemetry *componenttest.Telemetry
	log       *observer.ObservedLogs
	stop      func()
	// decide answers for the pipeline. It is set before the start, or nil to accept everything.
	decide func(ctx context.Context, bodies []string) error

	mu       sync.Mutex
	accepted plog.Logs
	calls    []int // the size of each accepted call
	status   componentstatus.Status
}

// newRig shortens the waits, and then applies the YAML.
func newRig(t *testing.T, address, yaml string) *rig {
	r := &rig{
		t: t, cfg: defaultConfig().(*Config), set: receivertest.NewNopSettings(typ),
		telemetry: componenttest.NewTelemetry(), accepted: plog.NewLogs(),
	}
	cfg := r.cfg
	cfg.Client.Brokers, cfg.Client.Metadata.Retry.Backoff = []string{address}, 5*time.Millisecond
	cfg.HeartbeatInterval, cfg.SessionTimeout, cfg.ShutdownTimeout = 30*time.Millisecond, kafkatest.Patience, kafkatest.Patience
	cfg.AutoCommit.Interval, cfg.MaxFetchWait, cfg.Batch.Timeout = 10*time.Millisecond, 10*time.Millisecond, 5*time.Millisecond
	cfg.ErrorBackOff.InitialInterval, cfg.ErrorBackOff.MaxInterval = time.Millisecond, 10*time.Millisecond
	cfg.DeadLetter.Directory = t.TempDir()
	require.NoError(t, otlptest.Configure(t, yaml, cfg))

	core, log := observer.New(zap.DebugLevel)
	r.log, r.set.TelemetrySettings = log, r.telemetry.NewTelemetrySettings()
	r.set.Logger = zap.New(core)
	t.Cleanup(func() {
		assert.NoError(t, r.telemetry.Shutdown(context.Background()))
		if t.Failed() {
			for _, entry := range log.All() {
				t.Log(entry.Message, entry.ContextMap())
			}
		}
	})
	return r
}

func (b *broker) rig(yaml string) *rig { return newRig(b.t, b.Address(), yaml) }

func (r *rig) start() *rig {
	next, err := consumer.NewLogs(r.consume)
	require.NoError(r.t, err)
	r.run(NewFactory().CreateLogs(r.t.Context(), r.set, r.cfg, next))
	return r
}

func (r *rig) run(c component.Component, err error) {
	require.NoError(r.t, err)
	require.NoError(r.t, c.Start(r.t.Context(), r))
	r.stop = sync.OnceFunc(func() { assert.NoError(r.t, c.Shutdown(context.Background())) })
	r.t.Cleanup(r.stop)
}

func (*rig) GetExtensions() map[component.ID]component.Component { return nil }

func (r *rig) Report(e *componentstatus.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = e.Status()
}

func (r *rig) awaitStatus(want componentstatus.Status) {
	r.t.Helper()
	eventually(r.t, "the status is "+want.String(), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.status == want
	})
}

// consume empties what it is given, as a pipeline may, even if it then refuses.
func (r *rig) consume(ctx context.Context, offered plog.Logs) error {
	logs := plog.NewLogs()
	offered.MoveTo(logs)
	if r.decide != nil {
		if err := r.decide(ctx, bodiesOf(logs)); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, logs.LogRecordCount())
	logs.ResourceLogs().MoveAndAppendTo(r.accepted.ResourceLogs())
	return nil
}

// bodiesOf leaves events out.
func bodiesOf(logs plog.Logs) (bodies []string) {
	for _, record := range field.Records(logs) {
		if record.EventName() != event.DeadLetterName {
			bodies = append(bodies, record.Body().AsString())
		}
	}
	return bodies
}

func (r *rig) logs() plog.Logs {
	r.mu.Lock()
	defer r.mu.Unlock()
	logs := plog.NewLogs()
	r.accepted.CopyTo(logs)
	return logs
}

func (r *rig) bodies() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return bodiesOf(r.accepted)
}

func (r *rig) await(count int) []string {
	r.t.Helper()
	eventually(r.t, fmt.Sprint(count, " records are accepted"), func() bool { return len(r.bodies()) >= count })
	return r.bodies()
}

func (r *rig) events() (attributes []map[string]any) {
	for _, record := range field.Records(r.logs()) {
		if record.EventName() == event.DeadLetterName {
			attributes = append(attributes, record.Attributes().AsRaw())
		}
	}
	return attributes
}

// letters gives those in files, by offset.
func (r *rig) letters() (all []deadletter.Letter) {
	paths, _, err := deadletter.Files(disk.OS, r.cfg.DeadLetter.Directory)
	require.NoError(r.t, err)
	for _, path := range paths {
		letters, err := deadletter.ReadFile(disk.OS, path)
		require.NoError(r.t, err)
		all = append(all, letters...)
	}
	slices.SortFunc(all, func(a, b deadletter.Letter) int { return int(a.Position.Offset - b.Position.Offset) })
	return all
}

// logged gives the whole log as text.
func (r *rig) logged() string {
	var text strings.Builder
	for _, entry := range r.log.All() {
		fmt.Fprintln(&text, entry.Message, entry.ContextMap())
	}
	return text.String()
}

func (r *rig) awaitLog(text string) {
	r.t.Helper()
	eventually(r.t, "the log says "+text, func() bool { return strings.Contains(r.logged(), text) })
}

func (r *rig) awaitRetries(count int64) {
	r.t.Helper()
	retries := func() int64 {
		return otlptest.Counts(r.t, r.telemetry, "otelcol_kafka_receiver_retries", "signal")["logs"]
	}
	count += retries()
	eventually(r.t, "it has tried again", func() bool { return retries() >= count })
}

// gauge gives a metric by partition.
func gauge[N int64 | float64](r *rig, name string) map[int64]N {
	values := map[int64]N{}
	if found, err := r.telemetry.GetMetric("otelcol_kafka_receiver_" + name); err == nil {
		for _, point := range found.Data.(metricdata.Gauge[N]).DataPoints {
			partition, _ := point.Attributes.Value("partition")
			values[partition.AsInt64()] = point.Value
		}
	}
	return values
}

func (r *rig) partitions() int { return len(gauge[int64](r, "current_offset")) }
