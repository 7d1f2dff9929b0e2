// Package workload reads Deployments, StatefulSets and DaemonSets, their Pods and their Leases.
package workload

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/internal/rbac"
	"github.com/holdup/holdup/model/object"
)

var kinds = []object.Kind{fields.Deployment, fields.StatefulSet, fields.DaemonSet}

// Body is what the workload kinds have in common.
type Body struct {
	Spec struct {
		Replicas *int
		Selector *metav1.LabelSelector
		Template corev1.PodTemplateSpec
	}
	Status struct{ ReadyReplicas, NumberReady int }
}

// List returns the workloads of a namespace, or of all, and whether that is every one.
func List(r *look.Reader, cluster, namespace string) (all []*object.Object, complete bool) {
	complete = true
	for _, kind := range kinds {
		objects, ok := r.List(object.Key{Cluster: cluster, Kind: kind, Namespace: namespace})
		all, complete = append(all, objects...), complete && ok
	}
	return all, complete
}

// HasPods reports whether objects of a kind select Pods of their own.
func HasPods(kind object.Kind) bool {
	return slices.Contains(kinds, kind) || kind == fields.ReplicaSet || kind == fields.Job
}

// Account is the account that the workload's Pods run as.
func Account(w *object.Object) rbac.Account {
	return rbac.Account{Namespace: w.Namespace, Name: cmp.Or(object.As[Body](w).Spec.Template.Spec.ServiceAccountName, "default")}
}

// Flag returns the value of a flag of any container, and whether it is there.
func Flag(w *object.Object, name string) (value string, set bool) {
	for _, container := range object.As[Body](w).Spec.Template.Spec.Containers {
		for _, argument := range slices.Concat(container.Command, container.Args) {
			if rest, ok := strings.CutPrefix(argument, name+"="); ok {
				value, set = rest, true
			}
		}
	}
	return value, set
}

// Image returns the last part of the name, and the tag, of the first container's image.
func Image(w *object.Object) (name, tag string) {
	containers := object.As[Body](w).Spec.Template.Spec.Containers
	if len(containers) == 0 {
		return "", ""
	}
	image, _, _ := strings.Cut(containers[0].Image, "@")
	name, tag, _ = strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return name, tag
}

// Selector converts a label selector. A nil or invalid one selects nothing.
func Selector(selector *metav1.LabelSelector) labels.Selector {
	converted, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return converted
}

// Selected returns the Pods of the owner's namespace that match, with their bodies, and whether that is every one.
func Selected(r *look.Reader, owner *object.Object, selector labels.Selector) ([]*object.Object, bool) {
	all, complete := r.List(owner.Peer(object.Pod, owner.Namespace, ""))
	matching := slices.DeleteFunc(slices.Clone(all), func(pod *object.Object) bool { return !selector.Matches(pod.Labels) })
	filled := r.Filled(matching)
	return filled, complete && len(filled) == len(matching)
}

// Pods returns the workload's Pods, and whether that is every one. Workloads that share labels do not share Pods.
func Pods(r *look.Reader, w *object.Object) ([]*object.Object, bool) {
	pods, complete := Selected(r, w, Selector(object.As[Body](w).Spec.Selector))
	return slices.DeleteFunc(pods, func(pod *object.Object) bool {
		return len(pod.Owners) > 0 && !slices.ContainsFunc(pod.Owners, func(owner object.Owner) bool {
			hash, below := strings.CutPrefix(owner.Name, w.Name+"-")
			return owner.Name == w.Name || below && !strings.Contains(hash, "-")
		})
	}), complete
}
