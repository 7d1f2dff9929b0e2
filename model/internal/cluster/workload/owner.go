package workload

import (
	"slices"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// MakesPods reports whether a kind is a built-in owner of Pods, directly or through another.
func MakesPods(kind object.Kind) bool {
	return HasPods(kind) || kind == fields.CronJob || kind == fields.ReplicationController
}

// Top returns the highest built-in owner of a Pod, a ReplicaSet or a Job, where a change has to be made, or else the
// object itself. The result may lack its body.
func Top(r *query.Reader, o *object.Object) *object.Object {
	const levels = 2 // Pod, ReplicaSet, Deployment; or Pod, Job, CronJob
	for range levels {
		at := slices.IndexFunc(o.Owners, func(owner object.Owner) bool { return MakesPods(owner.Kind) })
		if at < 0 {
			break
		}
		owner, _ := relation.Owner(r, o, o.Owners[at])
		if owner == nil {
			break
		}
		o = owner
	}
	return o
}

// Tops returns the Top of each Pod, each once.
func Tops(r *query.Reader, pods []*object.Object) []*object.Object {
	tops := make([]*object.Object, len(pods))
	for i, pod := range pods {
		tops[i] = Top(r, pod)
	}
	return slices.Compact(store.Ordered(slices.Values(tops)))
}
