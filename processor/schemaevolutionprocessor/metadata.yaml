display_name: Schema Evolution Processor
type: schema_evolution

status:
  disable_codecov_badge: true
  class: processor
  stability:
    beta: [logs, traces]

tests:
  # It needs a state extension, which the generated test cannot give it.
  skip_lifecycle: true

telemetry:
  metrics:
    schema_registry_up:
      enabled: true
      stability: development
      description: Whether the state database answered when it was last tried.
      unit: "1"
      gauge:
        value_type: int
        async: true
    schema_versions:
      enabled: true
      stability: development
      description: Schema versions that this process made.
      unit: "{version}"
      sum:
        value_type: int
        monotonic: true
    schema_violations:
      enabled: true
      stability: development
      description: Records that were marked as breaking their contract.
      unit: "{record}"
      sum:
        value_type: int
        monotonic: true
