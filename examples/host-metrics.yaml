# Pushes a tier's host metrics to keeper.yaml, and not through Kafka. Give it after the tier's own config:
#   FRESNEL_TIER=agent fresnel-agent --config examples/agent.yaml --config examples/host-metrics.yaml
receivers:
  host_metrics:
    collection_interval: 30s # Keeper needs a push each minute
    scrapers:
      filesystem:
        include_virtual_filesystems: true # or it skips bind mounts, which containers and the systemd unit have
        include_mount_points: {match_type: strict, mount_points: [/, /var, /var/lib/fresnel]} # add that of the spool
        metrics: {system.filesystem.utilization: {enabled: true}}
      memory:
        metrics: {system.memory.utilization: {enabled: true}}
      load: {cpu_average: true}

processors:
  resource/host:
    attributes: [{key: fresnel.tier, value: "${env:FRESNEL_TIER}", action: upsert}] # the start fails if it is unset

exporters:
  otlp_http/keeper:
    endpoint: http://localhost:14318
    timeout: 5s
    retry_on_failure: {enabled: false} # the next figures are better than old ones

service:
  pipelines:
    metrics/host:
      receivers: [host_metrics]
      processors: [resource/host]
      exporters: [otlp_http/keeper]
