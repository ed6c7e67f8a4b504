package main

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
)

const (
	evaluations = "sql_alert_evaluation_duration_count"
	fromOTLP    = `receivers: {otlp: {protocols: {http: {endpoint: "${env:ENDPOINT}"}}}}`
	jsonType    = "application/json"
)

// lakeErrands are of the components that read a lake, and of those that deliver alerts and records.
var lakeErrands = []errand{
	{name: "sql_alert: 1,000 rules that fire", play: func(s *stage) error { return s.evaluate(1000, 10, "", "done") }},
	{name: "sql_alert: 1,001 rules, as an edit", refusal: "1001", play: func(s *stage) error {
		defer s.write("rules.yaml", rules(1001, 1, ""))
		return s.evaluate(1, 1, "", "done")
	}},
	{name: "sql_alert: 2 rules, 10,000 series that fire", play: func(s *stage) error { return s.evaluate(2, 10_000, numbered(4, ", repeat('x', 30) AS label#"), "done") }},
	{name: "sql_alert: 2 rules, 10,001 series", refusal: "more than 10000 rows", play: func(s *stage) error { return s.evaluate(2, 10_001, "", "failed") }},
	{name: "sql_alert: 2 rules, 1,040 series of 16 labels of 256 bytes", play: func(s *stage) error { return s.evaluate(2, 1040, longLabels, "done") }},
	{name: "sql_alert: 2 rules, 7,000 such series", refusal: "labels take over", play: func(s *stage) error { return s.evaluate(2, 7000, longLabels, "failed") }},
	{name: "sql_alert: 2 rules that learn, 1,000 series of 4,096 windows", play: func(s *stage) error { return s.learn(2, 1000) }},
	{name: "notify: past 10,000 alerts, with every text at its longest", refusal: "as max_firing allows", play: func(s *stage) error {
		alertmanager := s.serve(func(r *http.Request) string { _, _ = io.Copy(io.Discard, r.Body); return "" })
		return cmp.Or(s.start(fromOTLP, fmt.Sprintf(`
extensions: {state: }
exporters: {notify: {refresh_interval: 1h, destinations: {a: {type: alertmanager, url: %q}}, default: [a]}}
service: {extensions: [state], pipelines: {logs: {receivers: [otlp], exporters: [notify]}}}`, alertmanager)),
			s.sendAlerts(10_250, time.Now(), 32), s.reach(250, "notify_alerts", `outcome="over_limit"`), s.reach(10_000, "notify_messages", `outcome="sent"`))
	}},
	{name: "opensearch: 4 records of 16 MiB at once", play: func(s *stage) error {
		return s.index(4, func(records plog.LogRecordSlice) { records.AppendEmpty().Body().SetStr(xs(16 * mib)) })
	}},
	{name: "opensearch: 16 MiB of control characters", play: func(s *stage) error {
		return s.index(1, func(records plog.LogRecordSlice) { records.AppendEmpty().Body().SetStr(strings.Repeat("\x01", 16*mib)) })
	}},
	{name: "opensearch: 4 times 200 records of 1,000 nested values", play: func(s *stage) error {
		return s.index(4, func(records plog.LogRecordSlice) {
			for range 200 {
				nested := records.AppendEmpty().Attributes().PutEmptyMap(xs(250))
				for n := range 1000 {
					nested.PutBool(fmt.Sprint(n), true)
				}
			}
		})
	}},
	{name: "console: 64 bodies of 1 MiB at once", play: func(s *stage) error {
		return cmp.Or(s.start(idleConsole),
			s.post(64, "/api/v1/query", jsonType, "{"+filling(mib-10, `"#":"",`)+`"":""}`, http.StatusBadRequest),
			s.post(8, "/api/v1/query", jsonType, `{"sql": "SELECT 1 -- `+xs(mib-30)+`"}`, http.StatusOK),
			s.post(1, "/api/v1/query", jsonType, xs(mib+1), http.StatusRequestEntityTooLarge))
	}},
	{name: "console: 8 results past 32 MiB at once", play: func(s *stage) error { return s.query("SELECT repeat('x', 400) FROM range(100001)") }},
	{name: "console: the same, of control characters", play: func(s *stage) error { return s.query("SELECT repeat(chr(1), 400) FROM range(100001)") }},
	{name: "console: the same, in one value", play: func(s *stage) error {
		return s.query("SELECT repeat(chr(1), 31 * 1048576)", http.StatusUnprocessableEntity)
	}},
	{name: "console: 8 CSV downloads of 200 MB at once", play: func(s *stage) error { return s.download("SELECT repeat('x', 1000) FROM range(200000)", http.StatusOK) }},
	{name: "console: the same, in rows of 31 MiB of quotes", play: func(s *stage) error {
		return s.download("SELECT repeat(chr(34), 31 * 1048576) FROM range(2)", http.StatusOK)
	}},
	{name: "console: the same, in a row past 32 MiB", play: func(s *stage) error {
		return s.download("SELECT repeat('x', 33 * 1048576)", http.StatusUnprocessableEntity)
	}},
	{name: "console: 8 days of 5,000 alerts of 3.5 KB", play: func(s *stage) error {
		err := s.writeAndServe()
		for day := 0; day < 8 && err == nil; day++ {
			err = s.sendAlerts(5000, time.Now().AddDate(0, 0, -day), 0)
		}
		return cmp.Or(err, s.openConsole(8*5000), s.get(1, "/alerts", http.StatusOK), s.get(4, "/api/v1/alerts", http.StatusOK, http.StatusServiceUnavailable))
	}},
}

var longLabels = numbered(15, ", repeat('x', 256) AS label#")

func rules(count, series int, labels string) string {
	return "rules:\n" + numbered(count, fmt.Sprintf(`- {name: r#, every: 24h, above: 0, max_series: 10000, sql: "SELECT 1 AS value, range AS n%s FROM range(%d)"}`+"\n", labels, series))
}

func (s *stage) evaluate(count, series int, labels, outcome string) error {
	s.write("rules.yaml", rules(count, series, labels))
	if err := s.pull("sql_alert", "{lake: ., rules_file: rules.yaml, query: {timeout: 80s}}", "logs"); err != nil {
		return err
	}
	if outcome != "done" {
		series = 1 // the alert of the rule's failure
	}
	return cmp.Or(s.reach(count, evaluations, `outcome="`+outcome+`"`), s.reach(count*series, "receiver_accepted_log_records"))
}

// learn gives rules the history that two weeks would leave. Only with it do their series fire.
func (s *stage) learn(count, series int) error {
	s.write("rules.yaml", "rules:\n"+numbered(count, fmt.Sprintf(`- {name: r#, learn: both, max_series: 1000, sql: "SELECT 1e6 AS value, range AS n FROM range(%d)"}`+"\n", series)))
	var figures []byte
	for n := range series {
		figures = binary.BigEndian.AppendUint64(figures, xxh3.HashString(fmt.Sprint("n=", n)))
		figures = binary.BigEndian.AppendUint64(figures, math.Float64bits(100))
	}
	if err := s.pull("sql_alert", "{lake: ., rules_file: rules.yaml, delay: 0s, query: {timeout: 80s}}", "logs"); err != nil {
		return err
	}
	return cmp.Or(s.reach(count, evaluations),
		s.awaitRows(count, "(SELECT DISTINCT name FROM sql_alert_points)"),
		s.seed(`DELETE FROM sql_alert_points;
			INSERT INTO sql_alert_points WITH RECURSIVE windows (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM windows LIMIT 4096)
				SELECT receiver, name, (unixepoch() / 300 - n) * 300000, ? FROM sql_alert_rules, windows WHERE name LIKE 'r%';
			UPDATE sql_alert_rules SET memory = json_set(json_remove(memory, '$.backfill'), '$.definition', 0), due = 0, version = version + 1`, figures),
		s.reach(count*series, "receiver_accepted_log_records"))
}

func (s *stage) sendLogs(atOnce int, fill func(plog.LogRecordSlice)) error {
	logs := plog.NewLogs()
	fill(logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords())
	body, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
	if err != nil {
		return err
	}
	return s.post(atOnce, "/v1/logs", "application/x-protobuf", string(body), http.StatusOK)
}

func (s *stage) sendAlerts(count int, at time.Time, labels int) (err error) {
	alert := event.Alert{Rule: xs(256), Firing: true, Summary: xs(2048), Owner: xs(256), Labels: map[string]string{}}
	for n := range labels {
		alert.Labels[fmt.Sprint(xs(126), n)] = xs(256)
	}
	for first := 0; first < count && err == nil; first += 250 {
		err = s.sendLogs(1, func(records plog.LogRecordSlice) {
			for n := range 250 {
				alert.Subject = fmt.Sprint(at.Day(), first+n, xs(1010))
				alert.Append(records, at)
			}
		})
	}
	return err
}

func (s *stage) index(atOnce int, fill func(plog.LogRecordSlice)) error {
	cluster := s.serve(func(r *http.Request) string {
		lines, body := 0, bufio.NewReader(r.Body)
		for _, isPart, err := body.ReadLine(); err == nil; _, isPart, err = body.ReadLine() {
			if !isPart {
				lines++
			}
		}
		return `{"items":[` + strings.TrimSuffix(strings.Repeat(`{"index":{"status":201}},`, lines/2), ",") + "]}"
	})
	return cmp.Or(s.start(fromOTLP, fmt.Sprintf(`
exporters: {opensearch: {endpoint: %q}}
service::pipelines::logs: {receivers: [otlp], exporters: [opensearch]}`, cluster)), s.sendLogs(atOnce, fill))
}

const idleConsole = `{extensions: {console: {endpoint: "${env:ENDPOINT}", lake: ., query: {timeout: 80s}}}, service: {extensions: [console]}}`

func (s *stage) query(sql string, statuses ...int) error {
	if statuses == nil {
		statuses = []int{http.StatusOK, http.StatusServiceUnavailable}
	}
	return cmp.Or(s.start(idleConsole), s.get(8, "/api/v1/query?limit=100000&sql="+url.QueryEscape(sql), statuses...))
}

func (s *stage) download(sql string, status int) error {
	return cmp.Or(s.start(idleConsole), s.get(8, "/sql/csv?sql="+url.QueryEscape(sql), status))
}
