display_name: Kafka Receiver
type: kafka

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    beta: [logs, metrics, traces]

attributes:
  partition:
    description: The partition's number.
    type: int
  reason:
    description: Why the message could not be delivered.
    type: string
    enum: [refused, undecodable]
  topic:
    description: The topic.
    type: string

tests:
  # The generated test would dial the default broker. The others run against one of their own.
  skip_lifecycle: true
  goleak:
    ignore:
      top: ["github.com/rcrowley/go-metrics.(*meterArbiter).tick"] # one for the whole process
      any: ["github.com/eapache/go-resiliency/breaker.(*Breaker).timer"] # sarama's; it ends by itself after ten seconds

telemetry:
  metrics:
    kafka_receiver_current_offset:
      enabled: true
      stability: development
      description: The offset after the last message that the pipeline accepted.
      unit: "{message}"
      attributes: [partition, topic]
      gauge:
        value_type: int
        async: true
    kafka_receiver_dead_letters:
      enabled: true
      stability: development
      description: Messages that were kept as dead letters.
      unit: "{message}"
      attributes: [reason]
      sum:
        value_type: int
        monotonic: true
    kafka_receiver_messages:
      enabled: true
      stability: development
      description: Messages that were delivered or kept as dead letters.
      unit: "{message}"
      attributes: [topic]
      sum:
        value_type: int
        monotonic: true
    kafka_receiver_offset_lag:
      enabled: true
      stability: development
      description: Messages of an assigned partition that the pipeline has not yet accepted.
      unit: "{message}"
      attributes: [partition, topic]
      gauge:
        value_type: int
        async: true
    kafka_receiver_retries:
      enabled: true
      stability: development
      description: Batches that were held back to be offered again.
      unit: "{batch}"
      sum:
        value_type: int
        monotonic: true
    kafka_receiver_time_lag:
      enabled: true
      stability: development
      description: Age of the oldest fetched message of a partition that the pipeline has not yet accepted.
      unit: s
      attributes: [partition, topic]
      gauge:
        value_type: double
        async: true
