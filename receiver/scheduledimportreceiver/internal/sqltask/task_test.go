package sqltask

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/imports"
	"github.com/fresnel/fresnel/internal/reload"
	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/task"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/tasktest"
)

const (
	plainTable = `CREATE TABLE log (at DATETIME, message); CREATE INDEX by_time ON log (at);`
	plainTask  = "table: log\ntime: at\n"
)

func TestRowsBecomeRecords(t *testing.T) {
	r := newRig(t, `CREATE TABLE "odd ""log" ("A`+"`"+`t" DATETIME, Level, Message, id INT, took REAL, ok BOOLEAN, raw BLOB, absent, app);
		INSERT INTO "odd ""log" VALUES ('2100-03-14 11:30:00.123456789', 'Warning', 'slow', 9007199254740993, 1.0, 1, x'ff00', NULL, 'shop'),
			('2100-03-14 11:31:00', 'Debug', 'filtered', 2, 0, 0, NULL, NULL, 'shop')`,
		"table: 'odd \"log'\ntime: a`t\nseverity: level\nservice_column: app\nkey: id\nrename: {took: duration}\nwhere: level <> 'Debug'; -- noise")
	outcome := r.run(noon)
	assert.Equal(t, imports.Outcome{Rows: 1, Reached: noon.Add(-defaultDelay)}, outcome)
	record := r.Records()[0]
	assert.Equal(t, noon.Add(-30*time.Minute+123456789), record.Timestamp().AsTime())
	assert.Equal(t, "slow", record.Body().Str())
	assert.Equal(t, plog.SeverityNumberWarn, record.SeverityNumber())
	// The UID is fixed, since one that an earlier release gave must be given again.
	assert.Equal(t, map[string]any{
		"id": int64(9007199254740993), "duration": 1.0, "ok": true, "raw": []byte{0xff, 0}, imports.UID: "39050f3f6c84fd15c4f57736a2ebabb78655735f",
	}, record.Attributes().AsRaw())
	assert.Equal(t, map[string]any{"service.name": "shop"}, r.Logs[0].ResourceLogs().At(0).Resource().Attributes().AsRaw())
	assert.Empty(t, r.bodies(noon.Add(time.Hour)))
}

func TestEverySpellingOfATimeIsImportedOnceAndOnTime(t *testing.T) {
	at := noon.Add(250 * time.Millisecond)
	spellings := []any{
		"2100-03-14 12:00:00.25", "2100-03-14T12:00:00.250Z", "2100-03-15T01:00:00.25+13:00", "2100-03-13 23:59:00.25-12:01",
		"2100-03-14 13:00:00.25 +0100 CET m=+0.5", "2100-03-14 12:00:00.25+00",
		float64(at.Unix()) + 0.25, at.UnixMilli(), at.UnixMicro(), at.UnixNano(),
	}
	r := newRig(t, plainTable, plainTask+"delay: 0s")
	for _, spelling := range spellings {
		r.exec(`INSERT INTO log VALUES (?, 'x')`, spelling)
	}
	assert.Empty(t, r.bodies(noon))
	require.Len(t, r.bodies(noon.Add(time.Second)), len(spellings))
	for _, record := range r.Records() {
		assert.Equal(t, at, record.Timestamp().AsTime())
	}
	assert.Empty(t, r.bodies(noon.Add(3*day)))
}

func TestDelayWaitsForLateRows(t *testing.T) {
	r := newRig(t, plainTable+`INSERT INTO log VALUES ('2100-03-14 11:59:50', 'prompt')`, plainTask)
	assert.Empty(t, r.bodies(noon))
	r.exec(`INSERT INTO log VALUES ('2100-03-14 11:59:30', 'late')`)
	assert.Equal(t, []string{"late", "prompt"}, r.bodies(noon.Add(time.Minute)))
}

func TestTiesBeyondABatchSurviveAKill(t *testing.T) {
	const rows = 2*task.BatchItems + 7
	r := newRig(t, plainTable, plainTask)
	r.exec(upTo+`INSERT INTO log SELECT '2100-03-14 11:30:00', i % 3 FROM n`, rows) // alike in every column, too
	r.KillAt = 5
	_, err := r.try(noon)
	require.ErrorIs(t, err, tasktest.ErrKilled)
	require.Len(t, r.Logs, 2)
	before := r.Records()
	r.exec(`CREATE TABLE turned AS SELECT * FROM log ORDER BY rowid DESC; DROP TABLE log; ALTER TABLE turned RENAME TO log`)
	r.run(noon.Add(time.Minute))
	after := r.Records()
	require.Len(t, after, rows-task.BatchItems)
	bodies := map[string]int64{}
	for i, record := range append(before, after...) {
		if i >= task.BatchItems && i < len(before) {
			require.Equal(t, uid(record), uid(after[i-task.BatchItems]))
		}
		bodies[uid(record)] = record.Body().Int()
	}
	counts := map[int64]int{}
	for _, body := range bodies {
		counts[body]++
	}
	assert.Equal(t, map[int64]int{0: 3335, 1: 3336, 2: 3336}, counts)
}

func TestYearsWithoutRowsTakeFewSteps(t *testing.T) {
	r := newRig(t, plainTable+`INSERT INTO log VALUES ('1999-12-31 23:59:59', 'old'), ('2020-03-14 11:00:00', 'new')`, plainTask+"start: 0100-01-01")
	var bodies []string
	for steps := 1; ; steps++ {
		outcome := r.run(pastNoon)
		for _, record := range r.Records() {
			bodies = append(bodies, record.Body().Str())
		}
		if !outcome.Behind {
			break
		}
		require.Less(t, steps, 50, "of 440,000 windows")
	}
	assert.Equal(t, []string{"old", "new"}, bodies)
}

func TestACrowdedWindowIsCutShort(t *testing.T) {
	const rows = 2 * mostBytes >> 20
	r := newRig(t, `CREATE TABLE log (at)`, "query: SELECT at, zeroblob(1 << 20) AS unused FROM log\ntime: at\nattributes: []\ndelay: 0s")
	r.exec(upTo+`INSERT INTO log SELECT ? + i * 20 FROM n`, rows, pastNoon.Add(-time.Hour).Unix())
	var total int64
	for behind := true; behind; {
		outcome := r.run(pastNoon)
		assert.LessOrEqual(t, outcome.Rows, int64(rows/2))
		total, behind = total+outcome.Rows, outcome.Behind
	}
	assert.EqualValues(t, rows, total)
}

func TestASlowWindowIsCutShort(t *testing.T) {
	r := newRig(t, plainTable+`INSERT INTO log VALUES ('2020-03-14 11:01:00', 'quick'), ('2020-03-14 11:50:00', 'endless')`, plainTask+`query_timeout: 1s
where: message = 'quick' OR (WITH RECURSIVE n AS (SELECT message UNION ALL SELECT * FROM n) SELECT count(*) FROM n)`)
	_, err := r.try(pastNoon)
	require.ErrorIs(t, err, source.ErrInterrupted)
	assert.Equal(t, []string{"quick"}, r.bodies(pastNoon))
}

func TestABadRowCostsNoOther(t *testing.T) {
	r := newRig(t, `CREATE TABLE m (at, cpu, host); INSERT INTO m VALUES ('2100-03-14 11:10:00', 1, 'a'), ('2100-03-14 11:11:00', 'private', 'b'),
		('2100-03-14 11:12:00', 2, zeroblob(16 << 20)), ('2100-03-14 11:13:00', NULL, 'd'), ('2100-03-14 11:14:00', 0.5, 'e')`,
		"table: m\ntime: at\nmetrics: [{name: cpu}]")
	outcome := r.run(noon)
	assert.EqualValues(t, 2, outcome.Rows)
	assert.EqualValues(t, 2, outcome.Skipped)
	problems := strings.Join(outcome.Problems, "\n")
	assert.Contains(t, problems, "the value of cpu is not a number")
	assert.Contains(t, problems, "the values take 16 MiB, and the limit is 15")
	assert.NotContains(t, problems, "private")
}

func TestLargeRowsKeepTheirPlacesAndValues(t *testing.T) {
	r := newRig(t, `CREATE TABLE m (at, body); INSERT INTO m VALUES ('2100-03-14 11:13:00', printf('%.2000000c', 'c')),
		('2100-03-14 11:12:00', 'b'), ('2100-03-14 11:11:00', printf('%.300000c', 'a'))`, "table: m\ntime: at")
	assert.EqualValues(t, 3, r.run(noon).Rows)
	for i, want := range []string{strings.Repeat("a", 300_000), "b", strings.Repeat("c", 2_000_000)} {
		assert.True(t, want == r.Records()[i].Body().Str(), i)
	}
}

func TestNoRowIsLostWhenTheClocksChange(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	require.NoError(t, err)
	for name, settings := range map[string]string{
		"rows":    plainTask,
		"periods": "query: SELECT message FROM log WHERE at >= :from AND at < :to\nwindow: 10m\n",
	} {
		for _, change := range []time.Time{time.Date(2100, 3, 28, 1, 0, 0, 0, time.UTC), time.Date(2100, 10, 31, 1, 0, 0, 0, time.UTC)} {
			r := newRig(t, plainTable, settings+"zone: Europe/Paris")
			var want, got []string
			for now := change.Add(-2 * time.Hour); now.Before(change.Add(2 * time.Hour)); now = now.Add(7 * time.Minute) {
				r.exec(`INSERT INTO log VALUES (?, ?)`, now.In(paris).Format(time.DateTime), now.Format(time.RFC3339))
				want, got = append(want, now.Format(time.RFC3339)), append(got, r.bodies(now)...)
			}
			assert.ElementsMatch(t, want, append(got, r.bodies(change.Add(3*time.Hour))...), name)
		}
	}
}

func TestAWrongZoneIsNoticed(t *testing.T) {
	for zone, errors := range map[string]int64{"UTC": 1, "-05:00": 0} {
		r := newRig(t, plainTable, plainTask+"zone: '"+zone+"'")
		r.run(noon)
		r.exec(`INSERT INTO log VALUES ('2100-03-14 07:05:00', 'x')`)
		outcome := r.run(noon.Add(lookEvery))
		assert.Equal(t, errors, outcome.Errors)
		assert.Equal(t, 1-errors, outcome.Rows)
		if errors > 0 {
			assert.Equal(t, []string{"rows are being missed: the newest came at least 4h55m0s after its time. Set zone to that of the column at, or a longer delay"}, outcome.Problems)
		}
		assert.Zero(t, r.run(noon.Add(2*lookEvery)).Errors)
	}
}

func TestAQueryWithEndsRunsForEachWindow(t *testing.T) {
	r := newRig(t, plainTable+`INSERT INTO log VALUES ('2100-03-14 11:00:00', ''), ('2100-03-14 11:19:59.9', ''), ('2100-03-14 11:20:00', '')`,
		`query: "SELECT count(*) AS n, :to_epoch - :FROM_epoch AS seconds, ':to' AS text FROM log WHERE at >= :from AND at < :to;"
window: 20m
metrics: [{name: lines, value: n, type: sum}]`)
	r.run(noon.Add(defaultDelay))
	require.Len(t, r.Metrics, 3)
	for i, want := range []int64{2, 1, 0} {
		point := r.Metrics[i].ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().At(0).Sum().DataPoints().At(0)
		assert.Equal(t, want, point.IntValue())
		assert.Equal(t, noon.Add(time.Duration(i-3)*20*time.Minute), point.StartTimestamp().AsTime())
		assert.Equal(t, map[string]any{"seconds": int64(1200), "text": ":to"}, point.Attributes().AsRaw())
	}
}

func TestStartDoesNotDriftWhileTheSourceFails(t *testing.T) {
	r := newRig(t, `CREATE TABLE other (x)`, plainTask)
	_, err := r.try(noon)
	require.ErrorContains(t, err, "no such table: log")
	r.exec(plainTable + `INSERT INTO log VALUES ('2100-03-14 11:01:00', 'kept')`)
	assert.Equal(t, []string{"kept"}, r.bodies(noon.Add(day)))
}

func TestFaultsOfARunAreNamed(t *testing.T) {
	for settings, want := range map[string]string{
		"table: t\ntime: when":                                            `time: there is no column "when" among: at, us, day`,
		"table: t\ntime: us":                                              "time: the column us has neither times like",
		"table: t\ntime: day":                                             "set delay to 1d or more",
		"table: '\"t\" WHERE 0 --'\ntime: at":                             "no such table",
		"table: t\ntime: at\nwhere: gone = 1":                             "no such column: gone",
		"table: t\ntime: at\nrename: {us: day}":                           `two attributes would be named "day"`,
		"query: DELETE FROM t WHERE :from < :to RETURNING at\nwindow: 1m": "syntax error",
	} {
		r := newRig(t, `CREATE TABLE t (at, us, day DATE); INSERT INTO t VALUES ('2100-03-14 11:30:00', '3/14/2100', '2100-03-14')`, settings)
		_, err := r.try(noon)
		assert.ErrorContains(t, err, want, settings)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Setenv("DB", "not read by Check")
	const url = "url: ${env:DB}\n"
	for settings, want := range map[string]string{
		plainTask: "url: want",
		plainTask + "url: postgres://me:hunter2@db/x": "url: has a secret written out",
		plainTask + "url: sc://localhost":             "cannot read from Spark",
		url + "time: at":                              "give either table or query",
		url + plainTask + "query: SELECT 1":           "give either table or query",
		url + "table: log":                            "time: name the column",
		url + plainTask + "where: at > :from":         "where: leave out :from",
		url + "query: SELECT :from":                   "give both :from and :to",
		url + "query: SELECT :from, :to":              "window: a query with",
		url + "query: SELECT :from, :to\nwindow: 7m":  "window: found 7m0s",
		url + plainTask + "start: soon":               `start: "soon"`,
	} {
		parsed, err := reload.YAML[Task]([]byte(settings))
		require.NoError(t, err)
		assert.ErrorContains(t, parsed.Check(), want, settings)
	}
}

func TestNamesAreQuotedAndValuesBound(t *testing.T) {
	for kind, want := range map[source.Kind][2]string{
		source.Postgres:  {`"dbo"."a.b"."c""]"`, `("at" >= $1 AND "at" < $2)`},
		source.MySQL:     {"`dbo`.`a.b`.`c\"]`", "(`at` >= ? AND `at` < ?)"},
		source.SQLServer: {`[dbo].[a.b].[c"]]]`, `([at] >= CAST(@p1 AS datetime2) AND [at] < CAST(@p2 AS datetime2))`},
	} {
		p := parameters{dialect: dialect{kind: kind}}
		assert.Equal(t, want[0], p.table(`dbo . [a.b]."c""]"`))
		assert.Equal(t, want[1], p.within(source.Column{Name: "at", Type: source.Clock}, noon, noon.Add(time.Hour)))
		assert.Len(t, p.values, 2)
	}
}

func TestSQLiteFindsAWindowByItsIndex(t *testing.T) {
	r, p := newRig(t, plainTable, plainTask), parameters{dialect: dialect{kind: source.SQLite}}
	condition := p.within(source.Column{Name: "at"}, noon, noon.Add(time.Hour))
	var step string
	require.NoError(t, r.db.QueryRowContext(t.Context(), "EXPLAIN QUERY PLAN SELECT * FROM log WHERE "+condition, p.values...).Scan(new(int), new(int), new(int), &step))
	assert.Equal(t, "MULTI-INDEX OR", step)
}

func BenchmarkImport(b *testing.B) {
	const rows = 100_000
	r := newRig(b, `CREATE TABLE log (at, id, level, message, took); CREATE INDEX by_time ON log (at)`, plainTask+"key: id\nseverity: level")
	r.exec(upTo+`INSERT INTO log SELECT strftime('%F %H:%M:%f', '2100-03-14 11:00:00', (i / 30.0) || ' seconds'), i, 'info', 'Order ' || i || ' was paid', i / 7.0 FROM n`, rows)
	b.ReportAllocs()
	for b.Loop() {
		r.Rig = tasktest.Rig{}
		require.EqualValues(b, rows, r.run(noon).Rows)
	}
	b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
}

func TestASumHasOnePointForEachSeriesAndTime(t *testing.T) {
	const times, shops, each = 5, 1300, 3 // so that a full batch would end among the rows of one time
	r := newRig(t, "CREATE TABLE orders (id, at, shop, total)", "table: orders\ntime: at\nattributes: shop\nmetrics: [{name: total, type: sum}]")
	r.exec(upTo+"INSERT INTO orders SELECT i, ? + i % ?, i / ? % ?, 10 FROM n", times*shops*each, noon.Add(-time.Minute).Unix(), times, times, shops)
	r.run(noon)
	points := map[int64]int{} // by value
	for _, metrics := range r.Metrics {
		for _, point := range metrics.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().At(0).Sum().DataPoints().All() {
			points[point.IntValue()]++
		}
	}
	assert.Equal(t, map[int64]int{10 * each: times * shops}, points)
}
