image:
  repository: registry.k8s.io/pause
  tag: "3.9"
