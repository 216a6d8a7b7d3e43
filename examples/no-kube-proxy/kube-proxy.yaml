# Only for a cluster whose network plugin replaces kube-proxy. A destroy does not bring it back.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kube-proxy
  namespace: kube-system
  annotations:
    kubeapply/mode: absent
