// Package storage follows a claim to its class, its provisioner and that one's controller, and explains a volume that
// does not attach or mount.
package storage

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/nodes"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

const (
	selectedNode = "volume.kubernetes.io/selected-node"
	legacyClass  = corev1.BetaStorageClassAnnotation
	// askedProvisioner differs from the class's where Kubernetes has handed a driver of its own over to CSI.
	askedProvisioner = "volume.kubernetes.io/storage-provisioner"
	// provisionTime is how long a provisioner that has begun may take.
	provisionTime = 10 * time.Minute
)

// Reads are the fields of claims, classes, volumes and attachments.
var Reads = reads.All(VolumeReads, mountPathReads, controller.Reads, nodes.Reads, reads.Annotations(selectedNode, legacyClass), reads.Optional(reads.Annotations(askedProvisioner)),
	relation.ReadsBetween(object.Pod, fields.Claim), relation.ReadsBetween(fields.Claim, fields.StorageClass), relation.ReadsBetween(fields.Claim, fields.Volume),
	relation.ReadsBetween(fields.VolumeAttachment, fields.Volume), reads.Fields(fields.VolumeAttachment, "spec.nodeName"),
	reads.Fields(object.Pod, "spec.volumes.name", "spec.volumes.ephemeral.none"), reads.Fields(fields.Claim, "status.phase"),
	reads.Fields(fields.Volume, "spec.csi.driver", "spec.claimRef", "status.phase"), reads.Fields(fields.StorageClass, "provisioner,volumeBindingMode"))

// ClaimOf names the claim behind one of a Pod's volumes. The name is empty for any other sort of volume.
func ClaimOf(pod *object.Object, volume corev1.Volume) object.Key {
	key := pod.Peer(fields.Claim, pod.Namespace, "")
	if volume.PersistentVolumeClaim != nil {
		key.Name = volume.PersistentVolumeClaim.ClaimName
	} else if volume.Ephemeral != nil {
		key.Name = pod.Name + "-" + volume.Name
	}
	return key
}

// Bound reports whether a claim can be used, even while a resize of it fails.
func Bound(claim *object.Object) bool {
	return claim.Deletion == nil && fields.Text(claim, "status.phase") == string(corev1.ClaimBound)
}

// Claim is the rule of a PersistentVolumeClaim.
func Claim(c *rule.Context) (r rule.Result) {
	claim := c.Object
	c.EnsureBody(claim)
	body := object.As[corev1.PersistentVolumeClaim](claim)
	switch phase := body.Status.Phase; {
	case phase == corev1.ClaimBound:
		r = resizing(c)
		r.Merge(full(c))
	case phase != corev1.ClaimPending && phase != corev1.ClaimLost:
		if claim.Body != nil {
			c.RecordSilent(claim)
		}
	case body.Spec.VolumeName != "":
		return namedVolume(c, claim.Peer(fields.Volume, "", body.Spec.VolumeName))
	case body.Spec.StorageClassName != nil && *body.Spec.StorageClassName != "":
		return provisioning(c, *body.Spec.StorageClassName)
	case claim.Annotations.Get(legacyClass) != "":
		return provisioning(c, claim.Annotations.Get(legacyClass))
	default:
		r.AddCause(unbound(c, "names no StorageClass, and no free PersistentVolume matches it"+nearestVolume(c), "Create a matching PersistentVolume, or create the claim with a StorageClass"))
	}
	return r
}

func namedVolume(c *rule.Context, key object.Key) (r rule.Result) {
	if common.Require(c, &r, key, "as its volume", "") {
		return r
	}
	why := "names " + key.String() + ", and is not bound to it"
	if volume, _ := c.GetFull(key); volume != nil {
		if ref := object.As[corev1.PersistentVolume](volume).Spec.ClaimRef; ref != nil && ref.UID != "" && string(ref.UID) != c.Object.UID {
			holder := "another claim, " + ref.Namespace + "/" + ref.Name
			if ref.Namespace == c.Object.Namespace && ref.Name == c.Object.Name {
				holder = "an earlier claim of the same name, by claimRef.uid"
			}
			why = fmt.Sprintf("names %s, which is %s and still reserved for %s", key, fields.Text(volume, "status.phase"), holder)
		}
	}
	r.AddCause(unbound(c, why, "Make the volume's claimRef, size, class and access modes match the claim"))
	return r
}

// unbound is the finding for a claim that no provisioner is asked to serve.
func unbound(c *rule.Context, why, fix string) finding.Finding {
	claim, warnings := c.Object, c.Warnings(c.Object)
	return finding.Finding{
		Code: answer.ProvisioningFailing, Object: c.Self(), Actor: answer.User, Confidence: answer.Certain,
		Title: "Claim " + claim.Namespace + "/" + claim.Name + " has no volume", Detail: "has no volume",
		Text: func() finding.Text {
			text := finding.Text{
				Summary: fmt.Sprintf("%s %s.", claim, why), Evidence: []string{"Its phase is " + fields.Text(claim, "status.phase")},
				Next: []action.Step{{Text: fix, Command: action.Kubectl(claim.Key(), "describe")}},
			}
			if len(warnings) > 0 {
				text.Evidence = append(text.Evidence, fields.DescribeEvent(warnings[0]))
			}
			return text
		},
	}
}

func provisioning(c *rule.Context, className string) (r rule.Result) {
	claim := c.Object
	failure, failed := fields.FindEvent(c.Warnings(claim), "ProvisioningFailed")
	var quote string
	if absent := health.OfWarning(failure).Missing; absent != nil && absent.Name == className {
		quote, failed = fields.DescribeEvent(failure), false // once the class exists, this is history
	}
	key := claim.Peer(fields.StorageClass, "", className)
	if common.Require(c, &r, key, "to get a volume", quote) {
		return r
	}
	class, _ := c.GetFull(key)
	if class == nil {
		if failed {
			r.AddCause(provisionerFails(c, "of "+key.String(), failure))
		}
		return r
	}
	provisioner := cmp.Or(claim.Annotations.Get(askedProvisioner), fields.Text(class, "provisioner"))
	// A provisioner that fails hands the claim back to the scheduler, so a recent error counts without a selected Node.
	if fields.Text(class, "volumeBindingMode") == string(storagev1.VolumeBindingWaitForFirstConsumer) && !claim.Annotations.Has(selectedNode) &&
		(!failed || c.PassedFor(claim, failure.LastSeen.Add(provisionTime))) {
		return r
	}
	if provisioner == "kubernetes.io/no-provisioner" {
		r.AddCause(unbound(c, "has a StorageClass without a provisioner, and no free PersistentVolume matches it"+nearestVolume(c), "Create a matching PersistentVolume"))
		return r
	}
	if r = dataSource(c); r.Decided() {
		return r
	}
	r.WaitsFor = "the provisioner " + provisioner + " of " + key.String()
	if down := sidecarDown(c, "provisioner", provisioner, LeaseName(provisioner)); down != nil {
		r.AddCause(*down)
	} else if behind := backend(c, provisioner); behind.Decided() {
		return behind
	} else if helper := helpers(c, provisioner); helper.Decided() {
		helper.Since = failure.FirstSeen // each try has a new Pod
		return helper
	} else if failed {
		r.Since = failure.FirstSeen
		r.AddCause(provisionerFails(c, provisioner, failure))
	} else if r.Merge(fromProvisioner(c, provisioner)); !r.Decided() {
		r.Merge(unanswered(c, provisioner))
	}
	return r
}

func dataSource(c *rule.Context) (r rule.Result) {
	for _, reference := range relation.References(c.Reader, c.Object) {
		if !strings.HasPrefix(reference.Field, "spec.dataSource") || common.Require(c, &r, reference.To, "as its data source", "") {
			continue
		}
		if source, _ := c.Get(reference.To); source != nil && c.Engine.IsWaiting(c, source) && (source.Type.Kind != fields.Claim || !Bound(source)) {
			r.WaitFor(source, "its data source")
		}
	}
	return r
}

func provisionerFails(c *rule.Context, provisioner string, failure answer.Event) finding.Finding {
	claim := c.Object
	return finding.Finding{
		Code: answer.ProvisioningFailing, Object: c.Self(), Confidence: health.OfWarning(failure).Carries(),
		Title: "Provisioner " + provisioner + " fails: " + report.Signature(claim.Name, failure.Message), Detail: "is not provisioned",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("The provisioner %s cannot create a volume for %s: %s", provisioner, claim, report.Summary(failure.Message)),
				Evidence: []string{fields.DescribeEvent(failure)},
				Next:     []action.Step{{Text: "Fix what the error names; the provisioner retries by itself", Command: action.Kubectl(claim.Key(), "describe")}},
			}
		},
	}
}

func unanswered(c *rule.Context, provisioner string) (r rule.Result) {
	claim, events := c.Object, c.Events(c.Object)
	began, answered := fields.FindEvent(events, "Provisioning")
	if answered && !c.PassedFor(claim, began.FirstSeen.Add(provisionTime)) {
		common.Progress(c, &r, "is being provisioned")
		return r
	}
	asked, _ := fields.FindEvent(events, "ExternalProvisioning")
	r.Since = asked.FirstSeen
	r.AddCause(finding.Finding{
		Code: answer.ProvisioningFailing, Object: c.Self(), Confidence: answer.Likely, Title: "Provisioner " + provisioner + " does not answer", Detail: "is not provisioned",
		Text: func() finding.Text {
			text := finding.Text{
				Summary:  fmt.Sprintf("%s waits for the provisioner %s, which has not answered.", claim, provisioner),
				Evidence: []string{"The claim has no event from that provisioner"},
				Next:     []action.Step{{Text: "Check that the driver " + provisioner + " is installed and that its controller runs", Command: action.KubectlIn(claim.Peer(fields.Claim, "", ""), "get", "csidrivers")}},
			}
			if answered {
				text.Summary, text.Evidence = fmt.Sprintf("%s waits for the provisioner %s, which began and has not finished.", claim, provisioner), []string{fields.DescribeEvent(began)}
			}
			if asked.Reason != "" {
				text.Evidence = append(text.Evidence, fields.DescribeEvent(asked))
			}
			return text
		},
	})
	return r
}

var unsafeInLease = regexp.MustCompile(`[^a-zA-Z0-9-]`)

// LeaseName is a driver's name as its sidecars spell it in their Leases.
func LeaseName(driver string) string { return unsafeInLease.ReplaceAllString(driver, "-") }

// sidecarDown returns the finding for a driver's controller that its Lease identifies, and that is down.
func sidecarDown(c *rule.Context, role, driver, lease string) *finding.Finding {
	// The search only adds a cause, so what it cannot read takes nothing from the others.
	r, o := c.Fork(), c.Object
	defer func() { c.Pending = c.Pending || r.Pending }()
	if !slices.ContainsFunc(workload.Leases(r, o.Type.Cluster), func(l workload.Lease) bool { return l.Name == lease }) {
		return nil
	}
	found := controller.Find(r, controller.Query{Held: o, Finalizer: object.Finalizer{Name: driver}, Entry: &catalog.Entry{}, Lease: lease})
	if found.State != answer.Down {
		return nil
	}
	down := common.ControllerFault(r, found)
	return new(down.Amend(func(text *finding.Text) {
		text.Summary = fmt.Sprintf("The %s of %s, %s, is %s.", role, driver, down.Object, down.Detail)
	}))
}
