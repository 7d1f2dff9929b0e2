apiVersion: v1
data:
  mode: fast
kind: ConfigMap
metadata:
  annotations: {}
  creationTimestamp: "2026-12-31T10:32:57Z"
  deletionGracePeriodSeconds: 0
  deletionTimestamp: "2026-12-31T10:32:57Z"
  finalizers:
  - example.com/keep
  name: settings
  namespace: stored
  resourceVersion: "71135"
  uid: 6422d5bc-c9c4-45e0-ba50-907baec9f27a
