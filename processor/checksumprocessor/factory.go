package checksumprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processorhelper"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/fresnel/fresnel/internal/seal"
	"github.com/fresnel/fresnel/processor/checksumprocessor/internal/metadata"
)

// NewFactory gives the factory of the checksum processor.
func NewFactory() processor.Factory {
	return processor.NewFactory(metadata.Type, defaultConfig, processor.WithLogs(createLogs, metadata.LogsStability))
}

func defaultConfig() component.Config {
	return &Config{Mode: modeSeal, Algorithm: string(seal.XXH3), Cover: string(seal.CoverBody)}
}

func createLogs(ctx context.Context, set processor.Settings, config component.Config, next consumer.Logs) (processor.Logs, error) {
	cfg := config.(*Config)
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	count := func(ctx context.Context, outcome string, records int) {
		if records > 0 {
			telemetry.ChecksumRecords.Add(ctx, int64(records),
				metric.WithAttributes(attribute.String("processor", set.ID.String()), attribute.String("outcome", outcome)))
		}
	}
	process := newSealing(cfg, count).process
	if cfg.Mode == modeVerify {
		process = newVerifying(cfg, count, set.Logger).process
	}
	return processorhelper.NewLogs(ctx, set, cfg, next, process,
		processorhelper.WithCapabilities(consumer.Capabilities{MutatesData: true}))
}

// counter adds to the processor's metric.
type counter func(ctx context.Context, outcome string, records int)
