package warehouse

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

const day = 24 * time.Hour

const receiverConfig = `
extensions:
  state: {url: %q}
receivers:
  table_profiler/shop: {source: %q, schedule: together, %s}
exporters:
  parquet: {url: ./fresnel-data/lake, flush_interval: 100ms, spool: {directory: %s}}
service:
  extensions: [state]
  pipelines:
    logs: {receivers: [table_profiler/shop], exporters: [parquet]}
    metrics: {receivers: [table_profiler/shop], exporters: [parquet]}
`

// Watch starts a collector whose table_profiler has some more settings, written as "key: value, key: value".
func (w *Warehouse) Watch(name, stateURL, settings string) *harness.Process {
	w.t.Helper()
	return w.Start(harness.Fresnel, w.Write(name+".yaml", fmt.Sprintf(receiverConfig, stateURL, w.URL, settings, name)))
}

// order is a row's values, as SQL.
type order struct{ id, status, email string }

// faults spoil the i-th row of a day. Each has a table of its own.
var faults = map[string]func(i int, o *order){
	"clean":  func(int, *order) {},
	"missed": nil,
	"nulls": func(i int, o *order) {
		if i%2 == 0 {
			o.email = "NULL"
		}
	},
	"novel": func(i int, o *order) {
		if i == 7 {
			o.status = "'Paid'" // which MySQL's collations take for 'paid'
		}
	},
	"doubled": func(i int, o *order) {
		if i < 3 {
			o.id = "999999"
		}
	},
}

// loadDays gives every table the same orders, but for the faults.
func (w *Warehouse) loadDays(from time.Time, days int, spoiled bool) {
	for table, spoil := range faults {
		if spoiled && spoil == nil {
			continue
		}
		random, rows := rand.New(rand.NewPCG(uint64(days), 0)), []string(nil)
		for d := range days {
			start, count := from.Add(time.Duration(d)*day), 190+random.IntN(21)
			for i := range count {
				id := start.Unix()/86400*1000 + int64(i)
				o := order{fmt.Sprint(id), []string{"'new'", "'paid'", "'shipped'"}[random.IntN(3)], fmt.Sprintf("'secret%d@example.com'", id)}
				if random.IntN(50) == 0 {
					o.email = "NULL"
				}
				if spoiled {
					spoil(i, &o)
				}
				// The last row of a day comes in its last second.
				at := start.Add(day*time.Duration(i+1)/time.Duration(count) - time.Second)
				rows = append(rows, fmt.Sprintf("%s, %s, %s, %s, %.2f", o.id, literal(at), o.status, o.email, 50+10*random.NormFloat64()))
			}
		}
		w.insert(table, rows)
	}
}

// CheckFaults has the receiver learn from five clean weeks, and then judge a day of faults.
func (w *Warehouse) CheckFaults() {
	const history = 35
	for table := range faults {
		w.Exec(fmt.Sprintf("CREATE TABLE %s (id integer, created_at %s, status varchar(10), email varchar(60), amount decimal(10, 2))", table, w.TimeType))
	}
	spoiled := time.Now().Truncate(day).Add(-2 * day)
	w.loadDays(spoiled.Add(-history*day), history, false)
	logs := w.watchUpTo(spoiled)
	w.loadDays(spoiled, 1, true)
	logs += w.watchUpTo(spoiled.Add(day))

	type alert struct{ Table, Column, Rule string }
	assert.ElementsMatch(w.t, []alert{
		{"missed", "", "table_row_count"},
		{"missed", "", "table_freshness"},
		{"nulls", "email", "table_null_rate"},
		{"novel", "status", "table_new_values"},
		{"doubled", "id", "table_duplicates"},
	}, harness.Query[alert](w.Site, `SELECT attr('db.collection.name') AS "table", attr('db.column.name') AS "column", attr('alert.rule') AS rule
		FROM events WHERE name = 'fresnel.alert' AND attr('alert.state') = 'firing' AND attr('fresnel.owner') = 'sales'`))
	assert.Equal(w.t, w.Number("SELECT count(*) FROM clean WHERE created_at >= "+literal(spoiled)), harness.Query[struct{ Value int }](w.Site,
		`SELECT value::int AS value FROM metrics WHERE name = 'table.row_count' AND attr('db.collection.name') = 'clean' ORDER BY time DESC`)[0].Value)

	told := logs + w.Fresnel("query", "--format", "json", "FROM events") + w.Fresnel("query", "--format", "json", "FROM metrics")
	for _, name := range []string{"state.db", "state.db-wal"} {
		stored, _ := os.ReadFile(filepath.Join(w.Dir, name)) // the second is gone after a clean stop
		told += string(stored)
	}
	for _, secret := range []string{"secret", "shipped", "Paid", harness.PostgresPassword, harness.MySQLPassword} {
		assert.False(w.t, strings.Contains(told, secret), "%q is in the log, the lake or the state", secret)
	}
}

// watchUpTo runs the receiver until it has stored each table's day that ends then, and gives its log.
// The delay sets its clock back to an hour after that.
func (w *Warehouse) watchUpTo(end time.Time) string {
	collector := w.Watch("spool", "state.db", fmt.Sprintf("owner: sales, delay: %v", (time.Since(end)-time.Hour).Round(time.Second)))
	state, err := sql.Open("sqlite", "file:"+filepath.Join(w.Dir, "state.db")+"?mode=ro")
	require.NoError(w.t, err)
	defer state.Close()
	require.NoError(w.t, collector.WaitFor("measuring each table", func() bool {
		var n int
		err := state.QueryRowContext(w.t.Context(), "SELECT count(*) FROM profiler_points WHERE time = ?", end.Unix()).Scan(&n)
		return err == nil && n == len(faults)
	}))
	require.NoError(w.t, collector.Stop())
	assert.NotContains(w.t, collector.Log(), "Passed over")
	return collector.Log()
}
