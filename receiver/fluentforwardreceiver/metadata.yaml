display_name: Fluent Forward Receiver
type: fluent_forward
deprecated_type: fluentforward

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    beta: [logs]

attributes:
  drop_reason:
    name_override: reason
    description: Why the record was dropped.
    type: string
    enum: [malformed, max_depth, max_record_size, pipeline, shutdown]
  refusal_reason:
    name_override: reason
    description: Why the frame or connection was refused.
    type: string
    enum: [handshake, malformed, max_connections, max_expanded_size, max_frame_size, no_space, not_logs, read_timeout, tls, truncated]

tests:
  config:
    endpoint: localhost:0

telemetry:
  metrics:
    fluent_forward_connections:
      enabled: true
      stability: development
      description: Connections that are open.
      unit: "{connection}"
      sum:
        value_type: int
        monotonic: false
    fluent_forward_dropped_records:
      enabled: true
      stability: development
      description: Records that were received and did not enter the pipeline.
      unit: "{record}"
      attributes: [drop_reason]
      sum:
        value_type: int
        monotonic: true
    fluent_forward_refusals:
      enabled: true
      stability: development
      description: Frames and connections that were refused whole.
      unit: "{refusal}"
      attributes: [refusal_reason]
      sum:
        value_type: int
        monotonic: true
    fluent_forward_retries:
      enabled: true
      stability: development
      description: Times that the pipeline pushed back and a batch was held for another try.
      unit: "{retry}"
      sum:
        value_type: int
        monotonic: true
    fluent_forward_spilled:
      enabled: true
      stability: development
      description: Bytes that went through spill files.
      unit: By
      sum:
        value_type: int
        monotonic: true
    fluent_forward_unjoined_lines:
      enabled: true
      stability: development
      description: Parts of split Docker lines that were passed on without the rest of their line.
      unit: "{record}"
      sum:
        value_type: int
        monotonic: true
