apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  PASSWORD: {{ .Parameters.password | quote }}
