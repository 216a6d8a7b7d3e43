apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  # The apply fails once the rollout has made no progress for this long.
  progressDeadlineSeconds: 120
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:{{ .Parameters.version }}
