apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: edge
  annotations:
    kubeapply/wave: "-1"
    kubeapply/wait-for: condition=Ready
spec:
  secretName: edge-tls
  dnsNames: [shop.example.com]
  issuerRef: {kind: ClusterIssuer, name: default}
