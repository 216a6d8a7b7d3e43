apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    kubeapply/restart-on-change: "true"
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: nginx:1.27
        envFrom:
        - secretRef: {name: database}
