package intake

import (
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// KeptByVersion1 is what recordings of format version 1 hold. They do not say so themselves, so this list never changes.
func KeptByVersion1() *object.Kept {
	kept := &object.Kept{Fields: map[string][]string{}, Annotations: []string{"*"}}
	for _, entry := range version1 {
		for _, kind := range entry.kinds {
			kept.Fields[kind] = reads.Expand(entry.paths...)
		}
	}
	return kept
}

const version1Flags = "--default-service-account,--watch-label-selector,--watch-all-namespaces,--resource-class,--namespace"

var version1 = []struct{ kinds, paths []string }{
	{[]string{"*"}, []string{"status.conditions"}},
	{[]string{""}, []string{
		"spec.*Name,*Namespace,project,paused,suspend,selector,schedulingGroup", "spec.*Ref.apiVersion,apiGroup,group,kind,namespace,name,resource",
		"spec.credentials.secretRef.namespace,name", "*Ref.apiVersion,kind,namespace,name",
		"status.*Name,*Ref,state,phase,reason,message,error,errorMessage,failureMessage,lastError,lastErrors,lastOperation"}},
	{[]string{"Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps"}, []string{
		"spec.replicas,selector", "spec.template.metadata.labels", "spec.template.spec.serviceAccountName", "spec.template.spec.containers.name,image",
		"spec.template.spec.containers.args." + version1Flags, "spec.template.spec.containers.command." + version1Flags,
		"status.replicas,readyReplicas,numberReady,desiredNumberScheduled"}},
	{[]string{"Role.rbac.authorization.k8s.io", "ClusterRole.rbac.authorization.k8s.io"}, []string{"rules"}},
	{[]string{"RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io"}, []string{"subjects,roleRef"}},
	{[]string{"MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingWebhookConfiguration.admissionregistration.k8s.io"}, []string{
		"webhooks.name,rules,failurePolicy,matchPolicy,namespaceSelector,objectSelector,matchConditions", "webhooks.clientConfig.service"}},
	{[]string{"ValidatingAdmissionPolicy.admissionregistration.k8s.io"}, []string{"spec.matchConstraints,failurePolicy", "spec.validations.message,expression"}},
	{[]string{"ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io"}, []string{"spec.policyName,matchResources,validationActions"}},
	{[]string{"APIService.apiregistration.k8s.io"}, []string{"spec.service,group,version"}},
	{[]string{"CustomResourceDefinition.apiextensions.k8s.io"}, []string{
		"spec.group,names,scope", "spec.versions.name,served,storage", "spec.conversion.strategy", "spec.conversion.webhook.clientConfig.service"}},
	{[]string{"Event"}, []string{
		"involvedObject,regarding,type,reason,message,note,source,deprecatedSource,reportingComponent,reportingController",
		"count,deprecatedCount,firstTimestamp,deprecatedFirstTimestamp,lastTimestamp,deprecatedLastTimestamp,eventTime,series"}},
	{[]string{"Lease.coordination.k8s.io"}, []string{"spec.holderIdentity,leaseDurationSeconds,renewTime"}},
	{[]string{"Namespace"}, []string{"spec.finalizers", "status.phase"}},
	{[]string{"Node"}, []string{"spec.taints,unschedulable"}},
	{[]string{"Pod"}, []string{
		"spec.nodeName,serviceAccountName,hostNetwork,schedulingGroup", "spec.containers.name", "spec.volumes.name", "spec.volumes.persistentVolumeClaim.claimName",
		"spec.volumes.ephemeral.none", "status.phase,reason,message", "status.*Statuses.name,ready,restartCount,state,lastState"}},
	{[]string{"Service"}, []string{"spec.type,selector,loadBalancerClass", "status.loadBalancer"}},
	{[]string{"VolumeAttachment.storage.k8s.io"}, []string{"spec.attacher,nodeName", "spec.source.persistentVolumeName", "status.attached,detachError"}},
	{[]string{"PodDisruptionBudget.policy"}, []string{"spec,status"}},
	{[]string{"PersistentVolumeClaim"}, []string{
		"spec.volumeName,volumeAttributesClassName,dataSource,dataSourceRef", "status.phase,currentVolumeAttributesClassName,modifyVolumeStatus"}},
	{[]string{"PersistentVolume"}, []string{"spec.claimRef,persistentVolumeReclaimPolicy,volumeAttributesClassName", "spec.csi.driver", "status.phase,message"}},
	{[]string{"EndpointSlice.discovery.k8s.io"}, []string{"endpoints.conditions"}},
	{[]string{"Endpoints"}, []string{"subsets.addresses.ip"}},
	{[]string{"Job.batch"}, []string{"spec.selector,managedBy,podReplacementPolicy,podFailurePolicy,backoffLimitPerIndex", "status.uncountedTerminatedPods"}},
	{[]string{"ResourceClaim.resource.k8s.io"}, []string{"status.reservedFor"}},
	{[]string{"ServiceCIDR.networking.k8s.io"}, []string{"spec.cidrs"}},
	{[]string{"VolumeSnapshot.snapshot.storage.k8s.io"}, []string{"spec.source", "status.readyToUse,boundVolumeSnapshotContentName,volumeGroupSnapshotName,error"}},
	{[]string{"VolumeSnapshotContent.snapshot.storage.k8s.io"}, []string{"spec.volumeSnapshotRef,deletionPolicy,driver", "status.error"}},

	{[]string{"HelmRelease.helm.toolkit.fluxcd.io", "Kustomization.kustomize.toolkit.fluxcd.io"}, []string{
		"spec.suspend,serviceAccountName,kubeConfig,prune,deletionPolicy,timeout,interval,uninstall",
		"status.storageNamespace,inventory,helmChart,lastReleaseRevision", "status.history.name,namespace,version,status"}},
	{[]string{"ManagedResource.resources.gardener.cloud"}, []string{"spec.class,keepObjects,secretRefs", "status.resources.apiVersion,kind,namespace,name"}},
	{[]string{
		"Shoot.core.gardener.cloud", "Infrastructure.extensions.gardener.cloud", "Worker.extensions.gardener.cloud", "ControlPlane.extensions.gardener.cloud",
		"Network.extensions.gardener.cloud", "DNSRecord.extensions.gardener.cloud", "Bastion.extensions.gardener.cloud", "Extension.extensions.gardener.cloud",
		"ContainerRuntime.extensions.gardener.cloud", "BackupBucket.extensions.gardener.cloud", "BackupEntry.extensions.gardener.cloud",
	}, []string{"status.lastOperation,lastErrors,lastError"}},
	{[]string{"Kyma.operator.kyma-project.io"}, []string{"status.state,lastOperation"}},
	{[]string{"Manifest.operator.kyma-project.io"}, []string{
		"spec.customResourcePolicy", "spec.resource.apiVersion,kind", "spec.resource.metadata.name,namespace", "status.state,lastOperation,synced"}},
	{[]string{"NodeHealthCheck.remediation.medik8s.io"}, []string{"spec", "status.phase,reason,observedNodes,healthyNodes,unhealthyNodes"}},
	{[]string{"SelfNodeRemediation.self-node-remediation.medik8s.io"}, []string{"spec.remediationStrategy", "status.phase,timeAssumedRebooted,lastError"}},
	{[]string{"FenceAgentsRemediation.fence-agents-remediation.medik8s.io"}, []string{"spec.agent,remediationStrategy"}},
	{[]string{"MachineDeletionRemediation.machine-deletion-remediation.medik8s.io"}, nil},
	{[]string{"CompositeResourceDefinition.apiextensions.crossplane.io"}, []string{"spec.group", "spec.names.kind,plural", "spec.claimNames.kind,plural"}},
	{[]string{"Usage.apiextensions.crossplane.io", "Usage.protection.crossplane.io", "ClusterUsage.protection.crossplane.io"}, []string{"spec.by.apiVersion,kind,resourceRef"}},
}
