package intake

import (
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/object"
)

// Kind says how a kind enters.
type Kind struct {
	Shape *Shape
	// Whole kinds are small and much read, so they are watched with their bodies. The others are fetched on demand.
	Whole bool
}

// Other is the shape of every kind that is not listed: references, pause switches, and the usual places for errors.
var Other = Keep(
	"spec.*Name,*Namespace,project,paused,suspend,selector,schedulingGroup",
	"spec.*Ref.apiVersion,apiGroup,group,kind,namespace,name,resource",
	"spec.credentials.secretRef.namespace,name",
	"*Ref.apiVersion,kind,namespace,name",
	"status.*Name,*Ref,state,phase,reason,message,error,errorMessage,failureMessage,lastError,lastErrors,lastOperation",
)

var (
	workload = Kind{Shape: Keep(
		"spec.replicas,selector", "spec.template.metadata.labels", "spec.template.spec.serviceAccountName",
		"spec.template.spec.containers.name,image", "spec.template.spec.containers.args.--", "spec.template.spec.containers.command.--",
		"status.replicas,readyReplicas,numberReady,desiredNumberScheduled")}
	role    = Kind{Keep("rules"), true}
	binding = Kind{Keep("subjects,roleRef"), true}
	webhook = Kind{Keep(
		"webhooks.name,rules,failurePolicy,matchPolicy,namespaceSelector,objectSelector,matchConditions",
		"webhooks.clientConfig.service"), true}
	dataSources = "dataSource,dataSourceRef"
)

// BuiltIn says how Kubernetes' own kinds enter.
var BuiltIn = map[object.Kind]Kind{
	object.APIService: {Keep("spec.service,group,version"), true},
	object.CRD: {Shape: Keep(
		"spec.group,names,scope", "spec.versions.name,served,storage", "spec.conversion.strategy",
		"spec.conversion.webhook.clientConfig.service")},
	object.Event: {Keep(
		"involvedObject,regarding,type,reason,message,note,source,deprecatedSource,reportingComponent,reportingController",
		"count,deprecatedCount,firstTimestamp,deprecatedFirstTimestamp,lastTimestamp,deprecatedLastTimestamp,eventTime,series"), true},
	object.Lease:     {Keep("spec.holderIdentity,leaseDurationSeconds,renewTime"), true},
	object.Namespace: {Keep("spec.finalizers", "status.phase"), true},
	object.Node:      {Keep("spec.taints,unschedulable", "status.conditions.type,status,reason,message,lastTransitionTime"), true},
	object.Pod: {Shape: Keep(
		"spec.nodeName,serviceAccountName,hostNetwork,schedulingGroup", "spec.containers.name",
		"spec.volumes.name", "spec.volumes.persistentVolumeClaim.claimName", "spec.volumes.ephemeral.none",
		"status.phase,reason,message", "status.*Statuses.name,ready,restartCount,state,lastState")},
	object.Service: {Keep("spec.type,selector,loadBalancerClass", "status.loadBalancer"), true},

	fields.Attachment:         {Keep("spec.attacher,nodeName", "spec.source.persistentVolumeName", "status.attached,detachError"), true},
	fields.Budget:             {Shape: Keep("spec,status")},
	fields.Claim:              {Shape: Keep("spec.volumeName,volumeAttributesClassName,"+dataSources, "status.phase,currentVolumeAttributesClassName,modifyVolumeStatus")},
	fields.ClusterRole:        role,
	fields.ClusterRoleBinding: binding,
	fields.DaemonSet:          workload,
	fields.Deployment:         workload,
	fields.EndpointSlice:      {Shape: Keep("endpoints.conditions")},
	fields.Endpoints:          {Shape: Keep("subsets.addresses.ip")},
	fields.Job:                {Shape: Keep("spec.selector,managedBy,podReplacementPolicy,podFailurePolicy,backoffLimitPerIndex", "status.uncountedTerminatedPods")},
	fields.MutatingWebhooks:   webhook,
	fields.Policy:             {Keep("spec.matchConstraints,failurePolicy", "spec.validations.message,expression"), true},
	fields.PolicyBinding:      {Keep("spec.policyName,matchResources,validationActions"), true},
	fields.ReplicaSet:         workload,
	fields.ResourceClaim:      {Shape: Keep("status.reservedFor")},
	fields.Role:               role,
	fields.RoleBinding:        binding,
	fields.ServiceCIDR:        {Shape: Keep("spec.cidrs")},
	fields.Snapshot:           {Shape: Keep("spec.source", "status.readyToUse,boundVolumeSnapshotContentName,volumeGroupSnapshotName,error")},
	fields.SnapshotContent:    {Shape: Keep("spec.volumeSnapshotRef,deletionPolicy,driver", "status.error")},
	fields.StatefulSet:        workload,
	fields.ValidatingWebhooks: webhook,
	fields.Volume:             {Shape: Keep("spec.claimRef,persistentVolumeReclaimPolicy,volumeAttributesClassName", "spec.csi.driver", "status.phase,message")},
}
