package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/storage"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

var (
	// No field is named "none". It keeps an empty object, which tells that the volume is ephemeral.
	mountReads  = reads.All(relation.ReadsBetween(object.Pod, fields.Claim), reads.Fields(object.Pod, "spec.nodeName", "spec.volumes.name", "spec.volumes.ephemeral.none"))
	volumeReads = reads.All(relation.ReadsBetween(fields.VolumeAttachment, fields.Volume),
		reads.Fields(fields.Volume, "spec.claimRef,persistentVolumeReclaimPolicy", "spec.csi.driver", "status.phase"))
	detachReads          = reads.Watch(fields.VolumeAttachment, "spec.attacher,nodeName", "status.attached,detachError")
	copyReads            = reads.All(relation.ReadsBetween(fields.Claim, fields.Snapshot), reads.Fields(fields.Claim, "status.phase"))
	attributesClassReads = reads.All(relation.ReadsBetween(fields.Claim, fields.AttributesClass), relation.ReadsBetween(fields.Volume, fields.AttributesClass))
)

// mounters are the scheduled Pods that hold a claim. Their phase is ignored, as the controller ignores it.
func mounters(c *rule.Context, claim *object.Object) []*object.Object {
	pods := slices.Clone(relation.Referrers(c.Reader, claim.Key(), claim.Peer(object.Pod, claim.Namespace, "")))
	// The claim of an ephemeral volume counts only for the Pod that owns it, and only until that has shut down.
	for _, owner := range relation.Owners(c.Reader, claim) {
		if owner.Type.Kind != object.Pod || owner.Deletion != nil && !owner.Deletion.Graceful || c.EnsureBody(owner) != answer.Found {
			continue
		}
		if slices.ContainsFunc(object.As[corev1.Pod](owner).Spec.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil && owner.Name+"-"+v.Name == claim.Name }) {
			pods = append(pods, owner)
		}
	}
	return slices.DeleteFunc(pods, func(pod *object.Object) bool { return relation.NodeOf(pod).Name == "" })
}

func claimUsers(c *rule.Context) (r rule.Result) {
	for _, pod := range mounters(c, c.Object) {
		if phase := object.As[corev1.Pod](pod).Status.Phase; phase == corev1.PodSucceeded || phase == corev1.PodFailed {
			r.Note("%s is in phase %s, and a finished Pod still holds its claims", pod, phase)
		}
		known := len(r.Causes)
		if common.UsedBy(c, &r, pod, "mounts it"); len(r.Causes) > known && !workload.Finished(pod) {
			r.Causes[known] = withReplacement(c, pod, r.Causes[known])
		}
	}
	return r
}

// withReplacement warns that a deleted Pod is replaced by one that names the same claim. Only a StatefulSet creates that again.
func withReplacement(c *rule.Context, pod *object.Object, cause finding.Finding) finding.Finding {
	own := c.Fork() // an owner that cannot be read takes nothing from the cause
	top := workload.Top(own, pod)
	if c.Pending = c.Pending || own.Pending; top == pod || top.Type.Kind == fields.StatefulSet {
		return cause
	}
	return cause.Amend(func(text *finding.Text) {
		text.Next[0].Affects += "; " + top.String() + " replaces the Pod with one that cannot start while it names this claim"
		text.Next = slices.Insert(text.Next, 0, action.Step{
			Text: "Have its owner change " + top.String() + " so that it no longer uses this claim, or scale it down", Command: action.Kubectl(top.Key(), "describe"),
		})
	})
}

// claimOf returns the claim that a volume is bound to. A namesake is not it.
func claimOf(c *rule.Context, volume *object.Object) *object.Object {
	body := object.As[corev1.PersistentVolume](volume)
	if ref := body.Spec.ClaimRef; ref != nil && body.Status.Phase == corev1.VolumeBound {
		if claim, _ := c.Get(volume.Peer(fields.Claim, ref.Namespace, ref.Name)); claim != nil && (ref.UID == "" || string(ref.UID) == claim.UID) {
			return claim
		}
	}
	return nil
}

func boundClaim(c *rule.Context) (r rule.Result) {
	if claim := claimOf(c, c.Object); claim != nil {
		common.UsedBy(c, &r, claim, "is bound to it")
	}
	return r
}

// volumeInUse is for the finalizers that delete the backing volume, which they do once it is released and detached.
func volumeInUse(c *rule.Context) (r rule.Result) {
	if r = boundClaim(c); !r.Decided() {
		return attachments(c)
	}
	return r
}

func attachments(c *rule.Context) (r rule.Result) {
	volume := c.Object
	for _, attachment := range relation.Referrers(c.Reader, volume.Key(), volume.Peer(fields.VolumeAttachment, "", "")) {
		// While a claim is bound, the attachment is only a consequence of that.
		if claimOf(c, volume) != nil && !c.Deleting(attachment) {
			r.Merge(boundClaim(c))
		} else {
			common.UsedBy(c, &r, attachment, "attaches it")
		}
	}
	return r
}

func detach(c *rule.Context) (r rule.Result) {
	attachment := object.As[storagev1.VolumeAttachment](c.Object)
	failure := attachment.Status.DetachError
	if failure == nil {
		return r
	}
	r.WaitsFor = "the driver to detach"
	r.AddCause(finding.Finding{
		Code: answer.VolumeDetachFailing, Object: c.Self(), Confidence: answer.Certain,
		Title: "Driver " + attachment.Spec.Attacher + " cannot detach: " + report.Signature(c.Object.Name, failure.Message),
		Text: func() finding.Text {
			return finding.Text{
				Summary:  "The driver cannot detach the volume from " + attachment.Spec.NodeName + ": " + report.Summary(failure.Message),
				Evidence: []string{"status.detachError at " + fields.Stamp(failure.Time.Time) + ": " + failure.Message},
				Next: []action.Step{
					{Text: "Check the attacher's logs", Command: action.Holdup(c.Object.Key(), "logs")},
					{Text: "Detach the disk at the provider; the attacher then finishes by itself", OnlyIf: "nothing on the node still writes to it", Affects: "the node loses the disk", Undo: "attach it again"},
				},
			}
		},
	})
	return r
}

// attacherLease follows from the finalizer, which carries the driver's name in the same spelling.
func attacherLease(c *rule.Context) string {
	return "external-attacher-leader-" + strings.TrimPrefix(c.Finalizer, "external-attacher/")
}

func provisionerLease(c *rule.Context) string {
	c.EnsureBody(c.Object)
	return storage.LeaseName(fields.Text(c.Object, "spec.csi.driver"))
}

// pendingCopies holds a claim or a snapshot while another claim is still being filled from it.
func pendingCopies(c *rule.Context) (r rule.Result) {
	for _, o := range c.Naming(c.Object.Peer(fields.Claim, c.Object.Namespace, ""), "spec.dataSource.name", c.Object.Name) {
		if fields.Text(o, "status.phase") == string(corev1.ClaimPending) && fields.Text(o, "spec.dataSource.kind") == c.Object.Type.Name {
			common.UsedBy(c, &r, o, "is still being filled from it")
		}
	}
	return r
}

func attributesClassUsers(c *rule.Context) (r rule.Result) {
	for _, kind := range []object.Kind{fields.Claim, fields.Volume} {
		for _, user := range relation.Referrers(c.Reader, c.Object.Key(), c.Object.Peer(kind, "", "")) {
			common.UsedBy(c, &r, user, "names it")
		}
	}
	return r
}
