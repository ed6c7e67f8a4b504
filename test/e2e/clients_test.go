package e2e

import (
	"net/netip"
	"testing"
	"time"

	"github.com/fluent/fluent-logger-golang/fluent"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
	"github.com/fresnel/fresnel/test/harness/sdkapp"
)

const quickFlush = "exporters::parquet::flush_interval: 100ms"

func TestOpenTelemetrySDK(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	example := site.AllInOne()
	collector := example.Start()
	overGRPC, overHTTP := sdkapp.OverGRPC(t, "grpc", example.GRPC), sdkapp.OverHTTP(t, "http", example.HTTP)
	grpcTrace, httpTrace := overGRPC.Emit(t), overHTTP.Emit(t)
	require.NoError(t, collector.Stop())

	overGRPC.CheckStored(t, site, grpcTrace)
	overHTTP.CheckStored(t, site, httpTrace)
}

func TestFluentLogger(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	example := site.AllInOne()
	collector := example.Start()
	address := netip.MustParseAddrPort(example.Forward)
	at := time.Date(2024, time.February, 29, 23, 59, 59, 123456789, time.UTC)

	for tag, config := range map[string]fluent.Config{
		"async":   {Async: true, SubSecondPrecision: true},
		"seconds": {},
		"sync":    {SubSecondPrecision: true},
	} {
		config.FluentHost, config.FluentPort, config.RequestAck = address.Addr().String(), int(address.Port()), true
		logger, err := fluent.New(config)
		require.NoError(t, err)
		for n := range 50 {
			require.NoError(t, logger.PostWithTime(tag, at, map[string]any{
				"message": "größe ✓", "level": "WARN", "n": n, "user": map[string]any{"plan": "free"},
			}))
		}
		require.NoError(t, logger.Close())
	}
	require.NoError(t, collector.Stop())

	type row struct {
		Service, Body, Plan string
		Nanos               int64
		Severity, Rows, Sum int
	}
	const warn, sum = 13, 49 * 50 / 2
	assert.Equal(t, []row{
		{"async", "größe ✓", "free", at.UnixNano(), warn, 50, sum},
		{"seconds", "größe ✓", "free", at.Unix() * 1e9, warn, 50, sum},
		{"sync", "größe ✓", "free", at.UnixNano(), warn, 50, sum},
	}, harness.Query[row](site, `
		SELECT service, body, attr('user.plan') AS plan, time_unix_nano AS nanos, severity_number AS severity,
			count(DISTINCT id) AS rows, sum(attr_n) AS sum
		FROM logs GROUP BY ALL ORDER BY service`))

	assert.Equal(t, 150, site.Count("logs", "--since", "2024-02-29", "--until", "2024-03-01"))
	assert.Equal(t, 100, site.Count("logs", "--since", "2024-03-01 05:29:59.1+05:30"))
	assert.Zero(t, site.Count("logs", "--since", "1h"))
}

func TestSendThenQueryWhileRunning(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	example := site.AllInOne(quickFlush)
	collector := example.Start()
	assert.Zero(t, site.Count("logs"), "a collector that has received nothing has an empty lake")

	site.Fresnel("send", "--to", example.Forward, site.Write("app.log", "=1+1\r\n\r\n"+`{"message": "from JSON", "status": 503}`+"\nred \x1b[31m"))
	piped := site.Run(harness.Fresnel, "from a pipe\n", "send", "--to", example.Forward)
	require.Zero(t, piped.Status, piped.Stderr)
	require.NoError(t, collector.WaitFor("flushing", func() bool { return site.Count("logs") >= 4 }))

	const sql = "SELECT body, attr_status AS status FROM logs ORDER BY body"
	assert.Equal(t, "body,status\n'=1+1,\nfrom JSON,503\nfrom a pipe,\nred \x1b[31m,\n", site.Fresnel("query", "--format", "csv", sql))
	assert.Equal(t, `body          status
------------  ------
=1+1            NULL
from JSON        503
from a pipe     NULL
red \x1b[31m    NULL
(4 rows)
`, site.Fresnel("query", "--since", "1d", sql))
	require.NoError(t, collector.Stop())
}

func TestInvalidUTF8DoesNotBreakQueries(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	example := site.AllInOne()
	collector := example.Start()
	address := netip.MustParseAddrPort(example.Forward)
	logger, err := fluent.New(fluent.Config{FluentHost: address.Addr().String(), FluentPort: int(address.Port()), RequestAck: true})
	require.NoError(t, err)
	require.NoError(t, logger.Post("caf\xe9", map[string]string{"message": "caf\xe9", "level": "\xff", "k\xe9y": "v\xe9"}))
	require.NoError(t, logger.Post("app", map[string]string{"message": "neighbour"}))
	require.NoError(t, logger.Close())
	require.NoError(t, collector.Stop())

	printed := site.Fresnel("query", "FROM logs")
	assert.Contains(t, printed, "neighbour")
	assert.Contains(t, printed, "(2 rows)")
}
