//go:build integration

package iceberg

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

func TestRegisterALakeThatIsBeingWritten(t *testing.T) {
	l, load := newLake(t), harness.Load{Pause: 400 * time.Millisecond}
	plain := l.AllInOne("exporters::parquet: {flush_interval: 1s, spool: {directory: spool}}", "service::extensions: [state]")
	collector := plain.Start()
	stop := load.Start(plain.Forward)
	l.send(plain, "cart", 0, row{"status": 200})
	l.await(collector, "logs", 1500)
	l.upkeep("compact", "--grace", "1h")

	without := l.Env
	l.usePostgres()
	assert.Contains(t, l.Run(harness.Fresnel, "", "query", "FROM logs").Stderr, "run `fresnel lake register`")
	assert.Regexp(t, `logs,[1-9]`, l.upkeep("register", "--dry-run", "--format", "csv"))
	assert.NoFileExists(t, l.Dir+"/fresnel-data/lake/_iceberg.json")
	l.upkeep("register")

	// The old writer holds on to its records, and they reach the tables through the new one.
	require.NoError(t, collector.WaitFor("asking for the catalog", func() bool { return strings.Contains(collector.Log(), "give its catalog") }))
	require.NoError(t, load.WaitAcks(collector, 10))
	require.NoError(t, stop())
	require.NoError(t, collector.Stop())
	l.upkeep("compact", "--keep-snapshots", "0")
	require.NoError(t, l.writer("spool").Start().Stop())
	assert.Contains(t, l.upkeep("register", "--format", "csv"), "logs,0,0,0")
	load.CheckStored(l.Site)
	assert.Equal(t, []int{load.Acked()*harness.RecordsPerFrame + 1, 1}, l.checkSameRows("logs:id,body", "logs:id:attr_status = 200"))
	l.checkAudit()

	l.Env = without
	refused := l.Run(harness.Fresnel, "", "query", "FROM logs")
	assert.Equal(t, 2, refused.Status)
	assert.Contains(t, refused.Stderr, "give its catalog")
}

func TestConsoleAndAlertsThroughAnOutageOfTheCatalog(t *testing.T) {
	l := newLake(t)
	db := l.usePostgres()
	example := l.writer("spool", "service::pipelines::logs::receivers: [otlp, sql_alert]", `receivers::sql_alert: {
 catalog: {url: "${env:FRESNEL_CATALOG}"}, delay: 0s,
 rules: [{name: both, sql: "SELECT count(*) AS value FROM logs", every: 2s, window: 1h, above: 1}]}`)
	collector := example.Start()
	console := func() string {
		response, err := http.Get("http://" + example.Console + "/api/v1/query?sql=" + url.QueryEscape("SELECT body FROM logs"))
		require.NoError(t, err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(page)
	}
	l.send(example, "before", time.Minute, nil)
	l.await(collector, "logs", 1)
	assert.Contains(t, console(), "from before")

	db.Stop()
	l.send(example, "during", time.Minute, nil)
	require.NoError(t, collector.WaitFor("reporting the outage", func() bool { return strings.Contains(collector.Log(), "the catalog postgres://") }))
	outage := console()
	assert.Contains(t, outage, "the catalog postgres://")

	db.Start()
	l.await(collector, "events WHERE attr('alert.rule') = 'both' AND attr('alert.state') = 'firing'", 1)
	require.NoError(t, collector.WaitFor("showing the record", func() bool { return strings.Contains(console(), "from during") }))
	require.NoError(t, collector.Stop())
	assert.NotContains(t, collector.Log()+outage, harness.PostgresPassword)
	assert.Equal(t, 2, l.Count("logs", "--raw", "--catalog", example.Config))
}
