{{- range list "pre-install" "post-upgrade" "test" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ . }}
  annotations: {helm.sh/hook: {{ . }}}
{{- end }}
