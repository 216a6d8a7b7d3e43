apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-login
stringData:
  # The first apply generates this password, and later ones keep it.
  password: {{ randAlphaNum 24 | quote }}
