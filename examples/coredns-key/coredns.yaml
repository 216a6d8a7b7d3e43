apiVersion: v1
kind: ConfigMap
metadata:
  name: coredns
  namespace: kube-system
  annotations:
    kubeapply/mode: patch
data:
  office.hosts: |
    10.0.0.7 printer.office.example.com
