// Package warehouse has the table profiler's scenarios that every kind of source must pass.
package warehouse

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite" // the driver

	"github.com/fresnel/fresnel/test/harness"
)

// Warehouse is one database: a test fills it through DB, and the product reads it at URL.
type Warehouse struct {
	*harness.Site
	DB  *sql.DB
	URL string
	// TimeType is its name for a date with a time of day.
	TimeType string

	t *testing.T
}

// Open gives a warehouse with a site of its own.
func Open(t *testing.T, driver, dsn, url, timeType string) *Warehouse {
	db, err := sql.Open(driver, dsn)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return &Warehouse{Site: harness.NewSite(t), DB: db, URL: url, TimeType: timeType, t: t}
}

// NewSQLite gives an empty one.
func NewSQLite(t *testing.T) *Warehouse {
	path := filepath.Join(t.TempDir(), "source.db")
	return Open(t, "sqlite", path, path, "datetime")
}

// Exec runs a script.
func (w *Warehouse) Exec(script string) {
	w.t.Helper()
	_, err := w.DB.ExecContext(w.t.Context(), script)
	require.NoError(w.t, err)
}

// Hold runs a script in a session that lasts until release is called, or the test ends.
func (w *Warehouse) Hold(script, undo string) (release func()) {
	w.t.Helper()
	conn, err := w.DB.Conn(w.t.Context())
	require.NoError(w.t, err)
	w.t.Cleanup(func() { conn.Close() })
	_, err = conn.ExecContext(w.t.Context(), script)
	require.NoError(w.t, err)
	return func() {
		_, err := conn.ExecContext(w.t.Context(), undo)
		require.NoError(w.t, err)
	}
}

// Number runs a query for one.
func (w *Warehouse) Number(query string) (n int) {
	w.t.Helper()
	require.NoError(w.t, w.DB.QueryRowContext(w.t.Context(), query).Scan(&n))
	return n
}

func (w *Warehouse) insert(table string, rows []string) {
	w.t.Helper()
	w.Exec(fmt.Sprintf("INSERT INTO %s VALUES (%s)", table, strings.Join(rows, "), (")))
}

func literal(t time.Time) string { return t.UTC().Format("'2006-01-02 15:04:05'") }

// Report is what `fresnel profile --json --measure` printed.
type Report struct {
	harness.Result
	Tables map[string]Table // by name
}

// Table is one in a report.
type Table struct {
	Schema, Name, Kind, Status, Reason string

	Sampled  int    `json:"sampled_rows"`
	Measured int    `json:"measured_rows"`
	Created  string `json:"created_column"`
	Columns  []Column
}

// Column is one of a table's.
type Column struct {
	Name, Reason string
	Suggestions  []struct{ Kind string }
	Metrics      Figures
	Failed       map[string]string `json:"failed_metrics"`
}

// Figures are a column's metrics, by name.
type Figures map[string]float64

// Profile measures the warehouse. No metric may fail.
func (w *Warehouse) Profile(flags ...string) Report {
	w.t.Helper()
	r := Report{Tables: map[string]Table{}}
	r.Result = w.Run(harness.Fresnel, "", append([]string{"profile", "--source", w.URL, "--json", "--measure"}, flags...)...)
	require.Zero(w.t, r.Status, r.Stderr)
	var printed struct{ Tables []Table }
	require.NoError(w.t, json.Unmarshal([]byte(r.Stdout), &printed))
	for _, t := range printed.Tables {
		r.Tables[t.Name] = t
		for _, c := range t.Columns {
			require.Empty(w.t, c.Failed, "%s.%s", t.Name, c.Name)
		}
	}
	return r
}

// Outcomes says of each table "N rows", or why it was not measured.
func (r Report) Outcomes() map[string]string {
	outcomes := map[string]string{}
	for name, t := range r.Tables {
		if outcomes[name] = t.Reason; t.Status == "profiled" && t.Reason == "" {
			outcomes[name] = fmt.Sprint(t.Measured, " rows")
		}
	}
	return outcomes
}

// Column is zero if the table has none of that name.
func (t Table) Column(name string) Column {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i]
	}
	return Column{}
}

// Kinds gives each column's suggestions, sorted and with spaces between.
func (t Table) Kinds() map[string]string {
	all := map[string]string{}
	for _, c := range t.Columns {
		var kinds []string
		for _, s := range c.Suggestions {
			kinds = append(kinds, s.Kind)
		}
		slices.Sort(kinds)
		all[c.Name] = strings.Join(kinds, " ")
	}
	return all
}
