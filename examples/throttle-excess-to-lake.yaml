# The vendor's daily quota lasts the day, and nothing is dropped: what a service sends beyond its
# limit or its share goes to the lake instead.
extensions:
  admission: {} # bounds the memory that OTLP requests take
  file_storage:
    directory: ./fresnel-data/storage
    create_directory: true
    fsync: true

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
  throttle:
    action: mark
    limit: 6000
    period: 1m
    quota:
      bytes: 50GB
      reset: "14:00"
      zone: UTC
      storage: file_storage
  checksum: # after the routing, or an audit of the lake would miss what went to the vendor
    mode: seal
  spool:
    directory: ./fresnel-data/vendor-queue

connectors:
  routing:
    default_pipelines: [logs/vendor]
    table:
      - condition: log.attributes["fresnel.throttled"] == true
        pipelines: [logs/lake]
      - condition: IsMatch(log.event_name, "^fresnel[.]") # summaries and alerts
        pipelines: [logs/lake, logs/vendor]

exporters:
  parquet:
    url: ./fresnel-data/lake
  otlp_http/vendor:
    endpoint: ${env:VENDOR_URL:-http://localhost:5318}
    # The spool does both, on disk and for as long as it takes.
    retry_on_failure: {enabled: false}
    sending_queue: {enabled: false}

service:
  extensions: [admission, file_storage]
  pipelines:
    logs:
      receivers: [fluent_forward, otlp]
      processors: [throttle]
      exporters: [routing]
    logs/lake:
      receivers: [routing]
      processors: [checksum]
      exporters: [parquet]
    logs/vendor:
      receivers: [routing]
      processors: [spool]
      exporters: [otlp_http/vendor]
