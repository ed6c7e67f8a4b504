# One machine that also alerts: SQL rules watch the lake, and their alerts and the throttle's go to the
# lake and to an Alertmanager. Run it from the repository's root, or set FRESNEL_RULES.
extensions:
  admission: {} # bounds the memory that OTLP requests take
  state:
    url: ./fresnel-data/state.db
  console:
    endpoint: localhost:8484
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
        max_recv_msg_size_mib: 20
      http:
        endpoint: localhost:4318
        middlewares: [id: admission]
  sql_alert:
    lake: ./fresnel-data/lake
    rules_file: ${env:FRESNEL_RULES:-./examples/alert-rules.yaml}
    delay: 1m # longer than flush_interval, so that a window is whole when it is judged

processors:
  throttle: # for each service. Rules do not see what it drops
    limit: 60000
    period: 1m
  checksum:
    mode: seal

exporters:
  parquet:
    url: ./fresnel-data/lake
    spool:
      directory: ./fresnel-data/spool
    flush_interval: 30s
  # It takes only alerts, and queues them in the state database, so a dead Alertmanager holds up no record.
  notify:
    console_url: http://localhost:8484
    destinations:
      alertmanager:
        type: alertmanager
        url: http://localhost:9093
    default: [alertmanager]

service:
  extensions: [admission, state, console]
  pipelines:
    logs: # senders can raise alerts here too: take notify out if they are not trusted
      receivers: [fluent_forward, otlp]
      processors: [throttle, checksum]
      exporters: [parquet, notify]
    logs/alerts:
      receivers: [sql_alert]
      processors: [checksum]
      exporters: [parquet, notify]
    traces:
      receivers: [otlp]
      exporters: [parquet]
    metrics:
      receivers: [otlp]
      exporters: [parquet]
