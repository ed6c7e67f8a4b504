package admissionextension

import (
	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/setting"
)

// Config is the settings of the admission extension.
type Config struct {
	// Memory bounds the weight of the requests that are in the pipelines at once, and the bytes of those that wait.
	Memory bytesize.Size `mapstructure:"memory"`

	_ struct{}
}

// Validate names the key that is wrong.
func (c *Config) Validate() error { return setting.AtLeast("memory", c.Memory, bytesize.MiB) }
