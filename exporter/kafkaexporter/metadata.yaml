display_name: Kafka Exporter
type: kafka

sending_queue:
  support: has_overrides
  rationale: Without storage, a queue would ack from memory.
  overrides:
    enabled: false
    batch:
      enabled: false

status:
  disable_codecov_badge: true
  class: exporter
  stability:
    beta: [logs, metrics, traces]

attributes:
  reason:
    description: Why the message could not be sent.
    type: string
    enum: [bad_topic, too_large]

tests:
  # The generated test would dial the default broker. The others run against one of their own.
  skip_lifecycle: true
  goleak:
    ignore:
      top: ["github.com/rcrowley/go-metrics.(*meterArbiter).tick"] # one for the whole process
      any: ["github.com/eapache/go-resiliency/breaker.(*Breaker).timer"] # sarama's; it ends by itself after ten seconds

telemetry:
  metrics:
    kafka_exporter_bytes:
      enabled: true
      stability: development
      description: Size of the messages that Kafka acked, before compression.
      unit: By
      sum:
        value_type: int
        monotonic: true
    kafka_exporter_dead_letters:
      enabled: true
      stability: development
      description: Messages that were kept as dead letters.
      unit: "{message}"
      attributes: [reason]
      sum:
        value_type: int
        monotonic: true
    kafka_exporter_messages:
      enabled: true
      stability: development
      description: Messages that Kafka acked.
      unit: "{message}"
      sum:
        value_type: int
        monotonic: true
