display_name: Checksum Processor
type: checksum

status:
  disable_codecov_badge: true
  class: processor
  stability:
    beta: [logs]

attributes:
  outcome:
    description: What was done to the record, or found in it.
    type: string
    enum: [already_sealed, altered, bookkeeping, intact, malformed, not_hmac, resealed, sealed, unknown_key, unsealed]

tests:
  config:
    # The generated test's consumer takes one call at a time. The ledger has lifecycle tests of its own.
    ledger: {enabled: false}

telemetry:
  metrics:
    checksum_duplicates:
      enabled: true
      stability: development
      description: Intact records whose id had passed this verifier lately.
      unit: "{record}"
      sum:
        value_type: int
        monotonic: true
    checksum_records:
      enabled: true
      stability: development
      description: Records that went through the processor.
      unit: "{record}"
      attributes: [outcome]
      sum:
        value_type: int
        monotonic: true
