extensions:
  admission: {}
  {{- if .Values.gateway.tokenSecret }}
  bearertokenauth: {token: "${env:GATEWAY_TOKEN}"}
  {{- end }}

receivers:
  {{- include "fresnel.listeners" "localhost" | nindent 2 }}

processors:
  {{- include "fresnel.limiter" . | nindent 2 }}
  resource:
    attributes:
      - {action: insert, key: k8s.namespace.name, value: "${env:POD_NAMESPACE}"}
      - {action: insert, key: k8s.pod.name, value: "${env:POD_NAME}"}
      - {action: insert, key: k8s.node.name, value: "${env:NODE_NAME}"}
  {{- include "fresnel.seal" . | nindent 2 }}
  spool:
    directory: /var/lib/fresnel/queue
    max_size: {{ .Values.sidecar.spoolSize }}
    dead_letter: {directory: /var/lib/fresnel/dead-letters}

exporters:
  {{- include "fresnel.toGateway" . | nindent 2 }}

service:
  extensions: [admission, health_check{{ if .Values.gateway.tokenSecret }}, bearertokenauth{{ end }}]
  pipelines:
    logs: {receivers: [fluent_forward, otlp], processors: [memory_limiter, resource, checksum, spool], exporters: [otlp_grpc]}
    traces: {receivers: [otlp], processors: [memory_limiter, resource, spool], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], processors: [memory_limiter, resource, spool], exporters: [otlp_grpc]}
