apiVersion: v1
kind: Service
metadata:
  name: edge
  labels:
    app.kubernetes.io/version: {{ .Parameters.release | quote }}
spec:
  type: LoadBalancer
  selector: {app: edge}
  ports: [{port: 443}]
