package spoolprocessor

import (
	"errors"
	"strings"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/setting"
)

// Config is the processor's settings.
type Config struct {
	// Directory is on a local disk, and is this processor's alone. Each signal has a folder in it.
	Directory string `mapstructure:"directory"`
	// MaxSize is the size at which one signal's spool pushes back.
	MaxSize bytesize.Size `mapstructure:"max_size"`
	// Timeout is how long a call waits for room in a full spool before it is refused.
	Timeout time.Duration `mapstructure:"timeout"`
	// FlushInterval is the longest that an item waits to be passed on, while nothing is ahead of it.
	FlushInterval time.Duration `mapstructure:"flush_interval"`
	// RequestSize is the size, as OTLP protobuf, that batches are joined or split to.
	RequestSize bytesize.Size `mapstructure:"request_size"`
	// Concurrency is the most requests in flight.
	Concurrency int `mapstructure:"concurrency"`
	// MaxRetryInterval is the longest pause between attempts, which never end.
	MaxRetryInterval time.Duration `mapstructure:"max_retry_interval"`
	// ShutdownTimeout bounds the last flush. What is left stays in the spool.
	ShutdownTimeout time.Duration     `mapstructure:"shutdown_timeout"`
	DeadLetter      deadletter.Config `mapstructure:"dead_letter"`

	_ struct{} // so that fields can be added
}

func defaultConfig() component.Config {
	return &Config{
		Directory: "./fresnel-data/queue", MaxSize: bytesize.GiB, Timeout: 5 * time.Second,
		FlushInterval: 200 * time.Millisecond, RequestSize: bytesize.MiB, Concurrency: 4,
		MaxRetryInterval: 10 * time.Second, ShutdownTimeout: 10 * time.Second, DeadLetter: deadletter.DefaultConfig(),
	}
}

// Validate says what is wrong with the settings.
func (c *Config) Validate() error {
	var errs []error
	if c.Directory == "" || strings.Contains(c.Directory, "://") {
		errs = append(errs, errors.New("directory: want the path of a folder on a local disk"))
	}
	return errors.Join(append(errs,
		setting.AtLeast("max_size", c.MaxSize, 64*bytesize.KiB),
		setting.AtLeast("request_size", c.RequestSize, bytesize.KiB),
		setting.AtLeast("concurrency", c.Concurrency, 1),
		// A bare number is nanoseconds, which nobody means.
		setting.AtLeast("timeout", c.Timeout, time.Millisecond),
		setting.AtLeast("flush_interval", c.FlushInterval, time.Millisecond),
		setting.AtLeast("max_retry_interval", c.MaxRetryInterval, time.Millisecond),
		setting.AtLeast("shutdown_timeout", c.ShutdownTimeout, time.Millisecond),
	)...)
}
