package dialect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fresnel/fresnel/internal/source"
)

type mysql struct{ *source.Source }

// Schemas gives only the database that the URL names, if it names one.
func (m mysql) Schemas(ctx context.Context) ([]string, error) {
	return names(ctx, m.Source, `SELECT schema_name FROM information_schema.schemata WHERE schema_name = database()
		OR database() IS NULL AND schema_name NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys') ORDER BY 1`)
}

var mysqlClasses = map[string]Class{
	"char": Text, "varchar": Text, "tinytext": Text, "text": Text, "mediumtext": Text, "longtext": Text,
	"enum": Label, "uuid": Label, "inet4": Label, "inet6": Label,
	"tinyint": Integer, "smallint": Integer, "mediumint": Integer, "int": Integer, "bigint": Integer, "year": Integer,
	"decimal": Decimal, "float": Float, "double": Float,
	"datetime": Time, "timestamp": Time, "date": Date,
}

// Tables joins in Go, because MariaDB would read every table's definition to join these views.
func (m mysql) Tables(ctx context.Context, schemas []string) ([]Table, error) {
	var all listing
	within := " WHERE table_schema IN (" + list(schemas, func(name string) string { return doubling("'")(strings.ReplaceAll(name, `\`, `\\`)) }) + ")"
	err := m.Query(ctx, "SELECT table_schema, table_name, table_type FROM information_schema.tables"+within, func(row source.Row) {
		t := Table{Schema: row[0].String, Name: row[1].String, Kind: "table"}
		if row[2].String == "VIEW" {
			t.Kind = "view"
		}
		if slices.Contains(schemas, t.Schema) && row[2].String != "SEQUENCE" { // IN ignores letter case
			all.add(t)
		}
	})
	if err != nil {
		return nil, err
	}
	keys := map[[3]string]bool{}
	err = m.Query(ctx, "SELECT table_schema, table_name, column_name FROM information_schema.key_column_usage"+within+
		" AND (constraint_name = 'PRIMARY' OR referenced_table_name IS NOT NULL)",
		func(row source.Row) { keys[[3]string{row[0].String, row[1].String, row[2].String}] = true })
	if err != nil {
		return nil, err
	}
	err = m.Query(ctx, "SELECT table_schema, table_name, column_name, column_type, data_type, is_nullable FROM information_schema.columns"+within+
		" ORDER BY ordinal_position", func(row source.Row) {
		c := Column{Name: row[2].String, Type: row[3].String, Class: cmp.Or(mysqlClasses[row[4].String], Other), NotNull: row[5].String == "NO"}
		if c.Type == "tinyint(1)" || c.Type == "bit(1)" {
			c.Class = Boolean
		}
		if t := all.find(row[0].String, row[1].String); t != nil {
			c.Key = keys[[3]string{t.Schema, t.Name, c.Name}]
			t.Columns = append(t.Columns, c)
		}
	})
	return all.tables, err
}

func (mysql) Syntax() *Syntax { return &mysqlSyntax }

var mysqlSyntax = Syntax{
	Quote:          doubling("`"),
	From:           func(t Table) string { return doubling("`")(t.Schema) + "." + doubling("`")(t.Name) },
	MostAggregates: 400,
	MostRanks:      40, // of 127 windows

	Present: "CASE WHEN %[1]s IS NOT NULL THEN 1 END",
	Text:    "CONVERT(%[1]s USING utf8mb4)",
	Exact:   "CAST(%[1]s AS BINARY)", // collations ignore letter case and trailing spaces
	Length:  "char_length(%[1]s)",
	Match:   "%[1]s COLLATE utf8mb4_bin REGEXP '%[2]s(?![[:space:]])'", // its $ would pass over a last line break
	Digest:  "sha2(%[1]s, 256)",
	Finite:  map[Class]Template{Integer: "(%[1]s + 0e0)", Decimal: "(%[1]s + 0e0)", Float: "(%[1]s + 0e0)"},

	Instant:     map[Class]Template{Time: "%[1]s", Date: "%[1]s"},
	TimeLiteral: timestamp,
	Epoch:       "(to_seconds(%[1]s) - 62167219200e0)", // null for a zero date; a double, as decimal division rounds

	Mean:      scaled("avg"),
	Deviation: scaled("stddev_pop"),
	Rank:      "cume_dist() OVER (PARTITION BY %[2]s, %[1]s IS NULL ORDER BY %[1]s)",
	List:      "group_concat(DISTINCT %[1]s)",
}
