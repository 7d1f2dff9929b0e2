apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  annotations: {}
  creationTimestamp: "2026-12-31T10:32:57Z"
  name: v1.retired.example.com
  resourceVersion: "71133"
  uid: a2e65c3c-4a06-48e9-bdb3-3817440fc194
spec:
  group: retired.example.com
  groupPriorityMinimum: 100
  insecureSkipTLSVerify: true
  service:
    name: retired
    namespace: stored
    port: 443
  version: v1
  versionPriority: 10
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:32:57Z"
    message: service/retired in "stored" is not present
    reason: ServiceNotFound
    status: "False"
    type: Available
