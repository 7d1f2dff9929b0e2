package storage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// VolumeReads are the fields of volumes and attachments that are not being deleted, and those that match a claim to a volume.
var VolumeReads = reads.Optional(reads.Fields(fields.VolumeAttachment, "status.attached", "status.attachError.message"),
	reads.Fields(fields.Volume, "status.message,lastPhaseTransitionTime", "spec.capacity,accessModes,storageClassName,volumeMode"),
	reads.Fields(fields.Claim, "spec.resources.requests", "spec.accessModes,volumeMode"))

// Volume is the rule of a PersistentVolume, which can only fail to be reclaimed.
func Volume(c *rule.Context) (r rule.Result) {
	volume := c.Object
	c.EnsureBody(volume)
	message := fields.Text(volume, "status.message")
	switch corev1.PersistentVolumePhase(fields.Text(volume, "status.phase")) {
	case corev1.VolumeFailed:
	case corev1.VolumeReleased:
		warning, found := fields.FindEvent(c.Warnings(volume), "VolumeFailedDelete")
		if message = warning.Message; !found || warning.LastSeen.Sub(warning.FirstSeen) < provisionTime || c.PassedFor(volume, warning.LastSeen.Add(common.RetryTime)) {
			return r
		}
	default:
		return r
	}
	r.Since = fields.ParseTime(fields.Text(volume, "status.lastPhaseTransitionTime"))
	r.AddCause(finding.Finding{
		Code: answer.ResourcesUnhealthy, Object: c.Self(), Confidence: answer.Certain, Title: "Volume is not reclaimed: " + report.Signature(volume.Name, message), Detail: "is not reclaimed",
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("%s has lost its claim, and cannot be reclaimed: %s", volume, report.Summary(message)), Evidence: []string{"Its phase is " + fields.Text(volume, "status.phase")},
				Next: []action.Step{{Text: "Fix what the error names, or clean the storage up by hand and then delete the volume", Command: action.Kubectl(volume.Key(), "describe")}},
			}
		},
	})
	return r
}

// Attachment is the rule of a VolumeAttachment.
func Attachment(c *rule.Context) (r rule.Result) {
	o := c.Object
	c.EnsureBody(o)
	message := fields.Text(o, "status.attachError.message")
	if message == "" || fields.Get(o, "status.attached").Bool() {
		return r
	}
	// The Pod's own cause is about the claim, and both have one fix.
	about := c.Self()
	c.Aside(func(c *rule.Context) {
		if volume, _ := c.GetFull(o.Peer(fields.Volume, "", fields.Text(o, "spec.source.persistentVolumeName"))); volume != nil && fields.Text(volume, "spec.claimRef.name") != "" {
			about = c.Ref(o.Peer(fields.Claim, fields.Text(volume, "spec.claimRef.namespace"), fields.Text(volume, "spec.claimRef.name")))
		}
	})
	r.AddCause(finding.Finding{
		Code: answer.VolumeMountFailing, Object: about, Confidence: report.OfError(message).Carries(), Title: "Volume of " + about.Namespace + "/" + about.Name + " cannot be mounted", Detail: "cannot be attached",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("The volume %s cannot be attached to Node %s: %s", fields.Text(o, "spec.source.persistentVolumeName"), fields.Text(o, "spec.nodeName"), report.Summary(message)),
				Evidence: []string{o.String() + " has that attachError"}, Next: []action.Step{{Text: "Fix what the error names; the attacher retries by itself", Command: action.Kubectl(o.Key(), "describe")}},
			}
		},
	})
	return r
}

// nearestVolume says why the free volume that comes closest does not match the context's claim. It is empty if there is none.
func nearestVolume(c *rule.Context) (nearest string) {
	claim, fewest := object.As[corev1.PersistentVolumeClaim](c.Object).Spec, 0
	var volumes []*object.Object
	c.Aside(func(c *rule.Context) {
		volumes = c.Naming(c.Object.Peer(fields.Volume, "", ""), "status.phase", string(corev1.VolumeAvailable))
	})
	for _, o := range volumes {
		var misses []string
		volume, filesystem := object.As[corev1.PersistentVolume](o).Spec, new(corev1.PersistentVolumeFilesystem)
		if class := *cmp.Or(claim.StorageClassName, new("")); class != volume.StorageClassName {
			misses = append(misses, fmt.Sprintf("has the class %q and not %q", volume.StorageClassName, class))
		}
		if has, wanted := volume.Capacity.Storage(), claim.Resources.Requests.Storage(); has.Cmp(*wanted) < 0 {
			misses = append(misses, fmt.Sprintf("has %s of the %s that it asks for", has, wanted))
		}
		for _, mode := range claim.AccessModes {
			if !slices.Contains(volume.AccessModes, mode) {
				misses = append(misses, "lacks the access mode "+string(mode))
			}
		}
		if mode := *cmp.Or(volume.VolumeMode, filesystem); mode != *cmp.Or(claim.VolumeMode, filesystem) {
			misses = append(misses, "has the volume mode "+string(mode))
		}
		if len(misses) > 0 && (nearest == "" || len(misses) < fewest) {
			nearest, fewest = fmt.Sprintf(". The nearest is %s, which %s", o, strings.Join(misses, ", and ")), len(misses)
		}
	}
	return nearest
}
