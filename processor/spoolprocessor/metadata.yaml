display_name: Spool Processor
type: spool

status:
  disable_codecov_badge: true
  class: processor
  stability:
    beta: [logs, metrics, traces]

attributes:
  outcome:
    description: What became of the item.
    type: string
    enum: [dead_letter, sent, spooled]

tests:
  # The generated test would write into the package's folder. The others start and stop it many times.
  skip_lifecycle: true

telemetry:
  metrics:
    spool_capacity:
      enabled: true
      stability: development
      description: The size at which the spool pushes back.
      unit: By
      gauge:
        value_type: int
        async: true
    spool_damaged:
      enabled: true
      stability: development
      description: Bytes of the spool that could not be read, and were set aside.
      unit: By
      sum:
        value_type: int
        monotonic: true
    spool_items:
      enabled: true
      stability: development
      description: Log records, spans or data points that entered or left the spool.
      unit: "{item}"
      attributes: [outcome]
      sum:
        value_type: int
        monotonic: true
    spool_retries:
      enabled: true
      stability: development
      description: Attempts that failed, and are made again.
      unit: "{attempt}"
      sum:
        value_type: int
        monotonic: true
    spool_size:
      enabled: true
      stability: development
      description: Bytes that wait in the spool.
      unit: By
      gauge:
        value_type: int
        async: true
