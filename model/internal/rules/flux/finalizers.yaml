# Flux. Suspending an object skips its cleanup but does not hold its deletion, so it is no pause.
- finalizers: [finalizers.fluxcd.io]
  kinds: [HelmRelease.helm.toolkit.fluxcd.io]
  controller: Flux's helm-controller
  workloads: [helm-controller]
  appliesAs: [helm-controller]
  leases: [helm-controller-leader-election*]
  waitsFor: the Helm release to be uninstalled
  ifRemoved: the release installed, with all its objects and its HelmChart
  destroysChecked: true
  requires: an account that may delete the release's objects
  checked: behaviour
- finalizers: [finalizers.fluxcd.io]
  kinds: [Kustomization.kustomize.toolkit.fluxcd.io]
  controller: Flux's kustomize-controller
  workloads: [kustomize-controller]
  appliesAs: [kustomize-controller]
  leases: [kustomize-controller-leader-election*]
  waitsFor: the objects in its inventory to be pruned
  ifRemoved: all that it applied in place, with nothing to manage it
  destroysChecked: true
  requires: an account that may delete those objects, and its kubeconfig if it names one
  checked: behaviour
- finalizers: [finalizers.fluxcd.io]
  kinds: ["*.source.toolkit.fluxcd.io"]
  controller: Flux's source-controller
  workloads: [source-controller]
  waitsFor: its stored artifacts to be deleted
  ifRemoved: some files in the controller's cache
  destroysChecked: true
  checked: name
- finalizers: [finalizers.fluxcd.io]
  kinds: ["*.notification.toolkit.fluxcd.io"]
  controller: Flux's notification-controller
  workloads: [notification-controller]
  <<: &fluxState
    waitsFor: the controller to drop what it stored for the object
    ifRemoved: nothing worse than stale cached data
  destroysChecked: true
  checked: name
- finalizers: [finalizers.fluxcd.io]
  kinds: [ImageUpdateAutomation.image.toolkit.fluxcd.io]
  controller: Flux's image-automation-controller
  workloads: [image-automation-controller]
  <<: *fluxState
  destroysChecked: true
  checked: name
- finalizers: [finalizers.fluxcd.io]
  kinds: ["*.image.toolkit.fluxcd.io"]
  controller: Flux's image-reflector-controller
  workloads: [image-reflector-controller]
  <<: *fluxState
  destroysChecked: true
  checked: name
- finalizers: [finalizers.fluxcd.io]
  controller: the Flux controller of this API group
  waitsFor: the controller to clean up after the object
  ifRemoved: whatever the controller applied or stored for it
  checked: name
