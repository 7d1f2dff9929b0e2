package builtin

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/object"
)

var effects = []rule.Effect{
	{Applies: rule.Is(object.Namespace), How: "is in", Delete: func(c *rule.Context) rule.Consequence {
		content, _ := c.Content(c.Object.Type.Cluster, c.Object.Name)
		return rule.Deletes(content)
	}},
	{Applies: rule.Is(object.CRD), Reads: crdReads, How: "is defined by", Delete: func(c *rule.Context) rule.Consequence { return rule.Deletes(instances(c)) }},
	{Applies: rule.Is(object.Service), How: "belongs to", Delete: func(c *rule.Context) rule.Consequence {
		return rule.Consequence{Deletes: []object.Key{c.Object.Peer(fields.Endpoints, c.Object.Namespace, c.Object.Name)}}
	}},
	// The Pod garbage collector force-deletes the Pods of a Node that is gone.
	{Applies: rule.Is(object.Node), Reads: relation.PodReads, How: "runs on", Delete: func(c *rule.Context) rule.Consequence {
		return rule.Consequence{Afterwards: rule.Deletes(relation.PodsOn(c.Reader, c.Object.Type.Cluster, c.Object.Name)).Deletes}
	}},
	{Applies: rule.Is(fields.Claim), Reads: reads.All(volumeReads, reads.Fields(fields.Claim, "spec.volumeName")), How: "is bound to", Delete: reclaim},
	{Applies: rule.Is(fields.Volume), Reads: volumeReads, Delete: volumeData},
	{Applies: rule.Is(fields.Snapshot), Reads: snapshotReads, How: "is bound to", Delete: releaseContent},
	{Applies: rule.Is(fields.SnapshotContent), Reads: snapshotReads, Delete: snapshotData},
	{Applies: func(o *object.Object) bool { return o.Type.Group == fields.GatewayGroup }, Reads: grantReads, Needs: routeNeeds},
}

// reclaim follows a claim to its volume.
func reclaim(c *rule.Context) (result rule.Consequence) {
	const unknown = "its volume cannot be read, and the data is lost unless the reclaim policy is Retain"
	claim := c.Object
	if c.EnsureBody(claim) != answer.Found {
		return rule.Consequence{Loss: unknown}
	}
	volume, presence := c.GetFull(claim.Peer(fields.Volume, "", fields.Text(claim, "spec.volumeName")))
	if volume == nil {
		if presence != answer.Absent {
			result.Loss = unknown
		}
		return result
	}
	switch spec := object.As[corev1.PersistentVolume](volume).Spec; {
	case spec.ClaimRef != nil && (spec.ClaimRef.Namespace != claim.Namespace || spec.ClaimRef.Name != claim.Name):
	case spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete:
		result.Deletes = []object.Key{volume.Key()}
	case spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRecycle:
		result.Loss, result.Protect = "its volume is wiped, because the reclaim policy is Recycle", retain(volume, reclaimPolicy)
	default:
		result.Keeps = []rule.Kept{{Object: volume, Why: "the reclaim policy is Retain"}}
	}
	return result
}

const (
	reclaimPolicy  = "spec.persistentVolumeReclaimPolicy"
	deletionPolicy = "spec.deletionPolicy"
)

func retain(o *object.Object, policy string) *action.Step {
	return &action.Step{
		Text: "Set " + o.String() + " to Retain", OnlyIf: "its data is still needed",
		Affects: "the data stays in the storage system, and is still paid for", Action: action.SetField(o, policy, "Retain"),
	}
}

func volumeData(c *rule.Context) rule.Consequence {
	return lossByPolicy(c, reclaimPolicy, "the disk is deleted with its data, because the reclaim policy is Delete")
}

func snapshotData(c *rule.Context) rule.Consequence {
	return lossByPolicy(c, deletionPolicy, "the stored snapshot is deleted, because the deletion policy is Delete")
}

func lossByPolicy(c *rule.Context, policy, loss string) rule.Consequence {
	if c.EnsureBody(c.Object); fields.Text(c.Object, policy) != "Delete" {
		return rule.Consequence{}
	}
	return rule.Consequence{Loss: loss, Protect: retain(c.Object, policy)}
}

// releaseContent follows a snapshot to its content.
func releaseContent(c *rule.Context) (result rule.Consequence) {
	own := c.EnsureBody(c.Object)
	content, presence := c.GetFull(c.Object.Peer(fields.SnapshotContent, "", object.As[snapshotBody](c.Object).Status.BoundVolumeSnapshotContentName))
	switch {
	case content == nil && own == answer.Found && presence == answer.Absent:
	case content == nil:
		result.Loss = "its content cannot be read, and the stored snapshot is lost unless the deletion policy is Retain"
	case fields.Text(content, deletionPolicy) == "Delete":
		result.Deletes = []object.Key{content.Key()}
	default:
		result.Keeps = []rule.Kept{{Object: content, Why: "the deletion policy is Retain"}}
	}
	return result
}
