apiVersion: v1
kind: ConfigMap
metadata:
  name: rules
  labels:
    {{- include "labels" . | nindent 4 }}
data:
{{ rawConfigMapEntries "rules" }}
