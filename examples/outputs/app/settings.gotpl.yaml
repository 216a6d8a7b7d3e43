apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  DATABASE_HOST: {{ .Parameters.database | quote }}
