display_name: Throttle Processor
type: throttle

status:
  disable_codecov_badge: true
  class: processor
  stability:
    beta: [logs]

attributes:
  outcome:
    description: What was decided for the record. The action applies to over_limit and over_quota.
    type: string
    enum: [ignored, novel, over_limit, over_quota, passed]

tests:
  config:
    limit: 60

telemetry:
  metrics:
    throttle_groups:
      enabled: true
      stability: development
      description: Groups that are being counted.
      unit: "{group}"
      gauge:
        value_type: int
        async: true
    throttle_quota_spent:
      enabled: true
      stability: development
      description: How much of the quota has been used since its reset.
      unit: By
      gauge:
        value_type: int
        async: true
    throttle_records:
      enabled: true
      stability: development
      description: Records in the batches that the pipeline accepted.
      unit: "{record}"
      attributes: [outcome]
      sum:
        value_type: int
        monotonic: true
    throttle_throttled_groups:
      enabled: true
      stability: development
      description: Groups that were throttled lately.
      unit: "{group}"
      gauge:
        value_type: int
        async: true
