//go:build integration

package mysql

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql" // the driver
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
	"github.com/fresnel/fresnel/test/harness/warehouse"
)

type figures = warehouse.Figures

func TestMariaDB(t *testing.T) {
	t.Parallel()
	checkAll(t, harness.NewMariaDB(t))
}

func TestMySQL(t *testing.T) {
	t.Parallel()
	checkAll(t, harness.NewMySQL(t))
}

func checkAll(t *testing.T, server *harness.MySQL) {
	for name, check := range map[string]func(*testing.T, *warehouse.Warehouse){
		"figures": func(_ *testing.T, w *warehouse.Warehouse) { w.CheckSameFigures() },
		"faults":  func(_ *testing.T, w *warehouse.Warehouse) { w.CheckFaults() },
		"awkward": checkAwkward, "wide": checkWide, "rights": checkRights, "waits": checkWaits, "secrets": checkSecrets,
	} {
		t.Run(name, func(t *testing.T) { check(t, newSource(t, server, name)) })
	}
}

// newSource makes a database, and a user of the same name who may read it, on as many connections as the product has by default.
func newSource(t *testing.T, server *harness.MySQL, name string) *warehouse.Warehouse {
	dsn := func(database string) string {
		return fmt.Sprintf("fresnel:%s@tcp(%s)/%s?multiStatements=true", harness.MySQLPassword, server.Address, database)
	}
	warehouse.Open(t, "mysql", dsn(""), "", "").Exec(fmt.Sprintf(`CREATE DATABASE %[1]s;
		CREATE USER %[1]s IDENTIFIED BY '%[2]s' WITH MAX_USER_CONNECTIONS 4; GRANT SELECT ON %[1]s.* TO %[1]s`, name, harness.MySQLPassword))
	return warehouse.Open(t, "mysql", dsn(name), fmt.Sprintf("mysql://%s:%s@%s/%[1]s", name, harness.MySQLPassword, server.Address), "datetime")
}

func checkAwkward(t *testing.T, w *warehouse.Warehouse) {
	script, err := os.ReadFile("testdata/awkward.sql")
	require.NoError(t, err)
	w.Exec(string(script))
	report := w.Profile()
	outcomes := report.Outcomes()
	assert.Contains(t, outcomes["broken"], "View 'awkward.broken' references invalid table(s)")
	delete(outcomes, "broken")
	assert.Equal(t, map[string]string{
		"order": "1 rows", `it's a \ table`: "1 rows", "extremes": "3 rows", "odd_types": "1 rows", "digits": "10 rows", "counting": "100 rows",
		"collated": "100 rows", "half_dated": "100 rows", "parted": "10 rows",
		"vacant": "it has no rows", "overflowing": "BIGINT UNSIGNED value is out of range in ...",
	}, outcomes)

	require.Len(t, report.Tables["order"].Columns, 8)
	for i, c := range report.Tables["order"].Columns {
		warehouse.CheckFigures(t, warehouse.Distribution([]float64{float64(i)}, figures{"null_rate": 0}), c)
	}
	for name, want := range map[[2]string]figures{
		{"extremes", "huge"}: {
			"null_rate": 0, "non_finite": 0, "min": -1e200, "max": 1.5e308, "mean": 1e308, "deviation": 1e308 / math.Sqrt2, "p05": -1e200, "p50": 1.5e308, "p95": 1.5e308,
		},
		{"extremes", "big"}:     warehouse.Distribution([]float64{math.MaxUint64, math.MaxUint64, 1}, figures{"null_rate": 0}),
		{"extremes", "low"}:     warehouse.Distribution([]float64{math.MinInt64, math.MinInt64, 1}, figures{"null_rate": 0}),
		{"extremes", "exact"}:   warehouse.Distribution([]float64{1e64, 2e64, 3e64}, figures{"null_rate": 0, "non_finite": 0}),
		{"extremes", "shipped"}: {"non_finite": 1},
		{"extremes", "due"}:     {"null_rate": 1.0 / 3, "non_finite": 2},
		{"odd_types", "yes"}:    {"null_rate": 0, "true_rate": 1},
		{"odd_types", "ok"}:     {"null_rate": 0, "true_rate": 0},
		{"collated", "mood"}:    {"null_rate": 0, "new_values": 0},
		{"collated", "kind"}:    {"null_rate": 0, "empty_rate": 0, "new_values": 0},
		{"collated", "word"}:    {"null_rate": 0, "empty_rate": 0, "duplicates": 0, "min_length": 2, "mean_length": 2.85, "max_length": 4},
		{"collated", "essay"}:   {"null_rate": 0, "empty_rate": 0, "duplicates": 0, "min_length": 3002, "mean_length": 3003.8, "max_length": 3004},
		{"half_dated", "n"}:     warehouse.Distribution([]float64{1}, nil),
	} {
		warehouse.CheckFigures(t, want, report.Tables[name[0]].Column(name[1]))
	}
	assert.Subset(t, report.Tables["collated"].Column("padded").Metrics, figures{"new_values": 0, "mean": 0.5})
	for _, name := range []string{"p", "b", "bits", "choices", "clock"} {
		warehouse.CheckFigures(t, figures{"null_rate": 0}, report.Tables["odd_types"].Column(name))
	}
}

// Each number takes a window function, of which MySQL allows 127 in a query.
func checkWide(t *testing.T, w *warehouse.Warehouse) {
	var numbers, texts []string
	for i := range 500 {
		numbers, texts = append(numbers, fmt.Sprintf("d + %d AS c%[1]d", i)), append(texts, fmt.Sprintf("concat(d, '@example.com') AS c%d_id", i))
	}
	w.Exec(fmt.Sprintf(`CREATE TABLE three (d int); INSERT INTO three VALUES (0), (1), (5);
		CREATE TABLE numbers AS SELECT %s FROM three; CREATE TABLE texts ENGINE MyISAM AS SELECT %s FROM three`, strings.Join(numbers, ", "), strings.Join(texts, ", ")))
	tables := w.Profile().Tables
	require.Len(t, tables["numbers"].Columns, 500)
	require.Len(t, tables["texts"].Columns, 500)
	for i, c := range tables["numbers"].Columns {
		warehouse.CheckFigures(t, warehouse.Distribution([]float64{float64(i), float64(i + 1), float64(i + 5)}, figures{"null_rate": 0}), c)
		assert.Subset(t, tables["texts"].Columns[i].Metrics, figures{"duplicates": 0, "malformed_rate": 0, "mean_length": 13})
	}
}

func checkRights(t *testing.T, w *warehouse.Warehouse) {
	w.Exec(`CREATE TABLE denied AS SELECT 1 AS n; CREATE TABLE unseen AS SELECT 1 AS n; CREATE TABLE partly AS SELECT 1 AS shown, 2 AS withheld;
		CREATE FUNCTION scribble() RETURNS int BEGIN INSERT INTO unseen VALUES (2); RETURN 1; END; CREATE VIEW writing AS SELECT scribble() AS n;
		REVOKE SELECT ON rights.* FROM rights; GRANT SELECT ON writing TO rights;
		GRANT INSERT ON denied TO rights; GRANT SELECT (shown), INSERT (withheld) ON partly TO rights`)
	w.URL = strings.TrimSuffix(w.URL, "rights") // with no database named, it reads all that the user sees
	report := w.Profile()
	outcomes := report.Outcomes()
	assert.Len(t, outcomes, 3)
	assert.Contains(t, outcomes["denied"], "SELECT command denied")
	assert.Contains(t, outcomes["writing"], "READ ONLY transaction")
	assert.Contains(t, report.Tables["partly"].Column("withheld").Reason, "SELECT command denied")
	assert.Equal(t, 1.0, report.Tables["partly"].Column("shown").Metrics["mean"])
	assert.Equal(t, 1, w.Number("SELECT count(*) FROM unseen"))
}

func checkWaits(t *testing.T, w *warehouse.Warehouse) {
	w.Exec(`CREATE TABLE locked (n int PRIMARY KEY); CREATE TABLE edited AS SELECT 1 AS n;
		CREATE VIEW slow AS SELECT n FROM edited WHERE sleep(600) = 0`)
	defer w.Hold("LOCK TABLES locked WRITE", "UNLOCK TABLES")()
	defer w.Hold("BEGIN; UPDATE edited SET n = 2", "ROLLBACK")()
	assert.Equal(t, map[string]string{
		"edited": "1 rows", "locked": "it was locked for longer than lock_timeout", "slow": "the query ran past query_timeout",
	}, w.Profile("--query-timeout", "3s").Outcomes())
	assert.Zero(t, w.Number("SELECT count(*) FROM information_schema.processlist WHERE user = 'waits' AND command = 'Query'"))
}

func checkSecrets(t *testing.T, w *warehouse.Warehouse) {
	w.Exec(`CREATE TABLE people AS SELECT 'hunter2' AS word;
		CREATE FUNCTION complain(word text) RETURNS int DETERMINISTIC BEGIN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = word; RETURN 1; END;
		CREATE FUNCTION accuse(word text) RETURNS int DETERMINISTIC BEGIN SIGNAL SQLSTATE '42000' SET MESSAGE_TEXT = word; RETURN 1; END;
		CREATE VIEW complaining AS SELECT complain(word) AS n FROM people; CREATE VIEW accusing AS SELECT accuse(word) AS n FROM people;
		GRANT EXECUTE ON secrets.* TO secrets`)
	const signalled = "a function that it calls signalled an error"
	report := w.Profile()
	assert.Equal(t, map[string]string{"people": "1 rows", "complaining": signalled, "accusing": signalled}, report.Outcomes())
	assert.NotContains(t, report.Stdout+report.Stderr, "hunter")

	_, address, _ := strings.Cut(w.URL, "@")
	w.Fresnel("profile", "--source", "mariadb://"+address+"?user=secrets&password="+harness.MySQLPassword)
	for cause, url := range map[string]string{
		"Access denied for user": strings.Replace(w.URL, "@", "-mistyped@", 1),
		"database 'secretstypo'": w.URL + "typo",
		"connection refused":     fmt.Sprintf("mysql://u:%s@%s/db", harness.MySQLPassword, w.Endpoint()),
	} {
		result := w.Run(harness.Fresnel, "", "profile", "--source", url)
		assert.Equal(t, 2, result.Status)
		assert.Contains(t, result.Stderr, cause)
		assert.NotContains(t, result.Stdout+result.Stderr, harness.MySQLPassword)
	}
}
