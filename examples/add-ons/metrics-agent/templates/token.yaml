apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  TOKEN: {{ randAlphaNum 32 | quote }}
