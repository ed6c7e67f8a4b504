# The first of three tiers: agent.yaml -> gateway.yaml -> Kafka -> writer.yaml. Run it with fresnel-agent.
# A sender gets its ack once its records are synced to the spool, where they stay until Kafka has them.
# For Keeper to watch its host too, add host-metrics.yaml.
extensions:
  admission: {} # bounds the memory that OTLP requests take

receivers:
  fluent_forward:
    endpoint: localhost:24224
    kubernetes_metadata: true
    limits:
      max_depth: 31 # OTLP over gRPC carries no deeper record
  otlp:
    protocols:
      grpc:
        endpoint: localhost:4317
        middlewares: [id: admission]
        max_recv_msg_size_mib: 20 # as over HTTP, so that a 16 MiB record fits every way in
      http:
        endpoint: localhost:4318
        middlewares: [id: admission]

processors:
  checksum:
    mode: seal
  spool:
    directory: ./fresnel-data/agent/queue
    max_size: 1GiB # for each signal; then Forward holds its acks, and OTLP gets an error that senders retry
    dead_letter:
      directory: ./fresnel-data/agent/dead-letters

exporters:
  otlp_grpc:
    endpoint: localhost:14317
    tls:
      insecure: true # between machines, give ca_file instead
    compression: zstd
    keepalive: {time: 30s, timeout: 10s} # notices a gateway that vanished without closing
    timeout: 70s # longer than the gateway keeps trying Kafka
    # The spool does both, and tries for ever. This queue would answer before the gateway has.
    retry_on_failure: {enabled: false}
    sending_queue: {enabled: false}

service:
  extensions: [admission]
  pipelines:
    logs:
      receivers: [fluent_forward, otlp]
      processors: [checksum, spool]
      exporters: [otlp_grpc]
    traces:
      receivers: [otlp]
      processors: [spool]
      exporters: [otlp_grpc]
    metrics:
      receivers: [otlp]
      processors: [spool]
      exporters: [otlp_grpc]
  telemetry:
    metrics:
      readers:
        - pull: {exporter: {prometheus: {host: localhost, port: 8888}}}
