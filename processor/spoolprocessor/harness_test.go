package spoolprocessor

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/disk/disktest"
	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/processor/spoolprocessor/internal/metadatatest"
)

// rig is a processor for logs on a simulated disk, and its destination. It runs in a synctest bubble.
type rig struct {
	logsQueue
	t         *testing.T
	telemetry *componenttest.Telemetry

	mu     sync.Mutex
	answer func(ctx context.Context, bodies []string) error
	calls  [][]string // that were accepted
	events plog.Logs
}

func start(t *testing.T, fsys *disktest.FS, yaml string, answer func(context.Context, []string) error) *rig {
	r := newRig(t, fsys, yaml, answer)
	require.NoError(t, r.Start(t.Context(), componenttest.NewNopHost()))
	return r
}

func newRig(t *testing.T, fsys *disktest.FS, yaml string, answer func(context.Context, []string) error) *rig {
	cfg := defaultConfig().(*Config)
	cfg.Directory, cfg.DeadLetter.Directory = "/queue", "/letters"
	require.NoError(t, otlptest.Configure(t, yaml, cfg))
	r := &rig{t: t, telemetry: componenttest.NewTelemetry(), answer: answer, events: batch()}
	next, err := consumer.NewLogs(r.receive)
	require.NoError(t, err)
	made, err := NewFactory().CreateLogs(t.Context(), metadatatest.NewSettings(r.telemetry), cfg, next)
	require.NoError(t, err)
	r.logsQueue = made.(logsQueue)
	r.fsys = fsys
	t.Cleanup(func() { _ = r.Shutdown(context.Background()) }) // its disk may be gone
	return r
}

func (r *rig) receive(ctx context.Context, logs plog.Logs) error {
	var bodies []string
	events := batch()
	for _, record := range field.Records(logs) {
		if event.IsOurs(record) {
			record.CopyTo(recordsOf(events).AppendEmpty())
		} else {
			bodies = append(bodies, record.Body().AsString())
		}
	}
	r.mu.Lock()
	answer := r.answer
	r.mu.Unlock()
	if answer != nil {
		if err := answer(ctx, bodies); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, bodies)
	recordsOf(events).MoveAndAppendTo(recordsOf(r.events))
	return nil
}

// recover makes the destination accept everything.
func (r *rig) recover() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = nil
}

func failWith(err error) func(context.Context, []string) error {
	return func(context.Context, []string) error { return err }
}

func batch(bodies ...string) plog.Logs {
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, body := range bodies {
		records.AppendEmpty().Body().SetStr(body)
	}
	return logs
}

func recordsOf(batch plog.Logs) plog.LogRecordSlice {
	return batch.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords()
}

func (r *rig) send(bodies ...string) error { return r.ConsumeLogs(r.t.Context(), batch(bodies...)) }

// delivered gives the bodies that were accepted after every pause has run out, sorted.
func (r *rig) delivered() []string {
	time.Sleep(time.Minute)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(slices.Values(slices.Concat(r.calls...)))
}

func (r *rig) letters() (all []deadletter.Letter) {
	paths, _, err := deadletter.Files(r.fsys, "/letters")
	require.NoError(r.t, err)
	for _, path := range paths {
		letters, err := deadletter.ReadFile(r.fsys, path)
		require.NoError(r.t, err)
		all = append(all, letters...)
	}
	return all
}
