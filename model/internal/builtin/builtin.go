// Package builtin holds the rules of Kubernetes itself and of its storage sidecars.
package builtin

import (
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/intake"
	"github.com/holdup/holdup/model/object"
)

const snapshotPrefix = "snapshot.storage.kubernetes.io/"

// System is Kubernetes.
var System = engine.System{
	Intake: intake.BuiltIn,
	Finalizers: []engine.FinalizerRule{
		{Names: []string{"kubernetes"}, Kind: object.Namespace, Check: namespaceContent, Subresource: "finalize", ReadsErrors: true},
		{Names: []string{crdCleanup}, Check: crdInstances, Subresource: "status", ReadsErrors: true},
		{Names: []string{"foregroundDeletion"}, Check: blockingDependents, ReadsErrors: true, OwnState: true},
		{Names: []string{"orphan"}, Check: ownedDependents, ReadsErrors: true, OwnState: true},
		{Names: []string{"batch.kubernetes.io/job-tracking"}, Check: jobTracking},
		{Names: []string{"scheduling.k8s.io/podgroup-protection"}, Check: podGroupMembers},
		{Names: []string{"resource.kubernetes.io/delete-protection"}, Check: claimConsumers},
		{Names: []string{"networking.k8s.io/service-cidr-finalizer"}, Check: addressesInRange},

		{Names: []string{"kubernetes.io/pvc-protection"}, Check: claimUsers},
		{Names: []string{"kubernetes.io/pv-protection"}, Check: boundClaim},
		{Names: []string{"kubernetes.io/pv-controller"}, Check: volumeInUse},
		{Names: []string{"kubernetes.io/vac-protection"}, Check: attributeClassUsers},
		{Names: []string{"external-provisioner.volume.kubernetes.io/finalizer"}, Check: volumeInUse, Lease: provisionerLease, Container: "provisioner"},
		{Names: []string{"external-attacher/*"}, Kind: fields.Attachment, Check: detach, Lease: attacherLease, Container: "attacher"},
		{Names: []string{"external-attacher/*"}, Check: attachments, Lease: attacherLease, Container: "attacher"},
		{Names: []string{"provisioner.storage.kubernetes.io/cloning-protection", "*.storage.kubernetes.io/volumesnapshot-as-source-protection"}, Check: pendingCopies},
		{Names: []string{snapshotPrefix + "pvc-as-source-protection"}, Check: unfinishedSnapshots},
		{Names: []string{snapshotPrefix + "volumesnapshot-in-group-protection"}, Check: snapshotGroup},
		{Names: []string{snapshotPrefix + "volumesnapshot-bound-protection"}, Check: snapshotContent},
		{Names: []string{snapshotPrefix + "volumesnapshotcontent-bound-protection"}, Check: contentOwner, Container: "snapshotter"},
	},
	Kinds: map[object.Kind]engine.KindRule{
		object.Pod:       {Waits: kubelet},
		object.Namespace: {Finalizers: specFinalizers, Cascade: namespaceCascade, Preflight: protectedNamespace, Cautions: contentLeft},
		object.CRD:       {Finalizers: cleanupToCome, Cascade: crdCascade},
	},
	Troubles: []engine.Trouble{
		engine.TroubleOf(object.Service, balancerWithoutAddress),
		engine.TroubleOf(object.APIService, deadAPI),
		engine.TroubleOf(fields.MutatingWebhooks, deadWebhook),
		engine.TroubleOf(fields.ValidatingWebhooks, deadWebhook),
		{Find: unconvertibleCRDs, Applies: func(o *object.Object) bool { return o.Type.Kind == object.CRD }, Check: deadConversion},
	},
}
