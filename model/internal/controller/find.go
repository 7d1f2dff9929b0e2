// Package controller finds who is meant to remove a finalizer, and whether it can.
package controller

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/advice"
	"github.com/holdup/holdup/model/internal/catalog"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/internal/rbac"
	"github.com/holdup/holdup/model/internal/workload"
	"github.com/holdup/holdup/model/object"
)

// Query asks for the controller of one finalizer of one object.
type Query struct {
	Held      *object.Object
	Finalizer object.Finalizer
	Entry     *catalog.Entry
	Catalog   catalog.Catalog
	Commands  advice.Commands
	// Lease is a name that follows from the object, as a CSI driver's does.
	Lease string
	// Serves tells the instances of a sharded controller apart. Nil accepts all.
	Serves func(workload *object.Object) bool
}

// Finding is a controller and its health.
type Finding struct {
	answer.Controller
	Workload *object.Object
	// Pods are the workload's, and Leader is the one to read logs from.
	Pods   []*object.Object
	Leader *object.Object
	// Fault is set if the controller is shown to be down or forbidden.
	Fault *answer.Cause
	// Uninstalled is set where the leftovers of a missing controller show that it ran in this cluster.
	Uninstalled bool
	// LostWith is the namespace that took it along, if one did.
	LostWith string
}

type searchKey struct {
	held                      *object.Type
	finalizer, addedBy, lease string
}

type findingKey struct {
	search          *search
	namespace, name string
}

// Find weighs the catalog, managedFields, RBAC, workloads and Leases.
func Find(r *look.Reader, q Query) *Finding {
	if q.Entry.Runs == catalog.ControllerManager {
		return controllerManager(r, q.Held.Type.Cluster, q.Commands)
	}
	if q.Entry.Runs == catalog.Outside && len(q.Entry.Workloads) == 0 {
		return external(q.Entry.Controller, answer.Likely)
	}
	s := look.Memo(r, searchKey{q.Held.Type, q.Finalizer.Name, q.Finalizer.AddedBy, q.Lease}, func(r *look.Reader) *search {
		s := &search{Reader: r, held: q.Held.Type, finalizer: q.Finalizer, entry: q.Entry}
		s.run(q.Catalog, q.Lease)
		return s
	})
	key := findingKey{search: s, namespace: q.Held.Namespace}
	if q.Serves != nil {
		key.name = q.Held.Name
	}
	return look.Memo(r, key, func(r *look.Reader) *Finding {
		r.Share(s.Doubt)
		finding := s.choose(r, q)
		finding.Name = q.Entry.Controller
		finding.Confidence = finding.Confidence.AtMost(r.Limit())
		return finding
	})
}

func external(name string, confidence answer.Confidence, evidence ...string) *Finding {
	if len(evidence) == 0 {
		evidence = []string{"It belongs to the control plane or the cloud, and need not be visible in this cluster"}
	}
	return &Finding{Controller: answer.Controller{Name: name, State: answer.External, Confidence: confidence, Evidence: evidence}}
}

func access(q Query) rbac.Access {
	return rbac.Access{Group: q.Held.Type.Group, Resource: q.Held.Type.Resource, Namespace: q.Held.Namespace}
}

func (s *search) mayUpdate(w *object.Object, q Query) bool {
	finalize := access(q)
	finalize.Resource += "/finalize"
	return s.policy.Allows(workload.Account(w), access(q), "update", "patch") ||
		q.Held.Type.Kind == object.Namespace && s.policy.Allows(workload.Account(w), finalize, "update")
}

func (s *search) choose(r *look.Reader, q Query) *Finding {
	var best []candidate
	var notes []string
	leaving := false
	for _, c := range s.candidates {
		able := s.mayUpdate(c.workload, q)
		if able {
			c.weight += slight
		}
		switch {
		case c.byRights && !able && !s.foreign && s.kindClaim(workload.Account(c.workload)) < rbac.Reconciles:
		case r.Deleting(c.workload) && r.Imagined():
			leaving, notes = true, append(notes, fmt.Sprintf("Its controller, %s, goes in the same deletion, and its Pods go first", c.workload))
		case q.Serves != nil && !q.Serves(c.workload):
			notes = append(notes, c.workload.String()+" is such a controller, but is set to serve other objects")
		case len(best) == 0 || c.weight > best[0].weight:
			best = []candidate{c}
		case c.weight == best[0].weight:
			best = append(best, c)
		}
	}
	if len(best) == 0 {
		return s.nobody(r, q, notes, leaving)
	}
	// Among equals, one that runs shows that the job is not vacant.
	var chosen *Finding
	for _, c := range best {
		if finding := s.judge(r, q, c, len(best)); chosen == nil || chosen.Fault != nil && finding.Fault == nil {
			chosen = finding
		}
	}
	return chosen
}

func (s *search) judge(r *look.Reader, q Query, c candidate, equals int) *Finding {
	h := healthOf(r, q.Commands, c.workload, c.leases)
	finding := &Finding{Workload: c.workload, Pods: h.pods, Leader: workload.Leader(h.pods, c.leases), Controller: answer.Controller{
		Object: answer.RefTo(c.workload), State: h.state, Confidence: answer.Likely, Evidence: slices.Concat(h.evidence, c.evidence),
	}}
	switch {
	case equals > 1:
		finding.Confidence = answer.Possible
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("%d workloads fit equally well", equals))
	case !s.complete && c.weight < decisive:
		finding.Confidence = answer.Possible
	case c.weight >= decisive:
		finding.Confidence = answer.Certain
	}
	fault := h.fault
	if fault == nil && s.policy.Complete && !s.mayUpdate(c.workload, q) {
		fault = Forbidden(q.Commands, c.workload, access(q), "update,patch")
		// Another authorizer may allow what RBAC does not.
		fault.Confidence = answer.Likely
	}
	if fault != nil {
		cause := *fault
		cause.Confidence = cause.Confidence.AtMost(finding.Confidence)
		cause.Evidence = slices.Concat(cause.Evidence, finding.Evidence)
		finding.Fault = &cause
	}
	return finding
}

// recentRenewal tells a holder that is alive from a Lease with a long duration that was left behind.
const recentRenewal = 5 * time.Minute

func (s *search) nobody(r *look.Reader, q Query, notes []string, leaving bool) *Finding {
	for _, lease := range s.leases {
		held := len(notes) == 0 && !lease.Expired(r) && !r.Passed(lease.Renewed.Add(recentRenewal)) && lease.Host != ""
		if held && (!lease.HeldInCluster() || !s.complete) {
			return external("", answer.Likely, lease.Describe(r)+", which is no workload in view")
		}
		if lease.Expired(r) {
			notes = append(notes, lease.Describe(r))
		}
	}
	finding := &Finding{Uninstalled: leaving, Controller: answer.Controller{State: answer.Missing, Confidence: answer.Likely}}
	switch {
	case leaving:
		finding.Evidence = notes
		return finding
	case q.Entry.Runs != catalog.InCluster:
		return external("", answer.Possible)
	case !s.complete:
		finding.State, finding.Confidence = answer.Undetermined, answer.Possible
		finding.Evidence = append([]string{"No controller is in view, but workloads, RBAC or Leases could not be read in full"}, notes...)
		return finding
	}
	for _, account := range s.stranded[:min(len(s.stranded), 3)] {
		finding.Uninstalled, notes = true, append(notes, fmt.Sprintf("RBAC still gives %s a controller's rights, and nothing runs as it", account))
		if namespace, presence := r.Get(q.Held.Peer(object.Namespace, "", account.Namespace)); presence == answer.Absent || namespace != nil && namespace.Deletion != nil {
			finding.LostWith, notes = account.Namespace, append(notes, "The operator was deleted along with its own namespace "+account.Namespace)
		}
	}
	if s.foreign && q.Entry.Controller == "" && !finding.Uninstalled {
		finding.Confidence = answer.Possible
	}
	if telling(q.Finalizer.AddedBy) {
		notes = append(notes, fmt.Sprintf("The finalizer was added by %q, and no such workload serves it", q.Finalizer.AddedBy))
	}
	notes = append(notes, "No workload is tied to this finalizer by the catalog, managedFields, RBAC or a Lease; rights over everything do not count")
	finding.Evidence = notes
	return finding
}

// Forbidden is the cause for a running workload that lacks a right.
func Forbidden(commands advice.Commands, w *object.Object, access rbac.Access, verbs string) *answer.Cause {
	account, resource := workload.Account(w), access.Resource
	if access.Group != "" {
		resource += "." + access.Group
	}
	where := object.Key{Cluster: w.Type.Cluster, Namespace: access.Namespace}
	role, name := "role", account.Name+"-"+access.Resource
	if where.Namespace == "" {
		role = "clusterrole"
	}
	return &answer.Cause{
		Code: answer.ControllerForbidden, Object: answer.RefTo(w), Confidence: answer.Likely,
		Title: "Controller " + w.Namespace + "/" + w.Name + " lacks rights", Detail: "may not " + verbs + " " + access.Resource,
		Summary:  fmt.Sprintf("%s runs, but its account may not %s %s.", w, verbs, resource),
		Evidence: []string{fmt.Sprintf("No role gives %s %s on %s in %s", account, verbs, resource, cmp.Or(access.Namespace, "the cluster"))},
		Next: []answer.Step{{
			Text: "Give the controller its right back; restoring its own RBAC is the lasting mend", OnlyIf: "the right was not taken away on purpose",
			Affects: "it can then " + verbs + " every one of " + resource + " there",
			Command: commands.Kubectl(where, "create", role, name, "--verb="+verbs, "--resource="+resource) + " && " +
				commands.Kubectl(where, "create", role+"binding", name, "--"+role+"="+name, "--serviceaccount="+account.Namespace+":"+account.Name),
			Undo: commands.Kubectl(where, "delete", role+","+role+"binding", name),
		}},
	}
}
