package impact

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/scheduling"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

// This file finds the data that stays behind on a Node.

func (a *Analysis) noteLocalData(pod *object.Object) {
	a.reader.Keeps(scratchReads, pod)
	for _, volume := range object.As[corev1.Pod](pod).Spec.Volumes {
		switch a.hasEmptyDir = a.hasEmptyDir || volume.EmptyDir != nil; {
		case volume.EmptyDir != nil && a.drain:
			a.note(pod, "loses the files in its emptyDir, so kubectl drain needs --delete-emptydir-data")
		case volume.EmptyDir != nil:
			a.note(pod, "loses the files in its emptyDir")
		case volume.HostPath != nil:
			a.note(pod, "mounts a hostPath, whose files stay on "+relation.NodeOf(pod).String())
		}
	}
}

// checkLocalVolumes is for a Node that is deleted, and whose disks no other Node can mount.
func (a *Analysis) checkLocalVolumes(c *rule.Context) {
	volumes, _ := c.ListFull(c.Object.Peer(fields.Volume, "", ""))
	for _, volume := range volumes {
		ref := object.As[corev1.PersistentVolume](volume).Spec.ClaimRef
		if ref == nil || !scheduling.OnlyOn(c.Reader, volume, a.target) {
			continue
		}
		if claim, _ := c.Get(volume.Peer(fields.Claim, ref.Namespace, ref.Name)); claim != nil {
			a.byKey[a.target.Key()].loss = "no other Node can mount its local volumes, such as " + volume.String() + " of " + claim.String()
		}
	}
}
