{{- define "lib.labels" -}}
owner: {{ .Release.Service }}
{{- end }}
