- finalizers: [finalizer.acme.cert-manager.io, acme.cert-manager.io/finalizer]
  controller: cert-manager
  workloads: [cert-manager]
  leases: [cert-manager-controller]
  waitsFor: the solver to withdraw its answer to the challenge
  ifRemoved: the challenge's TXT record in DNS
  destroysChecked: true
  requires: the Issuer or ClusterIssuer that the Challenge names
  checked: name
- finalizers: [externalsecrets.external-secrets.io/externalsecret-cleanup]
  controller: External Secrets Operator
  workloads: [external-secrets]
  waitsFor: the Secret that it manages to be cleaned up
  ifRemoved: next to nothing, as the garbage collector deletes a Secret that it owns
  checked: behaviour
- finalizers: [pushsecret.externalsecrets.io/finalizer]
  controller: External Secrets Operator
  workloads: [external-secrets]
  waitsFor: the pushed secrets to be deleted at their provider
  ifRemoved: the pushed secrets at their provider
  destroysChecked: true
  requires: the stores that it pushed to
  destroys: the secrets that it pushed to their provider
  destroysIf: [{field: spec.deletionPolicy, value: Delete}]
  checked: behaviour
