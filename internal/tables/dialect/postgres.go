package dialect

import (
	"context"
	"fmt"

	"github.com/fresnel/fresnel/internal/source"
)

type postgres struct{ *source.Source }

func (p postgres) Schemas(ctx context.Context) ([]string, error) {
	return names(ctx, p.Source, `SELECT nspname FROM pg_catalog.pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' ORDER BY 1`)
}

// postgresTables asks for no size or default, since either waits for a table's lock. A type is known
// by its OID, as anyone may name one "money"; a domain counts as the type beneath it.
const postgresTables = `
WITH RECURSIVE domains (domain, base) AS (
	SELECT oid, typbasetype FROM pg_catalog.pg_type WHERE typtype = 'd'
	UNION ALL
	SELECT d.domain, t.typbasetype FROM domains d JOIN pg_catalog.pg_type t ON t.oid = d.base AND t.typtype = 'd'
), bases AS MATERIALIZED (
	SELECT d.* FROM domains d JOIN pg_catalog.pg_type t ON t.oid = d.base AND t.typtype <> 'd'
)
SELECT n.nspname, c.relname, c.relkind::text,
	CASE WHEN c.relispartition THEN (SELECT p.relname FROM pg_catalog.pg_class p JOIN pg_catalog.pg_inherits i ON i.inhparent = p.oid WHERE i.inhrelid = c.oid) END,
	a.attname, pg_catalog.format_type(a.atttypid, a.atttypmod),
	CASE WHEN t.oid IN (20, 21, 23) THEN 'integer'
		WHEN t.oid IN (700, 701) THEN 'float'
		WHEN t.oid IN (790, 1700) THEN 'decimal'
		WHEN t.oid = 16 THEN 'boolean'
		WHEN t.oid IN (1114, 1184) THEN 'time'
		WHEN t.oid = 1082 THEN 'date'
		WHEN t.oid IN (650, 774, 829, 869, 2950) OR t.typtype = 'e' THEN 'label'
		WHEN t.typcategory = 'S' THEN 'text'
		ELSE 'other' END,
	a.attnotnull::int, (a.attnum = ANY (k.keys))::int
FROM pg_catalog.pg_namespace n
JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relkind IN ('r', 'p', 'v', 'm', 'f')
CROSS JOIN LATERAL (SELECT array_agg(key) AS keys FROM pg_catalog.pg_constraint, unnest(conkey) key WHERE conrelid = c.oid AND contype IN ('p', 'f')) k
LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN bases b ON b.domain = a.atttypid
LEFT JOIN pg_catalog.pg_type t ON t.oid = coalesce(b.base, a.atttypid)
WHERE n.nspname IN (%s)
ORDER BY c.oid, a.attnum`

var postgresKinds = map[string]string{"r": "table", "p": "partitioned table", "v": "view", "m": "materialized view", "f": "foreign table"}

func (p postgres) Tables(ctx context.Context, schemas []string) ([]Table, error) {
	var all listing
	err := p.Query(ctx, fmt.Sprintf(postgresTables, list(schemas, doubling("'"))), func(row source.Row) {
		schema, name, kind, parent := row[0].String, row[1].String, row[2].String, row[3]
		if all.find(schema, name) == nil {
			t := Table{Schema: schema, Name: name, Kind: postgresKinds[kind]}
			if parent.Valid {
				t.Kind, t.Skip = "partition", "it is a partition of "+parent.String+", where its rows are counted"
			} else if kind == "f" {
				t.Skip = "it is a foreign table, and reading it would load another server"
			}
			all.add(t)
		}
		if t := all.find(schema, name); row[4].Valid {
			t.Columns = append(t.Columns, Column{Name: row[4].String, Type: row[5].String, Class: Class(row[6].String), NotNull: row[7].String == "1", Key: row[8].String == "1"})
		}
	})
	return all.tables, err
}

func (postgres) Syntax() *Syntax { return &postgresSyntax }

var postgresSyntax = Syntax{
	Quote: doubling(`"`),
	From: func(t Table) string {
		name := doubling(`"`)(t.Schema) + "." + doubling(`"`)(t.Name)
		if t.Kind == "table" {
			return "ONLY " + name // a table that inherits from it is counted by itself
		}
		return name
	},
	MostAggregates: 1000, // of 1,664 targets

	Present: "nullif(num_nonnulls(%[1]s), 0)", // IS NULL looks inside a composite
	Text:    "%[1]s::text",
	Exact:   `%[1]s COLLATE "C"`,
	Length:  "length(%[1]s)",
	Match:   `%[1]s COLLATE "C" ~ '%[2]s'`,
	Digest:  "encode(sha256(convert_to(%[1]s, 'UTF8')), 'hex')",
	Finite: map[Class]Template{
		Integer: "%[1]s",
		Decimal: "CASE WHEN %[1]s::numeric - %[1]s::numeric = 0 THEN %[1]s::numeric END",
		Float:   "CASE WHEN %[1]s - %[1]s = 0 THEN %[1]s END",
	},
	Instant:     map[Class]Template{Time: "%[1]s", Date: "%[1]s"},
	TimeLiteral: timestamp,
	Epoch:       "CASE WHEN isfinite(%[1]s) THEN floor(extract(epoch FROM %[1]s)) END",

	Mean:       "avg(%[1]s::numeric)",
	Deviation:  "stddev_pop(%[1]s::numeric * 1.00000000)", // or that of large integers is rounded to a whole number
	Percentile: "percentile_disc(%[2]s) WITHIN GROUP (ORDER BY %[1]s)",
	List:       "left(string_agg(DISTINCT %[1]s, ','), 4096)",
}
