package parquetexporter

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/testdata"

	"github.com/fresnel/fresnel/exporter/parquetexporter/internal/metadata"
	"github.com/fresnel/fresnel/exporter/parquetexporter/internal/metadatatest"
	"github.com/fresnel/fresnel/internal/lake/laketest"
	"github.com/fresnel/fresnel/internal/otlptest"
)

func configure(t *testing.T, yaml string) *Config {
	cfg, folder := defaultConfig().(*Config), t.TempDir()
	cfg.URL, cfg.Spool.Directory = filepath.Join(folder, "lake"), filepath.Join(folder, "spool")
	require.NoError(t, otlptest.Configure(t, yaml, cfg))
	return cfg
}

func observed(t *testing.T) (exporter.Settings, func() map[string]int64) {
	telemetry := componenttest.NewTelemetry()
	t.Cleanup(func() { require.NoError(t, telemetry.Shutdown(context.Background())) })
	return metadatatest.NewSettings(telemetry),
		func() map[string]int64 { return otlptest.Counts(t, telemetry, "otelcol_parquet_stored_rows", "table") }
}

func TestSignalsShareOneSpool(t *testing.T) {
	ctx, factory, cfg := t.Context(), NewFactory(), configure(t, "{}")
	set, storedRows := observed(t)
	logs, err := factory.CreateLogs(ctx, set, cfg)
	require.NoError(t, err)
	traces, err := factory.CreateTraces(ctx, set, cfg)
	require.NoError(t, err)
	metrics, err := factory.CreateMetrics(ctx, set, cfg)
	require.NoError(t, err)
	require.NoDirExists(t, cfg.Spool.Directory, "only Start may touch the disk")
	for _, signal := range []component.Component{logs, traces, metrics} {
		require.NoError(t, signal.Start(ctx, componenttest.NewNopHost()))
	}

	require.NoError(t, logs.ConsumeLogs(ctx, testdata.GenerateLogs(2)))
	require.NoError(t, logs.Shutdown(ctx))
	require.NoError(t, logs.Shutdown(ctx))
	require.NoError(t, traces.ConsumeTraces(ctx, testdata.GenerateTraces(3)))
	points := testdata.GenerateMetrics(7)
	require.NoError(t, metrics.ConsumeMetrics(ctx, points))
	require.NoError(t, traces.Shutdown(ctx))
	assert.Empty(t, storedRows())
	require.NoError(t, metrics.Shutdown(ctx))
	assert.Equal(t, map[string]int64{"logs": 2, "spans": 3, "metrics": int64(points.DataPointCount())}, storedRows())
}

func TestSecondExporterOnASpoolIsRefused(t *testing.T) {
	ctx, cfg, set := t.Context(), configure(t, "{}"), exportertest.NewNopSettings(metadata.Type)
	first, err := NewFactory().CreateLogs(ctx, set, cfg)
	require.NoError(t, err)
	second, err := NewFactory().CreateLogs(ctx, set, cfg)
	require.NoError(t, err)
	require.NoError(t, first.Start(ctx, componenttest.NewNopHost()))
	require.ErrorContains(t, second.Start(ctx, componenttest.NewNopHost()), "each needs a directory of its own")
	require.NoError(t, second.Shutdown(ctx))
	require.NoError(t, first.Shutdown(ctx))
}

type healthHost struct {
	component.Host
	health chan componentstatus.Status
}

func (h healthHost) Report(e *componentstatus.Event) { h.health <- e.Status() }

func TestBrokenLakePushesBackAndReportsItsHealth(t *testing.T) {
	laketest.Bubble(t, func(t *testing.T) {
		ctx, cfg := t.Context(), configure(t, "{spool: {max_size: 64KiB}}")
		set, storedRows := observed(t)
		host := healthHost{componenttest.NewNopHost(), make(chan componentstatus.Status, 10)}
		e, err := NewFactory().CreateLogs(ctx, set, cfg)
		require.NoError(t, err)
		require.NoError(t, e.Start(ctx, host))
		require.NoError(t, os.Remove(cfg.URL))
		require.NoError(t, os.WriteFile(cfg.URL, nil, 0o600)) // in the way of the lake's folder

		logs := plog.NewLogs()
		logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Body().SetStr(strings.Repeat("x", 20_000))
		for range 3 {
			require.NoError(t, e.ConsumeLogs(ctx, logs))
		}
		err = e.ConsumeLogs(ctx, logs)
		require.ErrorContains(t, err, "the spool is full")
		assert.False(t, consumererror.IsPermanent(err))
		assert.Equal(t, componentstatus.StatusRecoverableError, <-host.health)

		require.NoError(t, os.Remove(cfg.URL))
		time.Sleep(time.Minute)
		assert.Equal(t, componentstatus.StatusOK, <-host.health)
		assert.Equal(t, map[string]int64{"logs": 3}, storedRows())
		require.NoError(t, e.Shutdown(ctx))
	})
}

func TestBadConfigsNameTheKey(t *testing.T) {
	for yaml, cause := range map[string]string{
		"{url: 'hdfs://lake'}":           "url: the lake's URL starts with hdfs://",
		"{spool: {directory: 's3://a'}}": "spool::directory",
		"{spool: {max_size: 10}}":        "spool::max_size: found 10",
		"{flush_interval: 30}":           "flush_interval: found 30ns",
		"{sending_queue: {}}":            "sending_queue",
	} {
		assert.ErrorContains(t, otlptest.Configure(t, yaml, defaultConfig()), cause)
	}
}
