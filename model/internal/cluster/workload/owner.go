package workload

import (
	"cmp"
	"slices"
	"strings"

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
	top := relation.Top(o, func(of *object.Object, owner object.Owner) (found *object.Object) {
		if MakesPods(owner.Kind) {
			found, _ = relation.Owner(r, of, owner)
		}
		return found
	})
	// People often save Pods and Deployments without the ReplicaSets between them, whose names tell their owners.
	if top == o && r.Origin() == object.Dump && len(o.Owners) > 0 && o.Owners[0].Kind == fields.ReplicaSet && !r.Serves(o.Type.Cluster, fields.ReplicaSet) {
		name := o.Owners[0].Name
		return cmp.Or(r.Store().Get(o.Peer(fields.Deployment, o.Namespace, name[:max(0, strings.LastIndex(name, "-"))])), o)
	}
	return top
}

// Tops returns the Top of each Pod, each once.
func Tops(r *query.Reader, pods []*object.Object) []*object.Object {
	tops := make([]*object.Object, len(pods))
	for i, pod := range pods {
		tops[i] = Top(r, pod)
	}
	return slices.Compact(store.Ordered(slices.Values(tops)))
}

// Owned returns the Pods that a workload owns, directly or through ReplicaSets or Jobs. They may lack their bodies.
func Owned(r *query.Reader, w *object.Object) []*object.Object {
	pods := relation.DependentsOfKind(r, w, object.Pod)
	if between, has := map[object.Kind]object.Kind{fields.Deployment: fields.ReplicaSet, fields.CronJob: fields.Job}[w.Type.Kind]; has {
		for _, owner := range relation.DependentsOfKind(r, w, between) {
			pods = append(pods, relation.DependentsOfKind(r, owner, object.Pod)...)
		}
	}
	return pods
}
