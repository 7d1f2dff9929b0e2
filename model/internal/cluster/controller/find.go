// Package controller finds the workload that removes a finalizer or reconciles a kind, and whether it can.
// docs/diagnosis.md describes the method.
package controller

import (
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// Reads is what the search for a controller reads.
var Reads = reads.All(workload.Reads, rbac.Reads)

// Query asks for the controller of one finalizer of one object.
type Query struct {
	Held      *object.Object
	Finalizer object.Finalizer
	Entry     *catalog.Entry
	Catalog   catalog.Catalog
	// Lease is a name that follows from the object, as a CSI driver's does. Container is then the sidecar that holds it.
	Lease, Container string
	// Serves tells the instances of a sharded controller apart. Nil accepts all.
	Serves func(workload *object.Object) bool
}

// Result is a controller and its health.
type Result struct {
	answer.Controller
	Workload *object.Object
	// Pods are the workload's, and Leader is the one to read logs from.
	Pods   []*object.Object
	Leader *object.Object
	// Fault is set if the controller is shown to be down or forbidden.
	Fault *Fault
	// Uninstalled is set where the leftovers of a missing controller show that it ran in this cluster.
	Uninstalled bool
	// Leaving is set, in a preflight, where the controller is still there and goes in the same deletion.
	Leaving bool
	// Leaves is then the workload that goes.
	Leaves *object.Object
	// LostWith is the namespace that took it along, if one did.
	LostWith string
}

type searchKey struct {
	held                      *object.Type
	finalizer, addedBy, lease string
}

type resultKey struct {
	search          *search
	namespace, name string
}

// Find weighs the catalog, managedFields, RBAC, workloads and Leases.
func Find(r *query.Reader, q Query) *Result {
	if q.Entry.Runs == catalog.ControllerManager {
		return Manager(r, q.Held.Type.Cluster)
	}
	if q.Entry.Runs == catalog.Outside && len(q.Entry.Workloads) == 0 {
		return external(q.Entry.Controller, answer.Likely)
	}
	q.Finalizer.AddedBy = likelyRemover(q)
	s := query.Memo(r, searchKey{q.Held.Type, q.Finalizer.Name, q.Finalizer.AddedBy, q.Lease}, func(r *query.Reader) *search { return newSearch(r, q) })
	key := resultKey{search: s, namespace: q.Held.Namespace}
	if q.Serves != nil || s.rightsByName {
		key.name = q.Held.Name
	}
	return query.Memo(r, key, func(r *query.Reader) *Result {
		r.AddGaps(s.Gaps)
		result := s.choose(r, q)
		result.Name = q.Entry.Controller
		result.Confidence = result.Confidence.AtMost(r.Limit())
		return result
	})
}

// Reconciler finds the controller of a custom resource that has no finalizer to go by. The state is Missing only where
// an account or a Lease was left behind.
func Reconciler(r *query.Reader, o *object.Object, known catalog.Catalog) *Result {
	entry := query.Memo(r, entryKey{o.Type}, func(*query.Reader) *catalog.Entry { return known.ControllerOf(o.Type.Kind) })
	return Find(r, Query{Held: o, Entry: entry, Catalog: known})
}

// likelyRemover returns the field manager that is most likely to remove the finalizer. A person or the object's creator
// may put the kind's own finalizer on it, and then the writer of its status is the better sign.
func likelyRemover(q Query) string {
	adder, domain := q.Finalizer.AddedBy, domainOf(q.Finalizer.Name)
	var reporter object.Write
	created := false
	for _, write := range q.Held.Writes {
		created = created || write.Role() == object.Creation && write.By() == adder
		if write.Role() == object.StatusReport && (reporter == object.Write{} || write.At().After(reporter.At())) {
			reporter = write
		}
	}
	if q.Held.Type.BuiltIn() || reporter == (object.Write{}) || reporter.By() == adder || domain != "" && !inDomain(q.Held.Type.Group, domain) {
		return adder
	}
	_, adderKind := parseWriter(adder)
	_, reporterKind := parseWriter(reporter.By())
	if adderKind == noProgram && reporterKind != noProgram || created && reporterKind == namedProgram {
		return reporter.By()
	}
	return adder
}

type entryKey struct{ kind *object.Type }

// OwnsKind reports whether a finalizer is in the domain of the kind's own API group.
func OwnsKind(finalizer string, kind object.Kind) bool {
	domain := domainOf(finalizer)
	return domain != "" && (inDomain(kind.Group, domain) || inDomain(domain, kind.Group))
}

func external(name string, confidence answer.Confidence, evidence ...string) *Result {
	if len(evidence) == 0 {
		evidence = []string{"It belongs to the control plane or the cloud, and need not be visible in this cluster"}
	}
	return &Result{Controller: answer.Controller{Name: name, State: answer.External, Confidence: confidence, Evidence: evidence}}
}
