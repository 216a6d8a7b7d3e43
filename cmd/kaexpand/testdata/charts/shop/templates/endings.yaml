apiVersion: v1
kind: ConfigMap
metadata: {name: endings}
data:
  kept: |+
    the newlines that follow count
---
apiVersion: v1
kind: ConfigMap
metadata: {name: unended}
data:
  cut: |
    the file ends with no newline
{{- /* trimmed */ -}}
