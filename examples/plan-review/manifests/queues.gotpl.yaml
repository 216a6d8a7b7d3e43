{{- range .Parameters.queues }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: queue-{{ . }}
{{- end }}
