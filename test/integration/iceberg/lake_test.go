//go:build integration

package iceberg

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/test/harness"
)

// lake is a site whose collectors and commands, and PyIceberg, all have one catalog.
type lake struct {
	*harness.Site
	t *testing.T
}

func newLake(t *testing.T) lake { return lake{harness.NewSite(t), t} }

func (l lake) useCatalog(ours, python string) {
	l.Env = append(l.Env, "FRESNEL_CATALOG="+ours, "PYICEBERG_CATALOG__FRESNEL__URI="+python)
}

func (l lake) useSQLite() {
	l.useCatalog("catalog.db", "sqlite:///"+filepath.Join(l.Dir, "catalog.db"))
}

func (l lake) usePostgres() *harness.Postgres {
	db := harness.NewPostgres(l.t)
	l.useCatalog(db.URL, strings.Replace(db.URL, "postgres:", "postgresql+psycopg2:", 1))
	return db
}

func (l lake) useREST() {
	site := harness.NewSite(l.t)
	endpoint := site.Endpoint()
	_, port, _ := net.SplitHostPort(endpoint)
	cmd := exec.Command("java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", harness.InRepository(l.t, ".tools/iceberg-rest/lib/*"),
		harness.InRepository(l.t, "test/integration/iceberg/RestCatalog.java"), port)
	cmd.Dir, cmd.Env = site.Dir, site.Env
	server := site.Background(cmd)
	require.NoError(l.t, server.WaitFor("listening", func() bool { return strings.Contains(server.Log(), "listening") }))
	l.useCatalog("http://"+endpoint, "http://"+endpoint)
}

func (l lake) useS3() {
	store := harness.NewSeaweed(l.t, l.Site)
	l.Env = append(l.Env, "PYICEBERG_CATALOG__FRESNEL__S3__ENDPOINT=http://"+store.Endpoint, "PYICEBERG_CATALOG__FRESNEL__S3__REGION=us-east-1")
}

// onEachCatalog runs a test for each kind of catalog, and for both kinds of store.
func onEachCatalog(t *testing.T, test func(*testing.T, lake)) {
	for name, prepare := range map[string]func(lake){
		"SQLite":            lake.useSQLite,
		"PostgreSQL and S3": func(l lake) { l.usePostgres(); l.useS3() },
		"REST":              lake.useREST,
	} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			prepare(l)
			test(t, l)
		})
	}
}

// writer is the shipped example with a spool of its own. Its upkeep would first run after the test's end.
func (l lake) writer(name string, overrides ...string) harness.Example {
	return l.Example("iceberg.yaml", append([]string{
		fmt.Sprintf("exporters::parquet: {url: %q, flush_interval: 1s, spool: {directory: %s}}", l.Lake, name),
		fmt.Sprintf("extensions: {console: {lake: %q}, lake_upkeep: {lake: %[1]q}}", l.Lake),
		"service::extensions: [state, console]",
	}, overrides...)...)
}

func (l lake) upkeep(args ...string) string {
	l.t.Helper()
	return l.Fresnel(append(append([]string{"lake"}, args...), "--lake", l.Lake)...)
}

type row = map[string]any

// python runs engine.py.
func python[Result any](l lake, args ...string) (result Result) {
	l.t.Helper()
	cmd := exec.CommandContext(l.t.Context(), harness.Tool(l.t, "pyiceberg/bin/python"), append([]string{"engine.py"}, args...)...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = l.Env, &stderr
	printed, err := cmd.Output()
	require.NoError(l.t, err, stderr.String())
	require.NoError(l.t, json.Unmarshal(printed, &result))
	return result
}

// checkSameRows compares PyIceberg with `fresnel query`, and gives the numbers of rows. A request is as engine.py takes it.
func (l lake) checkSameRows(requests ...string) (counts []int) {
	l.t.Helper()
	tally := func(rows []row) map[string]int {
		copies := map[string]int{}
		for _, r := range rows {
			copies[fmt.Sprint(r)]++
		}
		return copies
	}
	for i, theirs := range python[[][]row](l, append([]string{"read"}, requests...)...) {
		parts := append(strings.SplitN(requests[i], ":", 3), "true")
		ours := harness.Query[row](l.Site, fmt.Sprintf("SELECT %s FROM %s WHERE %s", parts[1], parts[0], parts[2]), "--raw")
		require.Len(l.t, theirs, len(ours), requests[i])
		require.Equal(l.t, tally(ours), tally(theirs), requests[i])
		counts = append(counts, len(ours))
	}
	return counts
}

func (l lake) checkAudit() harness.Report {
	l.t.Helper()
	report := l.Audit()
	assert.Zero(l.t, report.Status, "%+v", report)
	assert.Zero(l.t, report.Missing+report.Duplicated+report.Altered+len(report.Unreadable), "%+v", report)
	return report
}

// send posts one record.
func (l lake) send(to harness.Example, service string, age time.Duration, attributes row) {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", service)
	record := resource.ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.Body().SetStr("from " + service)
	record.SetTimestamp(pcommon.NewTimestampFromTime(time.Now().Add(-age)))
	require.NoError(l.t, record.Attributes().FromRaw(attributes))
	body, err := new(plog.JSONMarshaler).MarshalLogs(logs)
	require.NoError(l.t, err)
	response, err := http.Post("http://"+to.HTTP+"/v1/logs", "application/json", strings.NewReader(string(body)))
	require.NoError(l.t, err)
	require.NoError(l.t, response.Body.Close())
	require.Equal(l.t, http.StatusOK, response.StatusCode)
}

func (l lake) await(collector *harness.Process, from string, rows int) {
	l.t.Helper()
	require.NoError(l.t, collector.WaitFor("storing "+from, func() bool {
		time.Sleep(200 * time.Millisecond) // each query is a process
		return l.Count(from, "--raw") >= rows
	}))
}
