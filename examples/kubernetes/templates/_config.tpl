{{/* The parts that several of configs/ share. They take the chart's context. */}}

{{- define "fresnel.lake" -}}
{{ required "lake.url is required, such as s3://bucket/lake?region=eu-west-1" .Values.lake.url | quote }}
{{- end }}

{{- define "fresnel.kafka" -}}
{{- if not .Values.kafka.brokers }}{{ fail "kafka.brokers is required: a list of host:port" }}{{ end -}}
brokers: {{ toJson .Values.kafka.brokers }}
{{- if .Values.kafka.caSecret }}
tls: {ca_file: /etc/fresnel/kafka-ca.crt}
{{- else if .Values.kafka.tls }}
tls: {insecure: false}
{{- end }}
{{- if .Values.kafka.saslSecret }}
auth:
  sasl:
    mechanism: {{ .Values.kafka.saslMechanism }}
    username: ${env:KAFKA_USERNAME}
    password: ${env:KAFKA_PASSWORD}
{{- end }}
{{- end }}

{{/* Every key that verifies, as a map on one line. */}}
{{- define "fresnel.keys" -}}
{{- $keys := dict }}
{{- with .Values.seal }}{{ if .secret }}
  {{- $_ := set $keys .keyId "${env:SEAL_KEY}" }}
  {{- range $i, $id := without .otherKeyIds .keyId }}{{ $_ := set $keys $id (printf "${env:SEAL_KEY_%d}" $i) }}{{ end }}
{{- end }}{{ end }}
{{- toJson $keys }}
{{- end }}

{{/* The receivers of an agent or a sidecar. This one takes the host to listen on. */}}
{{- define "fresnel.listeners" -}}
fluent_forward:
  endpoint: "{{ . }}:24224"
  kubernetes_metadata: true
  limits: {max_depth: 31} # OTLP over gRPC carries no deeper record
otlp:
  protocols:
    grpc: {endpoint: "{{ . }}:4317", max_recv_msg_size_mib: 20, middlewares: [id: admission]}
    http: {endpoint: "{{ . }}:4318", middlewares: [id: admission]}
{{- end }}

{{- define "fresnel.seal" -}}
checksum:
  mode: seal
  {{- if .Values.seal.secret }}
  algorithm: hmac-sha256
  keys: { {{- quote .Values.seal.keyId }}: "${env:SEAL_KEY}"}
  {{- end }}
{{- end }}

{{- define "fresnel.toGateway" -}}
otlp_grpc:
  endpoint: {{ include "fresnel.name" . }}-gateway.{{ .Release.Namespace }}.svc:4317
  {{- if .Values.gateway.tlsSecret }}
  tls: {ca_file: /etc/fresnel/gateway-ca.crt}
  {{- else }}
  tls: {insecure: true}
  {{- end }}
  {{- if .Values.gateway.tokenSecret }}
  auth: {authenticator: bearertokenauth}
  {{- end }}
  compression: zstd
  keepalive: {time: 30s, timeout: 10s}
  timeout: 70s # longer than the gateway keeps trying Kafka
  retry_on_failure: {enabled: false} # the spool does both
  sending_queue: {enabled: false}
{{- end }}

{{/*
First in a pipeline, it refuses with an error that senders retry, once the heap has 65% of the container's limit.
Writers have none: they fetch only what they have room for, and refusing that would free nothing.
*/}}
{{- define "fresnel.limiter" -}}
memory_limiter:
  check_interval: 250ms
  limit_percentage: 80
  spike_limit_percentage: 15
  min_gc_interval_when_soft_limited: 1s # so that garbage alone does not keep it refusing
{{- end }}
