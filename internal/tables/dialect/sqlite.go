package dialect

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fresnel/fresnel/internal/source"
)

type sqlite struct{ *source.Source }

func (sqlite) Schemas(context.Context) ([]string, error) { return []string{"main"}, nil }

const sqliteColumns = `
SELECT t.name, c.name, c.type, c."notnull" OR c.pk AND lower(c.type) = 'integer',
	c.pk OR c.name IN (SELECT "from" FROM pragma_foreign_key_list(t.name))
FROM sqlite_schema t, pragma_table_xinfo(t.name) c WHERE c.hidden <> 1 AND %s ORDER BY t.name, c.cid`

func (s sqlite) Tables(ctx context.Context, _ []string) ([]Table, error) {
	var all listing
	err := s.Query(ctx, `SELECT name, CASE WHEN type = 'table' AND rootpage = 0 THEN 'virtual table' ELSE type END
		FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY 1`,
		func(row source.Row) { all.add(Table{Schema: "main", Name: row[0].String, Kind: row[1].String}) })
	if err != nil {
		return nil, err
	}
	addColumns := func(which string) error {
		return s.Query(ctx, fmt.Sprintf(sqliteColumns, which), func(row source.Row) {
			if t := all.find("main", row[0].String); t != nil {
				t.Columns = append(t.Columns, Column{Name: row[1].String, Type: row[2].String, Class: sqliteClass(row[2].String), NotNull: row[3].String == "1", Key: row[4].String == "1"})
			}
		})
	}
	if err := addColumns("t.type = 'table' AND t.rootpage > 0"); err != nil {
		return nil, err
	}
	// One view of a table that is gone would fail a query for them all.
	for i, t := range all.tables {
		if t.Kind == "table" {
			continue
		}
		err := addColumns("t.type <> 'trigger' AND t.name = " + doubling("'")(t.Name))
		if source.IsFault(err) {
			all.tables[i].Skip = err.Error()
		} else if err != nil {
			return nil, err
		}
	}
	return all.tables, nil
}

// sqliteClass follows the rules of type affinity, after the names by which people mean a time or a truth.
func sqliteClass(declared string) Class {
	declared = strings.ToLower(declared)
	for _, rule := range []struct {
		class Class
		parts []string
	}{
		{Time, []string{"datetime", "timestamp"}},
		{Date, []string{"date"}},
		{Boolean, []string{"bool"}},
		{Label, []string{"uuid"}},
		{Other, []string{"point", "interval"}},
		{Integer, []string{"int"}},
		{Text, []string{"char", "clob", "text", "string"}},
		{Float, []string{"real", "float", "double"}},
		{Decimal, []string{"num", "dec"}},
	} {
		if slices.ContainsFunc(rule.parts, func(part string) bool { return strings.Contains(declared, part) }) {
			return rule.class
		}
	}
	if declared == "" || declared == "any" {
		return Text
	}
	return Other
}

func (sqlite) Syntax() *Syntax { return &sqliteSyntax }

const (
	// Any column can hold any type.
	sqliteNumber = "CASE WHEN typeof(%[1]s) IN ('integer', 'real') AND %[1]s - %[1]s = 0 THEN %[1]s * 1e0 END"
	// A time is ISO 8601 text, a Julian day, or seconds or milliseconds since 1970. SQLite would put "12:30" in the year 2000.
	sqliteInstant = "CASE WHEN typeof(%[1]s) IN ('integer', 'real') AND %[1]s > 1e11 THEN CAST(%[1]s / 1000 AS INTEGER)" +
		" WHEN substr(%[1]s, 3, 1) <> ':' THEN unixepoch(%[1]s, 'auto') END"
)

var sqliteSyntax = Syntax{
	Quote:          doubling("`"), // in double quotes, the name of a column that is gone would be taken for text
	From:           func(t Table) string { return "main." + doubling("`")(t.Name) },
	MostAggregates: 500,

	Present: "CASE WHEN %[1]s IS NOT NULL THEN 1 END",
	Text:    "CAST(%[1]s AS TEXT)",
	Exact:   "%[1]s COLLATE BINARY",
	Length:  "length(%[1]s)",
	Match:   "fresnel_match(%[1]s, '%[2]s')",
	Digest:  "fresnel_sha256(%[1]s)",
	Finite:  map[Class]Template{Integer: sqliteNumber, Decimal: sqliteNumber, Float: sqliteNumber},

	Instant:     map[Class]Template{Time: sqliteInstant, Date: sqliteInstant, Text: sqliteInstant, Integer: sqliteInstant, Float: sqliteInstant, Decimal: sqliteInstant},
	TimeLiteral: func(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) },
	Epoch:       "%[1]s",

	Mean:       scaled("avg"),
	Deviation:  scaled("fresnel_deviation"),
	Percentile: "fresnel_percentile(%[1]s, %[2]s)",
	List:       "substr(group_concat(DISTINCT %[1]s), 1, 4096)",
}
