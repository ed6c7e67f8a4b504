//go:build integration

package spark

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/tables/dialect"
)

func (s *server) testIceberg(t *testing.T) {
	var statements []string
	// One namespace has the name of another catalog.
	for _, name := range []string{"eu.sales.visits", "eu.`a.b c`", "`v1.2`.`it``s`", "unity.visits", "secret.visits"} {
		statements = append(statements, "CREATE TABLE lake."+name+" USING iceberg AS SELECT id AS `n.o`, id AS size FROM range(5)")
	}
	s.run(t, append(statements, "CREATE TABLE lake.eu.nested USING iceberg PARTITIONED BY (size) AS SELECT 4L AS size, array(1) AS `a b`")...)
	tables := profile(t, s.url("catalog=lake"), "--exclude", "secret")
	assert.Equal(t, []string{"`v1.2`.it`s", "eu.a.b c", "eu.nested", "eu.sales.visits", "unity.visits"}, slices.Sorted(maps.Keys(tables)))
	for _, found := range tables {
		assert.Len(t, found.Columns, 2)
		assert.Equal(t, "bigint", found.column(t, "size").Type)
		found.expect(t, "size", []string{"distribution"}, figures{"max": 4})
	}
	tables["eu.nested"].expect(t, "a b", nil, figures{"null_rate": 0})
}

// testInformationSchema has plain tables stand in for Unity Catalog's views.
func (s *server) testInformationSchema(t *testing.T) {
	s.run(t, "CREATE TABLE unity.`it's`.stock USING iceberg AS SELECT 'x' AS item, 7 AS amount, 0 AS unlisted",
		`CREATE TABLE unity.information_schema.tables USING iceberg AS SELECT * FROM VALUES
			('it\'s', 'stock', 'MATERIALIZED_VIEW') AS t (table_schema, table_name, table_type)`,
		`CREATE TABLE unity.information_schema.columns USING iceberg AS SELECT * FROM VALUES
			('it\'s', 'stock', 'amount', 'int', 1), ('it\'s', 'stock', 'item', 'string', 0)
			AS t (table_schema, table_name, column_name, full_data_type, ordinal_position)`)
	tables := profile(t, s.url("catalog=unity"))
	assert.Len(t, tables, 1)
	stock := tables["it's.stock"]
	assert.Equal(t, "materialized view", stock.Kind)
	if assert.Len(t, stock.Columns, 2) {
		assert.Equal(t, "item", stock.Columns[0].Name)
	}
	stock.expect(t, "amount", []string{"distribution"}, figures{"mean": 7})
}

func (s *server) testBroken(t *testing.T) {
	s.run(t, "CREATE SCHEMA worn",
		"CREATE TABLE worn.sound USING parquet AS SELECT 1 AS n", "CREATE TABLE worn.torn USING delta AS SELECT 1 AS n",
		"CREATE TABLE lake.worn.sound USING iceberg AS SELECT 1 AS n", "CREATE TABLE lake.worn.torn USING iceberg AS SELECT 1 AS n")
	s.site.Write("warehouse-true/worn.db/torn/_delta_log/00000000000000000002.json", "private") // a version is missing
	s.site.Write("lake/worn/torn/metadata/v2.metadata.json", "private")
	for _, url := range []string{s.url(), s.url("catalog=lake")} {
		tables := profile(t, url, "--include", "worn")
		tables["worn.sound"].expect(t, "n", []string{"distribution"}, figures{"max": 1})
		assert.Equal(t, "skipped", tables["worn.torn"].Status)
		assert.Contains(t, tables["worn.torn"].Reason, "Spark raised")
	}
}

func (s *server) testBulkIndex(t *testing.T) {
	const columns = "(a TINYINT, b SMALLINT, c INT, d BIGINT, e DECIMAL(9, 2), f STRING, g TIMESTAMP_NTZ, h BINARY)"
	s.run(t, "CREATE SCHEMA many")
	for i := range 5 {
		s.run(t, fmt.Sprintf("CREATE TABLE many.t%d %s USING parquet", i, columns), fmt.Sprintf("CREATE TABLE lake.many.t%d %s USING iceberg", i, columns))
	}
	limits := source.DefaultLimits()
	limits.QueryBudget = 3 // a look for information_schema, the tables and the views
	for _, url := range []string{s.url(), s.url("catalog=lake")} {
		tables, err := dialect.Of(open(t, url, limits)).Tables(t.Context(), []string{"many"})
		require.NoError(t, err)
		require.Len(t, tables, 5)

		// Either way of reading must spell a type alike, or a change of way would seem a change of type.
		var described []string
		require.NoError(t, open(t, url, limits).Query(t.Context(), "DESCRIBE many.t0", func(row source.Row) { described = append(described, row[1].String) }))
		require.Len(t, tables[0].Columns, 8)
		for i, c := range tables[0].Columns {
			assert.Equal(t, described[i], c.Type)
		}
	}
}
