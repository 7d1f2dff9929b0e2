package drain

import (
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// Detach is the wait, after a drain, for a Node's volumes. Those of the Pods that stay on it do not count.
func Detach(c *rule.Context, node string) (r rule.Result) {
	cluster := c.Object.Type.Cluster
	key := object.Key{Cluster: cluster, Kind: object.Node, Name: node}
	attachments := relation.Referrers(c.Reader, key, object.Key{Cluster: cluster, Kind: fields.VolumeAttachment})
	if len(attachments) == 0 || c.Object.Deletion == nil {
		return r
	}
	mounted := map[string]bool{}
	for _, pod := range relation.PodsOn(c.Reader, cluster, node) {
		for _, ref := range relation.References(c.Reader, pod) {
			if ref.To.Kind != fields.Claim || workload.Finished(pod) {
				continue
			}
			if claim, _ := c.GetFull(ref.To); claim != nil {
				mounted[fields.Text(claim, "spec.volumeName")] = true
			}
		}
	}
	for _, attachment := range attachments {
		switch volume := fields.Text(attachment, "spec.source.persistentVolumeName"); {
		case volume == "" || mounted[volume]:
		case attachment.Deletion != nil:
			r.WaitFor(attachment, "its volumes to detach")
		default:
			r.WaitsFor = "its volumes to detach"
			r.AddCause(stillAttached(attachment, key))
		}
	}
	return r
}

func stillAttached(attachment *object.Object, node object.Key) finding.Finding {
	return finding.Finding{
		Code: answer.VolumeDetachFailing, Object: answer.RefTo(attachment), Confidence: answer.Possible,
		Title: "Volumes stay attached to " + node.Name, Detail: "is not being deleted",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  "No Pod on " + node.String() + " uses the volume, and its detach has not begun.",
				Evidence: []string{attachment.String() + " is not being deleted, which happens once the kubelet reports the volume unmounted"},
				Next:     []action.Step{{Text: "Check whether status.volumesInUse still lists it, and if so read the kubelet's journal", Command: action.Kubectl(node, "get", "-o", "yaml")}},
			}
		},
	}
}
