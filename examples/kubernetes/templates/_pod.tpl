{{/*
These take a tier, which is a dict of:
  root   the chart's context
  name   its key in the values, and its file in configs/
  image  fresnel or fresnel-agent
  uses   the secrets that it needs: see _secrets.tpl
  ports  by name, beside health and metrics
  gates  feature gates
*/}}

{{- define "fresnel.name" -}}
{{ ternary .Release.Name (print .Release.Name "-fresnel") (contains "fresnel" .Release.Name) | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "fresnel.tierName" -}}
{{ include "fresnel.name" .root }}-{{ .name }}
{{- end }}

{{- define "fresnel.selector" -}}
app.kubernetes.io/name: fresnel-{{ .name }}
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- end }}

{{- define "fresnel.metadata" -}}
name: {{ include "fresnel.tierName" . }}{{ .suffix }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "fresnel.selector" . | nindent 2 }}
  app.kubernetes.io/part-of: fresnel
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{/* Not empty if the tier pushes its host's metrics to Keeper. */}}
{{- define "fresnel.pushesHost" -}}
{{ if and .root.Values.keeper.enabled (has .name (list "agent" "gateway" "writer")) }}yes{{ end }}
{{- end }}

{{- define "fresnel.files" -}}
config.yaml: |
  {{- tpl (.root.Files.Get (printf "configs/%s.yaml" .name)) .root | trim | nindent 2 }}
common.yaml: |
  {{- .root.Files.Get "configs/common.yaml" | trim | nindent 2 }}
{{- if include "fresnel.pushesHost" . }}
host.yaml: |
  {{- tpl (.root.Files.Get "configs/host.yaml") (dict "root" .root "name" .name "Template" .root.Template) | trim | nindent 2 }}
{{- end }}
overrides.yaml: |
  {{- (get .root.Values .name).config | default dict | toYaml | nindent 2 }}
{{- if and (has "policy" .uses) .root.Values.policy }}
policy.yaml: |
  {{- toYaml .root.Values.policy | nindent 2 }}
{{- end }}
{{- end }}

{{/* What every tier has: a ServiceAccount, a ConfigMap, and a name for all its pods, by which Keeper finds them. */}}
{{- define "fresnel.basics" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "fresnel.metadata" . | nindent 2 }}
  {{- with (get .root.Values .name).serviceAccountAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "fresnel.metadata" . | nindent 2 }}
data:
  {{- include "fresnel.files" . | nindent 2 }}
---
{{ include "fresnel.service" (dict "root" .root "name" .name "suffix" "-pods" "ports" (dict "metrics" 8888)) }}
  clusterIP: None
  {{- if eq .name "agent" }}
  publishNotReadyAddresses: true # Keeper has no count of agents, so one that keeps crashing must stay in the name
  {{- end }}
{{- end }}

{{/* A pod template, up to its containers. */}}
{{- define "fresnel.pod" -}}
{{- $values := get .root.Values .name -}}
metadata:
  labels:
    {{- include "fresnel.selector" . | nindent 4 }}
    {{- with $values.podLabels }}{{ toYaml . | nindent 4 }}{{ end }}
  annotations:
    checksum/config: {{ include "fresnel.files" . | sha256sum | quote }} # a new config makes new pods
    prometheus.io/scrape: "true"
    prometheus.io/port: "8888"
    {{- with $values.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  serviceAccountName: {{ include "fresnel.tierName" . }}
  automountServiceAccountToken: {{ eq .name "agent" }}
  enableServiceLinks: false
  terminationGracePeriodSeconds: 120 # longer than any tier takes to stop: see docs/releases.md
  securityContext:
    seccompProfile: {type: RuntimeDefault}
    {{- if eq .name "agent" }}
    runAsUser: 0 # root owns the log files and the hostPath. It has no capability
    runAsGroup: 0
    {{- else }}
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    fsGroupChangePolicy: OnRootMismatch
    {{- end }}
  {{- with .root.Values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- with pick $values "nodeSelector" "affinity" "tolerations" "priorityClassName" }}{{ toYaml . | nindent 2 }}{{ end }}
  {{- if $values.replicas }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- include "fresnel.selector" . | nindent 10 }}
  {{- end }}
{{- end }}

{{- define "fresnel.restricted" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* A collector's container. It ends with its mounts, so that a tier can add one. */}}
{{- define "fresnel.container" -}}
{{- $values := get .root.Values .name -}}
{{- $image := .root.Values.image -}}
{{- $registry := required "image.registry is required: where you pushed the images of examples/docker" $image.registry -}}
{{- $tag := required "image.tag is required: the tag of the images that you pushed" $image.tag -}}
name: {{ .name }}
image: {{ printf "%s/%s:%s" $registry .image $tag | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
args:
  - --config=/etc/fresnel/common.yaml
  - --config=/etc/fresnel/config.yaml
  {{- if include "fresnel.pushesHost" . }}
  - --config=/etc/fresnel/host.yaml
  {{- end }}
  - --config=/etc/fresnel/overrides.yaml
  {{- with .gates }}
  - --feature-gates={{ . }}
  {{- end }}
workingDir: /var/lib/fresnel
env:
  - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
  - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
  - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
  {{- with include "fresnel.secretEnv" . | trim }}{{ nindent 2 . }}{{ end }}
  {{- with $values.env }}{{ toYaml . | nindent 2 }}{{ end }}
{{- if and (has "lake" .uses) .root.Values.lake.secret }}
envFrom:
  - secretRef: {name: {{ quote .root.Values.lake.secret }}}
{{- end }}
ports:
  - {name: health, containerPort: 13133}
  - {name: metrics, containerPort: 8888}
  {{- range $name, $port := .ports }}
  - {name: {{ $name }}, containerPort: {{ $port }}}
  {{- end }}
{{- /* They ask after this process only: a restart does not mend a destination that is down. */}}
startupProbe: {httpGet: {path: /, port: 13133}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150}
readinessProbe: {httpGet: {path: /, port: 13133}, periodSeconds: 5, timeoutSeconds: 5}
livenessProbe: {httpGet: {path: /, port: 13133}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
resources: {{ toJson $values.resources }}
{{ include "fresnel.restricted" . }}
volumeMounts:
  - {name: config, mountPath: /etc/fresnel, readOnly: true}
  - {name: data, mountPath: /var/lib/fresnel}
  - {name: tmp, mountPath: /tmp}
{{- end }}

{{/* All of a pod's volumes but `data`. */}}
{{- define "fresnel.volumes" -}}
- name: config
  projected:
    sources:
      - configMap: {name: {{ include "fresnel.tierName" . }}}
      {{- with include "fresnel.secretFiles" . | trim }}{{ nindent 6 . }}{{ end }}
- {name: tmp, emptyDir: {}}
{{- end }}

{{/* A Service for a tier's ports, which the tier can add to the spec of. */}}
{{- define "fresnel.service" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "fresnel.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "fresnel.selector" . | nindent 4 }}
  ports:
    {{- range $name, $port := .ports }}
    - {name: {{ $name }}, port: {{ $port }}}
    {{- end }}
{{- end }}

{{/* The disruption budget and the autoscaler of a tier with replicas, which also has `kind` and `scaleDown`. */}}
{{- define "fresnel.scaling" -}}
{{- $values := get .root.Values .name -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "fresnel.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "fresnel.selector" . | nindent 6 }}
{{- if $values.autoscaling.enabled }}
{{- if gt (int $values.replicas) (int $values.autoscaling.maxReplicas) }}
{{- fail (printf "%s.replicas is above %s.autoscaling.maxReplicas" .name .name) }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "fresnel.metadata" . | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: {{ .kind }}, name: {{ include "fresnel.tierName" . }}}
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ $values.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: {{ $values.autoscaling.cpuPercent }}}}
  behavior:
    scaleDown: {{ toJson .scaleDown }}
{{- end }}
{{- end }}
