apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  annotations: {}
  creationTimestamp: "2026-12-31T10:32:57Z"
  generation: 1
  name: guard
  resourceVersion: "71134"
  uid: 44ac87d7-b58a-4373-b896-48d61d14cab9
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: guard
      namespace: stored
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: guard.example.com
  namespaceSelector: {}
  objectSelector: {}
  rules:
  - apiGroups:
    - example.com
    apiVersions:
    - v1
    operations:
    - UPDATE
    - DELETE
    resources:
    - widgets
    scope: '*'
  sideEffects: None
  timeoutSeconds: 10
