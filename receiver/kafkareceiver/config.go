package kafkareceiver

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configretry"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/kafka"
	"github.com/fresnel/fresnel/internal/kafka/letters"
	"github.com/fresnel/fresnel/internal/kafka/producer"
	"github.com/fresnel/fresnel/internal/kafka/registry"
	"github.com/fresnel/fresnel/internal/setting"
	"github.com/fresnel/fresnel/internal/signal"
	"github.com/fresnel/fresnel/internal/weight"
)

const (
	encodingAvro = "avro"
	encodingJSON = "json"
	encodingText = "text"
	encodingRaw  = "raw"
)

// Config is the receiver's settings.
type Config struct {
	Client kafka.ClientConfig `mapstructure:",squash"`

	Logs    SignalConfig `mapstructure:"logs"`
	Traces  SignalConfig `mapstructure:"traces"`
	Metrics SignalConfig `mapstructure:"metrics"`

	GroupID string `mapstructure:"group_id"`
	// GroupInstanceID lets a member restart within SessionTimeout without a rebalance.
	GroupInstanceID          string   `mapstructure:"group_instance_id"`
	GroupRebalanceStrategies []string `mapstructure:"group_rebalance_strategies"`
	// GroupRebalanceStrategy is contrib's older key for a list of one.
	GroupRebalanceStrategy string `mapstructure:"group_rebalance_strategy"`
	// InitialOffset is where a partition with no committed offset starts: earliest or latest.
	InitialOffset     string           `mapstructure:"initial_offset"`
	SessionTimeout    time.Duration    `mapstructure:"session_timeout"`
	HeartbeatInterval time.Duration    `mapstructure:"heartbeat_interval"`
	AutoCommit        AutoCommitConfig `mapstructure:"autocommit"`
	MessageMarking    MarkingConfig    `mapstructure:"message_marking"`

	MinFetchSize          bytesize.Size `mapstructure:"min_fetch_size"`
	MaxFetchSize          bytesize.Size `mapstructure:"max_fetch_size"`
	MaxPartitionFetchSize bytesize.Size `mapstructure:"max_partition_fetch_size"`
	MaxFetchWait          time.Duration `mapstructure:"max_fetch_wait"`
	Batch                 BatchConfig   `mapstructure:"batch"`

	HeaderExtraction HeaderConfig `mapstructure:"header_extraction"`
	// SchemaRegistry is needed for Avro in Confluent's framing.
	SchemaRegistry *registry.Config `mapstructure:"schema_registry"`
	// ReaderSchema is the file of a schema that other producers' Avro records are resolved to.
	ReaderSchema string         `mapstructure:"reader_schema"`
	DeadLetter   letters.Config `mapstructure:"dead_letter"`
	// ErrorBackOff only paces the offers of a refused batch. They never end.
	ErrorBackOff configretry.BackOffConfig `mapstructure:"error_backoff"`
	// ShutdownTimeout is how long a stop or a rebalance waits for the calls in flight.
	ShutdownTimeout time.Duration `mapstructure:"shutdown_timeout"`

	_ struct{} // so that fields can be added
}

// SignalConfig is where one signal comes from, and in what form.
type SignalConfig struct {
	// Topics are names, or regular expressions that start with ^.
	Topics []string `mapstructure:"topics"`
	// ExcludeTopics are regular expressions that take topics out of those matched.
	ExcludeTopics []string `mapstructure:"exclude_topics"`
	Encoding      string   `mapstructure:"encoding"`

	_ struct{}
}

// AutoCommitConfig is when accepted offsets are sent to Kafka.
type AutoCommitConfig struct {
	// Enable, if false, commits after each batch too.
	Enable   bool          `mapstructure:"enable"`
	Interval time.Duration `mapstructure:"interval"`

	_ struct{}
}

// MarkingConfig takes contrib's keys, with only the values that lose nothing.
type MarkingConfig struct {
	After   bool `mapstructure:"after"`
	OnError bool `mapstructure:"on_error"`
	// OnPermanentError has no effect: the message becomes a dead letter, and the partition moves on.
	OnPermanentError bool `mapstructure:"on_permanent_error"`

	_ struct{}
}

// BatchConfig bounds the messages of one call to the pipeline.
type BatchConfig struct {
	MaxMessages int           `mapstructure:"max_messages"`
	MaxSize     bytesize.Size `mapstructure:"max_size"`
	// Timeout is how long a batch waits for more messages.
	Timeout time.Duration `mapstructure:"timeout"`
	// MaxInFlight bounds the messages that all partitions together have decoded at once.
	MaxInFlight bytesize.Size `mapstructure:"max_in_flight"`
	// Memory bounds what those messages are estimated to take once decoded.
	Memory bytesize.Size `mapstructure:"memory"`

	_ struct{}
}

// HeaderConfig copies messages' headers to their resources, as kafka.header.NAME.
type HeaderConfig struct {
	ExtractHeaders bool     `mapstructure:"extract_headers"`
	Headers        []string `mapstructure:"headers"`

	_ struct{}
}

func defaultConfig() component.Config {
	return &Config{
		Client:  kafka.DefaultClientConfig(),
		Logs:    SignalConfig{Topics: []string{"otlp_logs"}, Encoding: signal.Proto},
		Traces:  SignalConfig{Topics: []string{"otlp_spans"}, Encoding: signal.Proto},
		Metrics: SignalConfig{Topics: []string{"otlp_metrics"}, Encoding: signal.Proto},

		GroupID: "otel-collector", InitialOffset: "earliest",
		SessionTimeout: 10 * time.Second, HeartbeatInterval: 3 * time.Second,
		AutoCommit: AutoCommitConfig{Enable: true, Interval: time.Second}, MessageMarking: MarkingConfig{After: true},

		MinFetchSize: 1, MaxFetchSize: bytesize.MiB, MaxPartitionFetchSize: 256 * bytesize.KiB, MaxFetchWait: 250 * time.Millisecond,
		Batch: BatchConfig{
			MaxMessages: 5000, MaxSize: 2 * bytesize.MiB, Timeout: 20 * time.Millisecond, MaxInFlight: 16 * bytesize.MiB,
			Memory: weight.Budget(),
		},

		DeadLetter: letters.DefaultConfig(),
		ErrorBackOff: configretry.BackOffConfig{
			InitialInterval: 100 * time.Millisecond, MaxInterval: 5 * time.Second, Multiplier: 2, RandomizationFactor: 0.5,
		},
		ShutdownTimeout: 10 * time.Second,
	}
}

var strategies = map[string]func() sarama.BalanceStrategy{
	"cooperative-sticky": sarama.NewBalanceStrategyCooperativeSticky,
	"sticky":             sarama.NewBalanceStrategySticky,
	"range":              sarama.NewBalanceStrategyRange,
	"roundrobin":         sarama.NewBalanceStrategyRoundRobin,
}

// instanceID leaves room for the signal's name within Kafka's 249 characters.
var instanceID = regexp.MustCompile(`^[A-Za-z0-9._-]{0,240}$`)

// strategyNames gives the strategies to offer. The default is one that the protocol can carry.
func (c *Config) strategyNames(version sarama.KafkaVersion) []string {
	switch {
	case c.GroupRebalanceStrategy != "":
		return []string{c.GroupRebalanceStrategy}
	case len(c.GroupRebalanceStrategies) > 0:
		return c.GroupRebalanceStrategies
	case version.IsAtLeast(sarama.V2_4_0_0):
		return []string{"cooperative-sticky"}
	}
	return []string{"sticky"}
}

// Validate says what is wrong with the settings.
func (c *Config) Validate() error {
	errs := []error{
		c.Client.Check(),
		c.checkGroup(),
		// Contrib's text_utf-8 is its text.
		setting.OneOf("logs::encoding", c.Logs.Encoding, encodingAvro, signal.Proto, signal.JSON, encodingJSON, encodingText, "text_utf-8", encodingRaw),
		setting.OneOf("traces::encoding", c.Traces.Encoding, signal.Proto, signal.JSON),
		setting.OneOf("metrics::encoding", c.Metrics.Encoding, signal.Proto, signal.JSON),
		setting.OneOf("initial_offset", c.InitialOffset, "earliest", "latest"),
		setting.AtLeast("the length of group_id", len(c.GroupID), 1),
		setting.OneOf("group_rebalance_strategy", c.GroupRebalanceStrategy, "", "cooperative-sticky", "sticky", "range", "roundrobin"),
		setting.AtLeast("heartbeat_interval", c.HeartbeatInterval, time.Millisecond),
		setting.AtLeast("session_timeout", c.SessionTimeout, c.HeartbeatInterval+2*time.Millisecond),
		setting.AtLeast("autocommit::interval", c.AutoCommit.Interval, time.Millisecond),
		setting.AtLeast("min_fetch_size", c.MinFetchSize, 1),
		setting.AtLeast("max_fetch_size", c.MaxFetchSize, c.MinFetchSize),
		setting.AtLeast("max_partition_fetch_size", c.MaxPartitionFetchSize, 1),
		setting.AtLeast("max_fetch_wait", c.MaxFetchWait, time.Millisecond),
		setting.AtLeast("batch::max_messages", c.Batch.MaxMessages, 1),
		setting.AtLeast("batch::max_size", c.Batch.MaxSize, 1),
		setting.AtLeast("batch::timeout", c.Batch.Timeout, time.Millisecond),
		setting.AtLeast("batch::max_in_flight", c.Batch.MaxInFlight, c.Batch.MaxSize),
		setting.AtLeast("batch::memory", c.Batch.Memory, bytesize.MiB),
		setting.AtLeast("error_backoff::initial_interval", c.ErrorBackOff.InitialInterval, time.Millisecond),
		setting.AtLeast("shutdown_timeout", c.ShutdownTimeout, 0),
	}
	if factor := c.ErrorBackOff.RandomizationFactor; factor < 0 || factor > 1 {
		errs = append(errs, fmt.Errorf("error_backoff::randomization_factor: found %v, want 0 to 1", factor))
	}
	for name, own := range map[string]SignalConfig{signal.Logs.Name: c.Logs, signal.Traces.Name: c.Traces, signal.Metrics.Name: c.Metrics} {
		if _, err := newSubscription(own, c.DeadLetter.Topic); err != nil {
			errs = append(errs, fmt.Errorf("%s::%w", name, err))
		}
	}
	if largest := max(c.MaxFetchSize, c.MaxPartitionFetchSize); largest > producer.LargestMessage {
		errs = append(errs, fmt.Errorf("max_fetch_size and max_partition_fetch_size: found %v, want at most %v", largest, producer.LargestMessage))
	}
	if !c.MessageMarking.After || c.MessageMarking.OnError {
		errs = append(errs, fmt.Errorf("message_marking: found after: %v and on_error: %v, want true and false, since anything else loses records",
			c.MessageMarking.After, c.MessageMarking.OnError))
	}
	if c.SchemaRegistry != nil && c.Logs.Encoding != encodingAvro {
		errs = append(errs, fmt.Errorf("schema_registry: it needs logs::encoding: avro, found %q", c.Logs.Encoding))
	}
	if c.ReaderSchema != "" && c.SchemaRegistry == nil {
		errs = append(errs, errors.New("reader_schema: it needs schema_registry, which has the writers' schemas"))
	}
	return errors.Join(errs...)
}

// checkGroup refuses what sarama would refuse only once it connects, again and again.
func (c *Config) checkGroup() error {
	var errs []error
	for i, name := range c.GroupRebalanceStrategies {
		errs = append(errs, setting.OneOf("group_rebalance_strategies", name, "cooperative-sticky", "sticky", "range", "roundrobin"))
		if slices.Contains(c.GroupRebalanceStrategies[:i], name) {
			errs = append(errs, fmt.Errorf("group_rebalance_strategies: found %q twice, want each once", name))
		}
	}
	if c.GroupRebalanceStrategy != "" && len(c.GroupRebalanceStrategies) > 0 {
		errs = append(errs, errors.New("group_rebalance_strategy: found it beside group_rebalance_strategies, want only one of them"))
	}
	if !instanceID.MatchString(c.GroupInstanceID) {
		errs = append(errs, fmt.Errorf("group_instance_id: found %.300q, want up to 240 letters, digits, dots, dashes or underscores", c.GroupInstanceID))
	}
	if version, err := c.Client.Version(); err == nil {
		if c.GroupInstanceID != "" && !version.IsAtLeast(sarama.V2_3_0_0) {
			errs = append(errs, fmt.Errorf("group_instance_id: it needs protocol_version 2.3.0 or later, found %v", version))
		}
		if slices.Contains(c.strategyNames(version), "cooperative-sticky") && !version.IsAtLeast(sarama.V2_4_0_0) {
			errs = append(errs, fmt.Errorf("group_rebalance_strategies: cooperative-sticky needs protocol_version 2.4.0 or later, found %v", version))
		}
	}
	return errors.Join(errs...)
}

func (c *Config) tune(conf *sarama.Config) {
	consumer, pause := &conf.Consumer, max(2*c.Client.Metadata.Retry.Backoff, 10*time.Millisecond)
	consumer.Return.Errors = true
	consumer.IsolationLevel = sarama.ReadCommitted
	consumer.Retry.Backoff = pause
	consumer.Fetch.Min, consumer.Fetch.MaxBytes, consumer.Fetch.Default = int32(c.MinFetchSize), int32(c.MaxFetchSize), int32(c.MaxPartitionFetchSize)
	// A heartbeat shares its connection with the fetches from that broker, and may wait behind two.
	consumer.MaxWaitTime = min(c.MaxFetchWait, max((c.SessionTimeout-c.HeartbeatInterval)/3, time.Millisecond))
	// Always on: it sends only what is marked, and nothing else tries a failed commit again.
	consumer.Offsets.AutoCommit.Enable, consumer.Offsets.AutoCommit.Interval = true, c.AutoCommit.Interval
	if c.InitialOffset == "earliest" {
		consumer.Offsets.Initial = sarama.OffsetOldest
	}
	group := &consumer.Group
	group.InstanceId = c.GroupInstanceID
	group.Session.Timeout, group.Heartbeat.Interval = c.SessionTimeout, c.HeartbeatInterval
	group.Rebalance.Timeout = max(group.Rebalance.Timeout, c.HeartbeatInterval+c.ShutdownTimeout+leaveTimeout)
	group.Rebalance.Retry.Backoff = pause
	group.Rebalance.GroupStrategies = nil
	for _, name := range c.strategyNames(conf.Version) {
		group.Rebalance.GroupStrategies = append(group.Rebalance.GroupStrategies, strategies[name]())
	}
	// A join is answered only once the other members have joined or timed out.
	conf.Net.ReadTimeout = max(group.Rebalance.Timeout, c.SessionTimeout) + 5*time.Second
}
