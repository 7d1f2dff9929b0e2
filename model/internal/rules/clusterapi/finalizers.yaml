- finalizers: [cluster.cluster.x-k8s.io]
  <<: &capi {controller: Cluster API, workloads: [capi-controller-manager], leases: [controller-leader-election-capi]}
  waitsFor: the workers to go, then the control plane, then the infrastructure
  ifRemoved: whatever is left of the cluster running, which may be all of it
  destroysChecked: true
  destroys: the whole cluster that it stands for
  pausedBy: [{annotation: cluster.x-k8s.io/paused}, {field: spec.paused, value: "true"}]
  usedBy: [{kind: Machine.cluster.x-k8s.io, label: cluster.x-k8s.io/cluster-name, deleted: true}]
- finalizers: [machine.cluster.x-k8s.io]
  <<:
    - *capi
    - &partOfCluster
      pausedBy: [{annotation: cluster.x-k8s.io/paused}]
      needs: [{kind: Cluster.cluster.x-k8s.io, namedAt: spec.clusterName, label: cluster.x-k8s.io/cluster-name, owner: true, pausedAt: spec.paused}]
  waitsFor: its hooks to clear, its node to be drained, its volumes detached and its instance deleted
  ifRemoved: a node that was never drained, and possibly its instance
  destroysChecked: true
  destroys: its instance, with the local disks
  checked: behaviour
- finalizers: [cluster.x-k8s.io/machinedeployment, cluster.x-k8s.io/machineset]
  <<: [*capi, *partOfCluster]
  waitsFor: the MachineSets or Machines that it owns to go
  ifRemoved: its Machines to the garbage collector, which deletes them after it has gone
  checked: name
- finalizers: [kubeadm.controlplane.cluster.x-k8s.io]
  <<: *partOfCluster
  controller: Cluster API's kubeadm control plane provider
  workloads: [capi-kubeadm-control-plane-controller-manager]
  leases: [kubeadm-control-plane-manager-leader-election-capi]
  waitsFor: the control plane's Machines to go
  ifRemoved: a cluster that is taken apart in the wrong order
  usedBy: [{kind: Machine.cluster.x-k8s.io, label: cluster.x-k8s.io/control-plane-name, deleted: true}]
  checked: name
- finalizers: [awscluster.infrastructure.cluster.x-k8s.io]
  <<: &capa
    <<: *partOfCluster
    controller: Cluster API's AWS provider
    workloads: [capa-controller-manager]
    requires: working AWS credentials
  waitsFor: the cluster's network to be deleted in AWS
  ifRemoved: the VPC and its gateways, still paid for
  destroys: the network and the load balancer that it created in AWS
- finalizers: [awsmachine.infrastructure.cluster.x-k8s.io]
  <<: *capa
  waitsFor: the instance to be terminated
  ifRemoved: an instance that still runs
  destroys: its instance, with the local disks
  checked: name
- finalizers: ["*.cluster.x-k8s.io", "*.cluster.x-k8s.io/*"]
  <<: *partOfCluster
  controller: Cluster API or its provider for this kind
  waitsFor: the part of the cluster that it stands for to be deleted
  ifRemoved: machines or infrastructure that nothing tracks
- finalizers: [machine.machine.openshift.io]
  controller: OpenShift's Machine API
  workloads: [machine-api-controllers]
  waitsFor: its hooks to clear, its node to be drained and its instance deleted
  ifRemoved: an instance that still runs
  destroys: its instance, with the local disks
  checked: name
