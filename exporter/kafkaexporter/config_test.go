package kafkaexporter

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/otlptest"
)

func configure(t *testing.T, yaml string) (*Config, error) {
	cfg := defaultConfig().(*Config)
	return cfg, otlptest.Configure(t, yaml, cfg)
}

func TestContribsConfigsMoveOver(t *testing.T) {
	cfg, err := configure(t, `
brokers: [a:9092, "[::1]:9093"]
protocol_version: 2.1.0
client_id: gateway
logs: {topic: logs, encoding: raw}
traces: {topic: spans, encoding: otlp_json}
topic_from_attribute: topic
partition_traces_by_id: true
partition_metrics_by_resource_attributes: true
record_partitioner: {sticky_key: {hasher: murmur2}}
record_headers: {team: search}
tls: {insecure: false, insecure_skip_verify: true}
auth: {sasl: {mechanism: SCRAM-SHA-512, username: ann, password: hunter2, version: 1}}
metadata: {full: true, refresh_interval: 10m, retry: {max: 5, backoff: 1s}}
timeout: 5s
retry_on_failure: {enabled: true, initial_interval: 5s, max_interval: 30s, max_elapsed_time: 300s}
sending_queue: {enabled: true, num_consumers: 4, queue_size: 5000}
producer: {max_message_bytes: 10000000, required_acks: 1, compression: gzip, compression_params: {level: 9},
  flush_max_messages: 500, allow_auto_topic_creation: false, linger: 10ms}`)
	require.NoError(t, err)
	assert.Equal(t, []string{"a:9092", "[::1]:9093"}, cfg.Client.Brokers)
	assert.Equal(t, "otlp_metrics", cfg.Metrics.Topic)
	assert.EqualValues(t, 1, cfg.Producer.RequiredAcks)
	assert.EqualValues(t, 10_000_000, cfg.Producer.MaxMessageBytes)
	assert.Equal(t, 4, cfg.Queue.Get().NumConsumers)

	for _, acks := range []string{"all", "-1", `"-1"`} {
		cfg, err := configure(t, "{brokers: 'a:1,b:2', producer: {required_acks: "+acks+"}}")
		require.NoError(t, err)
		assert.EqualValues(t, -1, cfg.Producer.RequiredAcks)
		assert.Len(t, cfg.Client.Brokers, 2)
	}
}

func TestAQueueIsRetriedWithoutEnd(t *testing.T) {
	for yaml, want := range map[string]time.Duration{
		"{}":                                     30 * time.Second,
		"sending_queue: {enabled: false}":        30 * time.Second,
		"retry_on_failure: {max_interval: 1m}":   time.Minute,
		"sending_queue: {storage: file_storage}": 0,
		"{sending_queue: {}, retry_on_failure: {max_elapsed_time: 1h}}": time.Hour,
	} {
		cfg, err := configure(t, yaml)
		require.NoError(t, err, yaml)
		assert.Equal(t, want, cfg.Retry.MaxElapsedTime, yaml)
	}
}

func TestBadConfigs(t *testing.T) {
	for _, test := range [][2]string{
		{"include_metadata_keys: [tenant]", "invalid keys: include_metadata_keys"},
		{"logs: {topic_from_metadata_key: topic}", "'logs' has invalid keys: topic_from_metadata_key"},
		{"auth: {kerberos: {password: hunter2}}", "'auth' has invalid keys: kerberos"},
		{"record_partitioner: {round_robin: {}}", "invalid keys: round_robin"},
		{"producer: {max_broker_write_bytes: 1}", "invalid keys: max_broker_write_bytes"},

		{"brokers: []", "brokers: found none, want at least one host:port"},
		{"brokers: [a:1, 'kafka://ann:hunter2@b:1']", "brokers: entry 2 is not one host:port"},
		{"protocol_version: 0.10.2.0", `protocol_version: found "0.10.2.0", want a Kafka release from 1.0.0 on`},
		{"dial_timeout: 0s", "dial_timeout: found 0s, want at least 1ms"},
		{"timeout: 0s", "timeout: found 0s, want at least 1ms"},
		{"metadata: {retry: {max: -1}}", "metadata::retry::max: found -1, want at least 0"},
		{"auth: {sasl: {mechanism: GSSAPI, password: hunter2}}", `auth::sasl: mechanism: found "GSSAPI", want PLAIN, SCRAM-SHA-256`},
		{"auth: {sasl: {mechanism: PLAIN, password: hunter2}}", "auth::sasl: PLAIN needs both a username and a password"},
		{"auth: {sasl: {mechanism: PLAIN, username: ann, password: [hunter2]}}", "auth.sasl.password"},
		{"auth: {sasl: {mechanism: OAUTHBEARER}}", "oauthbearer_token_source: OAUTHBEARER needs the name of an extension"},
		{"auth: {sasl: {version: 2}}", "auth::sasl: version: found 2, want 0 or 1"},

		{"logs: {topic: a/b}", `logs::topic: found "a/b", want 1 to 249 letters`},
		{"traces: {encoding: avro}", `traces::encoding: found "avro", want one of: otlp_proto, otlp_json`},
		{"metrics: {partition_by: trace_id}", `metrics::partition_by: found "trace_id", want one of: service, resource`},
		{"{logs: {partition_by: service}, partition_logs_by_trace_id: true}", "partition_logs_by_trace_id: logs are already partitioned by service"},
		{"record_partitioner: {sticky_key: {hasher: crc}}", `hasher: found "crc", want one of: sarama_compat, murmur2`},
		{"schema_registry: {url: 'http://a'}", `schema_registry: it needs logs::encoding: avro, found "otlp_proto"`},
		{avro + "schema_registry: {url: 'http://ann:hunter2@a'}", "schema_registry: url: want http://"},
		{"dead_letter: {topic: otlp_spans}", `dead_letter::topic: found "otlp_spans", want a topic that no signal uses`},
		{"dead_letter: {topic: a/b}", `dead_letter: topic: found "a/b", want 1 to 249`},
		{"dead_letter: {directory: 's3://a'}", "dead_letter: directory: want the path of a folder"},

		{"producer: {max_message_bytes: 10}", "producer: max_message_bytes: found 10"},
		{"producer: {max_message_bytes: 65MiB}", "max_message_bytes: found 65 MiB, want at most 64 MiB"},
		{"producer: {required_acks: 2}", "required_acks: found 2, want all, 1 or 0"},
		{"producer: {required_acks: most}", `required_acks' found "most", want all, 1 or 0`},
		{"producer: {compression: brotli}", `compression: found "brotli", want one of: none, gzip, snappy, lz4, zstd`},
		{"producer: {compression: gzip, compression_params: {level: 10}}", "level: found 10, want 1 to 9 for gzip"},
		{"{protocol_version: 2.0.0, producer: {compression: zstd}}", "zstd needs protocol_version 2.1.0 or later, found 2.0.0"},
	} {
		_, err := configure(t, test[0])
		if assert.ErrorContains(t, err, test[1], test[0]) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}
