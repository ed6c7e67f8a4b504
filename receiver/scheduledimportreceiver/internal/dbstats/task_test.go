package dbstats

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/reload"
	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/task"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/tasktest"
)

func TestBadSettings(t *testing.T) {
	for settings, want := range map[string]string{
		`{}`: "give either url or urls",
		`{url: "mysql://a", urls: ["mysql://b"]}`: "give either url or urls",
		`{url: shop.db}`: "url: want a postgres://, mysql:// or sqlserver:// URL",
		`{urls: ["mysql://a", "sqlserver://me:hunter@b"]}`: "urls[1]: has a secret written out",
		`{url: "sqlserver://b?encrypt=perhaps"}`:           "url: the sqlserver:// URL has a parameter that cannot be used",
		`{url: "mysql://a", max_queries: 501}`:             "max_queries: found 501, want at most 500",
		`{url: "mysql://a", max_connections: -1}`:          "max_connections",
		`{url: "mysql://a", exclude: ["a["]}`:              `exclude: found "a["`,
	} {
		parsed, err := reload.YAML[Task]([]byte(settings))
		require.NoError(t, err)
		if err = parsed.Check(); assert.ErrorContains(t, err, want, settings) {
			assert.NotContains(t, err.Error(), "hunter")
		}
	}
}

func TestIncludeAndExclude(t *testing.T) {
	settings := tasktest.Parse[Task](t, `{url: "${env:DB}", include: [Tenant_*, shop], exclude: ["*_old"]}`)
	for database, want := range map[string]bool{"tenant_1": true, "TENANT_a/b": true, "shop": true, "shops": false, "tenant_1_old": false} {
		assert.Equal(t, want, settings.wants(database), database)
	}
}

func TestEachDatabaseHasAURL(t *testing.T) {
	const odd = "a b/c@d?e&f+é%"
	for url, want := range map[task.Secret][2]string{
		"PostgreSQL://me@db?dbname=first&sslmode=disable": {"db:5432", "postgres://db:5432/" + odd},
		"postgres://me@[::1]:6432/first":                  {"[::1]:6432", "postgres://[::1]:6432/" + odd},
		"mariadb://me@db/first":                           {"db:3306", "mysql://db:3306/"},
		"sqlserver://me@db?Database=first":                {"db:1433", "sqlserver://db:1433/" + odd},
		"mssql://me@db/sales":                             {`db\sales:1433`, `sqlserver://db\sales:1433/` + odd},
	} {
		r := &round{Task: &Task{}}
		s, err := r.resolve(url)
		require.NoError(t, err)
		db, err := source.OpenForImport(r.newEngine(s, nil).locate(s.url, odd), r.limits()) // which does not connect
		require.NoError(t, err)
		assert.Equal(t, want, [2]string{s.address, db.String()})
		require.NoError(t, db.Close())
	}
}

func TestAnInstanceKeepsItsAddress(t *testing.T) {
	run, both := &task.Run{Keeper: &tasktest.Rig{}}, map[string]bool{"a:1": true, "b:1": true}
	first, err := loadRoster(t.Context(), run, both)
	require.NoError(t, err)
	require.NoError(t, first.put(t.Context(), "a:1", &member{Instance: "one"}))

	second, err := loadRoster(t.Context(), run, both)
	require.NoError(t, err)
	address, _, isOurs := second.claim("b:1", "one")
	assert.True(t, isOurs)
	assert.Equal(t, "a:1", address, "or its old baseline would count again what came through the other")
	_, _, isOurs = second.claim("a:1", "one")
	assert.False(t, isOurs)
	assert.Empty(t, second.former())

	edited, err := loadRoster(t.Context(), run, map[string]bool{"b:1": true})
	require.NoError(t, err)
	assert.Contains(t, edited.former(), "a:1")
}
