package main

import (
	"bytes"
	"cmp"
	"database/sql"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/klauspost/compress/gzip"
	_ "modernc.org/sqlite" // the source of the sql task and of the profiler
)

const (
	w3cTask   = "- {name: t#, kind: w3c_logs, url: logs, every: 1h}\n"
	sqlTask   = "- {name: t#, kind: sql, url: source.db, table: t, time: at, every: 1h}\n"
	w3cFields = "#Fields: date time cs-uri-stem\n"
	w3cEntry  = "2026-03-14 09:26:53 "
	lately    = "datetime('now', '-10 minutes')"
	runs      = "scheduled_import_run_duration_count"
)

var importErrands = []errand{
	{name: "10,000 tasks", play: func(s *stage) error {
		s.write("logs/a.log", w3cFields+w3cEntry+"/\n")
		return s.runTasks(numbered(10_000, w3cTask), 10_000)
	}},
	{name: "10,001 tasks, as an edit", refusal: "the limit is 10000", play: func(s *stage) error {
		s.write("logs/a.log", w3cFields+w3cEntry+"/\n")
		defer s.write("tasks.yaml", "tasks:\n"+numbered(10_001, w3cTask))
		return s.runTasks(numbered(1, w3cTask), 1)
	}},
	{name: "w3c_logs: 16 tasks, lines of 128 KiB and one of 64 MiB", play: func(s *stage) error {
		s.write("logs/a.log", w3cFields+strings.Repeat(w3cEntry+xs(128<<10-30)+"\n", 100)+w3cEntry+xs(64*mib)+"\n")
		return cmp.Or(s.runTasks(numbered(16, w3cTask), 1600), s.reach(16, "scheduled_import_skipped_rows"))
	}},
	{name: "w3c_logs: 16 tasks, 256 fields of one byte", play: func(s *stage) error {
		s.write("logs/a.log", "#Fields: date time"+numbered(254, " f#")+"\n"+strings.Repeat(w3cEntry+strings.Repeat("x ", 253)+"x\n", 3000))
		return s.runTasks(numbered(16, w3cTask), 16*3000)
	}},
	{name: "w3c_logs: gzip that unpacks to 1 GiB", play: func(s *stage) error {
		s.write("logs/a.log.gz", packed(w3cFields+w3cEntry+"/\n")+strings.Repeat(packed(xs(16*mib)), 64))
		return cmp.Or(s.runTasks(numbered(1, w3cTask), 1), s.reach(1, "scheduled_import_skipped_rows"))
	}},
	{name: "w3c_logs: 500,000 files that are imported, and then one more", refusal: "over 500000 files", play: func(s *stage) error {
		if err := s.runTasks("- {name: t, kind: w3c_logs, url: logs, every: 1s}", 0); err != nil {
			return err
		}
		return s.followLogs(500_000)
	}},
	{name: "sql: 16 tasks, windows past 64 MiB", play: func(s *stage) error {
		s.table(20_000, "datetime('now', '-10 minutes', -(n / 100) || ' seconds') AS at, printf('%.4000c', 'x') AS body, n")
		return s.runTasks(numbered(16, sqlTask), 16*20_000)
	}},
	{name: "sql: 40 rows of 15 MiB in one second, and one past that", play: func(s *stage) error {
		s.table(41, lately+" AS at, printf('%.*c', 15 * 1048576 - iif(n = 41, 0, 100), 'x') AS body, n")
		return cmp.Or(s.runTasks(numbered(1, sqlTask), 40), s.reach(1, "scheduled_import_skipped_rows"))
	}},
	{name: "rollup: a period of 500,000 rows", play: func(s *stage) error { return s.rollUp(1, 500_000, "'x'") }},
	{name: "rollup: 16 tasks, periods of 20 MB", play: func(s *stage) error { return s.rollUp(16, 5000, "repeat('x', 4000)") }},
	{name: "rollup: 10 rows of 15 MiB", play: func(s *stage) error { return s.rollUp(1, 10, "repeat('x', 15 * 1048576 - 100)") }},
	{name: "rollup: 16 tasks, rows of 15 MiB", play: func(s *stage) error { return s.rollUp(16, 3, "repeat('x', 15 * 1048576 - 100)") }},
	{name: "rollup: a row past 32 MiB", refusal: "a row of the result is 33 MiB", play: func(s *stage) error {
		s.write("fresnel-data/lake/empty", "")
		return s.runTasks(numbered(1, rollupOf(1, "repeat('x', 33 * 1048576)")), 0)
	}},
	{name: "database_stats: 16 servers of 50,000 statements and 50,000 indexes", play: func(s *stage) error { return s.readStats(16, 1, 50_000, "") }},
	{name: "database_stats: past those", refusal: "more than 50000 tables", play: func(s *stage) error { return s.readStats(1, 1, 50_001, "") }},
	{name: "database_stats: 64 databases at once, each at every limit", play: func(s *stage) error {
		return s.readStats(1, 64, 50_000, "max_connections: 64, max_queries: 500, max_tables: 2000,")
	}},
	{name: "table_profiler: past 1,000,000 rows", play: func(s *stage) error {
		s.table(1_000_001, "n, n % 7 AS kind, n * 0.5 AS amount, hex(n) AS code")
		return s.profile("")
	}},
	{name: "table_profiler: a sample of 10,000 rows of 60 KB", play: func(s *stage) error {
		s.table(10_000, "n"+numbered(30, ", n || printf('%.2000c', 'x') AS c#"))
		return s.profile("")
	}},
	{name: "table_profiler: 2,200 windows of 100 columns", play: func(s *stage) error {
		s.table(22_000, "datetime('now', -(n * 6) || ' minutes') AS created_at"+numbered(100, ", (n + #) % 1000 * 0.5 AS c#"))
		return cmp.Or(s.profile("created_column: created_at, interval: 1h, backfill: 2200h, history: 2200h,"), s.awaitRows(2190, "profiler_points"))
	}},
}

func packed(text string) string {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	_, _ = w.Write([]byte(text)) // a buffer takes everything
	_ = w.Close()
	return member.String()
}

// table makes t in source.db, of columns that may use the row's number, n.
func (s *stage) table(rows int, columns string) {
	db, err := sql.Open("sqlite", filepath.Join(s.folder, "source.db"))
	if err == nil {
		_, err = db.Exec(fmt.Sprintf(`PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;
			CREATE TABLE t AS WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT %d) SELECT %s FROM numbers`, rows, columns))
		err = errors.Join(err, db.Close())
	}
	s.note(err)
}

func (s *stage) runTasks(tasks string, rows int) error {
	s.write("tasks.yaml", "tasks:\n"+tasks)
	if err := s.pull("scheduled_import", "{tasks: tasks.yaml}", "logs", "metrics"); err != nil {
		return err
	}
	return s.reach(rows, "scheduled_import_rows")
}

// rollupOf reads one period, which is yesterday.
func rollupOf(rows int, body string) string {
	return fmt.Sprintf(`- {name: t#, kind: rollup, every: 1h, period: 1d, delay: 0s, query: "SELECT range AS n, %s AS body FROM range(%d)"}`+"\n", body, rows)
}

func (s *stage) rollUp(tasks, rows int, body string) error {
	s.write("fresnel-data/lake/empty", "")
	return s.runTasks(numbered(tasks, rollupOf(rows, body)), tasks*rows)
}

// followLogs gives the task t so many files, with the cursors that hours of importing them would leave. Then it adds one.
func (s *stage) followLogs(files int) error {
	const fields = "date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip cs(User-Agent) cs(Referer) sc-status sc-substatus sc-win32-status time-taken"
	if err := s.reach(1, runs); err != nil { // by when the state has its tables
		return err
	}
	db, err := sql.Open("sqlite", "file:"+filepath.Join(s.folder, "fresnel-data", "state.db")+"?_pragma=busy_timeout(60000)")
	if err != nil {
		return err
	}
	defer db.Close()
	for first := 0; first < files && s.trouble == nil; first += 1000 {
		var rows []string
		site := fmt.Sprint("W3SVC", first)
		original := filepath.Join(s.folder, "new", site, "u_ex0.log")
		s.write(filepath.Join("new", site, "u_ex0.log"), w3cFields)
		s.note(os.Chtimes(original, time.Time{}, time.Unix(1e9, 0)))
		for n := range 1000 {
			name := fmt.Sprintf("%s/u_ex%d.log", site, n)
			if n > 0 {
				s.note(os.Link(original, filepath.Join(s.folder, "new", name)))
			}
			rows = append(rows, fmt.Sprintf(`('scheduled_import', 't', 'w3c_logs', CAST('log:%016x' AS BLOB), 1, CAST('{"head":1%[1]d,"files":[{"name":%[2]q,"size":%d,"modified":%d}],`+
				`"last":{"offset":1,"number":1,"length":1,"sum":1},"header":{"fields":%q,"clock":"2001-09-09T00:00:00Z"}}' AS BLOB), 0)`,
				first+n, base64.StdEncoding.EncodeToString([]byte(name)), len(w3cFields), int64(1e18), fields))
		}
		_, err := db.Exec("INSERT INTO import_cursors VALUES " + strings.Join(rows, ", "))
		s.note(err)
	}
	s.note(os.Rename(filepath.Join(s.folder, "new"), filepath.Join(s.folder, "logs")))
	if err := cmp.Or(s.trouble, s.reach(2, runs, `outcome="done"`)); err != nil {
		return err
	}
	s.write("logs/another.log", w3cFields)
	return s.trouble
}

func (s *stage) profile(settings string) error {
	if err := s.pull("table_profiler", "{"+settings+" source: source.db, schedule: together}", "logs", "metrics"); err != nil {
		return err
	}
	return s.reach(1, "receiver_accepted_metric_points")
}

// readStats waits for two rounds, since the first has nothing to compare with.
func (s *stage) readStats(servers, databases, entries int, settings string) error {
	var urls []string
	for range servers {
		urls = append(urls, fmt.Sprintf("'postgres://monitor@%s/shop?sslmode=disable'", s.servePostgres(databases, entries)))
	}
	if err := s.runTasks("- {name: t, kind: database_stats, every: 1s, query_timeout: 5m, "+settings+" urls: ["+strings.Join(urls, ", ")+"]}", 0); err != nil {
		return err
	}
	return cmp.Or(s.reach(servers*400, "receiver_accepted_metric_points"), s.reach(2, runs))
}

// servePostgres stands in for a server whose statements are all long, and all run between two rounds. If it has
// several databases, each also has the most tables that are read, and changes 1,000 indexes a round.
func (s *stage) servePostgres(databases, entries int) (address string) {
	var rounds atomic.Int64
	text := "SELECT " + filling(1990, "orders.column_#, ")
	answer := func(query string) (count int, row func(n string) []string) {
		only := func(values ...string) (int, func(string) []string) {
			return 1, func(string) []string { return values }
		}
		switch has := func(part string) bool { return strings.Contains(query, part) }; {
		case has("pg_postmaster_start_time"):
			return only(address, "1", "2", "1")
		case has("datistemplate"):
			return databases, func(n string) []string { return []string{"shop" + n} }
		case has("pg_total_relation_size") && databases > 1:
			return 2000, func(n string) []string { return []string{"public.orders_" + n, n, "0"} }
		case has("pg_stat_get_numscans") && databases > 1:
			scans := strconv.FormatInt(rounds.Load()*1_000_000, 10)
			return 1000, func(n string) []string { return []string{"", n, "public.orders_" + n, scans, scans} }
		case has("extnamespace"):
			return only("public", "11")
		case has(".pg_stat_statements"):
			calls := strconv.FormatInt(rounds.Add(1)*1_000_000, 10)
			return entries, func(n string) []string {
				number, _ := strconv.Atoi(n) // it is empty for the description
				return []string{fmt.Sprint("shop", number%databases), n, "1", "123456789012345" + n, text, calls, calls, calls, calls}
			}
		case has("indkey"):
			round := strconv.FormatInt(rounds.Load(), 10)
			return entries, func(n string) []string {
				if databases > 1 && len(n) == 3 && n < "600" { // 500 are dropped, and as many made
					return []string{"public.orders_" + n, "by_day_" + round, "day"}
				}
				return []string{"public.orders_" + n, "orders_" + n + "_pkey", "tenant_id, id"}
			}
		}
		return 0, func(string) []string { return []string{""} }
	}
	return s.listen(func(conn net.Conn) { speakPostgres(conn, answer) })
}

// speakPostgres answers with columns of text, until the client hangs up.
func speakPostgres(conn net.Conn, answer func(query string) (int, func(string) []string)) {
	backend, ready := pgproto3.NewBackend(conn, conn), &pgproto3.ReadyForQuery{TxStatus: 'I'}
	_, err := backend.ReceiveStartupMessage()
	backend.Send(&pgproto3.AuthenticationOk{})
	backend.Send(ready)
	for err == nil && backend.Flush() == nil {
		var message pgproto3.FrontendMessage
		switch message, err = backend.Receive(); m := message.(type) {
		case *pgproto3.Parse:
			count, row := answer(m.Query)
			var columns pgproto3.RowDescription
			for range row("") {
				columns.Fields = append(columns.Fields, pgproto3.FieldDescription{Name: []byte("c"), DataTypeOID: pgtype.TextOID})
			}
			backend.Send(&pgproto3.ParseComplete{})
			backend.Send(&pgproto3.BindComplete{})
			backend.Send(&columns)
			for n := 0; n < count && err == nil; n++ {
				var data pgproto3.DataRow
				for _, value := range row(strconv.Itoa(n)) {
					data.Values = append(data.Values, []byte(value))
				}
				if backend.Send(&data); n%100 == 0 {
					err = backend.Flush()
				}
			}
			backend.Send(&pgproto3.CommandComplete{CommandTag: []byte("SELECT")})
		case *pgproto3.Sync, *pgproto3.Query:
			backend.Send(ready)
		}
	}
}
