//go:build integration

package postgres

import (
	"fmt"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver

	"github.com/fresnel/fresnel/test/harness"
	"github.com/fresnel/fresnel/test/harness/warehouse"
)

// newSource makes a database, and a user of the same name who may read its schema public. The server logs only that user's statements.
func newSource(t *testing.T, server *harness.Postgres, name string) *warehouse.Warehouse {
	warehouse.Open(t, "pgx", server.URL, "", "").Exec("CREATE DATABASE " + name)
	owners := strings.Replace(server.URL, "/postgres?", "/"+name+"?", 1)
	w := warehouse.Open(t, "pgx", owners, strings.Replace(owners, "fresnel:", name+":", 1), "timestamp")
	w.Exec(fmt.Sprintf(`CREATE USER %[1]s PASSWORD '%[2]s';
		ALTER USER %[1]s SET log_statement = 'all';
		ALTER USER %[1]s SET timezone = 'Asia/Tokyo';
		ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO %[1]s`, name, harness.PostgresPassword))
	return w
}

// measurements counts the queries for a table's metrics in a server's log.
func measurements(log, table string) (n int) {
	for line := range strings.Lines(log) {
		if strings.Contains(line, "LOG:") && strings.Contains(line, "fresnel_window") && strings.Contains(line, `"public"."`+table+`"`) {
			n++
		}
	}
	return n
}
