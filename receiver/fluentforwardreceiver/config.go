package fluentforwardreceiver

import (
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configtls"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/forward"
)

// Config is the configuration of the receiver.
type Config struct {
	// Endpoint is HOST:PORT, tcp://HOST:PORT or unix://PATH.
	Endpoint string `mapstructure:"endpoint"`
	// TLS turns on TLS, and mutual TLS if it names a client CA.
	TLS configoptional.Optional[configtls.ServerConfig] `mapstructure:"tls"`
	// Security turns on the Forward handshake.
	Security configoptional.Optional[SecurityConfig] `mapstructure:"security"`
	// BodyKeys are the keys that may hold a record's body. The first that is present is taken.
	BodyKeys []string `mapstructure:"body_keys"`
	// KubernetesMetadata moves each record's kubernetes map to its resource.
	KubernetesMetadata bool `mapstructure:"kubernetes_metadata"`
	// PartialLines bounds the joining of lines that Docker has split.
	PartialLines PartialLinesConfig `mapstructure:"partial_lines"`
	// Spill says where frames wait that do not fit in memory.
	Spill SpillConfig `mapstructure:"spill"`
	// Limits bounds what senders can ask of the receiver.
	Limits LimitsConfig `mapstructure:"limits"`
	// IdleTimeout closes a connection that is silent between frames. Zero means never.
	IdleTimeout time.Duration `mapstructure:"idle_timeout"`
	// ReadTimeout closes a connection that stalls inside a frame or a handshake, or does not
	// take its acks.
	ReadTimeout time.Duration `mapstructure:"read_timeout"`
	// ShutdownTimeout is how long shutdown waits for the pipeline to accept what was received.
	ShutdownTimeout time.Duration `mapstructure:"shutdown_timeout"`

	_ struct{}
}

// SecurityConfig is what a sender must prove that it knows.
type SecurityConfig struct {
	// SharedKey is the secret that all senders have.
	SharedKey configopaque.String `mapstructure:"shared_key"`
	// Users, if there are any, are required as well as the key.
	Users []UserConfig `mapstructure:"users"`
	// SelfHostname is the receiver's name in the handshake.
	SelfHostname string `mapstructure:"self_hostname"`

	_ struct{}
}

// UserConfig is one user who may send.
type UserConfig struct {
	Username string              `mapstructure:"username"`
	Password configopaque.String `mapstructure:"password"`

	_ struct{}
}

// PartialLinesConfig bounds the joining of lines that Docker has split.
type PartialLinesConfig struct {
	// Timeout is how long a line waits for its last piece.
	Timeout time.Duration `mapstructure:"timeout"`
	// MaxSize is the most text that is joined into one record. Zero turns joining off.
	MaxSize bytesize.Size `mapstructure:"max_size"`
	// Memory bounds the unfinished lines of all connections together.
	Memory bytesize.Size `mapstructure:"memory"`

	_ struct{}
}

// SpillConfig says where frames wait that do not fit in memory.
type SpillConfig struct {
	// Directory is the system's temporary directory if empty.
	Directory string `mapstructure:"directory"`
	// MaxSize bounds all spill files together.
	MaxSize bytesize.Size `mapstructure:"max_size"`

	_ struct{}
}

// LimitsConfig bounds what senders can ask of the receiver.
type LimitsConfig struct {
	// Memory is shared by all connections: half for received bytes, half for decoded records.
	Memory bytesize.Size `mapstructure:"memory"`
	// MaxFrameSize bounds a frame as it is sent.
	MaxFrameSize bytesize.Size `mapstructure:"max_frame_size"`
	// MaxExpandedSize bounds a frame's payload after decompression.
	MaxExpandedSize bytesize.Size `mapstructure:"max_expanded_size"`
	// MaxRecordSize bounds one record, and one JSON frame.
	MaxRecordSize bytesize.Size `mapstructure:"max_record_size"`
	// MaxDepth bounds the nesting of maps and arrays. A flat record has depth 1.
	MaxDepth int `mapstructure:"max_depth"`
	// MaxConnections bounds the connections that are open at once.
	MaxConnections int `mapstructure:"max_connections"`

	_ struct{}
}

// Validate checks the configuration.
func (c *Config) Validate() error {
	var errs []error
	if _, _, err := forward.ParseEndpoint(c.Endpoint); err != nil {
		errs = append(errs, fmt.Errorf("endpoint: %w", err))
	}
	if need := c.Limits.MaxFrameSize + c.Limits.MaxExpandedSize; c.Spill.MaxSize < need {
		errs = append(errs, fmt.Errorf("spill::max_size is %v; it must be at least max_frame_size plus max_expanded_size, %v", c.Spill.MaxSize, need))
	}
	const year = 365 * 24 * time.Hour
	return errors.Join(append(errs,
		between("idle_timeout", c.IdleTimeout, 0, year),
		between("read_timeout", c.ReadTimeout, time.Millisecond, year),
		between("shutdown_timeout", c.ShutdownTimeout, 0, year),
	)...)
}

// Validate checks that the handshake can succeed, and only with a secret.
func (c *SecurityConfig) Validate() error {
	if c.SharedKey == "" {
		return errors.New("shared_key is empty; the handshake needs one, with or without users")
	}
	return between("the length of self_hostname", len(c.SelfHostname), 1, 255)
}

// Validate checks that the user has a name and a password.
func (c *UserConfig) Validate() error {
	if c.Username == "" || c.Password == "" {
		return fmt.Errorf("user %q needs both a username and a password", c.Username)
	}
	return nil
}

// Validate checks the ranges.
func (c *PartialLinesConfig) Validate() error {
	return errors.Join(
		between("timeout", c.Timeout, time.Millisecond, time.Hour),
		between("max_size", c.MaxSize, 0, bytesize.GiB),
		// A line is copied as it grows.
		between("memory", c.Memory, 2*c.MaxSize, 1024*bytesize.GiB),
	)
}

// Validate checks the ranges.
func (c *LimitsConfig) Validate() error {
	return errors.Join(
		between("memory", c.Memory, bytesize.MiB, 1024*bytesize.GiB),
		between("max_frame_size", c.MaxFrameSize, bytesize.KiB, 4*bytesize.GiB),
		between("max_expanded_size", c.MaxExpandedSize, bytesize.KiB, 64*bytesize.GiB),
		between("max_record_size", c.MaxRecordSize, bytesize.KiB, bytesize.GiB),
		between("max_depth", c.MaxDepth, 1, 1000),
		between("max_connections", c.MaxConnections, 1, 1_000_000),
	)
}

func between[T ~int | ~int64](key string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("%s is %v; it must be from %v to %v", key, value, least, most)
	}
	return nil
}
