apiVersion: v1
kind: Namespace
metadata:
  name: backup
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: schedules.backup.example.com
spec:
  group: backup.example.com
  scope: Namespaced
  names: {kind: Schedule, plural: schedules}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                cron: {type: string}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: backup-operator
rules:
  - apiGroups: [""]
    resources: [persistentvolumeclaims, secrets]
    verbs: [get, list]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: backup-operator
  namespace: backup
spec:
  selector:
    matchLabels: {app: backup-operator}
  template:
    metadata:
      labels: {app: backup-operator}
    spec:
      containers:
        - name: operator
          image: registry.k8s.io/pause:3.10
