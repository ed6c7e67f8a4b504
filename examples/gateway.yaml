# The second of three tiers: agent.yaml -> gateway.yaml -> Kafka -> writer.yaml.
# It has no queue: an agent gets its answer once Kafka has the records, and keeps them until then.
# For Keeper to watch its host too, add host-metrics.yaml.
extensions:
  admission: {} # bounds the memory that OTLP requests take

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: localhost:14317
        middlewares: [id: admission]
        max_recv_msg_size_mib: 72 # 16 MiB of Forward can be four times that as OTLP
        keepalive:
          enforcement_policy: {min_time: 20s} # allows the agent's pings

processors:
  policy:
    document: examples/policy.yaml # or an s3://, gs://, azblob:// or https:// URL that all gateways share
    # hmac_key: for rules that hash
    # keys: those of the agents' checksum processor, if they seal with HMAC

exporters:
  kafka:
    brokers: [localhost:9092]
    logs:
      topic: fresnel_logs
      encoding: avro
    traces:
      topic: otlp_spans
    metrics:
      topic: otlp_metrics
    producer:
      # Room for a 16 MiB record. Give the topics max.message.bytes=25165824 too: what Kafka
      # refuses waits in the dead letters until `fresnel replay --config gateway.yaml` sends it.
      max_message_bytes: 24MiB
    dead_letter:
      directory: ./fresnel-data/gateway/dead-letters

service:
  extensions: [admission]
  pipelines:
    logs:
      receivers: [otlp]
      processors: &processors [] # [policy] applies the document to all three signals
      exporters: [kafka]
    traces:
      receivers: [otlp]
      processors: *processors
      exporters: [kafka]
    metrics:
      receivers: [otlp]
      processors: *processors
      exporters: [kafka]
  telemetry:
    metrics:
      readers:
        - pull: {exporter: {prometheus: {host: localhost, port: 8889}}}
