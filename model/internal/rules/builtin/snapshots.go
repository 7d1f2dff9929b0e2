package builtin

import (
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/builtin/storage"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/object"
)

var snapshotReads = reads.All(relation.ReadsBetween(fields.Snapshot, fields.Claim),
	reads.Fields(fields.Snapshot, "status.readyToUse,boundVolumeSnapshotContentName,volumeGroupSnapshotName,error"),
	reads.Fields(fields.SnapshotContent, "spec.volumeSnapshotRef,deletionPolicy,driver"), reads.Annotations(snapshotPrefix+"volumesnapshot-being-*"))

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

func unfinishedSnapshots(c *rule.Context) (r rule.Result) {
	for _, o := range relation.Referrers(c.Reader, c.Object.Key(), c.Object.Peer(fields.Snapshot, c.Object.Namespace, "")) {
		if snapshot := object.As[snapshotBody](o); !snapshot.Status.ReadyToUse {
			if message := snapshot.Status.Error.Message; message != "" {
				r.Note("%s reports: %s", o, message)
			}
			common.UsedBy(c, &r, o, "is still being taken of it")
		}
	}
	return r
}

func snapshotGroup(c *rule.Context) (r rule.Result) {
	kind := object.Kind{Group: "groupsnapshot.storage.k8s.io", Name: "VolumeGroupSnapshot"}
	name := object.As[snapshotBody](c.Object).Status.VolumeGroupSnapshotName
	if group, _ := c.Get(c.Object.Peer(kind, c.Object.Namespace, name)); group != nil {
		common.UsedBy(c, &r, group, "includes it")
	}
	return r
}

func snapshotContent(c *rule.Context) (r rule.Result) {
	name := object.As[snapshotBody](c.Object).Status.BoundVolumeSnapshotContentName
	content, _ := c.GetFull(c.Object.Peer(fields.SnapshotContent, "", name))
	if content != nil && object.As[contentBody](content).Spec.DeletionPolicy == "Delete" {
		gates.AwaitRemoval(c, &r, content, "its content")
	}
	return r
}

// contentOwner holds a content that was deleted on its own: the sidecar acts only once its snapshot is going too.
func contentOwner(c *rule.Context) (r rule.Result) {
	if c.Object.Annotations.Has(snapshotPrefix + "volumesnapshot-being-created") {
		r.Note("It is still marked as being created, and is not deleted until that ends")
	}
	if c.Object.Annotations.Has(snapshotPrefix + "volumesnapshot-being-deleted") {
		return r
	}
	ref := object.As[contentBody](c.Object).Spec.VolumeSnapshotRef
	if snapshot, _ := c.Get(c.Object.Peer(fields.Snapshot, ref.Namespace, ref.Name)); snapshot != nil && !c.Deleting(snapshot) && (ref.UID == "" || ref.UID == snapshot.UID) {
		common.UsedBy(c, &r, snapshot, "is bound to it")
	}
	return r
}

func snapshotterLease(c *rule.Context) string {
	c.EnsureBody(c.Object)
	return "external-snapshotter-leader-" + storage.LeaseName(fields.Text(c.Object, "spec.driver"))
}
