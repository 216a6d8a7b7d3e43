apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-last-operation
  annotations:
    helm.sh/hook: post-install,post-upgrade
data:
  operation: {{ if .Release.IsUpgrade }}upgrade{{ else }}install{{ end }}
