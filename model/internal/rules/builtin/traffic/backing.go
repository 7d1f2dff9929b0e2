package traffic

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/anew"
	"github.com/holdup/holdup/model/internal/rules/builtin/pods"
	"github.com/holdup/holdup/model/object"
)

// Backing is what stands behind a Service that has a selector.
type Backing struct {
	Selected, Serving []*object.Object
	// Workloads are those of the Pods that serve, or else of all, or else those whose Pods it would select.
	Workloads []*object.Object
	// Pods has one for each workload that has any.
	Pods map[*object.Object]*object.Object
	// Complete is set where every Pod of the namespace is visible.
	Complete bool
}

type backingKey struct{ service *object.Object }

// BackingOf needs the Service's body. Callers must not change the result.
func BackingOf(c *rule.Context, service *object.Object) *Backing {
	return query.Memo(c.Reader, backingKey{service}, func(r *query.Reader) *Backing {
		c, b := &rule.Context{Reader: r, Engine: c.Engine, Object: service}, &Backing{Pods: map[*object.Object]*object.Object{}}
		r.EnsureTroubledPods(service.Key())
		b.Selected, b.Complete = relation.Matching(r, service.Peer(object.Pod, service.Namespace, ""), relation.SelectorOf(service))
		b.Serving = slices.DeleteFunc(slices.Clone(b.Selected), func(pod *object.Object) bool {
			// A Pod that is not troubled may also have succeeded, which only its body tells.
			if w := workload.Top(r, pod); pod.Body == nil && (w.Type.Kind == fields.Job || w.Type.Kind == fields.CronJob || w.Body != nil && workload.ProgressOf(w).Ready == 0) {
				r.EnsureBody(pod)
			}
			return !pods.Serves(c, pod) || c.Hypothetical() && anew.Stops(c, workload.Top(r, pod))
		})
		standing := b.Serving
		if len(standing) == 0 {
			standing = b.Selected
		}
		for _, pod := range standing {
			b.Pods[workload.Top(r, pod)] = pod
		}
		if b.Workloads = store.Ordered(maps.Keys(b.Pods)); len(b.Workloads) == 0 {
			b.Workloads = meantFor(r, service)
		}
		return b
	})
}

// AtZero returns a workload behind it, if nothing serves and all of them are scaled to zero.
func (b *Backing) AtZero() *object.Object {
	if len(b.Serving) > 0 || len(b.Workloads) == 0 || slices.ContainsFunc(b.Workloads, func(w *object.Object) bool { return fields.Text(w, "spec.replicas") != "0" }) {
		return nil
	}
	return b.Workloads[0]
}

// meantFor returns the workloads whose Pods a Service would select, if they had any.
func meantFor(r *query.Reader, service *object.Object) (all []*object.Object) {
	set := labels.Set(object.As[corev1.Service](service).Spec.Selector)
	for _, kind := range templated {
		if !r.Serves(service.Type.Cluster, kind) {
			continue
		}
		within := service.Peer(kind, service.Namespace, "")
		candidates, _ := r.ListFull(within)
		for key, value := range set {
			if labelled := r.Indexed(within, "template labels", key+"="+value, labelsOfTemplate); key != appsv1.StatefulSetPodNameLabel && len(labelled) < len(candidates) {
				candidates = labelled
			}
		}
		for _, w := range candidates {
			has := templateLabels(w)
			// Only the Pods get these labels.
			if name := set[appsv1.StatefulSetPodNameLabel]; kind == fields.StatefulSet && strings.HasPrefix(name, w.Name+"-") {
				has[appsv1.StatefulSetPodNameLabel] = name
			}
			if len(set) > 0 && labels.SelectorFromValidatedSet(set).Matches(has) {
				all = append(all, w)
			}
		}
	}
	return all
}

func labelsOfTemplate(w *object.Object) (pairs []string) {
	for key, value := range templateLabels(w) {
		pairs = append(pairs, key+"="+value)
	}
	return pairs
}

type neighboursKey object.Key

// neighboursOf returns the Pods and workloads of a Service's namespace.
func neighboursOf(r *query.Reader, service *object.Object) []*object.Object {
	within := service.Peer(object.Pod, service.Namespace, "")
	return query.Memo(r, neighboursKey(within), func(r *query.Reader) []*object.Object {
		all, _ := r.List(within)
		for _, kind := range templated {
			if r.Serves(service.Type.Cluster, kind) {
				listed, _ := r.ListFull(service.Peer(kind, service.Namespace, ""))
				all = append(slices.Clip(all), listed...)
			}
		}
		return all
	})
}
