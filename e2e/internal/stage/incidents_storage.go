package stage

import (
	"time"

	"github.com/holdup/holdup/model/answer"
)

func finishedPodKeepsClaim(k *Kit) []Expectation {
	scratch, disk := k.BoundClaim("analytics", "export-scratch")
	user := k.Pod(Pod.In("analytics", "nightly-export"), PodOptions{Claim: scratch, Finished: true})
	k.Pod(Pod.In("analytics", "dashboard"), PodOptions{})
	k.letControllersCatchUp()
	k.Delete(scratch, disk)
	return []Expectation{
		{Object: scratch, Cause: Cause{answer.InUse, user}, Actor: answer.User, Confidence: answer.Certain},
		{Object: disk, Cause: Cause{answer.InUse, user}},
	}
}

// A user that is itself being deleted is a link of the chain, and not its end.
func leavingPodKeepsClaim(k *Kit) []Expectation {
	node := k.deadNode()
	index, _ := k.BoundClaim("geocoding", "tiles")
	user := k.Pod(Pod.In("geocoding", "tile-server"), PodOptions{Node: node, Claim: index})
	k.letControllersCatchUp()
	k.Delete(user, index)
	return []Expectation{{Object: index, Cause: Cause{answer.NodeUnreachable, node}, NearMisses: not(answer.InUse)}}
}

func diskWillNotDetach(k *Kit) []Expectation {
	leaving := func(name, status string) Ref {
		_, disk := k.BoundClaim("archive", name)
		ref := k.Create(attachment.Named("csi-"+name), `
			metadata: {finalizers: [external-attacher/block-example-com]}
			spec: {attacher: block.example.com, nodeName: %s, source: {persistentVolumeName: %s}}
			status: %s`, k.healthyNode().Name, disk.Name, status)
		k.Delete(ref)
		return ref
	}
	busy := leaving("9d27be", `{attached: true, detachError: {message: "the disk has a snapshot in progress", time: `+ago(0)+`}}`)
	neverAttached := leaving("41c0fa", `{attached: false, attachError: {message: "no free slot", time: `+ago(time.Hour)+`}}`)
	return []Expectation{
		{Object: busy, Cause: Cause{answer.VolumeDetachFailing, busy}, Says: words("snapshot in progress")},
		{Object: neverAttached, NearMisses: not(answer.VolumeDetachFailing)},
	}
}
