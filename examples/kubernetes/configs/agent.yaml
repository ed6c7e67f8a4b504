extensions:
  admission: {}
  file_storage:
    directory: /var/lib/fresnel/storage
    create_directory: true
    fsync: true
  {{- if .Values.gateway.tokenSecret }}
  bearertokenauth: {token: "${env:GATEWAY_TOKEN}"}
  {{- end }}

receivers:
  {{- include "fresnel.listeners" "[${env:POD_IP}]" | nindent 2 }}
  file_log: # needs the gate stanza.synchronousLogEmitter, or it saves its place before the spool has the lines
    # The kubelet renames a full file, and later compresses it. Both may happen while the agent is away.
    include: [/var/log/pods/*/*/*.log, /var/log/pods/*/*/*.log.*]
    compression: auto
    exclude:
      - /var/log/pods/*/*/*.tmp
      - /var/log/pods/{{ .Release.Namespace }}_{{ include "fresnel.name" . }}-agent-*/agent/* # its own
      {{- range .Values.agent.exclude }}
      - {{ quote . }}
      {{- end }}
    include_file_path: true
    include_file_name: false
    start_at: beginning
    poll_interval: 500ms
    storage: file_storage
    retry_on_failure: {enabled: true, max_interval: 5s, max_elapsed_time: 0}
    # The runtime cuts a long line into pieces, tagged P but for the last. The container operator would keep them
    # in memory while the saved place moved on. So they are read as one entry, and joined before it sees them.
    multiline: {line_end_pattern: '^\S+ std(?:out|err) F.*\n'}
    force_flush_period: 5s # for pieces whose end is in the next file, or never comes
    max_log_size: 4MiB
    preserve_trailing_whitespaces: true
    operators:
      - id: drop_newline
        type: regex_replace
        field: body
        regex: '\n$$'
        replace_with: ""
      - id: join_pieces
        type: regex_replace
        # A line of the other stream may lie between two pieces. It then keeps its own line and prefix.
        if: 'body contains "\n" and not (body matches "(?m)^\\S+ stdout " and body matches "(?m)^\\S+ stderr ")'
        field: body
        regex: '\n\S+ std(?:out|err) [PF] ?'
        replace_with: ""
      - id: tag_as_full
        type: regex_replace
        field: body
        regex: '^(\S+ std(?:out|err)) P'
        replace_with: '$$1 F'
      - id: name_before_rotation
        type: regex_replace
        field: attributes["log.file.path"]
        regex: '\.log\.[^/]*$$'
        replace_with: .log
      - type: container # the time, the stream, and the pod's names from the path
        on_error: send_quiet
      - type: remove
        field: attributes.logtag
        on_error: send_quiet

processors:
  {{- include "fresnel.limiter" . | nindent 2 }}
  k8s_attributes:
    filter: {node_from_env_var: NODE_NAME}
    wait_for_metadata: true # or a backlog would go without
    wait_for_metadata_timeout: 1m
    pod_association:
      - sources: [{from: resource_attribute, name: k8s.pod.uid}]
      - sources: [{from: connection}]
    extract: # all of these come from the pod itself. Others need more rights
      metadata: [k8s.namespace.name, k8s.pod.name, k8s.pod.uid, k8s.node.name, k8s.deployment.name, k8s.statefulset.name,
        k8s.daemonset.name, k8s.cronjob.name, k8s.job.name]
      labels:
        {{- range .Values.agent.labels }}
        - {from: pod, key: {{ quote . }}, tag_name: {{ print "k8s.pod.label." . | quote }}}
        {{- end }}
  throttle: {{ toJson .Values.agent.throttle }}
  {{- include "fresnel.seal" . | nindent 2 }}
    ledger: {host: "${env:NODE_NAME}"}
  spool:
    directory: /var/lib/fresnel/queue
    max_size: {{ .Values.agent.spoolSize }}
    dead_letter: {directory: /var/lib/fresnel/dead-letters}

exporters:
  {{- include "fresnel.toGateway" . | nindent 2 }}

service:
  extensions: [admission, health_check, file_storage{{ if .Values.gateway.tokenSecret }}, bearertokenauth{{ end }}]
  pipelines:
    logs:
      receivers: [file_log, fluent_forward, otlp]
      processors: [memory_limiter, k8s_attributes, throttle, checksum, spool]
      exporters: [otlp_grpc]
    traces: {receivers: [otlp], processors: [memory_limiter, k8s_attributes, spool], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], processors: [memory_limiter, k8s_attributes, spool], exporters: [otlp_grpc]}
