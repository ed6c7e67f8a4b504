package admissionextension

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"
	"golang.org/x/sync/semaphore"

	"github.com/fresnel/fresnel/extension/admissionextension/internal/metadata"
	"github.com/fresnel/fresnel/internal/weight"
)

// NewFactory gives the factory of the admission extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, defaultConfig, create, metadata.ExtensionStability)
}

func defaultConfig() component.Config { return &Config{Memory: weight.Budget()} }

func create(_ context.Context, set extension.Settings, cfg component.Config) (extension.Extension, error) {
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	memory := cfg.(*Config).Memory
	return &gate{
		memory: memory, admitted: semaphore.NewWeighted(int64(memory)), readTimeout: time.Minute, logger: set.Logger, telemetry: telemetry,
	}, nil
}
