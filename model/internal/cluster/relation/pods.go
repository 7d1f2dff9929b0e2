package relation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// PodReads are the fields that tie Pods to their Nodes and to what selects them.
var PodReads = reads.All(
	reads.Fields(object.Pod, "spec.nodeName"), reads.Watch(object.Service, "spec.selector"), reads.Fields(fields.Budget, "spec.selector"),
	reads.Fields(fields.Deployment, "spec.selector"), reads.Fields(fields.StatefulSet, "spec.selector"), reads.Fields(fields.DaemonSet, "spec.selector"),
	reads.Fields(fields.ReplicaSet, "spec.selector"), reads.Fields(fields.Job, "spec.selector"))

// Selector converts a label selector. A nil or invalid one selects nothing.
func Selector(selector *metav1.LabelSelector) labels.Selector {
	converted, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return converted
}

type (
	selectorBody struct {
		Spec struct{ Selector *metav1.LabelSelector }
	}
	serviceBody struct {
		Spec struct{ Selector map[string]string }
	}
)

// SelectorOf returns the Pod selector of a Service, a budget or a workload, which must have its body.
func SelectorOf(o *object.Object) labels.Selector {
	if o.Type.Kind != object.Service {
		return Selector(object.As[selectorBody](o).Spec.Selector)
	}
	if set := object.As[serviceBody](o).Spec.Selector; len(set) > 0 {
		return labels.SelectorFromSet(set)
	}
	return labels.Nothing()
}

type labelIndexKey object.Key

// Selected returns the Pods that an object selects, with their bodies, and whether that is every one.
func Selected(r *query.Reader, o *object.Object) (pods []*object.Object, complete bool) {
	matching, complete := Matching(r, o.Peer(object.Pod, o.Namespace, ""), SelectorOf(o))
	pods = r.WithBodies(matching)
	return pods, complete && len(pods) == len(matching)
}

// Matching returns the Pods of a namespace that a selector matches, which may lack their bodies, and whether that is every one.
func Matching(r *query.Reader, within object.Key, selector labels.Selector) (pods []*object.Object, complete bool) {
	requirements, selects := selector.Requirements()
	if complete = r.EnsureListed(within); !selects {
		return nil, complete
	}
	candidates, fewest := r.Store().Within(within), -1
	// An index costs as much as several passes, so it is built only once that many selectors have asked.
	const worthAnIndex = 4
	asked := query.Memo(r, selectionsKey(within), func(*query.Reader) *int { return new(0) })
	*asked++
	for _, requirement := range requirements {
		if value, exact := selector.RequiresExactMatch(requirement.Key()); exact && *asked > worthAnIndex {
			if labelled := podsByLabel(r, within)[[2]string{requirement.Key(), value}]; fewest < 0 || len(labelled) < fewest {
				candidates, fewest = slices.Values(labelled), len(labelled)
			}
		}
	}
	for pod := range candidates {
		if selector.Matches(pod.Labels) {
			pods = append(pods, pod)
		}
	}
	return store.Ordered(slices.Values(pods)), complete
}

func podsByLabel(r *query.Reader, within object.Key) map[[2]string][]*object.Object {
	return query.Memo(r, labelIndexKey(within), func(r *query.Reader) map[[2]string][]*object.Object {
		index := map[[2]string][]*object.Object{}
		for pod := range r.Store().Within(within) {
			for _, label := range pod.Labels {
				index[label] = append(index[label], pod)
			}
		}
		return index
	})
}

type (
	selectorsKey  object.Key
	selectionsKey object.Key
)

// Selecting returns the objects of a kind that select the Pod.
func Selecting(r *query.Reader, pod *object.Object, kind object.Kind) (selecting []*object.Object) {
	within := pod.Peer(kind, pod.Namespace, "")
	all, _ := r.ListFull(within)
	selectors := query.Memo(r, selectorsKey(within), func(*query.Reader) []labels.Selector {
		converted := make([]labels.Selector, len(all))
		for i, o := range all {
			converted[i] = SelectorOf(o)
		}
		return converted
	})
	for i, o := range all {
		if selectors[i].Matches(pod.Labels) {
			selecting = append(selecting, o)
		}
	}
	return selecting
}

// NodeOf names the Node of a Pod, which must have its body. The name is empty until the Pod is scheduled.
func NodeOf(pod *object.Object) object.Key {
	return pod.Peer(object.Node, "", object.As[corev1.Pod](pod).Spec.NodeName)
}

type (
	nodeIndexKey struct{ cluster string }
	onNodeKey    struct{ cluster, node string }
)

// PodsOn returns the Pods of a Node, with their bodies. It lists the Pods of no other Node.
func PodsOn(r *query.Reader, cluster, node string) []*object.Object {
	r.EnsurePodsOn(cluster, node)
	byNode := query.Memo(r, nodeIndexKey{cluster: cluster}, func(r *query.Reader) map[string][]*object.Object {
		byNode := map[string][]*object.Object{}
		for pod := range r.Store().Within(object.Key{Cluster: cluster, Kind: object.Pod}) {
			if pod.Body != nil {
				name := NodeOf(pod).Name
				byNode[name] = append(byNode[name], pod)
			}
		}
		return byNode
	})
	return query.Memo(r, onNodeKey{cluster, node}, func(*query.Reader) []*object.Object { return store.Ordered(slices.Values(byNode[node])) })
}
