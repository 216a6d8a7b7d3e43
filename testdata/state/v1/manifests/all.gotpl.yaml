apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  colour: {{ .Parameters.colour }}
---
apiVersion: v1
kind: Secret
metadata:
  name: kept
  annotations: {kubeapply/deletion-policy: orphan}
stringData: {password: example}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: once
  annotations: {kubeapply/wave: "1"}
spec:
  ttlSecondsAfterFinished: 600
  template:
    spec:
      restartPolicy: Never
      containers: [{name: app, image: app}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {kubeapply/restart-on-change: "true"}
spec:
  replicas: 0
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: app
        image: app
        envFrom: [{configMapRef: {name: settings}}]
