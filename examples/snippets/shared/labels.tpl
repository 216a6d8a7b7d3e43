{{- define "labels" -}}
app.kubernetes.io/managed-by: terraform
team: {{ required "set the parameter team" .Parameters.team }}
{{- end }}
