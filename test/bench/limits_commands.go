package main

import (
	"database/sql"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // to make a source for `fresnel profile`
)

// Each is a collector that reads ./input as it starts. ${env:SERVER} answers anything with an empty page.
var (
	readsPolicy     = collectorWith("processors: {policy: {document: input}}, service: {pipelines: {logs: {processors: [policy]}}}")
	readsTasks      = collectorOf("scheduled_import", "tasks: input")
	readsRules      = collectorOf("sql_alert", "rules_file: input")
	readsWorkflows  = collectorOf("workflow_guard", `policy: input, airflow: {endpoint: "${env:SERVER}", username: a, password: b}`)
	readsDashboards = collectorWith(`extensions: {console: {endpoint: "${env:CONSOLE}", lake: ., dashboards: input}}, service: {extensions: [state, console]}`)

	backtests = strings.Fields("backtest --epoch s --time-column 1 --value-column 2 input")
	sends     = strings.Fields("send input --to $RECEIVER")
)

const policyStart = "version: 1\nrules:\n"

// A commandLimit is an ordeal that prints nothing in particular.
type commandLimit struct {
	name    string
	args    []string
	input   func() string
	refusal string
}

var commandLimits = []commandLimit{
	{"policy: 1,000 rules of 700 services", readsPolicy, repeated(policyStart, 1000, "- {owner: a, match: {service: ["+strings.Repeat("a,", 700)+"]}}\n", ""), ""},
	{"policy: 350 maps of 1,000 keys", readsPolicy, repeated(policyStart, 350, "- {owner: a, match: {attributes: {"+repeated("", 1000, "k#: a,", "")()+"}}}\n", ""), ""},
	{"policy: a map of 20,000 keys", readsPolicy, repeated("version: 1\nretention:\n", 20_000, "  c#: 3d\n", ""), ""},
	{"policy: 63 MiB of stars by alias", readsPolicy, repeated(policyStart+"- &r {owner: a, match: {service: '"+strings.Repeat("*", 3*mib)+"'}}\n", 20, "- *r\n", ""), ""},
	{"policy: 63 MiB of dots by alias", readsPolicy, repeated(policyStart+"- &r {owner: a, match: {attributes: {? "+strings.Repeat("a.", 3*mib/2)+" : a}}}\n", 20, "- *r\n", ""), ""},
	{"policy: patterns of a million steps", readsPolicy, repeated("version: 1\npatterns:\n", 495, "  p#: a{1000}\n", ""), ""},
	{"policy: 4 MiB of comments", readsPolicy, func() string { return "version: 1\n" + strings.Repeat("#\n #\n\n", 4*mib/6-10) }, ""},
	{"policy: a pattern of 85,000 classes", readsPolicy, repeated("version: 1\npatterns:\n  p: ", 85_000, `\pL`, ""), "patterns: p:"},
	{"policy: 1.5 million values", readsPolicy, repeated("{", 749_000, "a,", "}"), "already defined"},
	{"policy: 490,000 faults", readsPolicy, repeated(policyStart, 700, "- {"+repeated("", 700, "k#,", "")()+"}\n", ""), "unknown key"},
	{"policy: 100,000 rules", readsPolicy, repeated(policyStart, 100_000, "- {mask: {}, hash: {}}\n", ""), "want at most 1000"},
	{"policy: 2 million values", readsPolicy, repeated("rules: [", 2*mib-10, "a,", "]"), "marks that may start a value"},
	{"policy: a map of 290,000 keys", readsPolicy, repeated("retention:\n", 290_000, "  c#: 3d\n", ""), "keys in maps of over"},
	{"policy: over 4 MiB", readsPolicy, repeated("", 4*mib+1, "\n", ""), "larger than 4 MiB"},
	{"10,000 tasks in 4 MiB", readsTasks, repeated("tasks:\n", 10_000, rollupTask, ""), ""},
	{"10,000 tasks in 60 MiB by alias", readsTasks, repeated("tasks:\n- &t {name: t, kind: w3c_logs, url: ., every: 1h, owner: "+strings.Repeat("a", 6<<10)+"}\n", 9999, "- {<<: *t, name: t#}\n", ""), ""},
	{"100,000 tasks", readsTasks, repeated("tasks:\n", 100_000, "- {kind: w3c_logs}\n", ""), "the limit is 10000"},
	{"1,000 alert rules in 4 MiB", readsRules, repeated("rules:\n", 1000, "- {name: r#, every: 1h, above: 1, sql: SELECT 1 AS value -- "+strings.Repeat("x", 4000)+"}\n", ""), ""},
	{"100,000 alert rules", readsRules, repeated("rules:\n", 100_000, "- {}\n", ""), "1000"},
	{"200 dashboards of 60 panels", readsDashboards, repeated("dashboards:\n", 200, "- name: d#\n  panels:\n"+repeated("", 60, "  - {title: p#, type: table, sql: SELECT 1 -- "+strings.Repeat("x", 280)+"}\n", "")(), ""), ""},
	{"201 dashboards", readsDashboards, repeated("dashboards:\n", 201, "- {}\n", ""), "want at most 200"},
	{"20,000 groups of 33 people", readsWorkflows, repeated("groups:\n", 20_000, "  g#: ["+strings.Repeat("a,", 33)+"]\n", ""), ""},
	{"20,001 groups", readsWorkflows, repeated("groups:\n", 20_001, "  g#: []\n", ""), "keys in maps of over"},

	{"backtest: 3 million rows in 31 MiB", backtests, repeated("", 3_000_000, "#0,1\n", ""), ""},
	{"backtest: 1,000 rows of 16,384 columns", backtests, repeated("", 1000, "#"+strings.Repeat(",1", 16_383)+"\n", ""), ""},
	{"backtest: rows of 1 MiB of commas", backtests, repeated("", 31, "#,1"+strings.Repeat(",", mib-10)+"\n", ""), ""},
	{"backtest: 16,385 columns", backtests, repeated("1", 16_384, ",1", ""), "more than 16384 columns"},
	{"backtest: 8 million rows", backtests, repeated("", 8*mib, "1,1\n", ""), "more than 3000000 rows"},
	{"backtest: a row of 32 MiB", backtests, repeated("", 32*mib, ",", ""), "longer than 1 MiB"},
	{"backtest: over 32 MiB", backtests, repeated("", 32*mib+1, "1", ""), "larger than 32 MiB"},

	{"send: a line of 256 MiB", sends, repeated("", 256*mib, "x", ""), ""},
	{"send: 4 million short lines", sends, repeated("", 4*mib, "x\n", ""), ""},
	{"send: JSON of 249,000 keys", sends, repeated("{", 249_000, `"#":1,`, `"a":1}`), ""},
	{"send: JSON of 8 million values", sends, repeated(`{"a":[`, 8*mib-1000, "1,", "1]}"), ""},
	{"send: JSON 15 million levels deep", sends, repeated(`{"a":`, 15*mib, "[", ""), ""},

	{"replay: a letter of 20 MiB", strings.Fields("replay --otlp $SERVER input"), func() string { return letterOfSize(20 * mib) }, ""},
	{"replay: a file of 300,000 letters", strings.Fields("replay --list input"), repeated("", 300_000, letterOfSize(1), ""), ""},
	{"query: a row of 32 MiB", []string{"query", "--lake", ".", "SELECT repeat('x', 32 << 20)"}, nil, ""},
	{"query: 5 million rows", []string{"query", "--lake", ".", "FROM range(5000000)"}, nil, ""},
	{"profile: 10,000 rows of 500 long texts", strings.Fields("profile --source source.db --include main.wide"), nil, ""},
	{"profile: 10,000 texts of 64 KiB", strings.Fields("profile --source source.db --include main.long"), nil, ""},
}

var rollupTask = `- name: t#
  kind: rollup
  every: 1h
  query: SELECT service, count(*) AS n, min(time) AS a, max(time) AS b FROM logs GROUP BY ALL
  metrics:
` + repeated("", 4, "  - {name: page.requests.m#, value: n, type: sum, monotonic: true}\n", "")()

// The commands that read a spool or a lake are run on what a killed writer leaves of some strains.
var (
	lakeStrains = []string{
		"records of 16 MiB", allEscapes, "records of 500,000 keys and values", "a million fields in 50 services", "records in 5,000 hours",
		"2,000 services of 200 fields", "2,000 services of 200 fields, 8 keys of 128 bytes deep",
	}
	afterACrash = []ordeal{
		{name: "spool status", args: strings.Fields("spool status spool")},
		{name: "spool drain", args: strings.Fields("spool drain spool")},
		{name: "schema list", args: strings.Fields("schema list --state state.db")},
		{name: "schema rebuild", args: strings.Fields("schema rebuild --lake lake --state new.db")},
		{name: "query", args: []string{"query", "--lake", "lake", "SELECT max(length(body)), max(length(attributes)) FROM logs"}},
		{name: "audit", args: strings.Fields("audit --lake lake")},
		{name: "lake compact", args: strings.Fields("lake compact --lake lake")},
		{name: "lake erase", args: append(strings.Fields("lake erase --lake lake --table logs --where"),
			"hash(id) % if(length(concat(body, attributes)) > 1e6, 2, 100) = 0")}, // half of the few large records
		{name: "lake expire", args: strings.Fields("lake expire --lake lake --policy input"), input: func() string { return "version: 1\nretention: {default: 1h}\n" }},
	}
)

// commandLimits gives the peak memory at each limit of a live document or a command, and just past it.
func (b bench) commandLimits() error {
	site, err := b.newSite()
	if err != nil {
		return err
	}
	defer site.remove()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer server.Close()
	receiver, endpoint, err := site.startCollector(receivePipeline.config)
	if err != nil {
		return err
	}
	defer func() { _ = receiver.Kill() }()
	if err := writeSource(filepath.Join(site.folder, "source.db")); err != nil {
		return err
	}
	site.env = []string{"SERVER=" + server.URL, "RECEIVER=" + endpoint}
	for _, l := range commandLimits {
		b.try(l.name, small, func() (usage, error) { return site.run(ordeal{args: l.args, input: l.input, refusal: l.refusal}) })
	}
	err = b.sparkLimits(site)
	for _, s := range strains {
		if slices.Contains(lakeStrains, s.name) && err == nil {
			ordeals := slices.Clone(afterACrash)
			if s.name == allEscapes { // DuckDB holds several values of 96 MiB at once
				ordeals[slices.IndexFunc(ordeals, func(o ordeal) bool { return o.name == "lake erase" })].in = 3 * small
			}
			err = b.series(s.name, nil, func(site ordealSite) error { return site.crashAfter(s) }, ordeals)
		}
	}
	return err
}

func (site ordealSite) crashAfter(s strain) error {
	writer, endpoint, err := site.startCollector(fullPipeline.config)
	if err != nil {
		return err
	}
	_, err = sendFrames(endpoint, s.connections, s.frames, s.within)
	return errors.Join(err, writer.Kill())
}

func collectorWith(config string) []string {
	const least = "yaml:{extensions: {state: }, receivers: {fluent_forward: {endpoint: '${env:FORWARD}'}}, exporters: {nop: }, " +
		"service: {extensions: [state], pipelines: {logs: {receivers: [fluent_forward], exporters: [nop]}}}}"
	return []string{"--config", least, "--config", noMetrics, "--config", "yaml:{" + config + "}"}
}

func collectorOf(receiver, settings string) []string {
	return collectorWith(fmt.Sprintf("receivers: {%s: {%s}}, service: {pipelines: {logs: {receivers: [%[1]s]}}}", receiver, settings))
}

// repeated gives a part many times between a start and an end, with its number for the first #.
func repeated(start string, times int, part, end string) func() string {
	return func() string {
		before, after, isNumbered := strings.Cut(part, "#")
		if !isNumbered {
			return start + strings.Repeat(part, times) + end
		}
		var parts strings.Builder
		for n := range times {
			fmt.Fprintf(&parts, "%s%d%s", before, n, after)
		}
		return start + parts.String() + end
	}
}

func letterOfSize(size int) string {
	return `{"version":1,"signal":"logs","encoding":"otlp_proto","reason":"refused","value":"` + base64.StdEncoding.EncodeToString(make([]byte, size)) + "\"}\n"
}

// writeSource makes tables with a row more than a sample takes. Their texts are computed, so the file is small.
func writeSource(path string) error {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	_, err = db.Exec(repeated("CREATE TABLE wide (n INT", 500, ", c# TEXT AS (n || hex(zeroblob(150)))", ");")() + `
		CREATE TABLE long (n INT, c TEXT AS (n || hex(zeroblob(32768))));
		INSERT INTO wide WITH RECURSIVE r(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r WHERE n < 10000) SELECT n FROM r;
		INSERT INTO long SELECT n FROM wide`)
	return errors.Join(err, db.Close())
}
