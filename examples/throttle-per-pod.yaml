# Each pod may send the vendor 60 records a minute. Info and debug lines are exempt, and go to the
# lake instead. Run it with --feature-gates stanza.synchronousLogEmitter, so that file_log saves its
# place in a file only once the pipeline has the lines.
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
  file_log:
    include: ["${env:POD_LOGS:-/var/log/pods}/*/*/*.log"]
    include_file_path: true
    start_at: beginning
    storage: file_storage
    retry_on_failure: {enabled: true, max_elapsed_time: 0}
    operators:
      # It takes k8s.pod.name from the path. It joins a long line's pieces in memory, where kill -9 loses them.
      # The chart in kubernetes/ avoids that for twice the CPU, and reads rotated files too.
      - type: container
      - type: json_parser # makes `level` an attribute
        if: body startsWith "{"
        on_error: send_quiet

processors:
  throttle:
    group_by: [k8s.pod.name]
    limit: 60
    period: 1m
    ignore:
      - {key: level, regex: '^([Ii]nfo|[Ii]nformation|[Dd]ebug)$'}
      - {severity_below: warn}
  checksum: # after the routing, or an audit of the lake would miss what went to the vendor
    mode: seal
  spool:
    directory: ./fresnel-data/vendor-queue

connectors:
  routing:
    default_pipelines: [logs/vendor]
    table:
      - condition: IsMatch(log.attributes["level"], "^([Ii]nfo|[Ii]nformation|[Dd]ebug)$")
        pipelines: [logs/lake]
      - condition: log.severity_number > 0 and log.severity_number < SEVERITY_NUMBER_WARN
        pipelines: [logs/lake]
      - condition: IsMatch(log.event_name, "^fresnel[.]") # summaries and alerts
        pipelines: [logs/lake, logs/vendor]

exporters:
  nop:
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
      receivers: [fluent_forward, otlp, file_log]
      processors: [throttle]
      exporters: [routing]
    # file_log offers a refused batch again, but routing empties what it is given. With a second
    # pipeline, the first gets a copy.
    logs/keep:
      receivers: [file_log]
      exporters: [nop]
    logs/lake:
      receivers: [routing]
      processors: [checksum]
      exporters: [parquet]
    logs/vendor:
      receivers: [routing]
      processors: [spool]
      exporters: [otlp_http/vendor]
