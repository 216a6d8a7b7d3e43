apiVersion: v1
kind: ConfigMap
metadata: {name: last}
data:
  kept: |+
    the file ends here
