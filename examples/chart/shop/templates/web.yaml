apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
      annotations:
        checksum/login: {{ include (print .Template.BasePath "/login.yaml") . | sha256sum }}
    spec:
      containers:
        - name: web
          image: nginx:{{ .Chart.AppVersion }}
          envFrom:
            - secretRef:
                name: {{ .Release.Name }}-login
