// Package tasktest runs a kind of task with no receiver around it.
package tasktest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/fresnel/fresnel/internal/imports"
	"github.com/fresnel/fresnel/internal/reload"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/task"
)

// ErrKilled is the error of the commit that Rig.KillAt names.
var ErrKilled = errors.New("killed before the cursor was stored")

// Parse decodes a kind's settings, which must be good.
func Parse[T any, P interface {
	*T
	task.Task
}](t testing.TB, settings string) P {
	t.Helper()
	parsed, err := reload.YAML[T]([]byte(settings))
	require.NoError(t, err)
	require.NoError(t, P(&parsed).Check())
	return &parsed
}

// Rig keeps cursors and batches in memory. Its zero value is ready.
type Rig struct {
	Lake task.Lake
	Up   time.Time
	// KillAt is the commit, counted from 1 over all runs, whose batch is taken and whose cursor is not stored.
	KillAt int

	// Logs and Metrics are the batches of the last run.
	Logs    []plog.Logs
	Metrics []pmetric.Metrics

	mu      sync.Mutex
	cursors map[string][]byte
	commits int
}

// Run runs a task once, as if it began at a time. If that is long past, it has no time for More.
func (r *Rig) Run(ctx context.Context, t task.Task, started time.Time) (imports.Outcome, error) {
	r.Logs, r.Metrics = nil, nil
	run := &task.Run{Keeper: r, Lake: r.Lake, Started: started, Up: r.Up}
	err := t.Run(ctx, run)
	return run.Outcome(), err
}

// Records gives the log records of the last run.
func (r *Rig) Records() (all []plog.LogRecord) {
	for _, logs := range r.Logs {
		for _, resource := range logs.ResourceLogs().All() {
			for _, record := range resource.ScopeLogs().At(0).LogRecords().All() {
				all = append(all, record)
			}
		}
	}
	return all
}

// Cursor implements task.Keeper.
func (r *Rig) Cursor(ctx context.Context, key string) ([]byte, error) {
	all, err := r.Cursors(ctx)
	return all[key], err
}

// CursorsFrom implements task.Keeper.
func (r *Rig) CursorsFrom(_ context.Context, from string, most int) (map[string][]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	page := map[string][]byte{}
	for _, key := range slices.Sorted(maps.Keys(r.cursors)) {
		if key >= from && len(page) < most {
			page[key] = r.cursors[key]
		}
	}
	return page, nil
}

// Cursors gives them all.
func (r *Rig) Cursors(context.Context) (map[string][]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.cursors), nil
}

// Commit implements task.Keeper.
func (r *Rig) Commit(_ context.Context, key string, cursor []byte, logs plog.Logs, metrics pmetric.Metrics) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if logs.LogRecordCount() > 0 {
		r.Logs = append(r.Logs, logs)
	}
	if metrics.DataPointCount() > 0 {
		r.Metrics = append(r.Metrics, metrics)
	}
	if r.commits++; r.commits == r.KillAt {
		return 0, ErrKilled
	}
	if r.cursors == nil {
		r.cursors = map[string][]byte{}
	}
	r.cursors[key] = cursor
	return 0, nil
}

// Forget implements task.Keeper.
func (r *Rig) Forget(_ context.Context, key string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.cursors, key)
	return nil
}
