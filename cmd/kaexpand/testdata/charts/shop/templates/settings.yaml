apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels:
    owner: first
    {{- include "lib.labels" . | nindent 4 }}
data:
  release: {{ toJson .Release | quote }}
  chart: {{ .Chart.Name }} {{ .Chart.Version }} {{ .Chart.AppVersion }} {{ .Template.Name }}
  kubernetes: {{ .Capabilities.KubeVersion }} {{ .Capabilities.KubeVersion.Minor }}
  apis: {{ .Capabilities.APIVersions.Has "apps/v1" }} {{ .Capabilities.APIVersions.Has "extra.example.com/v1" }}
  values: {{ toJson .Values | quote }}
  large: {{ .Values.large }} {{ int .Values.large }}
  missing: "{{ .Values.missing }}"
  greeting: {{ tpl .Values.greeting . }}
  found: {{ lookup "v1" "Secret" "a" "b" | toJson | quote }}
  subcharts: {{ keys .Subcharts | sortAlpha | join "," }}
  {{- (.Files.Glob "files/*").AsConfig | nindent 2 }}
  script: |
    the last line
{{ range list "a" "b" }}
---
{{- /* Helm splits here although the next line follows the dashes directly. */ -}}
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ . }}}
{{ end }}
---
# This document is empty.
