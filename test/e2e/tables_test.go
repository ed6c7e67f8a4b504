package e2e

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/fresnel/fresnel/test/harness"
)

// Thirty days have 100 orders each. Yesterday's load ran twice.
const shop = `
CREATE TABLE orders AS
WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 2999)
SELECT printf('order-%04d', i) AS order_id, datetime('now', 'start of day', (-1 - i / 100) || ' days', (i % 100) || ' minutes') AS created_at FROM n;
INSERT INTO orders SELECT * FROM orders WHERE created_at >= date('now', '-1 day')`

func TestTablesExampleAlertsOnADoubledLoad(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	db, err := sql.Open("sqlite", filepath.Join(site.Dir, "shop.db"))
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(shop)
	require.NoError(t, err)
	assert.Contains(t, site.Fresnel("profile", "--source", "shop.db"), "from the last two days of created_at")

	collector := site.Start(harness.Fresnel, harness.InRepository(t, "examples/tables.yaml"), "yaml:receivers::table_profiler/shop::delay: 0s")
	require.NoError(t, collector.WaitFor("raising an alert", func() bool { return site.Fresnel("tables", "alerts", "--format", "json") != "[]\n" }))
	require.NoError(t, collector.Stop())

	assert.Equal(t, "rule,subject,value\ntable_row_count,shop/main.orders,200.0\n", site.Fresnel("query", "--format", "csv",
		"SELECT attr('alert.rule') AS rule, attr('alert.subject') AS subject, attr_num('alert.value') AS value FROM events"))
	assert.Equal(t, 1, site.Count("metrics WHERE name = 'table.row_count' AND value = 200 AND service = 'shop' AND attr('db.collection.name') = 'orders'"))
}
