//go:build integration

package spark

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func (s *server) testDelta(t *testing.T) {
	// A row every 864 s, so that the last two days hold the ids from 800 to 999.
	s.run(t, "CREATE SCHEMA shop", `CREATE TABLE shop.orders USING delta PARTITIONED BY (status) AS SELECT
		id, timestamp_seconds(1650000000 + id * 864) AS created_at, elt(int(id % 3) + 1, 'new', 'paid', 'sent') AS status,
		CAST(id / 4 AS DECIMAL(9, 2)) AS amount, uuid() AS reference, id % 4 = 0 AS gift,
		CASE WHEN id % 10 = 0 THEN NULL WHEN id = 801 THEN 'nobody' ELSE concat('u', id, '@example.com') END AS email
		FROM range(0, 1010, 1, 1)`,
		"DELETE FROM shop.orders WHERE id >= 1000",
		"ALTER TABLE shop.orders ADD COLUMN note STRING")

	orders := profile(t, s.url(), "--include", "shop")["shop.orders"]
	assert.Equal(t, "created_at", orders.Created)
	assert.Equal(t, 200, orders.Sampled)
	assert.Equal(t, 200, orders.Measured)
	assert.Len(t, orders.Columns, 8)
	orders.expect(t, "id", []string{"unique"}, figures{"duplicates": 0, "null_rate": 0})
	orders.expect(t, "status", []string{"enum", "empty_rate"}, figures{"new_values": 0})
	orders.expect(t, "reference", []string{"uuid", "unique", "empty_rate"}, figures{"malformed_rate": 0})
	orders.expect(t, "gift", []string{"boolean"}, figures{"true_rate": 0.25})
	orders.expect(t, "note", []string{"empty_rate", "length"}, figures{"null_rate": 1})
	orders.expect(t, "email", []string{"email", "unique", "empty_rate", "length"},
		figures{"null_rate": 0.1, "malformed_rate": 1.0 / 180, "min_length": 6, "max_length": 16, "mean_length": (179*16 + 6) / 180.0})
	orders.expect(t, "amount", []string{"distribution", "finite"},
		figures{"min": 200, "max": 249.75, "mean": 224.875, "deviation": math.Sqrt((200*200-1)/12.0) / 4, "p05": 202.25, "p50": 224.75, "p95": 247.25})
}

var awkward = []string{
	"CREATE SCHEMA odd",
	`CREATE TABLE odd.numbers USING parquet AS SELECT * FROM VALUES
		(double('nan'), 1e200, 9223372036854775807, 99999999999999999999999999999999999999BD, float('inf'), 127Y),
		(double('inf'), -1e200, 9223372036854775807, 99999999999999999999999999999999999999BD, 0.5F, 127Y),
		(double('-inf'), 3e200, 9223372036854775807, 99999999999999999999999999999999999999BD, 1.5F, -128Y),
		(2e0, 1e200, NULL, NULL, NULL, NULL) AS t (wild, huge, large, exact, single, tiny)`,
	"CREATE TABLE odd.`select` USING parquet AS SELECT 1 AS `a.b`, 2 AS `a b`, 3 AS `a``b`, 4 AS `${env:HOME}`, 5 AS `from`, 6 AS `x: y`, 7 AS `# größe`",
	`CREATE TABLE odd.nested USING parquet AS SELECT if(id = 0, NULL, named_struct('a', int(NULL))) AS s, array(id) AS a,
		map('k', id) AS m, X'FF00' AS b, parse_json('{}') AS v, INTERVAL 1 DAY AS i FROM range(4)`,
	`CREATE TABLE odd.texts USING parquet AS SELECT
		concat(if(id % 2 = 0, 'k', 'K'), id DIV 2) COLLATE UTF8_LCASE AS cased,
		concat('http://example.com/', id) COLLATE UNICODE_CI AS link,
		concat('10.0.0.', id, if(id = 0, '\n', '')) AS address, CAST(if(id < 10, '', 'é😀') AS VARCHAR(2)) AS short FROM range(40)`,
	`CREATE TABLE odd.times USING parquet AS SELECT TIMESTAMP_NTZ '2022-03-01 00:00:00' + make_dt_interval(0, int(id)) AS created_at,
		if(id = 99, DATE '+5000000-01-01', DATE '1969-12-31') AS due FROM range(100)`,
	"CREATE TABLE odd.days USING parquet PARTITIONED BY (day) AS SELECT id, DATE '2022-03-01' + int(id % 3) AS day FROM range(0, 60, 1, 1)",
	"CREATE TABLE odd.empty (id INT) USING parquet",
	"CREATE TABLE odd.gone (id INT) USING parquet",
	"CREATE VIEW odd.orphan AS SELECT * FROM odd.gone",
	"DROP TABLE odd.gone",
	"CREATE VIEW odd.failing AS SELECT tiny, int(raise_error(concat('private ', tiny))) AS bad FROM odd.numbers",
}

func (s *server) testAwkward(t *testing.T) {
	s.run(t, awkward...)
	tables := profile(t, s.url(), "--include", "odd")
	assert.Len(t, tables, 9)
	whole, fractional := []string{"distribution"}, []string{"distribution", "finite"}

	numbers := tables["odd.numbers"]
	numbers.expect(t, "wild", fractional, figures{"non_finite": 3, "min": 2, "max": 2, "mean": 2, "p95": 2})
	numbers.expect(t, "huge", fractional, figures{"min": -1e200, "mean": 1e200, "deviation": math.Sqrt2 * 1e200, "p50": 1e200})
	numbers.expect(t, "large", whole, figures{"mean": math.MaxInt64, "deviation": 0, "null_rate": 0.25})
	numbers.expect(t, "exact", fractional, figures{"mean": 1e38, "non_finite": 0})
	numbers.expect(t, "single", fractional, figures{"mean": 1, "non_finite": 1})
	numbers.expect(t, "tiny", whole, figures{"mean": 42, "min": -128})

	for i, name := range []string{"a.b", "a b", "a`b", "${env:HOME}", "from", "x: y", "# größe"} {
		tables["odd.select"].expect(t, name, whole, figures{"max": float64(i + 1)})
	}
	for name, nulls := range map[string]float64{"s": 0.25, "a": 0, "m": 0, "b": 0, "v": 0, "i": 0} {
		tables["odd.nested"].expect(t, name, nil, figures{"null_rate": nulls})
	}

	texts := tables["odd.texts"]
	texts.expect(t, "cased", []string{"unique", "empty_rate", "length"}, figures{"duplicates": 0})
	texts.expect(t, "link", []string{"url", "unique", "empty_rate", "length"}, figures{"malformed_rate": 0})
	texts.expect(t, "address", []string{"ip", "unique", "empty_rate", "length"}, figures{"malformed_rate": 0.025})
	texts.expect(t, "short", []string{"enum", "empty_rate"}, figures{"empty_rate": 0.25, "new_values": 0})

	assert.Equal(t, 48, tables["odd.times"].Measured)
	tables["odd.times"].expect(t, "due", []string{"finite"}, figures{"non_finite": 1})
	assert.Equal(t, 40, tables["odd.days"].Measured)

	assert.Equal(t, "it has no rows", tables["odd.empty"].Reason)
	assert.Equal(t, "view", tables["odd.orphan"].Kind)
	assert.Contains(t, tables["odd.orphan"].Reason, "`gone` cannot be found")
	assert.Equal(t, "Spark raised USER_RAISED_EXCEPTION", tables["odd.failing"].column(t, "bad").Reason)
	tables["odd.failing"].expect(t, "tiny", whole, figures{"mean": 42})
}
