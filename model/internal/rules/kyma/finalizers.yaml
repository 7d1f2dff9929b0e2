# Kyma. A runtime cluster holds a copy of its Kyma, but cannot see Lifecycle Manager.
- finalizers: [operator.kyma-project.io/Kyma]
  <<: &lifecycleManager
    controller: Kyma's Lifecycle Manager
    workloads: [klm-controller-manager, kcp-system/lifecycle-manager]
    leases: [893110f7.kyma-project.io]
  runs: anywhere
  waitsFor: the Manifests of all its modules to go
  ifRemoved: its modules installed in the runtime cluster
  checked: behaviour
- finalizers: [operator.kyma-project.io/purge-finalizer]
  <<: *lifecycleManager
  runs: anywhere
  waitsFor: the purge that strips finalizers from the runtime cluster's remaining custom resources
  ifRemoved: custom resources in the runtime cluster that the purge would have freed
  requires: a Lifecycle Manager older than 1.21.0, as later ones never remove it
  checked: behaviour
- finalizers: [declarative.kyma-project.io/finalizer]
  <<: &manifest
    <<: *lifecycleManager
    requires: a runtime cluster that it can reach
    pausedBy: [{label: operator.kyma-project.io/skip-reconciliation, value: "true"}]
  waitsFor: the module CRs that users made to go, and a deletion pass to reach its end
  ifRemoved: the module's operator and CRDs in the runtime cluster
  checked: behaviour
- finalizers: [resource.kyma-project.io/finalizer]
  <<: *manifest
  waitsFor: the default module CR to go, and then the module's own objects
  ifRemoved: the module CR, its operator and its CRDs in the runtime cluster
  checked: behaviour
- finalizers: [label-removal-finalizer]
  kinds: [Manifest.operator.kyma-project.io]
  <<: *manifest
  waitsFor: a deletion pass to reach its end, or an unmanaged module's objects to lose their managed-by label
  ifRemoved: objects in the runtime cluster that are still labelled as managed by Kyma
  checked: behaviour
- finalizers: [operator.kyma-project.io/mandatory-module, operator.kyma-project.io/watcher]
  <<: *lifecycleManager
  waitsFor: the controller to clean up after the object
  ifRemoved: whatever Lifecycle Manager set up for it
  checked: name
- finalizers: [sample.kyma-project.io/finalizer]
  controller: Kyma's template operator
  workloads: [template-operator-controller-manager]
  leases: [76223278.kyma-project.io]
  waitsFor: the objects that it installed to go, or in state Warning for its owner to clean up
  ifRemoved: the objects that it installed
  checked: behaviour
