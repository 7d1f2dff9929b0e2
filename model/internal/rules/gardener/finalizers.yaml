# Gardener
- finalizers: &resourceManagerFinalizers
    - resources.gardener.cloud/gardener-resource-manager
    - resources.gardener.cloud/gardener-resource-manager-*
  kinds: [Secret]
  <<: &resourceManager
    controller: gardener-resource-manager
    workloads: [gardener-resource-manager]
    appliesAs: [gardener-resource-manager]
    leases: ["*gardener-resource-manager"]
  waitsFor: the last ManagedResource of its class to stop naming the Secret
  ifRemoved: any ManagedResource that still names it unable to apply its objects
  requires: a gardener-resource-manager older than v1.92, as later ones never remove it
  checked: behaviour
- finalizers: *resourceManagerFinalizers
  <<: *resourceManager
  waitsFor: the objects that it manages to go from the target cluster
  ifRemoved: those objects in the target cluster, with nothing to manage them
  requires: a target cluster that it can reach
  checked: behaviour
- finalizers: [gardener]
  kinds: [Shoot.core.gardener.cloud, Seed.core.gardener.cloud]
  controller: gardenlet
  runs: outside
  waitsFor: each step of the cluster's deletion to succeed
  ifRemoved: the cluster's infrastructure standing, still paid for
  destroys: the cluster or seed that it stands for, with its infrastructure
  checked: name
- finalizers: [gardener, gardener.cloud/gardener]
  controller: Gardener
  runs: anywhere
  waitsFor: the Gardener objects that depend on it to go
  ifRemoved: those objects without something that their own deletion may need
  checked: name
- finalizers: [gardener.cloud/reference-protection]
  controller: gardener-controller-manager
  runs: anywhere
  workloads: [gardener-controller-manager]
  waitsFor: the references between a Shoot or Seed and the objects it names to end
  ifRemoved: a Shoot or Seed that names a missing object, or an object that stays protected permanently
  checked: name
# Several extensions run side by side. A pattern would match them all, so RBAC is left to tell which.
- finalizers: [extensions.gardener.cloud/*]
  controller: the Gardener extension for this type
  waitsFor: the extension to delete what it made at the provider
  ifRemoved: networks, machines or other resources at the provider
  destroys: its resources at the provider
  checked: name
- finalizers: &machineManagerFinalizers
    - machine.sapcloud.io/machine-controller-manager
    - machine.sapcloud.io/machine-controller
  kinds: [Machine.machine.sapcloud.io]
  <<: &machineManager {controller: Gardener's machine-controller-manager, workloads: [machine-controller-manager]}
  waitsFor: its node to be drained and its instance deleted
  ifRemoved: an instance that still runs
  destroys: its instance, with the local disks
  drains: true
  nodeLabel: node
- finalizers: *machineManagerFinalizers
  <<: *machineManager
  waitsFor: the machines that depend on it to go
  ifRemoved: instances that may never be deleted
