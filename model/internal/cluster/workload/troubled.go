package workload

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// LoopRestarts is how many restarts make a container worth a look although it is ready: a crash loop passes through Ready.
const LoopRestarts = 2

// TroubledStatus reports whether the rules need a Pod's body to tell what it waits for. Any other Pod serves, or has succeeded.
func TroubledStatus(status *corev1.PodStatus) bool {
	if status.Phase == corev1.PodSucceeded {
		return false
	}
	restarts := func(c corev1.ContainerStatus) bool { return c.RestartCount >= LoopRestarts }
	ready := slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
	return !ready || slices.ContainsFunc(status.ContainerStatuses, restarts) ||
		slices.ContainsFunc(status.InitContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil && restarts(c) })
}

// troubled is cached with a body in place of the decoded Pod, which is many times the body's size.
type troubled bool

func (t *troubled) UnmarshalJSON(body []byte) error {
	var pod struct{ Status corev1.PodStatus }
	_ = json.Unmarshal(body, &pod) // a field of the wrong type stays zero, as in object.As
	*t = troubled(TroubledStatus(&pod.Status))
	return nil
}

// Troubled is TroubledStatus for a Pod in a namespace for which query.Reader.EnsureTroubledPods was called.
func Troubled(pod *object.Object) bool { return pod.Body != nil && bool(*object.As[troubled](pod)) }

// TroubledIn returns the troubled Pods of the key's namespace, or of all.
func TroubledIn(r *query.Reader, within object.Key) []*object.Object {
	return store.Ordered(slices.Values(troubledIn(r, within)))
}

// troubledIn has them in no order.
func troubledIn(r *query.Reader, within object.Key) []*object.Object {
	within = object.Key{Cluster: within.Cluster, Kind: object.Pod, Namespace: within.Namespace}
	r.EnsureTroubledPods(within)
	var pods []*object.Object
	for pod := range r.Store().Within(within) {
		if Troubled(pod) {
			r.EnsureBody(pod)
			pods = append(pods, pod)
		}
	}
	return pods
}

type namePartsKey object.Key

// TroubledWith returns the troubled Pods of the key's namespace that have a word in their name. Callers must not change the result.
func TroubledWith(r *query.Reader, within object.Key, word string) []*object.Object {
	return query.Memo(r, namePartsKey(within), func(r *query.Reader) map[string][]*object.Object {
		index := map[string][]*object.Object{}
		for _, pod := range TroubledIn(r, within) {
			for part := range strings.SplitSeq(pod.Name, "-") {
				index[part] = append(index[part], pod)
			}
		}
		return index
	})[word]
}

type troubledKey object.Key

// TroubledOf returns the troubled Pods that a workload owns, directly or through ReplicaSets. Callers must not change the result.
func TroubledOf(r *query.Reader, w *object.Object) []*object.Object {
	within := w.Peer(object.Pod, w.Namespace, "")
	byOwner := query.Memo(r, troubledKey(within), func(r *query.Reader) map[string][]*object.Object {
		index := map[string][]*object.Object{}
		for _, pod := range troubledIn(r, within) {
			for _, owner := range pod.Owners {
				index[owner.UID] = append(index[owner.UID], pod)
			}
			if !r.Serves(within.Cluster, fields.ReplicaSet) && r.Origin() == object.Dump {
				if top := Top(r.Fork(), pod); top.Type.Kind == fields.Deployment {
					index[top.UID] = append(index[top.UID], pod)
				}
			}
		}
		for owner, pods := range index {
			index[owner] = store.Ordered(slices.Values(pods))
		}
		return index
	})
	pods := slices.Clip(byOwner[w.UID])
	if w.Type.Kind == fields.Deployment {
		for _, set := range relation.DependentsOfKind(r, w, fields.ReplicaSet) {
			pods = append(pods, byOwner[set.UID]...)
		}
	}
	return pods
}
