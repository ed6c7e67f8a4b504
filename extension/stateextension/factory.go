package stateextension

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"

	"github.com/fresnel/fresnel/extension/stateextension/internal/metadata"
	"github.com/fresnel/fresnel/internal/state"
)

// NewFactory gives the factory of the state extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, defaultConfig, create, metadata.ExtensionStability)
}

func defaultConfig() component.Config { return &Config{URL: state.DefaultURL} }

func create(_ context.Context, set extension.Settings, cfg component.Config) (extension.Extension, error) {
	return &provider{url: string(cfg.(*Config).URL), logger: set.Logger}, nil
}
