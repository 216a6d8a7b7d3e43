groups:
- name: availability
  rules:
  - alert: InstanceDown
    expr: up == 0
    annotations:
      summary: "{{ $labels.instance }} is down"
