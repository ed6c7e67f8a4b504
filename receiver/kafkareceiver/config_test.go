package kafkareceiver

import (
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/otlptest"
)

// Whatever passes our checks must pass sarama's too, or the receiver would start and never read.
func TestContribConfigsMoveOver(t *testing.T) {
	for _, c := range []struct{ yaml, strategy string }{
		{"", "cooperative-sticky"},
		{"protocol_version: 2.0.0", "sticky"},
		{"group_rebalance_strategy: range", "range"},
		{"group_rebalance_strategies: [cooperative-sticky, range]", "cooperative-sticky"},
		{"tls:\nauth: {sasl: {username: user, password: secret, mechanism: SCRAM-SHA-512}}", "cooperative-sticky"},
		{"{heartbeat_interval: 1ms, session_timeout: 3ms, shutdown_timeout: 0s, metadata: {retry: {max: 0, backoff: 0s}}}", "cooperative-sticky"},
		{`
brokers: [kafka-1:9092, kafka-2:9092]
protocol_version: 3.6.0
client_id: collector
rack_id: zone-a
group_id: collectors
group_instance_id: collector-0
group_rebalance_strategies: [roundrobin]
initial_offset: latest
session_timeout: 45s
heartbeat_interval: 15s
logs: {topics: ["^logs-.*"], exclude_topics: ["^logs-(test|dev)$"], encoding: text_utf-8}
metrics: {topics: [metrics], encoding: otlp_json}
traces: {topics: [spans], encoding: otlp_proto}
min_fetch_size: 1024
max_fetch_size: 10485760
max_partition_fetch_size: 1048576
max_fetch_wait: 500ms
tls: {insecure_skip_verify: true}
metadata: {full: false, refresh_interval: 10m, retry: {max: 20, backoff: 250ms}}
autocommit: {enable: false, interval: 5s}
message_marking: {after: true, on_error: false, on_permanent_error: true}
header_extraction: {extract_headers: true, headers: [header1, header2]}
error_backoff: {enabled: true, initial_interval: 1s, max_interval: 10s, multiplier: 1.5, randomization_factor: 0.1, max_elapsed_time: 1m}
`, "roundrobin"},
	} {
		cfg := defaultConfig().(*Config)
		require.NoError(t, otlptest.Configure(t, c.yaml, cfg), c.yaml)
		conf := sarama.NewConfig()
		conf.Version, _ = cfg.Client.Version()
		cfg.tune(conf)
		assert.NoError(t, conf.Validate(), c.yaml)
		assert.Equal(t, c.strategy, conf.Consumer.Group.Rebalance.GroupStrategies[0].Name(), c.yaml)
	}
}

func TestAnUnsupportedKeyIsRefusedByName(t *testing.T) {
	for yaml, key := range map[string]string{
		"topic: spans":                                   "topic",
		"encoding: raw":                                  "encoding",
		"logs: {topic: logs}":                            "topic",
		"profiles: {topics: [p]}":                        "profiles",
		"use_leader_epoch: false":                        "use_leader_epoch",
		"partition_processing: {independent: true}":      "partition_processing",
		"resolve_canonical_bootstrap_servers_only: true": "resolve_canonical_bootstrap_servers_only",
		"auth: {kerberos: {realm: r}}":                   "kerberos",
		"telemetry: {metrics: {}}":                       "telemetry",
	} {
		assert.ErrorContains(t, otlptest.Configure(t, yaml, defaultConfig()), "invalid keys: "+key, yaml)
	}
}

func TestBadConfigs(t *testing.T) {
	const avro = "logs: {encoding: avro}\n"
	for _, c := range [][2]string{
		{"brokers: []", "brokers: found none, want at least one"},
		{"logs: {encoding: xml}", `logs::encoding: found "xml", want one of: avro, otlp_proto, otlp_json, json, text, text_utf-8, raw`},
		{"traces: {encoding: zipkin_json}", `traces::encoding: found "zipkin_json", want one of: otlp_proto, otlp_json`},
		{"metrics: {encoding: avro}", `metrics::encoding: found "avro", want one of: otlp_proto, otlp_json`},
		{"logs: {topics: []}", "logs::topics: found none, want at least one"},
		{"traces: {topics: [a b]}", `traces::topics: found "a b", want 1 to 249 letters`},
		{"logs: {topics: ['^(']}", "logs::topics: error parsing regexp: missing closing ): `^(`"},
		{"logs: {topics: ['^a'], exclude_topics: ['(']}", "logs::exclude_topics: error parsing regexp"},
		{"logs: {exclude_topics: [a]}", `logs::exclude_topics: found "a", want a pattern, and one in topics that starts with ^`},
		{"dead_letter: {topic: otlp_logs}", `logs::topics: found "otlp_logs", which is also dead_letter::topic`},
		{"dead_letter: {max_size: 1}", "dead_letter: max_size: found 1 B, want at least 1.0 KiB"},
		{"group_id: ''", "the length of group_id: found 0, want at least 1"},
		{"group_instance_id: a/b", `group_instance_id: found "a/b", want up to 240 letters`},
		{"{group_instance_id: a, protocol_version: 2.1.0}", "group_instance_id: it needs protocol_version 2.3.0 or later, found 2.1.0"},
		{"group_rebalance_strategies: [mine]", `group_rebalance_strategies: found "mine", want one of: cooperative-sticky, sticky, range, roundrobin`},
		{"group_rebalance_strategies: [range, range]", `group_rebalance_strategies: found "range" twice`},
		{"group_rebalance_strategy: mine", `group_rebalance_strategy: found "mine", want one of: cooperative-sticky,`},
		{"{group_rebalance_strategy: range, group_rebalance_strategies: [range]}", "want only one of them"},
		{"{group_rebalance_strategies: [cooperative-sticky], protocol_version: 2.1.0}", "cooperative-sticky needs protocol_version 2.4.0 or later, found 2.1.0"},
		{"initial_offset: oldest", `initial_offset: found "oldest", want one of: earliest, latest`},
		{"heartbeat_interval: 0s", "heartbeat_interval: found 0s, want at least 1ms"},
		{"session_timeout: 3s", "session_timeout: found 3s, want at least 3.002s"},
		{"autocommit: {interval: 0s}", "autocommit::interval: found 0s, want at least 1ms"},
		{"message_marking: {after: false}", "message_marking: found after: false and on_error: false, want true and false"},
		{"message_marking: {on_error: true}", "message_marking: found after: true and on_error: true, want true and false"},
		{"min_fetch_size: 0", "min_fetch_size: found 0 B, want at least 1 B"},
		{"min_fetch_size: 2MiB", "max_fetch_size: found 1.0 MiB, want at least 2.0 MiB"},
		{"max_partition_fetch_size: 0", "max_partition_fetch_size: found 0 B, want at least 1 B"},
		{"max_partition_fetch_size: 4GiB", "max_partition_fetch_size: found 4.0 GiB, want at most 64 MiB"},
		{"max_fetch_wait: 0s", "max_fetch_wait: found 0s, want at least 1ms"},
		{"batch: {max_messages: 0}", "batch::max_messages: found 0, want at least 1"},
		{"batch: {max_size: 0}", "batch::max_size: found 0 B, want at least 1 B"},
		{"batch: {timeout: 0s}", "batch::timeout: found 0s, want at least 1ms"},
		{"batch: {max_in_flight: 1MiB}", "batch::max_in_flight: found 1.0 MiB, want at least 2.0 MiB"},
		{"error_backoff: {initial_interval: 0s}", "error_backoff::initial_interval: found 0s, want at least 1ms"},
		{"error_backoff: {randomization_factor: 2}", "error_backoff::randomization_factor: found 2, want 0 to 1"},
		{"shutdown_timeout: -1s", "shutdown_timeout: found -1s, want at least 0s"},
		{"schema_registry: {url: 'http://registry'}", `schema_registry: it needs logs::encoding: avro, found "otlp_proto"`},
		{avro + "schema_registry: {url: registry}", "schema_registry: url: want http:// or https://"},
		{avro + "reader_schema: order.avsc", "reader_schema: it needs schema_registry"},
	} {
		assert.ErrorContains(t, otlptest.Configure(t, c[0], defaultConfig()), c[1], c[0])
	}
}
