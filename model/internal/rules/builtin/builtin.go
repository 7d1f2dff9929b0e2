// Package builtin holds the rules of Kubernetes itself and of its storage sidecars.
package builtin

import (
	_ "embed"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/builtin/calls"
	"github.com/holdup/holdup/model/internal/rules/builtin/drain"
	"github.com/holdup/holdup/model/internal/rules/builtin/nodes"
	"github.com/holdup/holdup/model/internal/rules/builtin/routes"
	"github.com/holdup/holdup/model/internal/rules/builtin/scaling"
	"github.com/holdup/holdup/model/internal/rules/builtin/storage"
	"github.com/holdup/holdup/model/internal/rules/builtin/traffic"
	"github.com/holdup/holdup/model/object"
)

const snapshotPrefix = "snapshot.storage.kubernetes.io/"

//go:embed finalizers.yaml
var rows []byte

// System is Kubernetes.
var System = rule.System{
	Catalog:   rows,
	Effects:   effects,
	Relations: relation.Table{DrainTaints: []string{"ToBeDeletedByClusterAutoscaler"}},
	// No rule reads the phase, but a person who looks at a recording does.
	Reads: reads.Watch(object.Namespace, "status.phase"),
	Finalizers: []rule.Finalizer{
		{Names: []string{"kubernetes"}, Kind: object.Namespace, Check: namespaceContent, Subresource: "finalize", ReadsErrors: true},
		{Names: []string{crdCleanup}, Reads: crdReads, Check: crdInstances, Subresource: "status", ReadsErrors: true},
		{Names: []string{metav1.FinalizerDeleteDependents}, Check: blockingDependents, ReadsErrors: true, OwnState: true, LeaveCycle: deleteInBackground},
		{Names: []string{metav1.FinalizerOrphanDependents}, Check: ownedDependents, ReadsErrors: true, OwnState: true},
		{Names: []string{"batch.kubernetes.io/job-tracking"}, Reads: jobReads, Check: jobTracking},
		{Names: []string{"scheduling.k8s.io/podgroup-protection"}, Reads: relation.ReadsBetween(object.Pod, fields.PodGroup), Check: podGroupMembers},
		{Names: []string{"resource.kubernetes.io/delete-protection"}, Reads: reads.Fields(fields.ResourceClaim, "status.reservedFor"), Check: claimConsumers},
		{Names: []string{"networking.k8s.io/service-cidr-finalizer"}, Reads: rangeReads, Check: addressesInRange},

		{Names: []string{"kubernetes.io/pvc-protection"}, Reads: mountReads, Check: claimUsers},
		{Names: []string{"kubernetes.io/pv-protection"}, Reads: volumeReads, Check: boundClaim},
		{Names: []string{"kubernetes.io/pv-controller"}, Reads: volumeReads, Check: volumeInUse},
		{Names: []string{"kubernetes.io/vac-protection"}, Reads: attributesClassReads, Check: attributesClassUsers},
		{Names: []string{"external-provisioner.volume.kubernetes.io/finalizer"}, Reads: volumeReads, Check: volumeInUse, Lease: provisionerLease, Container: "provisioner"},
		{Names: []string{"external-attacher/*"}, Kind: fields.VolumeAttachment, Reads: detachReads, Check: detach, Lease: attacherLease, Container: "attacher"},
		{Names: []string{"external-attacher/*"}, Reads: volumeReads, Check: attachments, Lease: attacherLease, Container: "attacher"},
		{Names: []string{"provisioner.storage.kubernetes.io/cloning-protection", "*.storage.kubernetes.io/volumesnapshot-as-source-protection"}, Reads: copyReads, Check: pendingCopies},
		{Names: []string{snapshotPrefix + "pvc-as-source-protection"}, Reads: snapshotReads, Check: unfinishedSnapshots},
		{Names: []string{snapshotPrefix + "volumesnapshot-in-group-protection"}, Reads: snapshotReads, Check: snapshotGroup},
		{Names: []string{snapshotPrefix + "volumesnapshot-bound-protection"}, Reads: snapshotReads, Check: snapshotContent},
		{Names: []string{snapshotPrefix + "volumesnapshotcontent-bound-protection"}, Reads: snapshotReads, Check: contentOwner, Lease: snapshotterLease, Container: "snapshotter"},
		// Whatever else the sidecars' domains put on an object of one driver is that driver's to remove.
		{Names: []string{snapshotPrefix + "*"}, Kind: fields.SnapshotContent, Reads: snapshotReads, Lease: snapshotterLease, Container: "snapshotter"},
		{Names: []string{"external-provisioner.volume.kubernetes.io/*"}, Kind: fields.Volume, Reads: volumeReads, Lease: provisionerLease, Container: "provisioner"},
	},
	Kinds: map[object.Kind]rule.Kind{
		object.Pod: {Reads: kubeletReads, Waits: kubelet, Trace: calls.TraceWorkload},
		object.Namespace: {
			Reads: reads.Watch(object.Namespace, "spec.finalizers"), Finalizers: specFinalizers, Preflight: protectedNamespace, Cautions: contentLeft,
			Asked: failingContent, Health: contentHealth,
		},
		object.Service:     {Health: traffic.ServiceHealth, Asked: calls.Asked, Trace: calls.TraceService},
		fields.Budget:      {Controller: drain.Keeper},
		fields.Ingress:     {Health: routes.Health, Trace: routes.Trace, Controller: routes.Leader},
		fields.HTTPRoute:   {Health: routes.Health, Trace: routes.Trace},
		fields.GRPCRoute:   {Health: routes.Health, Trace: routes.Trace},
		fields.Gateway:     {Trace: routes.Trace},
		fields.Claim:       {Trace: storage.TraceClaim},
		fields.Quota:       {Trace: scaling.QuotaFigures},
		object.Node:        {Trace: nodes.Leads},
		fields.Deployment:  {Trace: calls.TraceWorkload},
		fields.StatefulSet: {Trace: calls.TraceWorkload},
		fields.DaemonSet:   {Trace: calls.TraceWorkload},
		fields.Job:         {Trace: calls.TraceWorkload},
		fields.CronJob:     {Trace: calls.TraceWorkload},
		object.CRD:         {Reads: crdReads, Finalizers: cleanupToCome},
	},
	Live:       live,
	FollowCall: calls.FollowCall,
	Reach:      calls.Reach,
}
