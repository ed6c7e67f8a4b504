//go:build integration

package postgres

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
	"github.com/fresnel/fresnel/test/harness/warehouse"
)

func TestProfilerPitfalls(t *testing.T) {
	t.Parallel()
	server := harness.NewPostgres(t)
	for name, check := range map[string]func(*testing.T, *warehouse.Warehouse, func() string){
		"names": checkNames, "types": checkTypes, "families": checkFamilies, "rights": checkRights, "waits": checkWaits,
		"queries": checkQueries, "connections": checkConnections, "secrets": checkSecrets,
	} {
		t.Run(name, func(t *testing.T) {
			before := len(server.Log())
			check(t, newSource(t, server, name), func() string { return server.Log()[before:] })
		})
	}
}

func checkNames(t *testing.T, w *warehouse.Warehouse, _ func() string) {
	long := strings.Repeat("é", 31) // and one more letter make 63 bytes
	w.Exec(fmt.Sprintf(`CREATE SCHEMA "it's a \ schema"; GRANT pg_read_all_data TO names;
		CREATE TABLE "it's a \ schema"."%[1]sz" ("%[1]sa" int, "%[1]sb" int, "100%%s $1" int, t int, "T" int, fresnel_0 int, fresnel_window int);
		INSERT INTO "it's a \ schema"."%[1]sz" VALUES (0, 1, 2, 3, 4, 5, 6)`, long))
	table := w.Profile().Tables[long+"z"]
	require.Len(t, table.Columns, 7)
	for i, c := range table.Columns {
		warehouse.CheckFigures(t, warehouse.Distribution([]float64{float64(i)}, figures{"null_rate": 0}), c)
	}
}

func checkTypes(t *testing.T, w *warehouse.Warehouse, _ func() string) {
	w.Exec(`CREATE DOMAIN amount AS numeric; CREATE DOMAIN price AS amount CHECK (VALUE > 0); CREATE DOMAIN moment AS timestamptz;
		CREATE DOMAIN flag AS boolean; CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE pair AS (a int, b int);
		CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
		CREATE TABLE typed AS SELECT (CASE WHEN i = 40 THEN 'NaN' ELSE i::text END)::price AS price, i::money AS cash, i::real / 4 AS small,
			(timestamptz '2024-01-01' + i * interval '1 minute')::moment AS created_at, (i > 30)::flag AS flag, (enum_range(NULL::mood))[1 + i % 2] AS mood,
			(NULL, NULL)::pair AS pair, ('10.0.0.' || i)::inet AS address, (ARRAY['a', 'A'])[1 + i % 2] || i / 2 || '@example.com' COLLATE caseless AS email
		FROM generate_series(1, 40) i`)
	typed := w.Profile().Tables["typed"]
	assert.Equal(t, "created_at", typed.Created)
	var counting []float64
	for i := range 40 {
		counting = append(counting, float64(i+1))
	}
	warehouse.CheckFigures(t, warehouse.Distribution(counting[:39], figures{"null_rate": 0, "non_finite": 1}), typed.Column("price"))
	warehouse.CheckFigures(t, warehouse.Distribution(counting, figures{"null_rate": 0, "non_finite": 0}), typed.Column("cash"))
	warehouse.CheckFigures(t, figures{"null_rate": 0, "true_rate": 0.25}, typed.Column("flag"))
	warehouse.CheckFigures(t, figures{"null_rate": 0, "new_values": 0}, typed.Column("mood"))
	warehouse.CheckFigures(t, figures{"null_rate": 0}, typed.Column("pair"))
	warehouse.CheckFigures(t, figures{"null_rate": 0, "malformed_rate": 0, "duplicates": 0}, typed.Column("address"))
	assert.Equal(t, 5.125, typed.Column("small").Metrics["mean"])
	assert.Subset(t, typed.Column("email").Metrics, figures{"malformed_rate": 0, "duplicates": 0})
}

func checkFamilies(t *testing.T, w *warehouse.Warehouse, _ func() string) {
	w.Exec(`CREATE TABLE parent (n int); CREATE TABLE child () INHERITS (parent);
		INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2), (3);
		CREATE TABLE root (n int) PARTITION BY RANGE (n);
		CREATE TABLE branch PARTITION OF root DEFAULT PARTITION BY RANGE (n); CREATE TABLE leaf PARTITION OF branch DEFAULT;
		INSERT INTO root VALUES (1), (2), (3), (4);
		CREATE MATERIALIZED VIEW kept AS SELECT * FROM root;
		CREATE FOREIGN DATA WRAPPER nothing; CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing; CREATE FOREIGN TABLE far (n int) SERVER nowhere`)
	assert.Equal(t, map[string]string{
		"parent": "1 rows", "child": "2 rows", "root": "4 rows", "kept": "4 rows",
		"branch": "it is a partition of root, where its rows are counted",
		"leaf":   "it is a partition of branch, where its rows are counted",
		"far":    "it is a foreign table, and reading it would load another server",
	}, w.Profile().Outcomes())
}

func checkRights(t *testing.T, w *warehouse.Warehouse, _ func() string) {
	columns, granted := []string{"now() AS created_at"}, []string(nil)
	for i := range 60 {
		if columns = append(columns, fmt.Sprintf("%d AS c%[1]d", i)); i%2 == 0 {
			granted = append(granted, fmt.Sprint("c", i))
		}
	}
	w.Exec(fmt.Sprintf(`CREATE TABLE denied AS SELECT 1 AS n; CREATE TABLE partly AS SELECT %s;
		REVOKE ALL ON denied, partly FROM rights; GRANT SELECT (%s) ON partly TO rights;
		CREATE TABLE guarded AS SELECT 1 AS n; ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
		CREATE SCHEMA closed; CREATE TABLE closed.inside AS SELECT 1 AS n;
		CREATE SEQUENCE counter; GRANT ALL ON counter TO rights; CREATE VIEW writing AS SELECT nextval('counter')`,
		strings.Join(columns, ", "), strings.Join(granted, ", ")))
	report := w.Profile()
	assert.Equal(t, map[string]string{
		"partly":  "1 rows",
		"denied":  "permission denied for table denied",
		"inside":  "permission denied for schema closed",
		"guarded": `query would be affected by row-level security policy for table "guarded"`,
		"writing": "cannot execute nextval() in a read-only transaction",
	}, report.Outcomes())
	for i, c := range report.Tables["partly"].Columns {
		if i%2 == 0 {
			assert.Equal(t, "permission denied for table partly", c.Reason, c.Name)
		} else {
			warehouse.CheckFigures(t, warehouse.Distribution([]float64{float64(i - 1)}, figures{"null_rate": 0}), c)
		}
	}
}

func checkWaits(t *testing.T, w *warehouse.Warehouse, log func() string) {
	w.Exec(`CREATE TABLE locked (n serial PRIMARY KEY); INSERT INTO locked DEFAULT VALUES; CREATE TABLE free AS SELECT 1 AS n;
		CREATE VIEW slow AS SELECT 1 AS n FROM pg_sleep(600)`)
	defer w.Hold("BEGIN; LOCK locked", "ROLLBACK")()
	report := w.Profile("--query-timeout", "3s")
	assert.Equal(t, map[string]string{
		"free": "1 rows", "locked": "it was locked for longer than lock_timeout", "slow": "the query ran past query_timeout",
	}, report.Outcomes())
	assert.Len(t, report.Tables["locked"].Columns, 1)
	assert.Equal(t, 1, strings.Count(log(), "due to lock timeout"), "the index does not wait")
	assert.Equal(t, 1, strings.Count(log(), "due to statement timeout"), "the server ends it, and it is not tried again")
}

func checkQueries(t *testing.T, w *warehouse.Warehouse, log func() string) {
	w.Exec(`CREATE SCHEMA private; CREATE TABLE private.salaries AS SELECT 1 AS n; CREATE TABLE sales_copy AS SELECT 1 AS n;
		GRANT pg_read_all_data TO queries`)
	w.CheckSameFigures()
	assert.Equal(t, 1, measurements(log(), "sales"))
	assert.Equal(t, 3, strings.Count(log(), `FROM ONLY "public"."sales"`), "the newest row, the sample and the metrics")

	before := len(log())
	assert.Equal(t, map[string]string{"sales": "1200 rows"}, w.Profile("--exclude", "private", "--exclude", "*.*_copy").Outcomes())
	assert.Contains(t, log()[before:], "'public'")
	assert.NotRegexp(t, `(?i)private|sales_copy|\bbegin\b`, log()[before:])
}

// The server itself would turn away a third connection.
func checkConnections(t *testing.T, w *warehouse.Warehouse, log func() string) {
	w.Exec("ALTER USER connections CONNECTION LIMIT 2")
	for i := range 12 {
		w.Exec(fmt.Sprintf("CREATE VIEW v%d AS SELECT 1 AS n FROM pg_sleep(0.02)", i))
	}
	w.Exec("CREATE VIEW fatal AS SELECT pg_terminate_backend(pg_backend_pid())")
	outcomes := w.Profile("--max-connections", "2").Outcomes()
	assert.Contains(t, outcomes["fatal"], "the connection broke")
	for i := range 12 {
		assert.Equal(t, "1 rows", outcomes[fmt.Sprint("v", i)])
	}
	assert.NotContains(t, log(), "too many connections")
}

func checkSecrets(t *testing.T, w *warehouse.Warehouse, log func() string) {
	w.Exec(`CREATE TABLE people AS SELECT 'hunter' || i % 2 AS word, 987654321 AS pin FROM generate_series(1, 40) i;
		CREATE FUNCTION complain(word text) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE 'no % here', word USING ERRCODE = '42501'; END $$;
		CREATE VIEW miscast AS SELECT word::int FROM people;
		CREATE VIEW unquoted AS SELECT get_byte('x', pin) FROM people;
		CREATE VIEW raising AS SELECT complain(word) FROM people`)
	report := w.Profile("--exclude", "*.people")
	assert.Equal(t, map[string]string{
		"miscast": "invalid input syntax for type integer ...", "unquoted": "index ...", "raising": "a function that it calls raised an exception",
	}, report.Outcomes())

	before := len(log())
	told := w.Fresnel("profile", "--source", w.URL, "--measure", "--include", "*.people") + w.Profile("--include", "*.people").Stdout
	assert.Contains(t, told, "new_values")
	assert.NotContains(t, told+log()[before:], "hunter")

	for cause, url := range map[string]string{
		"password authentication failed": strings.Replace(w.URL, "@", "-mistyped@", 1),
		`database "typo" does not exist`: strings.Replace(w.URL, "/secrets?", "/typo?", 1),
		"connection refused":             fmt.Sprintf("postgres://u:%s@%s/db", harness.PostgresPassword, w.Endpoint()),
	} {
		result := w.Run(harness.Fresnel, "", "profile", "--source", url)
		assert.Equal(t, 2, result.Status)
		assert.Contains(t, result.Stderr, cause)
		assert.NotContains(t, result.Stdout+result.Stderr, harness.PostgresPassword)
	}
}
