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

// claimsHeldBy names the claims of a scheduled Pod. Its phase is ignored, as the controller ignores it.
func claimsHeldBy(pod *object.Object) (claims []string) {
	spec := &object.As[corev1.Pod](pod).Spec
	if spec.NodeName == "" {
		return nil
	}
	shutDown := pod.Deletion != nil && !pod.Deletion.Graceful
	for _, volume := range spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			claims = append(claims, volume.PersistentVolumeClaim.ClaimName)
		} else if volume.Ephemeral != nil && !shutDown {
			claims = append(claims, ephemeralClaim(pod.Name+"-"+volume.Name, pod.UID))
		}
	}
	slices.Sort(claims)
	return slices.Compact(claims)
}

// ephemeralClaim carries the owner, because a claim of the right name counts only if that Pod owns it.
func ephemeralClaim(name, ownerUID string) string { return name + "/" + ownerUID }

func mounters(c *engine.Case, claim *object.Object) []*object.Object {
	holding := func(name string) []*object.Object {
		return c.Indexed(claim.Peer(object.Pod, claim.Namespace, ""), "claims", name, claimsHeldBy)
	}
	pods := holding(claim.Name)
	for _, owner := range claim.Owners {
		pods = slices.Concat(pods, holding(ephemeralClaim(claim.Name, owner.UID)))
	}
	return pods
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
	for _, attachment := range c.Naming(volume.Peer(fields.Attachment, "", ""), "spec.source.persistentVolumeName", volume.Name) {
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
	for _, o := range c.Naming(c.Object.Peer(fields.Claim, c.Object.Namespace, ""), "spec.dataSource.name", c.Object.Name) {
		if fields.Text(o, "status.phase") == string(corev1.ClaimPending) && fields.Text(o, "spec.dataSource.kind") == c.Object.Type.Name {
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
