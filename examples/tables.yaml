# Watches every table of one database. Figures go to the lake's metrics table, and alerts and
# changes of columns to its events table.
extensions:
  state:
    url: ./fresnel-data/state.db # postgres://... for replicas, which then share the work

receivers:
  table_profiler/shop:
    source: ${env:FRESNEL_SOURCE:-./shop.db}

exporters:
  parquet:
    url: ./fresnel-data/lake

service:
  extensions: [state]
  pipelines:
    logs:
      receivers: [table_profiler/shop]
      exporters: [parquet]
    metrics:
      receivers: [table_profiler/shop]
      exporters: [parquet]
