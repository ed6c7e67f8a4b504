display_name: Table Profiler Receiver
type: table_profiler

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    beta: [logs, metrics]

attributes:
  outcome:
    description: Whether the step went well.
    type: string
    enum: [done, passed_over]
  step:
    description: The sort of work.
    type: string
    enum: [collect, index, profile]

tests:
  # It needs a state extension, which the generated test cannot give it.
  skip_lifecycle: true
  config:
    source: shop.db

telemetry:
  metrics:
    table_profiler_steps:
      enabled: true
      stability: development
      description: Indexes of the source, and profiles and collections of one table.
      unit: "{step}"
      attributes: [outcome, step]
      sum:
        value_type: int
        monotonic: true
