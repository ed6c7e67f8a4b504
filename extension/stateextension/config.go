package stateextension

import (
	"fmt"

	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/fresnel/fresnel/internal/state"
)

// Config is the extension's settings.
type Config struct {
	// URL is the path of a SQLite file, or a postgres:// URL.
	URL configopaque.String `mapstructure:"url"`

	_ struct{} // so that fields can be added
}

// Validate says what is wrong with the settings.
func (c *Config) Validate() error {
	if err := state.CheckURL(string(c.URL)); err != nil {
		return fmt.Errorf("url: %w", err)
	}
	return nil
}
