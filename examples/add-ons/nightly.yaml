apiVersion: backup.example.com/v1
kind: Schedule
metadata:
  name: nightly
  namespace: backup
spec:
  cron: "0 3 * * *"
