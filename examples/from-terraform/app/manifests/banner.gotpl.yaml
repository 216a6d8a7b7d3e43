apiVersion: v1
kind: ConfigMap
metadata:
  name: banner
data:
  text: {{ .Parameters.greeting }} from {{ .Cluster }}
