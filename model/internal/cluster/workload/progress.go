package workload

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// ProgressReads are the fields that ProgressOf reads.
var ProgressReads = reads.All(
	ReadsOfEach("spec.replicas,paused,progressDeadlineSeconds", "spec.updateStrategy.type", "spec.updateStrategy.rollingUpdate.partition",
		"status.observedGeneration,replicas,readyReplicas,updatedReplicas,desiredNumberScheduled,currentNumberScheduled,numberReady,updatedNumberScheduled"),
	reads.Fields(fields.ReplicaSet, "spec.replicas", "status.observedGeneration,replicas,readyReplicas"),
	reads.Fields(fields.ReplicationController, "spec.replicas", "status.observedGeneration,replicas,readyReplicas"))

// Progress is how far a workload is from what it asks for.
type Progress struct {
	// Wanted, Existing and Ready count Pods. Updated counts those that need no replacing.
	Wanted, Existing, Ready, Updated int
	// HasStatus is false where no controller has written one, and Observed where it is that of an earlier spec.
	HasStatus, Observed bool
	Paused              bool
	// Patience is a Deployment's progress deadline, while a rollout is under way and has not passed it.
	Patience time.Duration
}

// Short reports whether Pods are still to be created.
func (p Progress) Short() bool {
	return p.Existing < p.Wanted || p.Existing == p.Ready && p.Updated < p.Wanted
}

// Settled reports whether every Pod is there, up to date and ready.
func (p Progress) Settled() bool {
	return p.Observed && p.Ready >= p.Wanted && p.Updated >= p.Wanted && p.Existing <= p.Updated
}

type progressBody struct {
	Spec struct {
		Replicas, ProgressDeadlineSeconds *int
		Paused                            bool
		UpdateStrategy                    struct {
			Type          string
			RollingUpdate struct{ Partition int }
		}
	}
	Status struct {
		ObservedGeneration                                                                  int64
		Replicas, ReadyReplicas, UpdatedReplicas                                            int
		DesiredNumberScheduled, CurrentNumberScheduled, NumberReady, UpdatedNumberScheduled int
	}
}

// ProgressOf reads the status of a Deployment, StatefulSet, DaemonSet, ReplicaSet or ReplicationController.
func ProgressOf(w *object.Object) Progress {
	const defaultDeadline = 600
	body := object.As[progressBody](w)
	spec, status := body.Spec, body.Status
	p := Progress{
		Wanted: *cmp.Or(spec.Replicas, new(1)), Existing: status.Replicas, Ready: status.ReadyReplicas, Updated: status.UpdatedReplicas,
		HasStatus: status != progressBody{}.Status || len(fields.Conditions(w)) > 0, Observed: status.ObservedGeneration >= w.Generation, Paused: spec.Paused,
	}
	switch w.Type.Kind {
	case fields.DaemonSet:
		p.Wanted, p.Existing, p.Ready, p.Updated = status.DesiredNumberScheduled, status.CurrentNumberScheduled, status.NumberReady, status.UpdatedNumberScheduled
	case fields.Deployment:
		if c := fields.Condition(w, "Progressing"); c.Status == "True" && c.Reason != "NewReplicaSetAvailable" {
			// The largest value stands for no deadline at all, which must not hide a Pod for ever.
			p.Patience = min(time.Duration(*cmp.Or(spec.ProgressDeadlineSeconds, new(defaultDeadline)))*time.Second, time.Hour)
		}
	case fields.ReplicaSet, fields.ReplicationController:
		p.Updated = p.Existing
	}
	// Pods that the strategy leaves as they are need no replacing.
	if spec.UpdateStrategy.Type == string(appsv1.OnDeleteStatefulSetStrategyType) {
		p.Updated = p.Existing
	}
	p.Updated = min(p.Updated+spec.UpdateStrategy.RollingUpdate.Partition, max(p.Existing, p.Updated))
	return p
}
