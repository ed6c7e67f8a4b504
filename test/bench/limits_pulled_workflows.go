package main

import (
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	tooManyNames = "names take over"
	bareTask     = `{"task_id":"#","pool":null,"class_ref":null,"retries":0,"execution_timeout":null`
)

var workflowErrands = []errand{
	{name: "directory: 64 MiB of 100,000 people", play: func(s *stage) error {
		return s.govern(fleet{people: "login,email,status,leaving date,notes\n" + numbered(100_000, "user#,user#@example.com,active,2099-01-01,"+xs(615)+"\n")})
	}},
	{name: "directory: 500,000 names", play: func(s *stage) error { return s.govern(fleet{people: numbered(500_000, "first.last#@example.com\n")}) }},
	{name: "directory: 890,000 of the shortest names", play: func(s *stage) error { return s.govern(fleet{people: numbered(890_000, "#\n")}) }},
	{name: "directory: 25,000 names of 1,000 bytes, in 64 MiB", play: func(s *stage) error {
		return s.govern(fleet{people: "login,notes\n" + numbered(25_000, xs(995)+"#,"+xs(1680)+"\n")})
	}},
	{name: "directory: 64 MiB of short names", refusal: tooManyNames, play: func(s *stage) error { return s.govern(fleet{people: filling(64*mib, "#\n")}) }},
	{name: "directory: 64 MiB of long names", refusal: tooManyNames, play: func(s *stage) error { return s.govern(fleet{people: filling(64*mib, xs(1000)+"#\n")}) }},
	{name: "directory: 64 MiB of one name and its dates", refusal: tooManyNames, play: func(s *stage) error {
		return s.govern(fleet{people: "login,last day\n" + strings.Repeat("a,20990101\n", 6_100_000)})
	}},
	{name: "directory: a row of 64 MiB", refusal: "longer than", play: func(s *stage) error { return s.govern(fleet{people: strings.Repeat(",", 64*mib)}) }},
	{name: "directory: past 64 MiB", refusal: "larger than 64 MiB", play: func(s *stage) error { return s.govern(fleet{people: xs(64*mib + 1)}) }},
	{name: "Airflow: 8 sources of 64 MiB", play: func(s *stage) error { return s.govern(fleet{source: strings.Repeat(xs(62)+`\n`, mib-1)}) }},
	{name: "Airflow: 8 lists of 64 MiB of tasks", play: func(s *stage) error {
		return s.govern(fleet{tasks: filling(64*mib-200, bareTask+`,"doc_md":"`+xs(1200)+`"},`)})
	}},
	{name: "Airflow: 8 lists of 100,000 short tasks", play: func(s *stage) error { return s.govern(fleet{tasks: numbered(100_000, bareTask+"},")}) }},
	{name: "Airflow: 8 tasks of 64 MiB of keys", refusal: "more than 100000 members", play: func(s *stage) error {
		return s.govern(fleet{tasks: "{" + filling(64*mib-100, `"#":0,`) + `"":0},`})
	}},
	{name: "Airflow: 8 lists of 64 MiB of zeros", refusal: "more than 100000 members", play: func(s *stage) error {
		return s.govern(fleet{tasks: strings.Repeat("0,", 32*mib-100)})
	}},
	{name: "Airflow: 8 lists past 64 MiB", refusal: "larger than 64", play: func(s *stage) error { return s.govern(fleet{tasks: xs(64 * mib)}) }},
	{name: "Airflow: a DAG of 10,001 runs", play: func(s *stage) error { return s.govern(fleet{runs: 10_001}) }},
}

// fleet is what a stand-in for Airflow says of each of its 8 DAGs, and the directory.
type fleet struct {
	people, source string
	ldap           string // the directory's setting, in place of people
	tasks          string // each with a comma after it
	runs           int    // of the first DAG
}

// govern waits for two cycles, since the second holds the stored directory beside the one that it reads.
func (s *stage) govern(f fleet) error {
	list := func(key, items string, total int) string {
		return fmt.Sprintf(`{%q:[%s],"total_entries":%d}`, key, strings.TrimSuffix(items, ","), total)
	}
	const dag = `{"dag_id":"d#","is_paused":false,"is_stale":false,"owners":["a"],"tags":[],"timetable_summary":null,"next_dagrun_run_after":null},`
	source, tasks := `{"content":"`+f.source+`"}`, list("tasks", f.tasks, min(1, len(f.tasks)))
	var cycles atomic.Int32
	url := s.serve(func(r *http.Request) string {
		switch path.Base(r.URL.Path) {
		case "dags":
			if r.URL.Query().Has("offset") {
				cycles.Add(1)
			}
			return list("dags", numbered(8, dag), 8)
		case "tasks":
			return tasks
		case "dagVersions":
			return list("dag_versions", "", 0)
		case "dagRuns":
			page, total := f.runsFor(r)
			return list("dag_runs", page, total)
		}
		return source
	})
	directory := f.ldap
	if f.people != "" {
		s.write("people.csv", f.people)
		directory = "file: people.csv"
	}
	if err := s.pull("workflow_guard", fmt.Sprintf("{airflow: {endpoint: %q, token: t}, interval: 1s, directory: {%s}}", url, directory), "logs", "metrics", "traces"); err != nil {
		return err
	}
	return s.WaitFor("two cycles", func() bool { return cycles.Load() > 2 })
}

// runsFor gives a page of runs that are a minute apart, and too old to be traced.
func (f fleet) runsFor(r *http.Request) (page string, total int) {
	query, first := r.URL.Query(), 0
	if query.Has("updated_at_gte") || !strings.Contains(r.URL.Path, "~") {
		return "", 0
	}
	epoch := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	if since, err := time.Parse(time.RFC3339, query.Get("run_after_gte")); err == nil {
		first = int(since.Sub(epoch).Minutes())
	}
	offset, _ := strconv.Atoi(query.Get("offset")) // the guard always gives one
	for n := first + offset; n < min(first+offset+100, f.runs); n++ {
		page += fmt.Sprintf(`{"dag_id":"d0","dag_run_id":"%d","run_type":"scheduled","state":"success","run_after":%[2]q,"queued_at":null,"start_date":%[2]q,"end_date":%[2]q},`,
			n, epoch.Add(time.Duration(n)*time.Minute).Format(time.RFC3339))
	}
	return page, f.runs - first
}
