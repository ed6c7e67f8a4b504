package profile

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/tables/dialect"
)

var now = time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)

// shop is an indexed SQLite file.
type shop struct {
	*Profiler
	t      *testing.T
	path   string
	db     *sql.DB
	tables map[string]dialect.Table
}

func newShop(t *testing.T, script string) *shop {
	s := &shop{t: t, path: filepath.Join(t.TempDir(), "shop.db"), tables: map[string]dialect.Table{}}
	var err error
	s.db, err = sql.Open("sqlite", s.path+"?_pragma=synchronous(off)")
	require.NoError(t, err)
	t.Cleanup(func() { s.db.Close() })
	s.exec(script)
	s.allow(1000)
	require.NoError(t, s.Index(t.Context(), Filter{}, func(_ []string, tables []dialect.Table) error {
		for _, table := range tables {
			s.tables[table.Name] = table
		}
		return nil
	}))
	return s
}

// allow makes any further query than these an error.
func (s *shop) allow(queries int) {
	limits := source.DefaultLimits()
	limits.QueryBudget = queries
	opened, err := source.Open(s.path, limits)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { opened.Close() })
	s.Profiler = New(opened)
}

func (s *shop) exec(script string) {
	_, err := s.db.ExecContext(s.t.Context(), script)
	require.NoError(s.t, err)
}

func (s *shop) profile(table string) *Profile {
	p, err := s.Profile(s.t.Context(), s.tables[table], "", now)
	require.NoError(s.t, err)
	return p
}

// filled is a script for a table t, whose values are SQL of i, from 0 up.
func filled(columns string, rows int, values string) string {
	return fmt.Sprintf(`CREATE TABLE t (%s); WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %d) INSERT INTO t SELECT %s FROM n;`, columns, rows, values)
}

func pattern(t *testing.T, text string) (p Pattern) {
	require.NoError(t, p.UnmarshalText([]byte(text)))
	return p
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, schema, table string
		matches, coversSchema  bool
	}{
		{"sales", "Sales", "orders", true, true},
		{"sales.*", "sales", "a.b", true, true},
		{"sales", "sales_eu", "orders", false, false},
		{"orders", "sales", "orders", false, false},
		{"*.order?", "sales", "orders", true, false},
		{"*.order?", "sales", "order", false, false},
		{"a.b.c", "a.b", "c", true, false},
		{"a.b.c", "a", "b.c", true, false},
		{"a.b", "a.b", "c", true, true},
		{`(x)+\.[é]`, `(x)+\`, "[É]", true, false},
	} {
		patterns, table := []Pattern{pattern(t, c.pattern)}, dialect.Table{Schema: c.schema, Name: c.table}
		assert.Equal(t, c.matches, Filter{Include: patterns}.Keeps(table), c)
		assert.Equal(t, !c.matches, Filter{Exclude: patterns}.Keeps(table), c)
		assert.Equal(t, c.coversSchema, Filter{Exclude: patterns}.omitsSchema(c.schema), c)
		assert.False(t, c.matches && Filter{Include: patterns}.omitsSchema(c.schema), c)
	}
	assert.True(t, Filter{Include: []Pattern{pattern(t, "sales.orders")}}.omitsSchema("staff"))
	assert.ErrorContains(t, new(Pattern).UnmarshalText([]byte(" ")), "a pattern is empty")
}

func TestIndex(t *testing.T) {
	s := newShop(t, `CREATE TABLE "it's" (id INTEGER PRIMARY KEY AUTOINCREMENT, boss INT REFERENCES "it's", name VARCHAR(9) NOT NULL, photo BLOB);
		CREATE VIEW fine AS SELECT name FROM "it's"; CREATE VIEW broken AS SELECT * FROM gone`)
	assert.Equal(t, map[string]dialect.Table{
		"it's": {Schema: "main", Name: "it's", Kind: "table", Columns: []dialect.Column{
			{Name: "id", Type: "INTEGER", Class: dialect.Integer, NotNull: true, Key: true},
			{Name: "boss", Type: "INT", Class: dialect.Integer, Key: true},
			{Name: "name", Type: "VARCHAR(9)", Class: dialect.Text, NotNull: true},
			{Name: "photo", Type: "BLOB", Class: dialect.Other},
		}},
		"fine":   {Schema: "main", Name: "fine", Kind: "view", Columns: []dialect.Column{{Name: "name", Type: "VARCHAR(9)", Class: dialect.Text}}},
		"broken": {Schema: "main", Name: "broken", Kind: "view", Skip: "no such table: main.gone"},
	}, s.tables)
}
