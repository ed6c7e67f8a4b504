# The checkout service has a contract. A record that breaks it is kept apart, in the lake's
# retention=quarantine folder, and raises an alert in the events table.
extensions:
  admission: {} # bounds the memory that OTLP requests take
  state:
    url: ./fresnel-data/state.db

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
  schema_evolution:
    datasets:
      checkout:
        parse_json_body: true
        fields:
          status: {type: int, aliases: [code]}
          order_id: {type: string, required: true}
  transform/quarantine:
    log_statements:
      - set(log.attributes["fresnel.retention"], "quarantine") where log.attributes["fresnel.schema.violation"] != nil

exporters:
  parquet:
    url: ./fresnel-data/lake
    state: state

service:
  extensions: [admission, state]
  pipelines:
    logs:
      receivers: [fluent_forward, otlp]
      processors: [checksum, schema_evolution, transform/quarantine]
      exporters: [parquet]
