# The finalizers of operators that have no rules; the others keep theirs in their own folders, which come first.
# The first entry that matches applies, so specific ones come first.
# "checked" says what was compared with a project's source. The rest is model-written, and is a hint.

# Workflows and infrastructure as code
- finalizers: [workflows.argoproj.io/artifact-gc]
  controller: the Argo Workflows controller
  workloads: [workflow-controller]
  waitsFor: the Pods that delete the Workflow's artifacts to succeed
  ifRemoved: the artifacts in their store
  destroys: its artifacts in their store
  creates: true
  checked: name
- finalizers: [finalizers.tf.contrib.fluxcd.io]
  controller: the Tofu controller
  workloads: [tofu-controller, tf-controller]
  waitsFor: its runner Pod to destroy the infrastructure, where that is asked for
  ifRemoved: the infrastructure standing
  destroys: the infrastructure that it applied
  destroysIf: [{field: spec.destroyResourcesOnDeletion, value: "true"}]
  creates: true
  checked: name

# Cloud resources
# Each AWS service has its own controller. A pattern would match them all, so RBAC is left to tell which.
- finalizers: [finalizers.*.services.k8s.aws/*]
  controller: the AWS Controllers for Kubernetes controller of this service
  waitsFor: the resource to be deleted in AWS
  ifRemoved: a resource in AWS that nothing tracks
  destroysChecked: true
  destroys: its resource in AWS
  keptBy: [{annotation: services.k8s.aws/deletion-policy, value: retain}]
- finalizers: [cnrm.cloud.google.com/finalizer]
  controller: Config Connector
  workloads: [cnrm-controller-manager]
  waitsFor: the resource to be deleted in Google Cloud
  ifRemoved: a resource in Google Cloud that nothing tracks
  destroys: its resource in Google Cloud
  keptBy: [{annotation: cnrm.cloud.google.com/deletion-policy, value: abandon}]
  checked: name
- finalizers: [cnrm.cloud.google.com/deletion-defender]
  controller: Config Connector's deletion defender
  workloads: [cnrm-deletiondefender]
  addedByOthers: true
  waitsFor: proof that the deletion does not come from uninstalling Config Connector
  ifRemoved: no guard against deleting a cloud resource that should stay
  checked: name
- finalizers: [serviceoperator.azure.com/finalizer]
  controller: Azure Service Operator
  workloads: [azureserviceoperator-controller-manager]
  waitsFor: the resource to be deleted in Azure
  ifRemoved: a resource in Azure that nothing tracks
  destroys: its resource in Azure
  keptBy:
    - {annotation: serviceoperator.azure.com/reconcile-policy, value: detach-on-delete}
    - {annotation: serviceoperator.azure.com/reconcile-policy, value: skip}
  checked: name
- finalizers: [services.cloud.sap.com/sap-btp-finalizer]
  controller: the SAP BTP service operator
  workloads: [sap-btp-operator-controller-manager]
  waitsFor: the binding or the service instance to be deleted in SAP BTP
  ifRemoved: a service instance that still runs, or credentials that still work
  destroys: its service instance or binding in SAP BTP
  checked: name

# Load balancers and networking
- finalizers: [ingress.k8s.aws/resources]
  <<: &awsBalancers
    controller: the AWS Load Balancer Controller
    workloads: [aws-load-balancer-controller]
    leases: [aws-load-balancer-controller-leader]
  waitsFor: the load balancer to be deleted, with its target groups and security groups
  ifRemoved: a load balancer and its groups, which can later hold up deleting the VPC
  destroysChecked: true
  destroys: its load balancer in AWS, and that address
  checked: name
- finalizers: [group.ingress.k8s.aws/*]
  <<: *awsBalancers
  waitsFor: the Ingress to be taken out of its group's load balancer
  ifRemoved: its listener rules, or for the group's last Ingress the load balancer itself
  destroysChecked: true
  destroys: the group's load balancer, whose address does not come back
- finalizers: [service.k8s.aws/resources]
  <<: *awsBalancers
  waitsFor: the network load balancer to be deleted
  ifRemoved: a load balancer and its target groups, still paid for
  destroysChecked: true
  balancer: true
  checked: name
- finalizers: [elbv2.k8s.aws/resources]
  <<: *awsBalancers
  waitsFor: its targets to be taken out of the target group
  ifRemoved: dead targets, and the security group rules made for them
  checked: name
- finalizers: [gateway.k8s.aws/alb, gateway.k8s.aws/nlb]
  <<: *awsBalancers
  waitsFor: the Gateway's load balancer to be deleted
  ifRemoved: a load balancer, still paid for
  destroys: its load balancer in AWS, and that address
  checked: name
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
  destroys: its load balancer in Google Cloud
  checked: name
- finalizers: [networking.gke.io/neg-finalizer]
  controller: GKE's network endpoint group controller
  runs: outside
  waitsFor: the network endpoint groups to be deleted
  ifRemoved: network endpoint groups that nothing tracks
  requires: the groups to be out of every backend service
  checked: behaviour
- finalizers: [gke.networking.io/l4-ilb-v1, gke.networking.io/l4-ilb-v2, gke.networking.io/l4-netlb-v2, gke.networking.io/l4-netlb-v3]
  controller: GKE's load balancer controller
  runs: outside
  waitsFor: the load balancer to be deleted
  ifRemoved: the load balancer's forwarding rules and firewall rules
  balancer: true
  checked: name
- finalizers: [gateway-exists-finalizer.gateway.networking.k8s.io]
  controller: the Gateway implementation named in spec.controllerName
  runs: anywhere
  waitsFor: the last Gateway of this class to go
  ifRemoved: its Gateways naming a missing class
  usedBy: [{kind: Gateway.gateway.networking.k8s.io, namedAt: spec.gatewayClassName}]
  checked: behaviour
- finalizers: [tailscale.com/finalizer]
  controller: the Tailscale operator
  workloads: [tailscale/operator]
  waitsFor: the proxy to be deleted and its device to leave the tailnet
  ifRemoved: a running proxy, and its device in the tailnet
  checked: name
- finalizers: [tigera.io/operator-cleanup, operator.tigera.io/*-controller]
  controller: the Tigera operator
  workloads: [tigera-operator]
  waitsFor: the Calico Pods to stop while the network plugin still works
  ifRemoved: some Pods whose network can no longer be torn down
  checked: name
- finalizers: [istio-finalizer.install.istio.io]
  controller: the Istio operator, which upstream has retired
  workloads: [istio-operator]
  waitsFor: the installed Istio components to be pruned
  ifRemoved: the Istio control plane running, with its webhooks
  destroys: the Istio installation, with the addresses of its gateways
  checked: name
- finalizers: [ingresses.networking.internal.knative.dev]
  controller: Knative's networking layer
  workloads: [knative-serving/net-*-controller]
  waitsFor: its entries to be taken out of the gateway's configuration
  ifRemoved: dead entries in the gateway's configuration; with Kourier, nothing
  checked: name
- finalizers: [routes.serving.knative.dev]
  controller: the Knative Serving controller
  workloads: [knative-serving/controller]
  waitsFor: the Route to let go of its Revisions
  ifRemoved: outdated routing labels on the Revisions
  destroysChecked: true
  checked: name
- finalizers: [brokers.eventing.knative.dev]
  controller: the controller of the Broker's class
  workloads: [knative-eventing/kafka-controller]
  waitsFor: the Broker to be taken out of the data plane, and its topic to be deleted
  ifRemoved: the Broker's topic
  destroys: the Broker's topic, with its events
  checked: name

# Storage and backup
- finalizers: [cephcluster.ceph.rook.io]
  <<: &rook {controller: the Rook operator, workloads: [rook-ceph-operator]}
  waitsFor: the Ceph objects and volumes that depend on the cluster to go
  ifRemoved: data on the hosts, and volumes in use without their cluster
  destroys: the Ceph cluster, and with it access to every volume in it
- finalizers: ["*.ceph.rook.io"]
  <<: *rook
  waitsFor: the images, buckets and other things that depend on it to go
  ifRemoved: the pool or store in Ceph, with its data
  destroys: what it stands for in Ceph, such as a pool with its data
  keptBy: [{field: spec.preserveFilesystemOnDelete, value: "true"}]
  checked: name
- finalizers: [ceph.rook.io/disaster-protection]
  <<: *rook
  waitsFor: the CephCluster to be deleted
  ifRemoved: a running Ceph cluster that has lost its keys and the addresses of its monitors
  checked: name
- finalizers: [objectbucket.io/finalizer]
  controller: the bucket's provisioner, such as Rook or NooBaa
  waitsFor: the bucket to be cleaned up
  ifRemoved: the bucket, and the user made for it
  destroys: the bucket with its objects, unless its StorageClass retains it
  checked: name
- finalizers: [longhorn.io]
  kinds: [Backup.longhorn.io, BackupVolume.longhorn.io]
  <<: &longhorn {controller: Longhorn's manager, workloads: [longhorn-manager], addedByOthers: true}
  waitsFor: the backup to be deleted from its backup target
  ifRemoved: the backup in its backup target
  destroys: the backup in its backup target
  checked: name
- finalizers: [longhorn.io]
  <<: *longhorn
  waitsFor: its engines and replicas to be stopped and deleted
  ifRemoved: the replicas' data on the nodes' disks
  destroys: what it stands for in Longhorn, such as a volume, a snapshot or a backup
  checked: name
- finalizers: [restores.velero.io/external-resources-finalizer]
  controller: Velero
  workloads: [velero]
  waitsFor: the Restore's files to be deleted from backup storage
  ifRemoved: the Restore's log and results in backup storage
  destroysChecked: true
  destroys: the Restore's log and results in backup storage
  requires: its BackupStorageLocation to be Available
  checked: behaviour
- finalizers: [velero.io/data-upload-download-finalizer]
  controller: Velero's node agent
  workloads: [node-agent]
  waitsFor: the data movement to be cancelled or to end
  ifRemoved: the Pod and volumes that were made for the data movement
  checked: name

# Machines
- finalizers: [baremetalhost.metal3.io]
  controller: the Bare Metal Operator
  workloads: [baremetal-operator-controller-manager]
  waitsFor: the host to be deprovisioned
  ifRemoved: disks that were not wiped, and a host that is still registered
  pausedBy: [{annotation: baremetalhost.metal3.io/paused}]
  destroys: what is on the host's disks
  keptBy: [{field: spec.automatedCleaningMode, value: disabled}, {annotation: baremetalhost.metal3.io/detached}]
  checked: name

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

# Applications and operator frameworks
- finalizers: [finalizer.keda.sh]
  kinds: ["*TriggerAuthentication.keda.sh"]
  <<: &keda {controller: KEDA, workloads: [keda-operator], leases: [operator.keda.sh]}
  waitsFor: the controller to update a metric
  ifRemoved: a count in KEDA's metrics that is one too high
  destroysChecked: true
  checked: behaviour
- finalizers: [finalizer.keda.sh]
  <<: *keda
  waitsFor: scaling to stop, and the original replica count to be put back where that is asked for
  ifRemoved: the workload at its present size, which may be zero
  destroysChecked: true
  checked: behaviour
- finalizers: [strimzi.io/topic-operator]
  controller: Strimzi's topic operator
  workloads: ["*-entity-operator", strimzi-topic-operator]
  waitsFor: the topic to be deleted in Kafka
  ifRemoved: the topic in Kafka, with its messages
  destroysChecked: true
  destroys: the topic in Kafka, with its messages
  keptBy: [{annotation: strimzi.io/managed, value: "false"}]
  checked: name
- finalizers: [deletion.finalizers.rabbitmqclusters.rabbitmq.com]
  controller: the RabbitMQ cluster operator
  workloads: [rabbitmq-cluster-operator]
  waitsFor: its Pods to be labelled so that they skip their shutdown checks, which takes three seconds at most
  ifRemoved: broker Pods that take long to stop
  destroysChecked: true
  checked: behaviour
- finalizers: [deletion.finalizers.*.rabbitmq.com]
  controller: the RabbitMQ messaging topology operator
  workloads: [messaging-topology-operator]
  waitsFor: the queue, user or other item to be deleted in the broker
  ifRemoved: that item in the broker
  destroys: what it stands for in the broker, such as a queue with its messages
  keptBy: [{field: spec.deletionPolicy, value: retain}]
  checked: name
- finalizers: [cnpg.io/deleteDatabase]
  controller: CloudNativePG, in the cluster's primary Pod or in its operator
  waitsFor: the database to be dropped, where its reclaim policy asks for that
  ifRemoved: the database in PostgreSQL
  destroysChecked: true
  destroys: the database in PostgreSQL
  destroysIf: [{field: spec.databaseReclaimPolicy, value: delete}]
  checked: name
- finalizers: [ray.io/gcs-ft-redis-cleanup-finalizer]
  controller: KubeRay
  workloads: [kuberay-operator]
  waitsFor: a Job to delete the cluster's keys from Redis
  ifRemoved: the cluster's keys in Redis
  creates: true
  checked: name
- finalizers: [autoscalingrunnerset.actions.github.com/finalizer]
  <<: &actionsRunners {controller: Actions Runner Controller, workloads: [gha-rs-controller]}
  waitsFor: running jobs to end and the runners to be taken off GitHub
  ifRemoved: runners that are still registered on GitHub
  checked: name
- finalizers: [ephemeralrunner.actions.github.com/finalizer]
  <<: *actionsRunners
  waitsFor: the runner's Pod and Secrets to be deleted
  ifRemoved: the runner's Pod and Secrets
  checked: behaviour
- finalizers: [ephemeralrunner.actions.github.com/runner-registration-finalizer]
  <<: *actionsRunners
  waitsFor: the runner's job to end and the runner to be taken off GitHub
  ifRemoved: a runner that is still registered on GitHub
  checked: behaviour
- finalizers: [actions.github.com/cleanup-protection]
  <<: *actionsRunners
  waitsFor: the runner set that needs it to be cleaned up
  ifRemoved: a runner set without the credentials or rights to take its runners off GitHub
  checked: name
- finalizers: [kubevirt.io/virtualMachineControllerFinalize, foregroundDeleteVirtualMachine]
  controller: KubeVirt
  workloads: [virt-controller]
  waitsFor: the guest to shut down and its Pod to go
  ifRemoved: a guest that may still run and write to its disks
  checked: name
- finalizers: [operators.coreos.com/csv-cleanup]
  controller: Operator Lifecycle Manager
  workloads: [olm-operator]
  waitsFor: the operator's cluster-wide objects to be deleted
  ifRemoved: the operator's cluster roles, bindings and webhooks
  checked: name
- finalizers: [helm.sdk.operatorframework.io/uninstall-release]
  controller: the Helm-based operator of this kind
  waitsFor: the Helm release to be uninstalled
  ifRemoved: the release installed, with all its objects
  checked: name
- finalizers: [kopf.zalando.org/KopfFinalizerMarker]
  controller: an operator built on Kopf
  waitsFor: the operator's delete handlers to finish
  ifRemoved: whatever those handlers would have cleaned up
  checked: name


# Kinds without a finalizer, whose controllers only stop acting on them
- kinds:
    - "*Monitor.monitoring.coreos.com"
    - Probe.monitoring.coreos.com
    - "*Config.monitoring.coreos.com"
    - PrometheusRule.monitoring.coreos.com
    - Certificate.cert-manager.io
    - "*Issuer.cert-manager.io"
    - SealedSecret.bitnami.com
    - SecretStore.external-secrets.io
    - "IngressRoute*.traefik.io"
    - "Middleware*.traefik.io"
    - VirtualService.networking.istio.io
    - DestinationRule.networking.istio.io
  destroysChecked: true
