display_name: Admission Extension
type: admission

status:
  disable_codecov_badge: true
  class: extension
  stability:
    beta: [extension]

attributes:
  reason:
    description: Why the request was refused.
    type: string
    enum: [busy, malformed, slow, too_heavy]

telemetry:
  metrics:
    admission_refused:
      enabled: true
      stability: development
      description: OTLP requests that were refused before they were decoded.
      unit: "{request}"
      attributes: [reason]
      sum:
        value_type: int
        monotonic: true
