package builtin

import (
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/object"
)

type snapshotBody struct {
	Status struct {
		ReadyToUse                                              bool
		BoundVolumeSnapshotContentName, VolumeGroupSnapshotName string
		Error                                                   struct{ Message string }
	}
}

type contentBody struct {
	Spec struct {
		DeletionPolicy    string
		VolumeSnapshotRef fields.Reference
	}
}

func unfinishedSnapshots(c *engine.Case) {
	for _, o := range c.Naming(c.Object.Peer(fields.Snapshot, c.Object.Namespace, ""), "spec.source.persistentVolumeClaimName", c.Object.Name) {
		if snapshot := object.As[snapshotBody](o); !snapshot.Status.ReadyToUse {
			if message := snapshot.Status.Error.Message; message != "" {
				c.Note("%s reports: %s", o, message)
			}
			c.UsedBy(o, "is still being taken of it")
		}
	}
}

func snapshotGroup(c *engine.Case) {
	kind := object.Kind{Group: "groupsnapshot.storage.k8s.io", Name: "VolumeGroupSnapshot"}
	name := object.As[snapshotBody](c.Object).Status.VolumeGroupSnapshotName
	if group, _ := c.Get(c.Object.Peer(kind, c.Object.Namespace, name)); group != nil {
		c.UsedBy(group, "includes it")
	}
}

func snapshotContent(c *engine.Case) {
	name := object.As[snapshotBody](c.Object).Status.BoundVolumeSnapshotContentName
	content, _ := c.Whole(c.Object.Peer(fields.SnapshotContent, "", name))
	if content != nil && object.As[contentBody](content).Spec.DeletionPolicy == "Delete" {
		c.AwaitRemoval(content, "its content")
	}
}

// contentOwner holds a content that was deleted on its own: the sidecar acts only once its snapshot is going too.
func contentOwner(c *engine.Case) {
	if c.Object.Annotations.Has(snapshotPrefix + "volumesnapshot-being-created") {
		c.Note("It is still marked as being created, and is not deleted until that ends")
	}
	if c.Object.Annotations.Has(snapshotPrefix + "volumesnapshot-being-deleted") {
		return
	}
	ref := object.As[contentBody](c.Object).Spec.VolumeSnapshotRef
	if snapshot, _ := c.Get(c.Object.Peer(fields.Snapshot, ref.Namespace, ref.Name)); snapshot != nil && !c.Deleting(snapshot) && (ref.UID == "" || ref.UID == snapshot.UID) {
		c.UsedBy(snapshot, "is bound to it")
	}
}
