# The finalizers that holdup knows by name. The first entry that matches applies, so specific ones come first.
# Finalizer and Lease names come from public source code and documentation.
# The descriptions and workload names are model-written hints, and were not tested against each project.

# Kubernetes
- finalizers: [kubernetes]
  kinds: [Namespace]
  controller: the namespace controller
  runs: controller-manager
  waitsFor: every object in the namespace to go, Pods first
  ifRemoved: the remaining content stranded, and closed to updates until the namespace is created again
  requires: an answer from every API group
- finalizers: [foregroundDeletion]
  controller: the garbage collector
  runs: controller-manager
  waitsFor: the dependents that block their owner's deletion to go
  ifRemoved: dependents that outlive their owner until they are collected in the background
- finalizers: [orphan]
  controller: the garbage collector
  runs: controller-manager
  waitsFor: its owner reference to be taken off each dependent
  ifRemoved: dependents that still name it, which are then deleted instead of kept
  requires: updates to the dependents to be admitted
- finalizers: [kubernetes.io/pvc-protection]
  controller: the claim protection controller
  runs: controller-manager
  waitsFor: every scheduled Pod that mounts the claim to go, finished ones too
  ifRemoved: a volume that may be reclaimed, with its data, while a Pod still mounts it
- finalizers: [kubernetes.io/pv-protection]
  controller: the volume protection controller
  runs: controller-manager
  waitsFor: the volume to be released by its claim
  ifRemoved: a claim that has lost its volume, and possibly a disk that nothing tracks
- finalizers: [kubernetes.io/pv-controller]
  controller: the persistent volume controller
  runs: controller-manager
  waitsFor: the storage behind the volume to be deleted
  ifRemoved: a disk that nothing tracks and that is still paid for
- finalizers: [kubernetes.io/vac-protection]
  controller: the volume attributes class protection controller
  runs: controller-manager
  waitsFor: the last volume or claim to stop naming the class
  ifRemoved: volumes and claims that name a missing class
- finalizers: [batch.kubernetes.io/job-tracking]
  controller: the Job controller
  runs: controller-manager
  waitsFor: the Pod's outcome to be counted in its Job's status
  ifRemoved: a Job that miscounts its Pods and may run the work again
- finalizers: [networking.k8s.io/service-cidr-finalizer]
  controller: the ServiceCIDR controller
  runs: controller-manager
  waitsFor: the addresses that only this range covers to be given back
  ifRemoved: some Services with addresses outside every range
- finalizers: [resource.kubernetes.io/delete-protection]
  controller: the resource claim controller
  runs: controller-manager
  waitsFor: every consumer for which the claim is reserved to finish or go
  ifRemoved: a device that can be handed out again while it is in use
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
- finalizers: [service.kubernetes.io/load-balancer-cleanup]
  controller: the cloud controller manager
  runs: outside
  waitsFor: the cloud to delete the load balancer
  ifRemoved: a load balancer and its address, still paid for
  requires: cloud credentials that may delete the load balancer
  balancer: true

# CSI. Each driver has its own sidecars, so no workload can be named here.
- finalizers: [external-attacher/*]
  kinds: [VolumeAttachment.storage.k8s.io]
  <<: &attacher {controller: the CSI driver's attacher, runs: anywhere}
  waitsFor: the driver to detach the disk from the node
  ifRemoved: a disk that stays attached to its old node, and may not attach elsewhere
  needs: [{kind: PersistentVolume, namedAt: spec.source.persistentVolumeName}]
- finalizers: [external-attacher/*]
  <<: *attacher
  waitsFor: the volume's last VolumeAttachment to go
  ifRemoved: attachments that can no longer be detached, and a disk held by its old node
- finalizers: [external-provisioner.volume.kubernetes.io/finalizer]
  <<: &provisioner {controller: the CSI driver's provisioner, runs: anywhere}
  waitsFor: the driver to delete the disk, once it is released and detached
  ifRemoved: a disk that nothing tracks and that is still paid for
- finalizers: [provisioner.storage.kubernetes.io/cloning-protection]
  <<: *provisioner
  waitsFor: the claims that are being cloned from it to be provisioned
  ifRemoved: a clone that fails for lack of its source
- finalizers: [provisioner.storage.kubernetes.io/volumesnapshot-as-source-protection]
  <<: *provisioner
  waitsFor: the claims that are being restored from it to be provisioned
  ifRemoved: a restore that fails for lack of its snapshot
- finalizers: [snapshot.storage.kubernetes.io/pvc-as-source-protection]
  <<: &snapshots
    controller: the snapshot controller
    runs: anywhere
    workloads: [snapshot-controller]
    leases: [snapshot-controller-leader]
  waitsFor: each snapshot of the claim to become ready
  ifRemoved: a snapshot that fails for lack of its source
- finalizers: [snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection]
  <<: *snapshots
  waitsFor: the claims that are being restored from it to be provisioned
  ifRemoved: a restore that fails for lack of its snapshot
- finalizers: [snapshot.storage.kubernetes.io/volumesnapshot-in-group-protection]
  <<: *snapshots
  waitsFor: its VolumeGroupSnapshot to go
  ifRemoved: a group snapshot that lacks a member
- finalizers: [snapshot.storage.kubernetes.io/volumesnapshot-bound-protection]
  <<: *snapshots
  waitsFor: its VolumeSnapshotContent to go
  ifRemoved: the VolumeSnapshotContent, and the snapshot in the storage system
- finalizers: [snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection]
  controller: the CSI driver's snapshotter
  runs: anywhere
  waitsFor: its VolumeSnapshot to be deleted, and then the driver to delete the stored snapshot
  ifRemoved: a stored snapshot that nothing tracks and that is still paid for

# Argo
- finalizers: [resources-finalizer.argocd.argoproj.io]
  kinds: [AppProject.argoproj.io]
  <<: &argocd {controller: Argo CD's application controller, workloads: [argocd-application-controller]}
  waitsFor: the last Application of the project to go
  ifRemoved: its Applications unable to sync or to be deleted
  usedBy: [{kind: Application.argoproj.io, namedAt: spec.project}]
- finalizers:
    - resources-finalizer.argocd.argoproj.io
    - resources-finalizer.argocd.argoproj.io/foreground
    - resources-finalizer.argocd.argoproj.io/background
  <<: &application
    <<: *argocd
    requires: a destination cluster that it can reach
    pausedBy: [{annotation: argocd.argoproj.io/skip-reconcile, value: "true"}]
    needs: [{kind: AppProject.argoproj.io, namedAt: spec.project, withController: true}]
  waitsFor: the objects that the Application deployed to go
  ifRemoved: all that it deployed running, with nothing to manage it
- finalizers:
    - pre-delete-finalizer.argocd.argoproj.io
    - pre-delete-finalizer.argocd.argoproj.io/cleanup
    - post-delete-finalizer.argocd.argoproj.io
    - post-delete-finalizer.argocd.argoproj.io/cleanup
  <<: *application
  waitsFor: the delete hooks to run and to be cleared away
  ifRemoved: the hooks' work unfinished, and their objects in place
# Hooks live in the destination cluster, which need not be Argo CD's own.
- finalizers: [argocd.argoproj.io/hook-finalizer]
  <<: *argocd
  runs: anywhere
  waitsFor: the running sync to note how the hook ended
  ifRemoved: a sync that may never learn how the hook ended
- finalizers: [workflows.argoproj.io/artifact-gc]
  controller: the Argo Workflows controller
  workloads: [workflow-controller]
  waitsFor: the Pods that delete the Workflow's artifacts to succeed
  ifRemoved: the artifacts in their store
  creates: true

# Flux. Suspending an object skips its cleanup but does not hold its deletion, so it is no pause.
- finalizers: [finalizers.fluxcd.io]
  kinds: [HelmRelease.helm.toolkit.fluxcd.io]
  controller: Flux's helm-controller
  workloads: [helm-controller]
  leases: [helm-controller-leader-election*]
  waitsFor: the Helm release to be uninstalled
  ifRemoved: the release installed, with all its objects and its HelmChart
  requires: an account that may delete the release's objects
- finalizers: [finalizers.fluxcd.io]
  kinds: [Kustomization.kustomize.toolkit.fluxcd.io]
  controller: Flux's kustomize-controller
  workloads: [kustomize-controller]
  leases: [kustomize-controller-leader-election*]
  waitsFor: the objects in its inventory to be pruned
  ifRemoved: all that it applied in place, with nothing to manage it
  requires: an account that may delete those objects, and its kubeconfig if it names one
- finalizers: [finalizers.fluxcd.io]
  kinds: ["*.source.toolkit.fluxcd.io"]
  controller: Flux's source-controller
  workloads: [source-controller]
  waitsFor: its stored artifacts to be deleted
  ifRemoved: some files in the controller's cache
- finalizers: [finalizers.fluxcd.io]
  kinds: ["*.notification.toolkit.fluxcd.io"]
  controller: Flux's notification-controller
  workloads: [notification-controller]
  <<: &fluxState
    waitsFor: the controller to drop what it stored for the object
    ifRemoved: nothing worse than stale cached data
- finalizers: [finalizers.fluxcd.io]
  kinds: [ImageUpdateAutomation.image.toolkit.fluxcd.io]
  controller: Flux's image-automation-controller
  workloads: [image-automation-controller]
  <<: *fluxState
- finalizers: [finalizers.fluxcd.io]
  kinds: ["*.image.toolkit.fluxcd.io"]
  controller: Flux's image-reflector-controller
  workloads: [image-reflector-controller]
  <<: *fluxState
- finalizers: [finalizers.fluxcd.io]
  controller: the Flux controller of this API group
  waitsFor: the controller to clean up after the object
  ifRemoved: whatever the controller applied or stored for it
- finalizers: [finalizers.tf.contrib.fluxcd.io]
  controller: the Tofu controller
  workloads: [tofu-controller, tf-controller]
  waitsFor: its runner Pod to destroy the infrastructure, where that is asked for
  ifRemoved: the infrastructure standing
  creates: true

# Crossplane
- finalizers: [finalizer.managedresource.crossplane.io]
  controller: the Crossplane provider of this kind
  waitsFor: the provider to delete the external resource
  ifRemoved: an external resource that nothing tracks and that is still paid for
  requires: its ProviderConfig and the credentials named there
  pausedBy: &crossplanePause [{annotation: crossplane.io/paused, value: "true"}]
- finalizers: [in-use.crossplane.io]
  controller: the Crossplane provider of this kind
  waitsFor: the last managed resource that uses this configuration to go
  ifRemoved: managed resources without the credentials to delete themselves
- finalizers: [composite.apiextensions.crossplane.io]
  <<: &crossplane
    controller: Crossplane
    workloads: [crossplane]
    leases: [crossplane-leader-election-core]
    pausedBy: *crossplanePause
  waitsFor: a final pass of the controller
  ifRemoved: little, as the garbage collector deletes the composed resources
- finalizers: [finalizer.apiextensions.crossplane.io]
  <<: *crossplane
  waitsFor: the claim's composite resource to be deleted
  ifRemoved: the composite resource and everything it composed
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

# Cloud resources
# Each AWS service has its own controller. A pattern would match them all, so RBAC is left to tell which.
- finalizers: [finalizers.*.services.k8s.aws/*]
  controller: the AWS Controllers for Kubernetes controller of this service
  waitsFor: the resource to be deleted in AWS
  ifRemoved: a resource in AWS that nothing tracks
- finalizers: [cnrm.cloud.google.com/finalizer]
  controller: Config Connector
  workloads: [cnrm-controller-manager]
  waitsFor: the resource to be deleted in Google Cloud
  ifRemoved: a resource in Google Cloud that nothing tracks
- finalizers: [cnrm.cloud.google.com/deletion-defender]
  controller: Config Connector's deletion defender
  workloads: [cnrm-deletiondefender]
  waitsFor: proof that the deletion does not come from uninstalling Config Connector
  ifRemoved: no guard against deleting a cloud resource that should stay
- finalizers: [serviceoperator.azure.com/finalizer]
  controller: Azure Service Operator
  workloads: [azureserviceoperator-controller-manager]
  waitsFor: the resource to be deleted in Azure
  ifRemoved: a resource in Azure that nothing tracks
- finalizers: [services.cloud.sap.com/sap-btp-finalizer]
  controller: the SAP BTP service operator
  workloads: [sap-btp-operator-controller-manager]
  waitsFor: the binding or the service instance to be deleted in SAP BTP
  ifRemoved: a service instance that still runs, or credentials that still work

# Load balancers and networking
- finalizers: [ingress.k8s.aws/resources]
  <<: &awsBalancers
    controller: the AWS Load Balancer Controller
    workloads: [aws-load-balancer-controller]
    leases: [aws-load-balancer-controller-leader]
  waitsFor: the load balancer to be deleted, with its target groups and security groups
  ifRemoved: a load balancer and its groups, which can later hold up deleting the VPC
- finalizers: [group.ingress.k8s.aws/*]
  <<: *awsBalancers
  waitsFor: the Ingress to be taken out of its group's load balancer
  ifRemoved: its listener rules, or for the group's last Ingress the load balancer itself
- finalizers: [service.k8s.aws/resources]
  <<: *awsBalancers
  waitsFor: the network load balancer to be deleted
  ifRemoved: a load balancer and its target groups, still paid for
  balancer: true
- finalizers: [elbv2.k8s.aws/resources]
  <<: *awsBalancers
  waitsFor: its targets to be taken out of the target group
  ifRemoved: dead targets, and the security group rules made for them
- finalizers: [gateway.k8s.aws/alb, gateway.k8s.aws/nlb]
  <<: *awsBalancers
  waitsFor: the Gateway's load balancer to be deleted
  ifRemoved: a load balancer, still paid for
- finalizers: [service.eks.amazonaws.com/resources]
  controller: EKS Auto Mode
  runs: outside
  waitsFor: the load balancer to be deleted
  ifRemoved: a load balancer, still paid for
  balancer: true
- finalizers: [networking.gke.io/ingress-finalizer, networking.gke.io/ingress-finalizer-V2]
  controller: GKE's Ingress controller
  runs: outside
  waitsFor: each part of the load balancer to be deleted
  ifRemoved: the load balancer's forwarding rules, target proxies and backend services
- finalizers: [networking.gke.io/neg-finalizer]
  controller: GKE's network endpoint group controller
  runs: outside
  waitsFor: the network endpoint groups to be deleted
  ifRemoved: network endpoint groups that nothing tracks
  requires: the groups to be out of every backend service
- finalizers: [gke.networking.io/l4-ilb-v1, gke.networking.io/l4-ilb-v2, gke.networking.io/l4-netlb-v2]
  controller: GKE's load balancer controller
  runs: outside
  waitsFor: the load balancer to be deleted
  ifRemoved: the load balancer's forwarding rules and firewall rules
  balancer: true
- finalizers: [gateway-exists-finalizer.gateway.networking.k8s.io]
  controller: the Gateway implementation named in spec.controllerName
  runs: anywhere
  waitsFor: the last Gateway of this class to go
  ifRemoved: its Gateways naming a missing class
  usedBy: [{kind: Gateway.gateway.networking.k8s.io, namedAt: spec.gatewayClassName}]
- finalizers: [tailscale.com/finalizer]
  controller: the Tailscale operator
  workloads: [tailscale/operator]
  waitsFor: the proxy to be deleted and its device to leave the tailnet
  ifRemoved: a running proxy, and its device in the tailnet
- finalizers: [tigera.io/operator-cleanup, operator.tigera.io/*-controller]
  controller: the Tigera operator
  workloads: [tigera-operator]
  waitsFor: the Calico Pods to stop while the network plugin still works
  ifRemoved: some Pods whose network can no longer be torn down
- finalizers: [istio-finalizer.install.istio.io]
  controller: the Istio operator, which upstream has retired
  workloads: [istio-operator]
  waitsFor: the installed Istio components to be pruned
  ifRemoved: the Istio control plane running, with its webhooks
- finalizers: [ingresses.networking.internal.knative.dev]
  controller: Knative's networking layer
  workloads: [knative-serving/net-*-controller]
  waitsFor: its entries to be taken out of the gateway's configuration
  ifRemoved: dead entries in the gateway's configuration
# This name is recalled, and was not found in source.
- finalizers: [routes.serving.knative.dev]
  controller: the Knative Serving controller
  workloads: [knative-serving/controller]
  waitsFor: the Route to let go of its Revisions
  ifRemoved: outdated routing labels on the Revisions
- finalizers: [brokers.eventing.knative.dev]
  controller: the controller of the Broker's class
  workloads: [knative-eventing/kafka-controller]
  waitsFor: the Broker to be taken out of the data plane, and its topic to be deleted
  ifRemoved: the Broker's topic
- finalizers: [finalizer.acme.cert-manager.io, acme.cert-manager.io/finalizer]
  controller: cert-manager
  workloads: [cert-manager]
  leases: [cert-manager-controller]
  waitsFor: the solver to withdraw its answer to the challenge
  ifRemoved: the challenge's TXT record in DNS
  requires: the Issuer or ClusterIssuer that the Challenge names

# Storage and backup
- finalizers: [cephcluster.ceph.rook.io]
  <<: &rook {controller: the Rook operator, workloads: [rook-ceph-operator]}
  waitsFor: the Ceph objects and volumes that depend on the cluster to go
  ifRemoved: data on the hosts, and volumes in use without their cluster
- finalizers: ["*.ceph.rook.io"]
  <<: *rook
  waitsFor: the images, buckets and other things that depend on it to go
  ifRemoved: the pool or store in Ceph, with its data
- finalizers: [ceph.rook.io/disaster-protection]
  <<: *rook
  waitsFor: the CephCluster to be deleted
  ifRemoved: a running Ceph cluster that has lost its keys and the addresses of its monitors
- finalizers: [objectbucket.io/finalizer]
  controller: the bucket's provisioner, such as Rook or NooBaa
  waitsFor: the bucket to be cleaned up
  ifRemoved: the bucket, and the user made for it
- finalizers: [longhorn.io]
  controller: Longhorn's manager
  workloads: [longhorn-manager]
  waitsFor: its engines and replicas to be stopped and deleted
  ifRemoved: the replicas' data on the nodes' disks
- finalizers: [restores.velero.io/external-resources-finalizer]
  controller: Velero
  workloads: [velero]
  waitsFor: the Restore's files to be deleted from backup storage
  ifRemoved: the Restore's log and results in backup storage

# Nodes and machines
- finalizers: [karpenter.sh/termination]
  <<: &karpenter {controller: Karpenter, runs: anywhere, workloads: [karpenter], leases: [karpenter-leader-election]}
  waitsFor: the node to be drained, its volumes detached and its instance shut down
  ifRemoved: an instance that still runs and was never drained
  drains: true
- finalizers: [karpenter.k8s.aws/termination]
  <<: *karpenter
  waitsFor: the NodeClaims of this class to go, and then its instance profile
  ifRemoved: an instance profile and launch templates in AWS
  usedBy: [{kind: NodeClaim.karpenter.sh, namedAt: spec.nodeClassRef.name}]
- finalizers: [cluster.cluster.x-k8s.io]
  <<: &capi {controller: Cluster API, workloads: [capi-controller-manager], leases: [controller-leader-election-capi]}
  waitsFor: the workers to go, then the control plane, then the infrastructure
  ifRemoved: whatever is left of the cluster running, which may be all of it
  pausedBy: [{annotation: cluster.x-k8s.io/paused}, {field: spec.paused, value: "true"}]
  usedBy: [{kind: Machine.cluster.x-k8s.io, label: cluster.x-k8s.io/cluster-name, deleted: true}]
- finalizers: [machine.cluster.x-k8s.io]
  <<:
    - *capi
    - &partOfCluster
      pausedBy: [{annotation: cluster.x-k8s.io/paused}]
      needs: [{kind: Cluster.cluster.x-k8s.io, namedAt: spec.clusterName, pausedAt: spec.paused}]
  waitsFor: its hooks to clear, its node to be drained, its volumes detached and its instance deleted
  ifRemoved: a node that was never drained, and possibly its instance
  drains: true
- finalizers: [kubeadm.controlplane.cluster.x-k8s.io]
  <<: *partOfCluster
  controller: Cluster API's kubeadm control plane provider
  workloads: [capi-kubeadm-control-plane-controller-manager]
  waitsFor: the control plane's Machines to go
  ifRemoved: a cluster that is taken apart in the wrong order
  usedBy: [{kind: Machine.cluster.x-k8s.io, label: cluster.x-k8s.io/control-plane-name, deleted: true}]
- finalizers: [awscluster.infrastructure.cluster.x-k8s.io]
  <<: &capa
    <<: *partOfCluster
    controller: Cluster API's AWS provider
    workloads: [capa-controller-manager]
    requires: working AWS credentials
  waitsFor: the cluster's network to be deleted in AWS
  ifRemoved: the VPC and its gateways, still paid for
- finalizers: [awsmachine.infrastructure.cluster.x-k8s.io]
  <<: *capa
  waitsFor: the instance to be terminated
  ifRemoved: an instance that still runs
- finalizers: ["*.cluster.x-k8s.io"]
  <<: *partOfCluster
  controller: Cluster API or its provider for this kind
  waitsFor: the part of the cluster that it stands for to be deleted
  ifRemoved: machines or infrastructure that nothing tracks
- finalizers: [machine.machine.openshift.io]
  controller: OpenShift's Machine API
  workloads: [machine-api-controllers]
  waitsFor: its hooks to clear, its node to be drained and its instance deleted
  ifRemoved: an instance that still runs
  drains: true
- finalizers: [baremetalhost.metal3.io]
  controller: the Bare Metal Operator
  workloads: [baremetal-operator-controller-manager]
  waitsFor: the host to be deprovisioned
  ifRemoved: disks that were not wiped, and a host that is still registered

# Rancher
- finalizers: [controller.cattle.io/*, clusterscoped.controller.cattle.io/*]
  <<: &rancher {controller: Rancher, runs: anywhere, workloads: [rancher]}
  waitsFor: the access rules made for it to be deleted
  ifRemoved: roles and bindings that nothing tracks
- finalizers: [wrangler.cattle.io/managed-etcd-controller]
  <<: &k3s {controller: the K3s or RKE2 server, runs: outside}
  waitsFor: the node to be taken out of etcd's members
  ifRemoved: a dead etcd member that still counts towards quorum
- finalizers: [wrangler.cattle.io/node]
  <<: *k3s
  waitsFor: the server to drop its records of the node
  ifRemoved: outdated records of the node
- finalizers: [wrangler.cattle.io/*]
  <<: *rancher
  waitsFor: the handler that it is named after to finish
  ifRemoved: that handler's cleanup undone

# Gardener
- finalizers: &resourceManagerFinalizers
    - resources.gardener.cloud/gardener-resource-manager
    - resources.gardener.cloud/gardener-resource-manager-*
  kinds: [Secret]
  <<: &resourceManager
    controller: gardener-resource-manager
    workloads: [gardener-resource-manager]
    leases: ["*gardener-resource-manager"]
  waitsFor: the last ManagedResource of its class to stop naming the Secret
  ifRemoved: any ManagedResource that still names it unable to apply its objects
  requires: a gardener-resource-manager older than v1.92, as later ones never remove it
- finalizers: *resourceManagerFinalizers
  <<: *resourceManager
  waitsFor: the objects that it manages to go from the target cluster
  ifRemoved: those objects in the target cluster, with nothing to manage them
  requires: a target cluster that it can reach
- finalizers: [gardener]
  kinds: [Shoot.core.gardener.cloud, Seed.core.gardener.cloud]
  controller: gardenlet
  runs: outside
  waitsFor: each step of the cluster's deletion to succeed
  ifRemoved: the cluster's infrastructure standing, still paid for
- finalizers: [gardener, gardener.cloud/gardener]
  controller: Gardener
  runs: anywhere
  waitsFor: the Gardener objects that depend on it to go
  ifRemoved: those objects without something that their own deletion may need
- finalizers: [gardener.cloud/reference-protection]
  controller: gardener-controller-manager
  runs: anywhere
  workloads: [gardener-controller-manager]
  waitsFor: the references between a Shoot or Seed and the objects it names to end
  ifRemoved: a Shoot or Seed that names a missing object, or an object that stays protected for good
# Several extensions run side by side. A pattern would match them all, so RBAC is left to tell which.
- finalizers: [extensions.gardener.cloud/*]
  controller: the Gardener extension for this type
  waitsFor: the extension to delete what it made at the provider
  ifRemoved: networks, machines or other resources at the provider
- finalizers: &machineManagerFinalizers
    - machine.sapcloud.io/machine-controller-manager
    - machine.sapcloud.io/machine-controller
  kinds: [Machine.machine.sapcloud.io]
  <<: &machineManager {controller: Gardener's machine-controller-manager, workloads: [machine-controller-manager]}
  waitsFor: its node to be drained and its instance deleted
  ifRemoved: an instance that still runs
  drains: true
- finalizers: *machineManagerFinalizers
  <<: *machineManager
  waitsFor: the machines that depend on it to go
  ifRemoved: instances that may never be deleted

# Kyma. A runtime cluster holds a copy of its Kyma, but cannot see Lifecycle Manager.
- finalizers: [operator.kyma-project.io/Kyma]
  <<: &lifecycleManager
    controller: Kyma's Lifecycle Manager
    workloads: [klm-controller-manager, kcp-system/lifecycle-manager]
    leases: [893110f7.kyma-project.io]
  runs: anywhere
  waitsFor: the Manifests of all its modules to go
  ifRemoved: its modules installed in the runtime cluster
- finalizers: [operator.kyma-project.io/purge-finalizer]
  <<: *lifecycleManager
  runs: anywhere
  waitsFor: the purge that strips finalizers from the runtime cluster's remaining custom resources
  ifRemoved: custom resources in the runtime cluster that the purge would have freed
  requires: a Lifecycle Manager older than 1.21.0, as later ones never remove it
- finalizers: [declarative.kyma-project.io/finalizer]
  <<: &manifest
    <<: *lifecycleManager
    requires: a runtime cluster that it can reach
    pausedBy: [{label: operator.kyma-project.io/skip-reconciliation, value: "true"}]
  waitsFor: the module CRs that users made to go, and a deletion pass to reach its end
  ifRemoved: the module's operator and CRDs in the runtime cluster
- finalizers: [resource.kyma-project.io/finalizer]
  <<: *manifest
  waitsFor: the default module CR to go, and then the module's own objects
  ifRemoved: the module CR, its operator and its CRDs in the runtime cluster
- finalizers: [label-removal-finalizer]
  kinds: [Manifest.operator.kyma-project.io]
  <<: *manifest
  waitsFor: a deletion pass to reach its end, or an unmanaged module's objects to lose their managed-by label
  ifRemoved: objects in the runtime cluster that are still labelled as managed by Kyma
- finalizers: [operator.kyma-project.io/mandatory-module, operator.kyma-project.io/watcher]
  <<: *lifecycleManager
  waitsFor: the controller to clean up after the object
  ifRemoved: whatever Lifecycle Manager set up for it
- finalizers: [sample.kyma-project.io/finalizer]
  controller: Kyma's template operator
  workloads: [template-operator-controller-manager]
  leases: [76223278.kyma-project.io]
  waitsFor: the objects that it installed to go, or in state Warning for its owner to clean up
  ifRemoved: the objects that it installed

# medik8s
- finalizers: [self-node-remediation.medik8s.io/snr-finalizer]
  controller: Self Node Remediation
  workloads: [self-node-remediation-controller-manager]
  leases: [547f6cb6.medik8s.io]
  waitsFor: fencing to run to its end and the Node's taints to be taken off
  ifRemoved: the remediation's taints on the Node
  requires: its SelfNodeRemediationConfig, and the Node unless the remediation has timed out
- finalizers: [fence-agents-remediation.medik8s.io/far-finalizer]
  controller: Fence Agents Remediation
  workloads: [fence-agents-remediation-controller-manager]
  leases: [cb305759.medik8s.io]
  waitsFor: the Node's taints to be taken off
  ifRemoved: the remediation's taints on the Node
  requires: the Node to exist
- finalizers: [foregroundDeleteNodeMaintenance]
  controller: the Node Maintenance Operator
  workloads: [node-maintenance-operator-controller-manager]
  waitsFor: the Node to be uncordoned
  ifRemoved: a Node that takes no new Pods

# Applications and operator frameworks
- finalizers: [finalizer.keda.sh]
  controller: KEDA
  workloads: [keda-operator]
  leases: [operator.keda.sh]
  waitsFor: scaling to stop, and the original replica count to be put back where that is asked for
  ifRemoved: the workload at its present size, which may be zero
- finalizers: [externalsecrets.external-secrets.io/externalsecret-cleanup]
  controller: External Secrets Operator
  workloads: [external-secrets]
  waitsFor: the Secret that it manages to be cleaned up
  ifRemoved: a Secret that may stay and is no longer refreshed
- finalizers: [strimzi.io/topic-operator]
  controller: Strimzi's topic operator
  workloads: ["*-entity-operator"]
  waitsFor: the topic to be deleted in Kafka
  ifRemoved: the topic in Kafka, with its messages
- finalizers: [deletion.finalizers.rabbitmqclusters.rabbitmq.com]
  controller: the RabbitMQ cluster operator
  workloads: [rabbitmq-cluster-operator]
  waitsFor: the brokers to shut down
  ifRemoved: broker Pods that take long to stop
- finalizers: [deletion.finalizers.*.rabbitmq.com]
  controller: the RabbitMQ messaging topology operator
  workloads: [messaging-topology-operator]
  waitsFor: the queue, user or other item to be deleted in the broker
  ifRemoved: that item in the broker
- finalizers: [cnpg.io/deleteDatabase]
  controller: CloudNativePG, in the cluster's primary Pod or in its operator
  waitsFor: the database to be dropped, where its reclaim policy asks for that
  ifRemoved: the database in PostgreSQL
- finalizers: [ray.io/gcs-ft-redis-cleanup-finalizer]
  controller: KubeRay
  workloads: [kuberay-operator]
  waitsFor: a Job to delete the cluster's keys from Redis
  ifRemoved: the cluster's keys in Redis
  creates: true
- finalizers: [autoscalingrunnerset.actions.github.com/finalizer, ephemeralrunner.actions.github.com/finalizer]
  <<: &actionsRunners {controller: Actions Runner Controller, workloads: [gha-rs-controller]}
  waitsFor: running jobs to end and the runners to be taken off GitHub
  ifRemoved: runners that are still registered on GitHub
- finalizers: [actions.github.com/cleanup-protection]
  <<: *actionsRunners
  waitsFor: the runner set that needs it to be cleaned up
  ifRemoved: a runner set without the credentials or rights to take its runners off GitHub
- finalizers: [kubevirt.io/virtualMachineControllerFinalize, foregroundDeleteVirtualMachine]
  controller: KubeVirt
  workloads: [virt-controller]
  waitsFor: the guest to shut down and its Pod to go
  ifRemoved: a guest that may still run and write to its disks
- finalizers: [operators.coreos.com/csv-cleanup]
  controller: Operator Lifecycle Manager
  workloads: [olm-operator]
  waitsFor: the operator's cluster-wide objects to be deleted
  ifRemoved: the operator's cluster roles, bindings and webhooks
- finalizers: [helm.sdk.operatorframework.io/uninstall-release]
  controller: the Helm-based operator of this kind
  waitsFor: the Helm release to be uninstalled
  ifRemoved: the release installed, with all its objects
- finalizers: [kopf.zalando.org/KopfFinalizerMarker]
  controller: an operator built on Kopf
  waitsFor: the operator's delete handlers to finish
  ifRemoved: whatever those handlers would have cleaned up
