package controller

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// This file holds the answers where no workload is the controller.

// recentRenewal tells a holder that is alive from a Lease with a long duration that was left behind.
const recentRenewal = 5 * time.Minute

// elsewhere looks for a Lease that shows a controller at work out of sight.
func (s *search) elsewhere(r *query.Reader, q Query) *Result {
	for _, lease := range s.liveLeases[:min(len(s.liveLeases), maxNamed)] {
		// A holder that is named like a Pod may have been deleted a moment ago.
		outside := !lease.HeldInCluster() || !s.complete || q.Entry.Runs != catalog.InCluster
		if outside && !r.PassedFor(lease.Object, lease.Renewed.Add(recentRenewal)) {
			return external("", answer.Likely, lease.Describe(r)+", which is no visible workload")
		}
	}
	if slices.ContainsFunc(controlPlaneWriters, func(program string) bool { return strings.HasPrefix(s.addedBy, program) }) {
		return external("", answer.Likely, fmt.Sprintf("The writer in managedFields is %q, which is part of the control plane", s.addedBy))
	}
	return nil
}

type loosePodsKey struct{ cluster, namespace string }

// inLoosePod looks for a Pod of no Deployment, StatefulSet or DaemonSet that runs as an account which seemed unused.
func (s *search) inLoosePod(r *query.Reader, list shortlist) *Result {
	for _, left := range list.leftovers {
		if left.isLease() {
			continue
		}
		byAccount := query.Memo(r, loosePodsKey{s.kind.Cluster, left.namespace}, func(r *query.Reader) map[string]*object.Object {
			pods, _ := r.List(object.Key{Cluster: s.kind.Cluster, Kind: object.Pod, Namespace: left.namespace})
			found := map[string]*object.Object{}
			for _, pod := range pods {
				managed := slices.ContainsFunc(pod.Owners, func(owner object.Owner) bool { return workload.HasPods(owner.Kind) })
				if !managed && !r.Deleting(pod) && r.EnsureBody(pod) == answer.Found && workload.Ready(pod) {
					found[fields.Text(pod, "spec.serviceAccountName")] = pod
				}
			}
			return found
		})
		if pod := byAccount[left.account.Name]; pod != nil {
			return &Result{Pods: []*object.Object{pod}, Leader: pod, Controller: answer.Controller{
				Object: answer.RefTo(pod), State: answer.Running, Confidence: answer.Possible,
				Evidence: []string{fmt.Sprintf("%s runs as %s, which has a controller's rights", pod, left.account)},
			}}
		}
	}
	return nil
}

// nobody decides between a controller that is gone, one that runs out of sight, and not knowing.
func (s *search) nobody(r *query.Reader, q Query, list shortlist) *Result {
	if result := s.elsewhere(r, q); result != nil && len(list.notes) == 0 {
		return result
	}
	if result := s.inLoosePod(r, list); result != nil {
		return result
	}
	result := &Result{Controller: answer.Controller{State: answer.Missing, Confidence: answer.Likely, Evidence: list.notes}}
	note := func(format string, args ...any) {
		result.Evidence = append(result.Evidence, fmt.Sprintf(format, args...))
	}
	undetermined := func(why string) *Result {
		return &Result{Controller: answer.Controller{State: answer.Undetermined, Confidence: answer.Possible, Evidence: append([]string{why}, result.Evidence...)}}
	}
	named, resembling := false, false
	for _, left := range list.leftovers {
		named, resembling = named || left.listed+left.lease > 0, resembling || left.signs() > 0 || left.resemblance > 0 || left.isLease() || left.claim > rbac.MayWrite
		if left.isLease() {
			result.Uninstalled = result.Uninstalled || left.lease+left.writer > 0
			note("%s", left.leases[0].Describe(r))
			continue
		}
		result.Uninstalled = true
		note("RBAC still gives %s a controller's rights, and nothing runs as it", left.account)
		if namespace, presence := r.Get(q.Held.Peer(object.Namespace, "", left.namespace)); presence == answer.Absent || namespace != nil && namespace.Deletion != nil {
			result.LostWith = cmp.Or(result.LostWith, left.namespace)
			note("The operator was deleted along with its own namespace %s", left.namespace)
		}
	}
	unproven := s.unprovenFor(q)
	switch {
	case q.Entry.Runs != catalog.InCluster && (!named || !s.complete || q.Entry.Runs == catalog.Outside):
		return external("", answer.Possible)
	case !s.complete:
		return undetermined("No controller is visible, but workloads, RBAC or Leases could not be read in full")
	case len(unproven) > 0 && !resembling && !slices.ContainsFunc(unproven, func(c *candidate) bool { return !leaving(r, c) }):
		return leavingResult(unproven[0])
	case len(unproven) > 0 && !resembling:
		return undetermined("Rights alone do not tell a controller, and nothing else points to " + fields.Some(workloadsOf(unproven), maxNamed))
	case len(list.leftovers)+len(list.notes) == 0 && q.Finalizer.Name != "" && len(s.namesakes) == 1:
		return s.named(r, q, s.namesakes[0])
	case len(list.leftovers)+len(list.notes) == 0 && len(s.namesakes) > 1:
		return undetermined("Only their names point to " + fields.Some(workloadsOf(s.namesakes), maxNamed))
	case len(list.leftovers) == 0 && (q.Finalizer.Name == "" || s.addedBy == "" && len(s.entry.Workloads) == 0 && s.anyoneMay):
		return undetermined("No workload is tied to this kind, and nothing shows that one has gone; it may be part of another program")
	case len(list.leftovers) == 0 && s.foreign && q.Entry.Controller == "":
		result.Confidence = answer.Possible
	}
	if s.writerKind == namedProgram {
		note("The writer in managedFields is %q, and no such workload serves it", s.addedBy)
	}
	note("No workload is tied to it by the catalog, managedFields or a Lease; rights alone do not count")
	return result
}

// unprovenFor returns some of the workloads that may update the object, though nothing else points to them.
func (s *search) unprovenFor(q Query) (able []*candidate) {
	const mostChecked = 32
	for _, c := range s.unproven[:min(len(s.unproven), mostChecked)] {
		if mayRelease(s.policy, c.account, access(q)) && (q.Serves == nil || q.Serves(c.workload)) {
			able = append(able, c)
		}
	}
	return able
}
