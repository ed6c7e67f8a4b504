# One machine: Fluent Forward and OTLP in, a Parquet lake in ./fresnel-data out.
# A sender gets its ack once its records are synced to the spool.
extensions:
  admission: {} # bounds the memory that OTLP requests take
  state:
    url: ./fresnel-data/state.db
  console:
    endpoint: localhost:8484
    lake: ./fresnel-data/lake
  lake_upkeep: # merges small files. Nothing expires unless it is given a policy
    lake: ./fresnel-data/lake

receivers:
  fluent_forward:
    endpoint: localhost:24224
    kubernetes_metadata: true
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
  schema_evolution: {}

exporters:
  parquet:
    url: ./fresnel-data/lake
    spool:
      directory: ./fresnel-data/spool
    flush_interval: 30s
    state: state # a typed column for each field

service:
  extensions: [admission, state, console, lake_upkeep]
  pipelines:
    logs:
      receivers: [fluent_forward, otlp]
      processors: [checksum, schema_evolution]
      exporters: [parquet]
    traces:
      receivers: [otlp]
      processors: [schema_evolution]
      exporters: [parquet]
    metrics:
      receivers: [otlp]
      exporters: [parquet]
