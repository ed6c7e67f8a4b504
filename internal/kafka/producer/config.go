package producer

import (
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"
	"go.opentelemetry.io/collector/config/configcompression"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/setting"
)

// LargestMessage leaves room in a request, and in a consumer's reply, which sarama caps at 100 MiB.
const LargestMessage = 64 * bytesize.MiB

// Config is the exporter's `producer` section.
type Config struct {
	// MaxMessageBytes bounds one message, before compression.
	MaxMessageBytes bytesize.Size `mapstructure:"max_message_bytes"`
	// RequiredAcks is all, 1 or 0. Only all survives the loss of a broker, and only it is idempotent.
	RequiredAcks Acks `mapstructure:"required_acks"`
	// Compression is zstd if empty, or lz4 where protocol_version is too old for that.
	Compression       string                              `mapstructure:"compression"`
	CompressionParams configcompression.CompressionParams `mapstructure:"compression_params"`
	// FlushMaxMessages bounds the messages of one request. Zero is no bound.
	FlushMaxMessages       int  `mapstructure:"flush_max_messages"`
	AllowAutoTopicCreation bool `mapstructure:"allow_auto_topic_creation"`
	// Linger is how long a request waits for more messages.
	Linger time.Duration `mapstructure:"linger"`

	_ struct{} // so that fields can be added
}

// Acks is Kafka's number for how many replicas must have a message.
type Acks int

// UnmarshalText takes "all" for -1, and numbers that came as text.
func (a *Acks) UnmarshalText(text []byte) error {
	acks, ok := map[string]Acks{"all": -1, "-1": -1, "0": 0, "1": 1}[string(text)]
	if !ok {
		return fmt.Errorf("found %q, want all, 1 or 0", text)
	}
	*a = acks
	return nil
}

// DefaultConfig loses nothing when a broker does.
func DefaultConfig() Config {
	return Config{MaxMessageBytes: defaultBatch, RequiredAcks: -1, AllowAutoTopicCreation: true, Linger: 5 * time.Millisecond}
}

// Validate says what is wrong with the settings.
func (c *Config) Validate() error {
	errs := []error{
		setting.AtLeast("max_message_bytes", c.MaxMessageBytes, smallestBatch),
		setting.OneOf("compression", c.Compression, "", "none", "gzip", "snappy", "lz4", "zstd"),
		setting.AtLeast("flush_max_messages", c.FlushMaxMessages, 0),
		setting.AtLeast("linger", c.Linger, 0),
	}
	if c.MaxMessageBytes > LargestMessage {
		errs = append(errs, fmt.Errorf("max_message_bytes: found %v, want at most %v", c.MaxMessageBytes, LargestMessage))
	}
	if c.RequiredAcks < -1 || c.RequiredAcks > 1 {
		errs = append(errs, fmt.Errorf("required_acks: found %d, want all, 1 or 0", c.RequiredAcks))
	}
	highest := map[string]configcompression.Level{"gzip": 9, "zstd": 22, "": 22}[c.Compression]
	if level := c.CompressionParams.Level; level < -1 || level > highest {
		errs = append(errs, fmt.Errorf("compression_params::level: found %d, want 1 to 9 for gzip, 1 to 22 for zstd, or nothing", level))
	}
	return errors.Join(errs...)
}

// CheckVersion refuses a compression that a protocol lacks.
func (c *Config) CheckVersion(version sarama.KafkaVersion) error {
	if c.Compression == "zstd" && !version.IsAtLeast(sarama.V2_1_0_0) {
		return fmt.Errorf("producer::compression: zstd needs protocol_version 2.1.0 or later, found %v", version)
	}
	return nil
}

// ForLetters is for a dead-letter topic, which may take more than a signal's own, and must lose nothing.
func (c Config) ForLetters() Config {
	c.MaxMessageBytes, c.RequiredAcks = LargestMessage, -1
	return c
}

func (c *Config) tune(conf *sarama.Config) {
	conf.Metadata.AllowAutoTopicCreation = c.AllowAutoTopicCreation
	p := &conf.Producer
	p.Return.Successes = true
	p.RequiredAcks = sarama.RequiredAcks(c.RequiredAcks)
	if p.Idempotent = p.RequiredAcks == sarama.WaitForAll; p.Idempotent {
		conf.Net.MaxOpenRequests = 1
	}
	// Only sarama's own retries are idempotent, so they get long enough for an election.
	p.Retry.Max = 8
	p.Transaction.Retry.Max = 3 // for the producer's id; the caller tries again
	p.Flush.MaxMessages, p.Flush.Frequency = c.FlushMaxMessages, c.Linger

	p.Compression = sarama.CompressionLZ4
	if c.Compression != "" {
		_ = p.Compression.UnmarshalText([]byte(c.Compression)) // Validate knows the same names
	} else if conf.Version.IsAtLeast(sarama.V2_1_0_0) {
		p.Compression = sarama.CompressionZSTD
	}
	if level := int(c.CompressionParams.Level); level > 0 {
		p.CompressionLevel = level
	} else if p.Compression == sarama.CompressionZSTD {
		p.CompressionLevel = 1
	}
}
