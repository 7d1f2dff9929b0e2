# Kubernetes
- finalizers: [kubernetes]
  kinds: [Namespace]
  controller: the namespace controller
  runs: controller-manager
  waitsFor: every object in the namespace to go, Pods first
  ifRemoved: the remaining content left behind, and closed to updates until the namespace is created again
  destroysChecked: true
  requires: an answer from every API group
  checked: behaviour
- finalizers: [foregroundDeletion]
  controller: the garbage collector
  runs: controller-manager
  waitsFor: the dependents that block their owner's deletion to go
  ifRemoved: dependents that outlive their owner until they are collected in the background
  destroysChecked: true
  checked: behaviour
- finalizers: [orphan]
  controller: the garbage collector
  runs: controller-manager
  waitsFor: its owner reference to be taken off each dependent
  ifRemoved: dependents that still name it, which are then deleted instead of kept
  destroysChecked: true
  requires: updates to the dependents to be admitted
  checked: behaviour
- finalizers: [kubernetes.io/pvc-protection]
  controller: the claim protection controller
  runs: controller-manager
  waitsFor: every scheduled Pod that mounts the claim to go, finished ones too
  ifRemoved: a volume that may be reclaimed, with its data, while a Pod still mounts it
  destroysChecked: true
  checked: behaviour
- finalizers: [kubernetes.io/pv-protection]
  controller: the volume protection controller
  runs: controller-manager
  waitsFor: the volume to be released by its claim
  ifRemoved: a claim that has lost its volume, and possibly a disk that nothing tracks
  destroysChecked: true
  checked: behaviour
- finalizers: [kubernetes.io/pv-controller]
  controller: the persistent volume controller
  runs: controller-manager
  waitsFor: the storage behind the volume to be deleted
  ifRemoved: a disk that nothing tracks and that is still paid for
  destroysChecked: true
  checked: behaviour
- finalizers: [kubernetes.io/vac-protection]
  controller: the volume attributes class protection controller
  runs: controller-manager
  waitsFor: the last volume or claim to stop naming the class
  ifRemoved: volumes and claims that name a missing class
  checked: behaviour
- finalizers: [batch.kubernetes.io/job-tracking]
  controller: the Job controller
  runs: controller-manager
  waitsFor: the Pod's outcome to be counted in its Job's status
  ifRemoved: a Job that miscounts its Pods and may run the work again
  destroysChecked: true
  checked: behaviour
- finalizers: [networking.k8s.io/service-cidr-finalizer]
  controller: the ServiceCIDR controller
  runs: controller-manager
  waitsFor: the addresses that only this range covers to be given back
  ifRemoved: some Services with addresses outside every range
  checked: behaviour
- finalizers: [resource.kubernetes.io/delete-protection]
  controller: the resource claim controller
  runs: controller-manager
  waitsFor: every consumer for which the claim is reserved to finish or go
  ifRemoved: a device that can be handed out again while it is in use
  checked: behaviour
- finalizers: [scheduling.k8s.io/podgroup-protection]
  controller: the PodGroup protection controller
  runs: controller-manager
  waitsFor: all Pods of the group to finish
  ifRemoved: running Pods that name a missing group
- finalizers: [customresourcecleanup.apiextensions.k8s.io]
  controller: the API server
  runs: outside
  waitsFor: every object of this kind to go, in all namespaces
  ifRemoved: objects hidden in etcd, which come back if the CRD is installed again
  destroysChecked: true
  checked: behaviour
- finalizers: [service.kubernetes.io/load-balancer-cleanup]
  controller: the cloud controller manager
  runs: outside
  waitsFor: the cloud to delete the load balancer
  ifRemoved: a load balancer and its address, still paid for
  destroysChecked: true
  requires: cloud credentials that may delete the load balancer
  balancer: true
  checked: behaviour

# CSI. Each driver has its own sidecars, so no workload can be named here.
- finalizers: [external-attacher/*]
  kinds: [VolumeAttachment.storage.k8s.io]
  <<: &attacher {controller: the CSI driver's attacher, runs: anywhere}
  waitsFor: the driver to detach the disk from the node
  ifRemoved: a disk that stays attached to its old node, and may not attach elsewhere
  destroysChecked: true
  needs: [{kind: PersistentVolume, namedAt: spec.source.persistentVolumeName}]
  checked: behaviour
- finalizers: [external-attacher/*]
  <<: *attacher
  waitsFor: the volume's last VolumeAttachment to go
  ifRemoved: attachments that can no longer be detached, and a disk held by its old node
  destroysChecked: true
  checked: behaviour
- finalizers: [external-provisioner.volume.kubernetes.io/finalizer]
  <<: &provisioner {controller: the CSI driver's provisioner, runs: anywhere}
  waitsFor: the driver to delete the disk, once it is released and detached
  ifRemoved: a disk that nothing tracks and that is still paid for
  destroysChecked: true
  checked: behaviour
- finalizers: [provisioner.storage.kubernetes.io/cloning-protection]
  <<: *provisioner
  waitsFor: the claims that are being cloned from it to be provisioned
  ifRemoved: a clone that fails for lack of its source
  destroysChecked: true
  checked: behaviour
- finalizers: [provisioner.storage.kubernetes.io/volumesnapshot-as-source-protection]
  <<: *provisioner
  waitsFor: the claims that are being restored from it to be provisioned
  ifRemoved: a restore that fails for lack of its snapshot
  checked: behaviour
- finalizers: [snapshot.storage.kubernetes.io/pvc-as-source-protection]
  <<: &snapshots
    controller: the snapshot controller
    runs: anywhere
    workloads: [snapshot-controller]
    leases: [snapshot-controller-leader]
  waitsFor: each snapshot of the claim to become ready
  ifRemoved: a snapshot that fails for lack of its source
  checked: behaviour
- finalizers: [snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection]
  <<: *snapshots
  waitsFor: the claims that are being restored from it to be provisioned
  ifRemoved: a restore that fails for lack of its snapshot
  destroysChecked: true
  checked: behaviour
- finalizers: [snapshot.storage.kubernetes.io/volumesnapshot-in-group-protection]
  <<: *snapshots
  waitsFor: its VolumeGroupSnapshot to go
  ifRemoved: a group snapshot that lacks a member
  checked: behaviour
- finalizers: [snapshot.storage.kubernetes.io/volumesnapshot-bound-protection]
  <<: *snapshots
  waitsFor: its VolumeSnapshotContent to go
  ifRemoved: the VolumeSnapshotContent, and the snapshot in the storage system
  destroysChecked: true
  checked: behaviour
- finalizers: [snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection]
  controller: the CSI driver's snapshotter
  addedByOthers: true
  runs: anywhere
  waitsFor: its VolumeSnapshot to be deleted, and then the driver to delete the stored snapshot
  ifRemoved: a stored snapshot that nothing tracks and that is still paid for
  destroysChecked: true
  checked: behaviour
