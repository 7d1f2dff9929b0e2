// Package revision lists the revisions of a workload, and says how two Pod templates differ.
package revision

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// Annotation numbers a Deployment's ReplicaSets.
const Annotation = "deployment.kubernetes.io/revision"

// Reads are the fields that number revisions, and those that Diff compares.
var Reads = reads.All(reads.Annotations(Annotation), reads.Fields(fields.ControllerRevision, "revision"),
	templateReads(fields.Deployment), templateReads(fields.StatefulSet), templateReads(fields.DaemonSet),
	templateReads(fields.ReplicaSet), templateReads(fields.ControllerRevision), templateReads(fields.CronJob))

// Revision is one version of a workload's Pod template.
type Revision struct {
	// Object is a ReplicaSet or a ControllerRevision. A ReplicaSet may lack its body.
	*object.Object
	Number int64
}

// Of returns the revisions of a Deployment, a StatefulSet or a DaemonSet, oldest first. A rollback gives an old
// revision a new number, so its creation time is that of its first use.
func Of(r *query.Reader, w *object.Object) (revisions []Revision) {
	switch w.Type.Kind {
	case fields.Deployment:
		for _, o := range relation.DependentsOfKind(r, w, fields.ReplicaSet) {
			number, _ := strconv.ParseInt(o.Annotations.Get(Annotation), 10, 64)
			revisions = append(revisions, Revision{o, number})
		}
	case fields.StatefulSet, fields.DaemonSet:
		for _, o := range r.WithBodies(relation.DependentsOfKind(r, w, fields.ControllerRevision)) {
			revisions = append(revisions, Revision{o, fields.Get(o, "revision").Int()})
		}
	}
	slices.SortStableFunc(revisions, func(a, b Revision) int { return cmp.Or(cmp.Compare(a.Number, b.Number), a.Created.Compare(b.Created)) })
	return revisions
}

// Made reports whether a Pod has the revision's template.
func (r Revision) Made(pod *object.Object) bool {
	if r.Type.Kind == fields.ReplicaSet {
		return slices.ContainsFunc(pod.Owners, func(owner object.Owner) bool { return owner.UID == r.UID })
	}
	// A StatefulSet labels its Pods with the revision's name, and a DaemonSet with the hash at the end of it.
	hash := pod.Labels.Get(appsv1.ControllerRevisionHashLabelKey)
	return hash == r.Name || hash != "" && strings.HasSuffix(r.Name, "-"+hash)
}
