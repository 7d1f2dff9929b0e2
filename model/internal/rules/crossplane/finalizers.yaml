# Crossplane
- finalizers: [finalizer.managedresource.crossplane.io]
  controller: the Crossplane provider of this kind
  notWorkloads: [crossplane, crossplane-rbac-manager]
  waitsFor: the provider to delete the external resource
  ifRemoved: an external resource that nothing tracks and that is still paid for
  destroysChecked: true
  destroys: its external resource
  keptBy: [{field: spec.deletionPolicy, value: Orphan}]
  requires: its ProviderConfig and the credentials named there
  pausedBy: [&crossplanePause {annotation: crossplane.io/paused, value: "true"}, {field: spec.managementPolicies, value: "[]"}]
  checked: name
- finalizers: [in-use.crossplane.io]
  controller: the Crossplane provider of this kind
  notWorkloads: [crossplane, crossplane-rbac-manager]
  waitsFor: the last managed resource that uses this configuration to go
  ifRemoved: managed resources without the credentials to delete themselves
  destroysChecked: true
- finalizers: [composite.apiextensions.crossplane.io]
  <<: &crossplane
    controller: Crossplane
    workloads: [crossplane]
    leases: [crossplane-leader-election-core]
    pausedBy: [*crossplanePause]
  waitsFor: a final pass of the controller
  ifRemoved: little, as the garbage collector deletes the composed resources
  destroysChecked: true
- finalizers: [finalizer.apiextensions.crossplane.io]
  <<: *crossplane
  waitsFor: the claim's composite resource to be deleted
  ifRemoved: the composite resource and everything it composed
  destroysChecked: true
- finalizers: [defined.apiextensions.crossplane.io]
  <<: *crossplane
  waitsFor: the composite resources of this definition to go, and then their CRD
  ifRemoved: composite resources that nothing reconciles
- finalizers: [offered.apiextensions.crossplane.io]
  <<: *crossplane
  waitsFor: the claims of this definition to go, and then their CRD
  ifRemoved: claims that nothing reconciles
- finalizers: [usage.apiextensions.crossplane.io]
  <<: *crossplane
  waitsFor: the resource that depends on the other to go
  ifRemoved: the two free to go in the wrong order, and an outdated in-use label
