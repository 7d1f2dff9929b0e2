// Package workload reads Deployments, StatefulSets and DaemonSets, their Pods and their Leases.
package workload

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

var kinds = []object.Kind{fields.Deployment, fields.StatefulSet, fields.DaemonSet}

// Reads are the fields of workloads, Pods and Leases that this package reads.
var Reads = reads.All(relation.PodReads,
	ReadsOfEach("spec.replicas", "spec.template.metadata.labels", "spec.template.spec.serviceAccountName,hostNetwork", "spec.template.spec.containers.command."+reads.Program, "spec.template.spec.containers.name,image",
		"status.replicas,readyReplicas,numberReady,desiredNumberScheduled"),
	reads.Fields(object.Pod, "spec.containers.name", "status.phase,reason,message", "status.*Statuses.name,ready,restartCount,state,lastState"),
	reads.Annotations(defaultContainer),
	reads.Watch(object.Lease, "spec.holderIdentity,leaseDurationSeconds,renewTime"))

// ReadsOfEach declares fields of every kind that can run a controller.
func ReadsOfEach(paths ...string) (declared reads.Set) {
	for _, kind := range kinds {
		declared = append(declared, reads.Fields(kind, paths...)...)
	}
	return declared
}

// ReadsFlags declares flags for Flag to read. Other arguments are not kept, since they may hold credentials.
func ReadsFlags(names ...string) reads.Set {
	flags := strings.Join(names, ",")
	return ReadsOfEach("spec.template.spec.containers.args."+flags, "spec.template.spec.containers.command."+flags)
}

// Body is what the workload kinds have in common.
type Body struct {
	Spec struct {
		Replicas *int
		Template corev1.PodTemplateSpec
	}
	Status struct{ ReadyReplicas, NumberReady int }
}

// List returns the workloads of a namespace, or of all, and whether that is every one.
func List(r *query.Reader, cluster, namespace string) (all []*object.Object, complete bool) {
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
	return splitImage(containers[0].Image)
}

func splitImage(image string) (name, tag string) {
	image, _, _ = strings.Cut(image, "@")
	name, tag, _ = strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return name, tag
}

// Programs returns the names of a workload's containers, of their images and of their executables.
func Programs(w *object.Object) (names []string) {
	for _, container := range object.As[Body](w).Spec.Template.Spec.Containers {
		image, _ := splitImage(container.Image)
		names = append(names, container.Name, image)
	}
	return append(names, Executables(w)...)
}

// Executables returns the file names of the commands that a workload's containers state.
func Executables(w *object.Object) (names []string) {
	for _, container := range object.As[Body](w).Spec.Template.Spec.Containers {
		for _, argument := range container.Command {
			if program, found := strings.CutPrefix(argument, reads.Program+"="); found {
				names = append(names, program)
			}
		}
	}
	return names
}

// Pods returns the workload's Pods, and whether that is every one. Workloads that share labels do not share Pods.
func Pods(r *query.Reader, w *object.Object) ([]*object.Object, bool) {
	pods, complete := relation.Selected(r, w)
	return slices.DeleteFunc(pods, func(pod *object.Object) bool {
		return len(pod.Owners) > 0 && !slices.ContainsFunc(pod.Owners, func(owner object.Owner) bool {
			hash, below := strings.CutPrefix(owner.Name, w.Name+"-")
			return owner.Name == w.Name || below && !strings.Contains(hash, "-")
		})
	}), complete
}
