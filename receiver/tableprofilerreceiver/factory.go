package tableprofilerreceiver

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/fresnel/fresnel/receiver/tableprofilerreceiver/internal/metadata"
)

// NewFactory gives the factory of the table profiler receiver.
func NewFactory() receiver.Factory {
	f := &factory{made: map[*Config]*profiler{}}
	return receiver.NewFactory(metadata.Type, defaultConfig,
		receiver.WithLogs(f.createLogs, metadata.LogsStability),
		receiver.WithMetrics(f.createMetrics, metadata.MetricsStability))
}

// factory gives one receiver to both signals of a config, so that a table is measured once.
type factory struct {
	mu   sync.Mutex
	made map[*Config]*profiler
}

func (f *factory) createLogs(_ context.Context, set receiver.Settings, cfg component.Config, next consumer.Logs) (receiver.Logs, error) {
	return f.share(set, cfg.(*Config), func(s *sink) { s.logs = next })
}

func (f *factory) createMetrics(_ context.Context, set receiver.Settings, cfg component.Config, next consumer.Metrics) (receiver.Metrics, error) {
	return f.share(set, cfg.(*Config), func(s *sink) { s.metrics = next })
}

func (f *factory) share(set receiver.Settings, cfg *Config, connect func(*sink)) (*profiler, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.made[cfg] == nil {
		s, err := newSink(set)
		if err != nil {
			return nil, err
		}
		f.made[cfg] = &profiler{cfg: cfg, sink: s, forget: func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			delete(f.made, cfg)
		}}
	}
	connect(f.made[cfg].sink)
	f.made[cfg].unstarted++
	return f.made[cfg], nil
}
