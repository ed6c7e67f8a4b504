//go:build integration

package s3

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
	"github.com/fresnel/fresnel/test/harness/sdkapp"
)

func writerTo(site *harness.Site) harness.Example {
	return site.AllInOne(fmt.Sprintf("exporters::parquet: {url: %q, flush_interval: 200ms}", site.Lake))
}

func TestThreeSignals(t *testing.T) {
	site := harness.NewSite(t)
	store := harness.NewSeaweed(t, site)
	assert.Zero(t, site.Count("logs"))

	example := writerTo(site)
	collector := example.Start()
	app := sdkapp.OverGRPC(t, "shop", example.GRPC)
	traceID := app.Emit(t)
	require.NoError(t, collector.Stop())
	assert.NotContains(t, collector.Log(), harness.SecretKey)
	app.CheckStored(t, site, traceID)

	t.Run("PyArrow reads the files", func(t *testing.T) {
		cmd := exec.CommandContext(t.Context(), harness.Tool(t, "pyarrow/bin/python"), "read_lake.py", store.Endpoint, harness.Bucket+"/lake", "logs", "spans", "metrics")
		var stderr strings.Builder
		cmd.Env, cmd.Stderr = site.Env, &stderr
		printed, err := cmd.Output()
		require.NoError(t, err, stderr.String())
		type summary struct {
			Rows     int
			TimeType string `json:"time_type"`
			Texts    []string
		}
		var tables map[string]summary
		require.NoError(t, json.Unmarshal(printed, &tables))
		const micros = "timestamp[us, tz=UTC]"
		assert.Equal(t, map[string]summary{
			"logs":    {1, micros, []string{"card declined"}},
			"spans":   {2, micros, []string{"POST /orders", "charge"}},
			"metrics": {3, micros, []string{"latency", "orders", "queue"}},
		}, tables)
	})

	cache := t.TempDir()
	assert.Equal(t, 1, site.Count("logs", "--cache-dir", cache))
	copies, err := filepath.Glob(filepath.Join(cache, "*.parquet"))
	require.NoError(t, err)
	assert.Len(t, copies, 1, "only the table that the query names is fetched")

	for cause, args := range map[string][]string{
		"raise --cache-size": {"--lake", site.Lake, "--cache-size", "1KiB"},
		"mistyped":           {"--lake", strings.Replace(site.Lake, harness.Bucket, "mistyped", 1)},
	} {
		result := site.Run(harness.Fresnel, "", append([]string{"query", "FROM logs"}, args...)...)
		assert.Equal(t, 2, result.Status, cause)
		assert.Contains(t, result.Stderr, cause)
	}
}

func TestStoreRestartsUnderLoad(t *testing.T) {
	site := harness.NewSite(t)
	store := harness.NewSeaweed(t, site)
	example := writerTo(site)
	collector := example.Start()
	load := harness.Load{Pause: 30 * time.Millisecond}
	stop := load.Start(example.Forward)
	require.NoError(t, collector.WaitFor("writing a file", func() bool { return site.Count("logs") > 0 }))

	logged := len(collector.Log())
	require.NoError(t, store.Stop())
	require.NoError(t, collector.WaitFor("reporting the outage", func() bool { return strings.Contains(collector.Log()[logged:], "refused") }))
	require.NoError(t, load.WaitAcks(collector, 100), "the spool takes records while the store is down")

	require.NoError(t, store.Start())
	require.NoError(t, load.WaitAcks(collector, 100))
	require.NoError(t, stop())
	require.NoError(t, collector.WaitFor("draining", func() bool { return site.Count("logs") >= load.Acked()*harness.RecordsPerFrame }))
	require.NoError(t, collector.Stop())
	load.CheckStored(site)
}

func TestAckedRecordsSurviveKill9(t *testing.T) {
	site := harness.NewSite(t)
	harness.NewSeaweed(t, site)
	example := writerTo(site)
	load := harness.Load{Pause: 5 * time.Millisecond}
	example.Crash(&load, 12, 1)

	require.NoError(t, example.Start().Stop())
	load.CheckStored(site)
}
