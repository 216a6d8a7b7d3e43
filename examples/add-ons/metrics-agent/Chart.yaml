apiVersion: v2
name: metrics-agent
version: 1.0.0
