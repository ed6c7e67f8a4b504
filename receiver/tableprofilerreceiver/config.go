package tableprofilerreceiver

import (
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/state"
	"github.com/fresnel/fresnel/internal/tables/monitor"
)

// Config is the receiver's settings.
type Config struct {
	// Source is a postgres://, mysql:// or sc:// URL, or the path of a SQLite file.
	Source configopaque.String `mapstructure:"source"`
	// State names the extension that keeps the catalog, the figures and the jobs.
	State component.ID `mapstructure:"state"`

	Limits     source.Limits  `mapstructure:",squash"`
	Monitoring monitor.Config `mapstructure:",squash"`

	_ struct{} // so that fields can be added
}

func defaultConfig() component.Config {
	return &Config{State: state.DefaultID, Limits: source.DefaultLimits(), Monitoring: monitor.DefaultConfig()}
}

// Validate says what is wrong with the settings.
func (c *Config) Validate() error {
	if err := errors.Join(c.Limits.Check(), c.Monitoring.Check()); err != nil {
		return err
	}
	s, err := source.Open(string(c.Source), c.Limits)
	if err != nil {
		return fmt.Errorf("source: %w", err)
	}
	return s.Close()
}
