package parquetexporter

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"

	"github.com/fresnel/fresnel/exporter/parquetexporter/internal/metadata"
)

// NewFactory gives the factory of the Parquet exporter.
func NewFactory() exporter.Factory {
	f := &factory{running: map[*Config]*lake{}}
	return exporter.NewFactory(metadata.Type, defaultConfig,
		exporter.WithLogs(f.createLogs, metadata.LogsStability),
		exporter.WithTraces(f.createTraces, metadata.TracesStability),
		exporter.WithMetrics(f.createMetrics, metadata.MetricsStability))
}

// factory lets an exporter's three signals share one spool. The Collector creates each signal
// apart, from the same *Config.
type factory struct {
	mu      sync.Mutex
	running map[*Config]*lake
}

func (f *factory) createLogs(ctx context.Context, set exporter.Settings, cfg component.Config) (exporter.Logs, error) {
	s := &signal{factory: f, set: set, cfg: cfg.(*Config)}
	return exporterhelper.NewLogs(ctx, set, cfg, s.logs, s.options()...)
}

func (f *factory) createTraces(ctx context.Context, set exporter.Settings, cfg component.Config) (exporter.Traces, error) {
	s := &signal{factory: f, set: set, cfg: cfg.(*Config)}
	return exporterhelper.NewTraces(ctx, set, cfg, s.traces, s.options()...)
}

func (f *factory) createMetrics(ctx context.Context, set exporter.Settings, cfg component.Config) (exporter.Metrics, error) {
	s := &signal{factory: f, set: set, cfg: cfg.(*Config)}
	return exporterhelper.NewMetrics(ctx, set, cfg, s.metrics, s.options()...)
}

// options leave out the helper's queue and retries: the one would ack from memory, and the spool does the other.
func (s *signal) options() []exporterhelper.Option {
	return []exporterhelper.Option{
		exporterhelper.WithStart(s.start),
		exporterhelper.WithShutdown(s.shutdown),
		exporterhelper.WithTimeout(exporterhelper.TimeoutConfig{Timeout: s.cfg.Timeout}),
		exporterhelper.WithCapabilities(consumer.Capabilities{MutatesData: false}),
	}
}
