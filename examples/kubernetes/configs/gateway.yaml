extensions:
  admission: {}
  {{- if .Values.gateway.tokenSecret }}
  bearertokenauth: {token: "${env:GATEWAY_TOKEN}"}
  {{- end }}

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: "[${env:POD_IP}]:4317"
        middlewares: [id: admission]
        max_recv_msg_size_mib: 72 # 16 MiB of Forward can be four times that as OTLP
        keepalive:
          enforcement_policy: {min_time: 20s} # allows the agent's pings
          # A Service balances connections, so a new gateway gets work only as agents connect again.
          server_parameters: {max_connection_age: 2m, max_connection_age_grace: 80s}
        {{- if .Values.gateway.tlsSecret }}
        tls: {cert_file: /etc/fresnel/tls.crt, key_file: /etc/fresnel/tls.key, reload_interval: 1h}
        {{- end }}
        {{- if .Values.gateway.tokenSecret }}
        auth: {authenticator: bearertokenauth}
        {{- end }}

processors:
  {{- include "fresnel.limiter" . | nindent 2 }}
  {{- if .Values.policy }}
  policy:
    document: /etc/fresnel/policy.yaml
    keys: {{ include "fresnel.keys" . }}
  {{- end }}

exporters:
  kafka:
    {{- include "fresnel.kafka" . | nindent 4 }}
    logs: {topic: {{ quote .Values.kafka.topics.logs }}, encoding: avro}
    traces: {topic: {{ quote .Values.kafka.topics.spans }}}
    metrics: {topic: {{ quote .Values.kafka.topics.metrics }}}
    producer: {max_message_bytes: 24MiB}
    dead_letter:
      topic: {{ quote .Values.kafka.topics.deadLetters }} # a gateway's folder ends with its pod
      directory: /var/lib/fresnel/dead-letters

service:
  extensions: [admission, health_check{{ if .Values.gateway.tokenSecret }}, bearertokenauth{{ end }}]
  pipelines:
    {{- range list "logs" "traces" "metrics" }}
    {{ . }}: {receivers: [otlp], processors: [memory_limiter{{ if $.Values.policy }}, policy{{ end }}], exporters: [kafka]}
    {{- end }}
