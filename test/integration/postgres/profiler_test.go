//go:build integration

package postgres

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
	"github.com/fresnel/fresnel/test/harness/warehouse"
)

func TestFaultsAlert(t *testing.T) {
	t.Parallel()
	newSource(t, harness.NewPostgres(t), "shop").CheckFaults()
}

func TestReplicasShareTablesAndTakeOver(t *testing.T) {
	t.Parallel()
	server := harness.NewPostgres(t)
	w, state := newSource(t, server, "one"), warehouse.Open(t, "pgx", server.URL, "", "")
	var tables []string
	for i := range 40 {
		tables = append(tables, fmt.Sprint("t", i))
		w.Exec("CREATE TABLE " + tables[i] + " AS SELECT 1 AS n")
	}
	w.Exec("CREATE USER two IN ROLE one PASSWORD '" + harness.PostgresPassword + "'; ALTER USER two SET log_statement = 'all'")
	// Locks hold the jobs where the test wants them. Each replica has a user of its own, by which the server tells them apart.
	releaseFirst, releaseRest := w.Hold("BEGIN; LOCK t0", "ROLLBACK"), w.Hold("BEGIN; LOCK "+strings.Join(tables[1:], ", "), "ROLLBACK")
	const settings, waiting = "max_connections: 2, lock_timeout: 2m", "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'fresnel' AND wait_event = 'relation'"
	victim := w.Watch("one", server.URL, settings)
	w.URL = strings.Replace(w.URL, "one:", "two:", 1)
	survivor := w.Watch("two", server.URL, settings)
	require.NoError(t, survivor.WaitFor("both being at work", func() bool { return w.Number(waiting) == 4 }))

	measured := func() int { return state.Number("SELECT count(DISTINCT table_id) FROM profiler_points") }
	releaseRest()
	require.NoError(t, survivor.WaitFor("measuring all but one", func() bool { return measured() == len(tables)-1 && w.Number(waiting) == 1 }))
	if w.Number(waiting+" AND usename = 'two'") == 1 {
		victim, survivor = survivor, victim
	}
	require.NoError(t, victim.Kill())
	releaseFirst()
	require.NoError(t, survivor.WaitFor("taking over", func() bool { return measured() == len(tables) }))
	require.NoError(t, survivor.Stop())

	log := server.Log()
	for _, table := range tables {
		assert.Equal(t, 1, measurements(log, table), table)
	}
	assert.NotContains(t, survivor.Log()+victim.Log(), "warn")
}
