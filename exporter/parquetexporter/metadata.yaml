display_name: Parquet Exporter
type: parquet

status:
  disable_codecov_badge: true
  class: exporter
  stability:
    beta: [logs, metrics, traces]

attributes:
  table:
    description: The lake's table.
    type: string
    enum: [events, logs, metrics, spans]

tests:
  # The generated test would write into the package's folder. TestLifecycle takes its place.
  skip_lifecycle: true

telemetry:
  metrics:
    parquet_spool_capacity:
      enabled: true
      stability: development
      description: The size at which the spool pushes back.
      unit: By
      gauge:
        value_type: int
        async: true
    parquet_spool_damaged:
      enabled: true
      stability: development
      description: Bytes of the spool that could not be read, and were set aside.
      unit: By
      sum:
        value_type: int
        monotonic: true
    parquet_spool_size:
      enabled: true
      stability: development
      description: Bytes that wait in the spool.
      unit: By
      gauge:
        value_type: int
        async: true
    parquet_store_failures:
      enabled: true
      stability: development
      description: Failed attempts to write to the lake. Each is tried again.
      unit: "{attempt}"
      sum:
        value_type: int
        monotonic: true
    parquet_stored_files:
      enabled: true
      stability: development
      description: Files written to the lake.
      unit: "{file}"
      attributes: [table]
      sum:
        value_type: int
        monotonic: true
    parquet_stored_rows:
      enabled: true
      stability: development
      description: Rows written to the lake.
      unit: "{row}"
      attributes: [table]
      sum:
        value_type: int
        monotonic: true
    parquet_stored_size:
      enabled: true
      stability: development
      description: Bytes written to the lake.
      unit: By
      attributes: [table]
      sum:
        value_type: int
        monotonic: true
