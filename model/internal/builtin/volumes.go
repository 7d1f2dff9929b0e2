package builtin

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/object"
)

// mounters returns the scheduled Pods that name a claim. Their phase is ignored, as the controller ignores it.
func mounters(c *engine.Case, claim *object.Object) []*object.Object {
	pods, _ := c.ListWhole(claim.Peer(object.Pod, claim.Namespace, ""))
	return slices.DeleteFunc(slices.Clone(pods), func(pod *object.Object) bool {
		spec := &object.As[corev1.Pod](pod).Spec
		return spec.NodeName == "" || !slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool {
			if v.Ephemeral != nil {
				shutDown := pod.Deletion != nil && !pod.Deletion.Graceful
				owned := slices.ContainsFunc(claim.Owners, func(owner object.Owner) bool { return owner.UID == pod.UID })
				return claim.Name == pod.Name+"-"+v.Name && owned && !shutDown
			}
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
		})
	})
}

func claimUsers(c *engine.Case) {
	for _, pod := range mounters(c, c.Object) {
		if phase := object.As[corev1.Pod](pod).Status.Phase; phase == corev1.PodSucceeded || phase == corev1.PodFailed {
			c.Note("%s is in phase %s, and a finished Pod still holds its claims", pod, phase)
		}
		c.UsedBy(pod, "mounts it")
	}
}

// claimOf returns the claim that a volume is bound to. A namesake is not it.
func claimOf(c *engine.Case, volume *object.Object) *object.Object {
	body := object.As[corev1.PersistentVolume](volume)
	if ref := body.Spec.ClaimRef; ref != nil && body.Status.Phase == corev1.VolumeBound {
		if claim, _ := c.Get(volume.Peer(fields.Claim, ref.Namespace, ref.Name)); claim != nil && (ref.UID == "" || string(ref.UID) == claim.UID) {
			return claim
		}
	}
	return nil
}

func boundClaim(c *engine.Case) {
	if claim := claimOf(c, c.Object); claim != nil {
		c.UsedBy(claim, "is bound to it")
	}
}

// volumeInUse is for the finalizers that delete the backing volume, which they do once it is released and detached.
func volumeInUse(c *engine.Case) {
	if boundClaim(c); !c.Decided() {
		attachments(c)
	}
}

func attachments(c *engine.Case) {
	volume := c.Object
	all, _ := c.ListWhole(volume.Peer(fields.Attachment, "", ""))
	for _, attachment := range all {
		if name := object.As[storagev1.VolumeAttachment](attachment).Spec.Source.PersistentVolumeName; name == nil || *name != volume.Name {
			continue
		}
		// While a claim is bound, the attachment is only a consequence of that.
		if claimOf(c, volume) != nil && !c.Deleting(attachment) {
			boundClaim(c)
		} else {
			c.UsedBy(attachment, "attaches it")
		}
	}
}

func detach(c *engine.Case) {
	attachment := object.As[storagev1.VolumeAttachment](c.Object)
	failure := attachment.Status.DetachError
	if failure == nil {
		return
	}
	c.WaitingFor("the driver to detach")
	c.Blame(answer.Cause{
		Code: answer.VolumeDetachFailing, Object: c.Self(), Confidence: answer.Certain, Title: "Driver " + attachment.Spec.Attacher + " cannot detach",
		Summary:  "The driver cannot detach the volume from " + attachment.Spec.NodeName + ": " + engine.Complaint{Text: failure.Message}.Gist(),
		Evidence: []string{"status.detachError at " + fields.Stamp(failure.Time.Time) + ": " + failure.Message},
		Next: []answer.Step{
			{Text: "Read the attacher's log", Command: c.Commands.Holdup(c.Object.Key(), "logs")},
			{Text: "Detach the disk at the provider; the attacher then finishes by itself", OnlyIf: "nothing on the node still writes to it", Affects: "the node loses the disk", Undo: "attach it again"},
		},
	})
}

var unsafeInLease = regexp.MustCompile(`[^a-zA-Z0-9-]`)

// attacherLease follows from the finalizer, which carries the driver's name in the same spelling.
func attacherLease(c *engine.Case) string {
	return "external-attacher-leader-" + strings.TrimPrefix(c.Finalizer, "external-attacher/")
}

func provisionerLease(c *engine.Case) string {
	return unsafeInLease.ReplaceAllString(fields.Text(c.Object, "spec.csi.driver"), "-")
}

// pendingCopies holds a claim or a snapshot while another claim is still being filled from it.
func pendingCopies(c *engine.Case) {
	claims, _ := c.ListWhole(c.Object.Peer(fields.Claim, c.Object.Namespace, ""))
	for _, o := range claims {
		claim := object.As[corev1.PersistentVolumeClaim](o)
		source := claim.Spec.DataSource
		if claim.Status.Phase == corev1.ClaimPending && source != nil && source.Kind == c.Object.Type.Name && source.Name == c.Object.Name {
			c.UsedBy(o, "is still being filled from it")
		}
	}
}

func attributeClassUsers(c *engine.Case) {
	paths := []string{"spec.volumeAttributesClassName", "status.currentVolumeAttributesClassName", "status.modifyVolumeStatus.targetVolumeAttributesClassName"}
	for _, kind := range []object.Kind{fields.Claim, fields.Volume} {
		users, _ := c.ListWhole(c.Object.Peer(kind, "", ""))
		for _, user := range users {
			if slices.ContainsFunc(paths, func(path string) bool { return fields.Text(user, path) == c.Object.Name }) {
				c.UsedBy(user, "names it")
			}
		}
	}
}
