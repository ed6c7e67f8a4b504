package profilecmd

import (
	"database/sql"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inShop moves to a folder that has shop.db.
func inShop(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv(sourceVariable, "")
	db, err := sql.Open("sqlite", "shop.db")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `CREATE TABLE orders (id INTEGER PRIMARY KEY, created_at DATE NOT NULL, photo BLOB NOT NULL, gift BOOLEAN);
		INSERT INTO orders VALUES (1, '2022-01-01', x'00', 1), (2, '2022-01-02', x'00', NULL);
		CREATE TABLE "new`+"\n"+`line" (n INT)`)
	require.NoError(t, err)
}

func run(t *testing.T, args string) (stdout, stderr string, err error) {
	var out, errs strings.Builder
	cmd := New()
	cmd.SetArgs(strings.Split(args, " "))
	cmd.SetOut(&out)
	cmd.SetErr(&errs)
	err = cmd.ExecuteContext(t.Context())
	return out.String(), errs.String(), err
}

func TestText(t *testing.T) {
	inShop(t)
	stdout, stderr, err := run(t, "--source shop.db --measure")
	require.NoError(t, err)
	assert.Empty(t, stderr)
	assert.Equal(t, `main.orders (table): 2 rows sampled, 2 measured
  (table)              row_count  a load that is missed or doubled changes it
                       freshness  created_at says when each row was made
  id          INTEGER  unique     none of 2 values repeats
                       =          duplicates 0
  created_at  DATE     finite     infinite and zero dates are counted apart
                       =          non_finite 0
  photo       BLOB     -          nothing to watch
  gift        BOOLEAN  null_rate  1 of 2 are null
                       boolean    the share that is true should hold steady
                       =          null_rate 0.5, true_rate 1

Skipped main.new\nline: it has no rows
1 table profiled and 1 skipped, with 6 suggestions.
`, stdout)
}

func TestJSON(t *testing.T) {
	inShop(t)
	t.Setenv(sourceVariable, "shop.db")
	stdout, _, err := run(t, "--json --created-column none")
	require.NoError(t, err)
	assert.JSONEq(t, `{"tables": [
		{"schema": "main", "name": "new\nline", "kind": "table", "status": "skipped", "reason": "it has no rows", "sampled_rows": 0, "recent": false,
			"suggestions": [], "columns": [{"name": "n", "type": "INT", "nulls": 0, "suggestions": []}]},
		{"schema": "main", "name": "orders", "kind": "table", "status": "profiled", "reason": "", "sampled_rows": 2, "recent": false,
			"suggestions": [{"kind": "row_count", "reason": "a load that is missed or doubled changes it"}],
			"columns": [
				{"name": "id", "type": "INTEGER", "nulls": 0, "distinct": 2, "suggestions": [{"kind": "unique", "reason": "none of 2 values repeats"}]},
				{"name": "created_at", "type": "DATE", "nulls": 0, "suggestions": [{"kind": "finite", "reason": "infinite and zero dates are counted apart"}]},
				{"name": "photo", "type": "BLOB", "nulls": 0, "suggestions": []},
				{"name": "gift", "type": "BOOLEAN", "nulls": 1, "suggestions": [
					{"kind": "null_rate", "reason": "1 of 2 are null"}, {"kind": "boolean", "reason": "the share that is true should hold steady"}]}]}]}`, stdout)

	stdout, stderr, err := run(t, "--json --include orders")
	require.NoError(t, err)
	assert.JSONEq(t, `{"tables": []}`, stdout)
	assert.Contains(t, stderr, "A pattern is schema.table or schema")
}

func TestErrors(t *testing.T) {
	inShop(t)
	require.NoError(t, os.WriteFile("orders.csv", []byte(strings.Repeat("1,2\n", 50)), 0o600))
	for args, want := range map[string]string{
		"--json":                                 "--source: want a postgres://, mysql:// or sc:// URL, or the path of a SQLite file",
		"--source missing.db":                    "no such file or directory",
		"--source orders.csv":                    "cannot list the tables of orders.csv: file is not a database",
		"--source shop.db --created-column typo": `--created-column: no table has the column "typo"`,
		"--source shop.db --exclude=":            "a pattern is empty",
		"--source shop.db --max-connections 0":   "max_connections",
	} {
		stdout, _, err := run(t, args)
		require.ErrorContains(t, err, want)
		assert.Empty(t, stdout)
	}
}
