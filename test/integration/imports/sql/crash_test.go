//go:build integration

package sql_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

// twoHoursAgo begins an hour that has long settled.
func twoHoursAgo() time.Time { return time.Now().UTC().Truncate(time.Hour).Add(-2 * time.Hour) }

func TestKillDuringAnImportLosesNoRow(t *testing.T) {
	t.Parallel()
	const rows, batch = 120_000, 5000
	pg, from := harness.NewPostgres(t), twoHoursAgo().Format(time.RFC3339)
	// Each time is that of more rows than a batch holds.
	execute(t, "pgx", pg.URL, fmt.Sprintf(`CREATE TABLE orders AS SELECT i AS id, '%s'::timestamptz + i %% 10 * interval '5.000001 minutes' AS at, 'was paid' AS message
		FROM generate_series(1, %d) AS i`, from, rows))
	r := newRig(t, "DATABASE="+pg.URL)
	r.holdAt(8, "was paid")
	tasks := fmt.Sprintf("tasks:\n  - {name: orders, kind: sql, every: 1h, url: '${env:DATABASE}', table: orders, time: at, key: id, start: '%s'}\n", from)
	r.start(tasks)
	r.killWhenHeld()
	r.await(rows+batch, "logs")

	assert.Equal(t, []string{fmt.Sprint(rows+batch, rows, rows, batch)},
		r.lines("concat_ws(' ', count(*), count(DISTINCT attr('id')), count(DISTINCT attr('log.record.uid')), count(attr('fresnel.task.again')))", "logs"))
	assert.Zero(t, r.Count("(SELECT 1 FROM logs WHERE attr('fresnel.task.again') IS NULL GROUP BY attr('id') HAVING count(*) > 1)"))

	r.Write("tasks.yaml", tasks+fmt.Sprintf("  - {name: hourly, kind: rollup, every: 1h, delay: 1s, start: '%s', metrics: [{name: n}], query: SELECT count(*) AS n FROM logs}\n", from))
	r.await(1, "metrics")
	assert.Equal(t, []string{fmt.Sprint(rows)}, r.lines("sum(value)::INT", "metrics"), "a rollup counts the copies once")
}

const rollups = `tasks:
  - name: hourly
    kind: rollup
    every: 1s
    delay: 15s
    start: '%[1]s'
    retention: trends
    service_column: service
    metrics: [{name: page.views, value: views, type: sum}, {name: page.mean, value: mean, unit: s}]
    query: >
      WITH pages AS (SELECT service, attr('page') AS page, attr_num('took') AS took FROM logs WHERE time >= :from)
      SELECT service, page, count(*) AS views, avg(took) AS mean FROM pages GROUP BY ALL;
`

// These begin once the output of hourly is in the lake, and only one has asked to see it.
const laterRollups = `
  - {name: blind, kind: rollup, every: 1h, delay: 1s, start: '%[1]s', query: "SELECT count(*) AS n FROM metrics"}
  - {name: seeing, kind: rollup, every: 1h, delay: 1s, start: '%[1]s', rollups: hourly, time: at,
     query: "SELECT min(time) AS at, sum(value)::INT AS n FROM metrics WHERE name = 'page.views' HAVING count(*) > 0"}
`

func TestKillDuringARollupDoublesNoPeriod(t *testing.T) {
	t.Parallel()
	// The last record's hour must stay open until the end, to show that it is left out.
	if left := time.Until(time.Now().Truncate(time.Hour).Add(time.Hour)); left < 2*harness.Patience {
		time.Sleep(left)
	}
	r, first := newRig(t), twoHoursAgo().Add(-time.Hour)
	r.start("tasks: []")
	var records []string
	for i, at := range []time.Duration{-time.Microsecond, 0, time.Hour - time.Microsecond, time.Hour, time.Since(first)} {
		records = append(records, fmt.Sprintf(`{"timeUnixNano": "%d", "attributes": [{"key": "page", "value": {"stringValue": "/cart"}},
			{"key": "took", "value": {"doubleValue": %d}}]}`, first.Add(at).UnixNano(), i))
	}
	answer, err := http.Post("http://"+r.otlp+"/v1/logs", "application/json", strings.NewReader(`{"resourceLogs": [{"resource": {"attributes":
		[{"key": "service.name", "value": {"stringValue": "shop"}}]}, "scopeLogs": [{"logRecords": [`+strings.Join(records, ",")+`]}]}]}`))
	require.NoError(t, err)
	require.NoError(t, answer.Body.Close())
	r.await(len(records), "logs")

	r.holdAt(1, "page.views")
	r.Write("tasks.yaml", fmt.Sprintf(rollups, first.Format(time.RFC3339)))
	r.killWhenHeld()
	r.await(2, "metrics WHERE time >= '"+first.Add(time.Hour).Format(time.RFC3339)+"'")
	r.Write("tasks.yaml", fmt.Sprintf(rollups+laterRollups, first.Format(time.RFC3339)))
	r.await(2, "logs"+ofTask("blind"))
	r.await(2, "logs"+ofTask("seeing"))

	assert.Equal(t, []string{
		"0 shop /cart page.mean 1.5 trends", "0 shop /cart page.views 2.0 trends", "1 shop /cart page.mean 3.0 trends", "1 shop /cart page.views 1.0 trends",
	}, r.lines(fmt.Sprintf("concat_ws(' ', (start_time_unix_nano - %d) // 3600000000000, service, attr('page'), name, value, retention_class)", first.UnixNano()), "metrics ORDER BY 1"))
	assert.Equal(t, []string{"0"}, r.lines("max(attr('n'))", "logs"+ofTask("blind")))
	assert.Equal(t, []string{"59 2", "59 1"}, r.lines("minute(time) || ' ' || attr('n')", "logs"+ofTask("seeing")+" ORDER BY time"))
}
