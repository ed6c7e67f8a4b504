package throttleprocessor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/processor/throttleprocessor/internal/metadata"
	"github.com/fresnel/fresnel/processor/throttleprocessor/internal/metadatatest"
)

var errRefused = errors.New("refused")

// rig is a throttle and the end of its pipeline.
type rig struct {
	*throttle
	t       *testing.T
	metrics *componenttest.Telemetry

	mu       sync.Mutex
	refusing bool
	records  map[string]int   // that came out unmarked, by pod
	bytes    map[string]int64 // the same in bytes
	marked   int
	last     []string // the bodies of the last batch
	events   []located
}

func start(t *testing.T, yaml string) *rig { return startOn(t, componenttest.NewNopHost(), yaml) }

func configured(t testing.TB, yaml string) *Config {
	cfg := defaultConfig().(*Config)
	require.NoError(t, otlptest.Configure(t, yaml, cfg))
	return cfg
}

func startOn(t *testing.T, host component.Host, yaml string) *rig {
	r := &rig{t: t, metrics: componenttest.NewTelemetry(), records: map[string]int{}, bytes: map[string]int64{}}
	next, err := consumer.NewLogs(r.receive)
	require.NoError(t, err)
	set := metadatatest.NewSettings(r.metrics)
	set.ID = component.NewID(metadata.Type)
	r.throttle, err = newThrottle(set, configured(t, yaml), next)
	require.NoError(t, err)
	require.NoError(t, r.Start(t.Context(), host))
	t.Cleanup(func() {
		require.NoError(t, errors.Join(r.Shutdown(context.Background()), r.metrics.Shutdown(context.Background())))
	})
	return r
}

func (r *rig) receive(_ context.Context, logs plog.Logs) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refusing {
		return errRefused
	}
	for l := range locate(logs) {
		pod, _ := l.resource.Resource().Attributes().Get("k8s.pod.name")
		switch {
		case l.scope.Scope().Name() == metadata.ScopeName:
			r.events = append(r.events, l)
		case isMarked(r.t.Context(), &l):
			r.marked++
		default:
			name := ""
			if l.resource.Resource().Attributes().Len() > 0 {
				name = pod.Str()
			}
			r.records[name]++
			r.bytes[name] += sizeOf(l.record)
			r.last = append(r.last, l.record.Body().Str())
		}
	}
	return nil
}

func (r *rig) refuse(refusing bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusing = refusing
}

// send gives the bodies that came out.
func (r *rig) send(logs plog.Logs) []string {
	r.t.Helper()
	r.mu.Lock()
	r.last = nil
	r.mu.Unlock()
	require.NoError(r.t, r.ConsumeLogs(r.t.Context(), logs))
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last
}

func (r *rig) shutDown() { require.NoError(r.t, r.Shutdown(r.t.Context())) }

func (r *rig) named(name string) (found []located) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.events {
		if l.record.EventName() == name {
			found = append(found, l)
		}
	}
	return found
}

// dropped sums the summaries by group.
func (r *rig) dropped() map[string]int {
	sums := map[string]int{}
	for _, l := range r.named(event.ThrottleName) {
		attributes := l.record.Attributes().AsRaw()
		sums[attributes["group"].(string)] += int(attributes["dropped"].(int64))
	}
	return sums
}

// alerts gives each as "rule subject state".
func (r *rig) alerts() (alerts []string) {
	for _, l := range r.named(event.AlertName) {
		a := l.record.Attributes().AsRaw()
		subject, _, _ := strings.Cut(a["alert.subject"].(string), "@")
		alerts = append(alerts, fmt.Sprint(a["alert.rule"], " ", subject, " ", a["alert.state"]))
	}
	return alerts
}

// from makes a pod's batch. An empty name gives records with no pod.
func from(pod string, bodies ...string) plog.Logs {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	if pod != "" {
		resource.Resource().Attributes().PutStr("k8s.pod.name", pod)
	}
	records := resource.ScopeLogs().AppendEmpty().LogRecords()
	for _, body := range bodies {
		records.AppendEmpty().Body().SetStr(body)
	}
	return logs
}

func with(logs plog.Logs, change func(plog.LogRecord)) plog.Logs {
	for l := range locate(logs) {
		change(l.record)
	}
	return logs
}

// like gives n errors of one pattern.
func like(n int) (bodies []string) {
	for i := range n {
		bodies = append(bodies, fmt.Sprintf("connection to 10.0.4.%d:5432 refused after %d ms", i%250, i))
	}
	return bodies
}

// unlike gives n errors of n patterns.
func unlike(n int) (bodies []string) {
	for i := range n {
		bodies = append(bodies, fmt.Sprintf("module u%c%c%c failed", 'a'+i%26, 'a'+i/26%26, 'a'+i/676%26))
	}
	return bodies
}
