//go:build integration

package spark

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

const receiverConfig = `
extensions:
  state: {url: state.db}
receivers:
  table_profiler: {source: %q, include: [web], delay: %s, index_interval: 5s}
exporters:
  parquet: {url: fresnel-data/lake, spool: {directory: spool}, flush_interval: 200ms}
service:
  extensions: [state]
  pipelines:
    logs: {receivers: [table_profiler], exporters: [parquet]}
    metrics: {receivers: [table_profiler], exporters: [parquet]}
`

func (s *server) testReceiver(t *testing.T) {
	// 200 rows on each of 30 days. The last day has a spike of nulls, which only a backfill can show to be one.
	midnight := time.Now().Truncate(24 * time.Hour)
	s.run(t, "CREATE SCHEMA web", fmt.Sprintf(`CREATE TABLE web.visits USING delta AS SELECT
		id, timestamp_seconds(%d - 1 - id * 432) AS created_at, if(id %% if(id < 200, 2, 50) = 0, NULL, 'home') AS page
		FROM range(0, 6000, 1, 1)`, midnight.Unix()))

	site := harness.NewSite(t)
	delay := time.Since(midnight).Truncate(time.Second) // so that the last day stays the same, if the test runs over midnight
	collector := site.Start(harness.Fresnel, site.Write("config.yaml", fmt.Sprintf(receiverConfig, s.url(), delay)))
	await := func(rows string) {
		t.Helper()
		require.NoError(t, collector.WaitFor(rows, func() bool {
			time.Sleep(time.Second) // each look is a process, and Spark needs the cores
			return site.Count(rows) > 0
		}))
	}
	await("metrics WHERE name = 'table.row_count' AND value = 200 AND attr('db.collection.name') = 'visits' AND res('db.system.name') = 'spark'")
	await("metrics WHERE name = 'table.column.null_rate' AND value = 0.5 AND attr('db.column.name') = 'page'")
	await("events WHERE name = 'fresnel.alert' AND attr('alert.rule') = 'table_null_rate' AND attr('alert.state') = 'firing'")

	s.run(t, "ALTER TABLE web.visits ADD COLUMN spent DECIMAL(9, 2)")
	await("events WHERE attr('table.change') = 'column_added' AND attr('db.column.name') = 'spent' AND attr('table.new_type') = 'decimal(9,2)'")
	require.NoError(t, collector.Stop())
	assert.Equal(t, 1, site.Count("events WHERE name = 'fresnel.alert'"))
	assert.Equal(t, 1, site.Count("events WHERE name = 'fresnel.table_change'"))
	assert.NotContains(t, collector.Log(), token)
	assert.NotContains(t, collector.Log(), "warn")
}
