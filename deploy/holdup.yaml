# holdup serve, in the cluster that it watches. docs/rights-and-safety.md says what is lost with fewer rights.
apiVersion: v1
kind: Namespace
metadata: {name: holdup}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: holdup, namespace: holdup}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: holdup}
rules:
  # This includes Secrets. holdup asks only for their metadata, but RBAC has no narrower right than reading them.
  - {apiGroups: ["*"], resources: ["*"], verbs: [list, watch]}
  # Do not widen this: get on every resource includes nodes/proxy, which lets its holder run commands in Pods.
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: holdup}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: holdup}
subjects:
  - {kind: ServiceAccount, name: holdup, namespace: holdup}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: holdup, namespace: holdup}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: holdup}
  template:
    metadata:
      labels: {app.kubernetes.io/name: holdup}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9614"}
    spec:
      serviceAccountName: holdup
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: holdup
          image: holdup # build it from deploy/Dockerfile, and name your own registry here
          args: [serve, "--listen=:9614"]
          ports:
            - {name: metrics, containerPort: 9614}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            failureThreshold: 12
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: holdup
  namespace: holdup
  labels: {app.kubernetes.io/name: holdup}
spec:
  # holdup_live has to be scraped most of all while holdup is not ready.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: holdup}
  ports:
    - {name: metrics, port: 9614}
