# all-in-one.yaml with the lake kept as Iceberg tables, whose catalog is a SQLite file.
# For several machines, give it a postgres:// URL or that of a REST catalog. See docs/iceberg.md.
extensions:
  admission: {} # bounds the memory that OTLP requests take
  state:
    url: ./fresnel-data/state.db
  console:
    endpoint: localhost:8484
    lake: ./fresnel-data/lake
    catalog: &catalog
      url: ${env:FRESNEL_CATALOG:-./fresnel-data/catalog.db}
  lake_upkeep: # merges small files, and clears away old snapshots
    lake: ./fresnel-data/lake
    catalog: *catalog

receivers:
  fluent_forward:
    endpoint: localhost:24224
    kubernetes_metadata: true
  otlp:
    protocols:
      grpc:
        endpoint: localhost:4317
        middlewares: [id: admission]
        max_recv_msg_size_mib: 20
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
    catalog: *catalog
    spool:
      directory: ./fresnel-data/spool
    flush_interval: 30s # each flush is one commit to each table that it has rows for
    state: state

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
