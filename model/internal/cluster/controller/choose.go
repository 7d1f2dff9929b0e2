package controller

import (
	"fmt"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// maxNamed bounds the workloads and leftovers that evidence lists.
const maxNamed = 3

// shortlist holds the best candidates for one object.
type shortlist struct {
	// best are the workloads of the highest score, which tie if there are several.
	best  []*candidate
	score [2]int
	// leftovers are accounts and Leases, best first.
	leftovers []*candidate
	notes     []string
}

func access(q Query) rbac.Access {
	return rbac.Access{Group: q.Held.Type.Group, Resource: q.Held.Type.Resource, Namespace: q.Held.Namespace, Name: q.Held.Name}
}

// mayRelease reports whether an account may make the update that drops the finalizer.
func mayRelease(policy *rbac.Policy, account rbac.Account, wanted rbac.Access) bool {
	finalize := wanted
	finalize.Resource += "/finalize"
	return policy.Allows(account, wanted, "update", "patch") || wanted.Resource == "namespaces" && policy.Allows(account, finalize, "update")
}

// shortlistOf scores sorted candidates, and stops at the first that can no longer reach the floor or the best so far.
func (s *search) shortlistOf(candidates []*candidate, wanted rbac.Access, serves func(*object.Object) bool, floor int) (list shortlist) {
	for _, c := range candidates {
		switch {
		case c.workload == nil:
			if len(list.leftovers) < maxNamed {
				list.leftovers = append(list.leftovers, c)
			}
			continue
		case c.weight()+mayUpdate < max(floor, list.score[0]):
			return list
		case serves != nil && !serves(c.workload):
			if len(list.notes) < maxNamed {
				list.notes = append(list.notes, c.workload.String()+" is such a controller, but is set to serve other objects")
			}
			continue
		}
		score := [2]int{c.weight(), c.tiebreak}
		if mayRelease(s.policy, c.account, wanted) {
			score[0] += mayUpdate
		}
		switch order := slices.Compare(score[:], list.score[:]); {
		case order > 0 || len(list.best) == 0:
			list.best, list.score = []*candidate{c}, score
		case order == 0:
			list.best = append(list.best, c)
		}
	}
	return list
}

type (
	wideKey       struct{ search *search }
	wideResultKey struct{ search *search }
)

// choose prefers a controller of the object's own namespace. The choice among the others is made once for all
// namespaces, which keeps the cost linear where each tenant has a controller.
func (s *search) choose(r *query.Reader, q Query) *Result {
	local := s.shortlistOf(s.byNamespace[q.Held.Namespace], access(q), q.Serves, 0)
	shared := q.Serves == nil && !s.rightsByName
	var wide shortlist
	if shared {
		wide = query.Memo(r, wideKey{s}, func(*query.Reader) shortlist {
			return s.shortlistOf(s.everywhere, rbac.Access{Group: s.kind.Group, Resource: s.kind.Resource}, nil, 0)
		})
	} else {
		wide = s.shortlistOf(s.everywhere, access(q), q.Serves, local.score[0]+min(1, len(local.best)))
	}
	list := wide
	if len(local.best) > 0 && (local.score[0] > wide.score[0] || local.score[0] == wide.score[0] && (local.score[1] >= wide.score[1] || local.best[0].signs() > 0)) {
		list, shared = local, false
	}
	list.notes = slices.Compact(slices.Concat(local.notes, wide.notes))
	list.leftovers = slices.Clone(local.leftovers)
	for _, left := range wide.leftovers {
		if !slices.Contains(list.leftovers, left) {
			list.leftovers = append(list.leftovers, left)
		}
	}
	// The only controller there is, with rights in other namespaces, lacks a right. One of many serves other tenants.
	if len(list.best)+len(list.leftovers) == 0 && len(s.confined) == 1 && (s.confined[0].signs() > 0 || s.confined[0].claim > rbac.MayWrite) {
		list, shared = s.shortlistOf(s.confined, access(q), q.Serves, 0), false
	}
	switch {
	case len(list.best) == 0 || slices.ContainsFunc(list.leftovers, func(left *candidate) bool { return fitsBetter(left, list.best[0]) }):
		return s.nobody(r, q, list)
	case len(list.best) == 1:
		return s.named(r, q, list.best[0])
	case shared:
		return new(*query.Memo(r, wideResultKey{s}, func(r *query.Reader) *Result { return s.tie(r, q, list.best) }))
	}
	return s.tie(r, q, list.best)
}

// fitsBetter reports whether a leftover shows that the controller was another workload than the best that is left.
func fitsBetter(left, best *candidate) bool {
	switch {
	case left.isLease() && left.writer > max(best.writer, best.listed) && best.writer < programWriter && best.lease == 0:
		// The Lease bears the writer's name. A workload that was stopped may have released it.
		return left.leases[0].Host != "" || !scaledToZero(best.workload) && (len(best.leases) > 0 || best.sharesAccount || best.claim < rbac.Reconciles)
	case best.writer >= programWriter && left.writer <= best.writer, best.lease > 0 && left.writer <= best.writer, best.listed == catalogName:
		return false
	case !left.isLease():
		return left.weight() > best.weight()
	}
	// An earlier version or install may have left the Lease.
	return left.lease > best.writer+best.listed && !scaledToZero(best.workload) && (len(best.leases) == 0 || best.sharesAccount) && left.namespace == best.namespace
}

func leaving(r *query.Reader, c *candidate) bool { return r.Simulated() && r.Deleting(c.workload) }

func leavingResult(c *candidate) *Result {
	return &Result{Uninstalled: true, Leaving: true, Leaves: c.workload, Controller: answer.Controller{
		State: answer.Missing, Confidence: answer.Likely,
		Evidence: []string{fmt.Sprintf("Its controller, %s, goes in the same deletion, and its Pods go first", c.workload)},
	}}
}

func (s *search) named(r *query.Reader, q Query, c *candidate) *Result {
	if leaving(r, c) {
		return leavingResult(c)
	}
	result := s.healthOf(r, c).result(c.workload, c.leases, s.confidence(c), s.evidence(c))
	if policy := rbac.Load(r, s.kind.Cluster); result.Fault == nil && q.Finalizer.Name != "" && policy.Complete && !mayRelease(policy, c.account, access(q)) {
		result.Fault = &Fault{Trouble: Forbidden, Of: c.workload, Access: access(q)}
	}
	return result
}

// confidence is certain for two signs, or for one beside rights that no other workload has.
func (s *search) confidence(c *candidate) answer.Confidence {
	rivals := -1
	for claim, count := range s.bestClaims {
		if claim >= c.claim {
			rivals += count
		}
	}
	switch {
	case c.signs() > 1, c.lease == namedLease, c.writer+c.listed+c.lease > similarWriter && c.claim >= rbac.MayWrite && rivals == 0 && s.complete:
		return answer.Certain
	case !s.complete, c.signs() == 0 && c.claim < rbac.MayWrite:
		return answer.Possible
	}
	return answer.Likely
}

// tie names none of several workloads that fit equally well. Copies of one program are the exception where only one
// of them runs, or none.
func (s *search) tie(r *query.Reader, q Query, best []*candidate) *Result {
	staying := slices.DeleteFunc(slices.Clone(best), func(c *candidate) bool { return leaving(r, c) })
	if len(staying) == 0 {
		return leavingResult(best[0])
	}
	running := slices.DeleteFunc(slices.Clone(staying), func(c *candidate) bool { return s.healthOf(r, c).fault != nil })
	programs := workload.Programs(best[0].workload)
	copies := !slices.ContainsFunc(best, func(c *candidate) bool { return !slices.Equal(workload.Programs(c.workload), programs) })
	note := fmt.Sprintf("%d workloads fit equally well: %s", len(best), fields.Some(workloadsOf(best), maxNamed))
	if copies && len(running) <= 1 {
		result := s.named(r, q, append(running, staying...)[0])
		result.Confidence, result.Evidence = answer.Possible, append(result.Evidence, note)
		return result
	}
	result := &Result{Controller: answer.Controller{State: answer.Undetermined, Confidence: answer.Possible, Evidence: []string{note}}}
	if copies || len(running) == len(staying) {
		result.State = answer.Running
	} else {
		down := slices.DeleteFunc(staying, func(c *candidate) bool { return s.healthOf(r, c).fault == nil })
		result.Evidence = append(result.Evidence, "Down among them: "+fields.Some(workloadsOf(down), maxNamed))
	}
	return result
}

func workloadsOf(candidates []*candidate) []*object.Object {
	workloads := make([]*object.Object, len(candidates))
	for i, c := range candidates {
		workloads[i] = c.workload
	}
	return workloads
}
