apiVersion: v1
kind: Namespace
metadata:
  name: kube-system
  annotations:
    kubeapply/mode: patch
  labels:
    example.com/backup: nightly
