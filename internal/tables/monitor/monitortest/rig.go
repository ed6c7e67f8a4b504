// Package monitortest runs a monitor through simulated days, on a SQLite source and state and with no queue.
package monitortest

import (
	"database/sql"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/state"
	"github.com/fresnel/fresnel/internal/state/statetest"
	"github.com/fresnel/fresnel/internal/tables/dialect"
	"github.com/fresnel/fresnel/internal/tables/monitor"
	"github.com/fresnel/fresnel/internal/tables/store"
)

// Day is as long as a default window.
const Day = 24 * time.Hour

// Monday is the midnight at which a rig's clock starts.
var Monday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// Rig is a monitor of the source "shop".
type Rig struct {
	*monitor.Monitor
	*Findings
	Clock time.Time
	// Shop writes the source, whose file is at Path.
	Shop  *sql.DB
	Path  string
	State *state.Database

	t testing.TB
}

// New gives a rig with the default settings. Start must come before any work.
func New(t testing.TB) *Rig {
	t.Helper()
	dir := t.TempDir()
	r := &Rig{t: t, Findings: new(Findings), Clock: Monday, Path: filepath.Join(dir, "shop.db"), State: statetest.Open(t, filepath.Join(dir, "state.db"))}
	r.Monitor = &monitor.Monitor{Name: "shop", Config: monitor.DefaultConfig(), Sink: r.Findings, Now: func() time.Time { return r.Clock }}
	_, err := r.State.ExecContext(t.Context(), "PRAGMA synchronous = OFF")
	require.NoError(t, err)
	r.Store, err = store.Open(t.Context(), r.State)
	require.NoError(t, err)
	r.Shop, err = sql.Open("sqlite", r.Path+"?_pragma=synchronous(OFF)")
	require.NoError(t, err)
	r.Shop.SetMaxOpenConns(1)
	t.Cleanup(func() { require.NoError(t, r.Shop.Close()) })
	r.Connect(r.Path, source.DefaultLimits().QueryBudget)
	return r
}

// Connect points the monitor at a file, which it may query only so many times.
func (r *Rig) Connect(path string, queries int) {
	limits := source.DefaultLimits()
	limits.QueryBudget, limits.LockTimeout = queries, time.Millisecond
	s, err := source.Open(path, limits)
	require.NoError(r.t, err)
	r.Source = s
	r.t.Cleanup(func() { require.NoError(r.t, s.Close()) })
}

// Exec changes the source.
func (r *Rig) Exec(statements string) {
	r.t.Helper()
	_, err := r.Shop.ExecContext(r.t.Context(), statements)
	require.NoError(r.t, err)
}

// Start takes the settings as they are now, and does what is due.
func (r *Rig) Start() {
	r.t.Helper()
	require.NoError(r.t, r.Config.Check())
	require.NoError(r.t, r.Register(r.t.Context()))
	r.Pass(0)
}

// Pass moves the clock on, and then does what is due.
func (r *Rig) Pass(d time.Duration) {
	r.t.Helper()
	r.Clock = r.Clock.Add(d)
	require.NoError(r.t, r.Drain())
}

// Drain does what is due, up to the first outage.
func (r *Rig) Drain() error {
	const mostRounds = 10
	for range mostRounds {
		keys, err := r.Due(r.t.Context(), 1000)
		if err != nil || len(keys) == 0 {
			return err
		}
		for _, key := range keys {
			if err := r.Work(r.t.Context(), key); err != nil {
				return err
			}
		}
	}
	r.t.Fatal("work stays due after it is done")
	return nil
}

// Table gives nil for one that the state does not have.
func (r *Rig) Table(name string) *store.Table {
	table, err := r.Store.Table(r.t.Context(), store.IDOf(r.Name, dialect.Table{Schema: "main", Name: name}))
	require.NoError(r.t, err)
	return table
}
