package monitor_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/tables/monitor"
	"github.com/fresnel/fresnel/internal/tables/monitor/monitortest"
)

func TestBadSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"schedule: nightly":       `schedule: found "nightly", want one of: spread, together`,
		"index_interval: 0s":      "index_interval: found 0s, want at least 1s",
		"profile_interval: -1h":   "profile_interval: found -1h0m0s, want at least 1s",
		"interval: 1500ms":        "interval: found 1.5s, want whole seconds",
		"delay: -1s":              "delay: found -1s, want at least 0s",
		"backfill: -1s":           "backfill: found -1s, want at least 0s",
		"history: 24h":            "history: found 24h0m0s, want at least 1008h0m0s",
		"max_rows: 0":             "max_rows: found 0, want at least 1",
		"accept: [enums]":         `accept: found "enums", want any of [row_count freshness `,
		"tables: [{owner: x}]":    "tables::0::match: found none, want schema.table or schema",
		"metrics: [{name: mean}]": `metrics::0::name: found "mean", want one of [row_count row_change freshness], or give a column or sql`,

		"metrics: [{name: avg, column: a}]":                             `metrics::0::name: found "avg", want one of [null_rate `,
		"metrics: [{name: mean, sql: avg(a)}]":                          `metrics::0::name: found "mean", want one of your own for sql`,
		"metrics: [{name: x, sql: avg(a), column: a}]":                  `metrics::0::column: found "a", want none beside sql`,
		"metrics: [{name: row_count, min: 2, max: 1}]":                  "metrics::0::min: found 2, want at most max, which is 1",
		"metrics: [{name: row_count, min: .nan}]":                       "metrics::0::min: found NaN, want a finite number",
		"tables: [{match: a, metrics: [{name: x, sql: y, max: .inf}]}]": "tables::0::metrics::0::max: found +Inf, want a finite number",
	} {
		config := monitor.DefaultConfig()
		require.NoError(t, unmarshal(settings, &config))
		assert.ErrorContains(t, config.Check(), want)
	}
}

func TestTablesOverrideTheDefaults(t *testing.T) {
	s := newShop(t, 2)
	s.Exec(`CREATE TABLE refunds AS SELECT created_at, created_at - 86400 AS asked, status FROM orders; CREATE TABLE codes AS SELECT * FROM orders`)
	s.start(`
owner: data
accept: [row_count, enum]
metrics: [{name: row_count, max: 5}, {name: max_length, column: STATUS}, {name: mean, column: absent}]
tables:
  - {match: "main.r*", owner: finance, created_column: asked, interval: 48h, delay: 0s, accept: []}
  - {match: main.codes, created_column: none, metrics: [{name: row_count, reject: true}, {name: new_values, column: status, reject: true}]}
`)
	assert.Equal(t, []string{
		"table.column.max_length codes.status", "table.column.max_length orders.status", "table.column.max_length refunds.status",
		"table.column.new_values orders.status", "table.row_count orders", "table.row_count refunds",
	}, slices.Sorted(maps.Keys(s.Figures)))
	owners := map[string]string{}
	for _, e := range s.Events {
		owners[monitortest.Text(e.Attributes(), "db.collection.name")] = monitortest.Text(e.Attributes(), "fresnel.owner")
	}
	assert.Equal(t, map[string]string{"orders": "data", "refunds": "finance"}, owners)
	assert.Equal(t, "48h0m0s asked", s.Table("refunds").Basis)
	assert.Equal(t, s.Table("refunds").Cursor.Add(48*time.Hour), s.Table("refunds").Due)
	assert.Empty(t, s.Troubles)
}

func TestSQLMetricFailsAloneAndIsBackfilledOnceMended(t *testing.T) {
	s := newShop(t, 3).start("{accept: [row_count], metrics: [{name: letters, sql: sum(length(state))}]}")
	s.trade(10, "paid")
	assert.Equal(t, []string{"collect main.orders.letters: no such column: state"}, s.Troubles)
	assert.Equal(t, []float64{10, 10}, s.values("table.row_count orders"))

	s.start("{accept: [row_count], metrics: [{name: letters, sql: sum(length(status))}]}")
	s.trade(5, "paid")
	assert.Equal(t, []float64{20}, s.values("table.sql.letters orders"))
	assert.Equal(t, []float64{10, 40}, s.points("orders")[0].Figures)
	assert.Empty(t, s.Table("orders").Failed)
}
