{{- define "labels" -}}
app.kubernetes.io/managed-by: terraform
team: {{ lookup .Parameters "team" | required "set the parameter team" }}
{{- end }}
