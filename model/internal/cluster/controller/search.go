package controller

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// search is the evidence about one finalizer on one kind, whatever the object.
type search struct {
	*query.Reader
	*index
	kind  *object.Type
	entry *catalog.Entry
	known catalog.Catalog
	// policy is RBAC as it is now, also in a preflight.
	policy *rbac.Policy

	// domain is the finalizer's. foreign is set if it comes from someone other than the kind's own operator.
	domain  string
	foreign bool
	// leaseName and sidecar are set where each driver has a controller of its own.
	leaseName, sidecar string
	// keywords are the words that the controller's name is likely to share, and vendor those of the project alone.
	keywords, vendor name
	// project are the keywords that come from the group or the finalizer, and not from the kind alone.
	project name

	addedBy    string
	writer     name
	writerKind writerKind
	// appliedByTool is set where the writer is a deployment tool, which writes whatever finalizers its manifests hold.
	appliedByTool bool

	// everywhere, byNamespace and confined hold the candidates, best first. The confined may update the kind in some
	// namespaces only, and are also listed under those.
	everywhere, confined []*candidate
	byNamespace          map[string][]*candidate
	// unproven are workloads that have the rights, and nothing else in their favour.
	unproven []*candidate
	// namesakes are workloads that have the name, and nothing else in their favour.
	namesakes []*candidate
	// liveLeases are named for the finalizer, and held by no visible workload.
	liveLeases []workload.Lease
	// bestClaims counts the workloads by their claim on the kind.
	bestClaims map[rbac.Claim]int
	// anyoneMay is set if some workload that is not scaled to zero has rights over everything.
	anyoneMay bool
	complete  bool
	// rightsByName is set where a candidate may update only some objects of the kind, so that each needs its own answer.
	rightsByName bool
}

func newSearch(r *query.Reader, q Query) *search {
	t := q.Held.Type
	s := &search{
		Reader: r, index: indexOf(r, t.Cluster), kind: t, entry: q.Entry, known: q.Catalog, policy: rbac.LoadActual(r, t.Cluster),
		domain: domainOf(q.Finalizer.Name), leaseName: q.Lease, sidecar: q.Container, addedBy: q.Finalizer.AddedBy,
		byNamespace: map[string][]*candidate{}, bestClaims: map[rbac.Claim]int{},
	}
	if s.writer, s.writerKind = parseWriter(s.addedBy); s.entry.AddedByOthers {
		s.writer, s.writerKind = nil, noProgram
	}
	s.appliedByTool = slices.ContainsFunc(s.known, func(e catalog.Entry) bool { return catalog.Matches(e.AppliesAs, s.addedBy) })
	s.foreign = t.BuiltIn() || s.isForeign()
	s.setKeywords(q.Finalizer.Name)
	s.rank(s.collect())
	return s
}

// isForeign reports whether someone other than the custom kind's own operator put the finalizer there.
func (s *search) isForeign() bool {
	group := s.kind.Group
	if s.domain == "" || inDomain(group, s.domain) || inDomain(s.domain, group) && !s.servesGroup(s.domain) {
		return false
	}
	ownLease := slices.ContainsFunc(s.leases, func(l workload.Lease) bool { return l.NamedFor(s.domain) })
	// A framework has one finalizer for every operator that is built on it, and their writers are named after their own kinds.
	ownWriter := s.writerKind != namedProgram || s.appliedByTool || slices.ContainsFunc(slices.Concat(split(group), split(s.kind.Name)).specific(), s.writer.has)
	return s.servesGroup(s.domain) || ownLease || !inDomain(s.domain, vendorDomain(group)) && !ownWriter
}

func (s *search) servesGroup(group string) bool {
	return slices.ContainsFunc(s.Types(s.kind.Cluster), func(t *object.Type) bool { return t.Group == group })
}

func (s *search) setKeywords(finalizer string) {
	kind := split(s.kind.Name)
	switch {
	case s.leaseName != "":
		s.keywords = slices.DeleteFunc(split(s.leaseName), func(word string) bool { return word == s.sidecar || word == "driver" || word == "storage" })
	case s.foreign:
		// Many controllers are named after a built-in kind, so its name says nothing here.
		s.keywords = slices.DeleteFunc(split(cmp.Or(s.domain, finalizer)), func(word string) bool { return kind.has(word) })
		s.vendor = split(vendorDomain(s.domain)).specific()
	default:
		s.keywords, s.vendor = slices.Concat(split(s.kind.Group), split(finalizer), kind), split(vendorDomain(s.kind.Group)).specific()
	}
	s.keywords = slices.Compact(slices.Sorted(slices.Values(s.keywords.specific())))
	stated := split(s.kind.Group + " " + finalizer)
	s.project = slices.DeleteFunc(slices.Clone(s.keywords), func(word string) bool { return !stated.has(word) })
}

// collect weighs the workloads that could matter, and what a deleted one leaves behind: its account and its Lease.
func (s *search) collect() (all []*candidate) {
	accounts := len(s.policy.Accounts())
	claims, homes := make(map[rbac.Account]rbac.Claim, accounts), make(map[string]rbac.Claim, accounts)
	for _, account := range s.policy.Accounts() {
		claims[account] = max(s.kindClaim(account), s.ownClaim(account))
		if s.foreign && s.leaseName == "" && s.ownClaim(account) < rbac.MayRead {
			claims[account] = min(claims[account], rbac.Blanket) // many may write a built-in kind
		}
		homes[account.Namespace] = max(homes[account.Namespace], claims[account])
	}
	wanted := slices.DeleteFunc(slices.Clone(s.workloads), func(w *object.Object) bool { return !s.worthReading(w, homes[w.Namespace]) })
	readable := s.WithBodies(wanted)
	s.complete = s.index.complete && s.policy.Complete && len(readable) == len(wanted)

	users, read := make(map[rbac.Account]int, len(readable)), make(map[string]int, len(homes))
	for _, w := range readable {
		users[workload.Account(w)]++
		read[w.Namespace]++
	}
	for _, w := range s.workloads {
		read[w.Namespace]--
	}
	loose := map[string][]workload.Lease{}
	for _, lease := range s.unclaimed {
		if s.namedLease(lease) || s.keywordsIn(split(lease.Name)) > 0 || s.leaseWriterWeight(lease) > 0 {
			loose[lease.Namespace] = append(loose[lease.Namespace], lease)
		}
	}
	taken := make(map[*object.Object]bool, len(s.leases))
	for _, w := range readable {
		c := s.weighWorkload(w, users[workload.Account(w)] > 1, loose[w.Namespace])
		for _, lease := range c.leases {
			taken[lease.Object] = true
		}
		all = append(all, c)
	}
	for _, account := range s.policy.Accounts() {
		// An account is shown to be unused only where every workload of its namespace was read.
		if claims[account] >= rbac.Blanket && users[account] == 0 && read[account.Namespace] == 0 {
			all = append(all, s.weighAccount(account))
		}
	}
	for _, lease := range s.unclaimed {
		switch {
		case taken[lease.Object] || len(loose[lease.Namespace]) == 0:
		case lease.Expired(s.Reader) || lease.Host == "":
			all = append(all, s.weighLease(lease))
		case s.namedLease(lease):
			s.liveLeases = append(s.liveLeases, lease)
		}
	}
	return all
}

// worthReading decides, from metadata, whether a workload's body is worth a request. Claim is the best in its namespace.
func (s *search) worthReading(w *object.Object, claim rbac.Claim) bool {
	// Only a body shows an image, so where the writer's name could match one, rights over everything are reason enough.
	if claim >= rbac.MayRead || claim == rbac.Blanket && (s.writerKind == namedProgram || s.addedBy == "" && !s.kind.BuiltIn() || s.keywordsIn(s.names[w]) > 0) {
		return true
	}
	return catalogWeight(s.entry.Workloads, w.Namespace, w.Name, w.Labels) > 0 || s.writerWeight(s.names[w], nil) > 0 ||
		slices.ContainsFunc(s.held[w], s.namedLease) || s.isNamesake(w)
}

// namedLease reports whether a Lease is named for the finalizer, its driver or the kind's group.
func (s *search) namedLease(lease workload.Lease) bool {
	if s.leaseName != "" {
		return lease.Name == s.leaseName
	}
	return catalog.Matches(s.entry.Leases, lease.Name) || lease.NamedFor(s.domain) || !s.foreign && lease.NamedFor(s.kind.Group)
}

func (s *search) kindClaim(a rbac.Account) rbac.Claim {
	return s.policy.ClaimOn(a, func(group string) bool { return group == s.kind.Group }, s.kind.Resource)
}

// ownClaim is the claim that would mark the finalizer's controller: on the kind, or on the API group of a foreign finalizer.
func (s *search) ownClaim(a rbac.Account) rbac.Claim {
	if !s.foreign {
		return s.kindClaim(a)
	}
	if s.domain == "" || (object.Kind{Group: s.domain}).BuiltIn() || inDomain(s.domain, "kubernetes.io") {
		return rbac.NoClaim
	}
	// Another group of the same vendor counts only beside rights on the kind, and where a program added the finalizer.
	vendor := vendorDomain(s.domain)
	nearby := s.writerKind != noProgram && s.kindClaim(a) >= rbac.MayWrite && !strings.HasSuffix(vendor, "k8s.io")
	return min(rbac.MayWrite, s.policy.ClaimOn(a, func(group string) bool { return group == s.domain || nearby && inDomain(group, vendor) }, ""))
}

// rank sorts the candidates that count, and files them by where they may act.
func (s *search) rank(all []*candidate) {
	s.discountCreator(all)
	slices.SortStableFunc(all, func(a, b *candidate) int { return cmp.Or(b.weight()-a.weight(), b.tiebreak-a.tiebreak) })
	for _, c := range all {
		if c.workload != nil && !c.other {
			s.bestClaims[c.claim]++
		}
		if !c.identified() {
			if c.workload != nil && !c.other && c.claim >= rbac.MayWrite {
				s.unproven = append(s.unproven, c)
			}
			if c.workload != nil && s.isNamesake(c.workload) && !s.servesOtherKinds(c) {
				s.namesakes = append(s.namesakes, c)
			}
			continue
		}
		s.rightsByName = s.rightsByName || s.policy.NamesObjects(c.account, s.kind.Resource)
		namespaces := s.policy.WritesIn(c.account, s.kind.Group, s.kind.Resource)
		if c.confined = s.kind.Namespaced && len(namespaces) > 0 && !slices.Contains(namespaces, ""); c.confined {
			s.confined = append(s.confined, c)
		} else {
			s.everywhere, namespaces = append(s.everywhere, c), []string{c.namespace}
		}
		for _, namespace := range namespaces {
			s.byNamespace[namespace] = append(s.byNamespace[namespace], c)
		}
	}
}

// discountCreator takes the writer's weight from a workload that most likely created the object with the finalizer
// already on it: one whose rights do not name the kind, or the controller of another kind, beside one made for this kind.
func (s *search) discountCreator(all []*candidate) {
	if s.foreign {
		return
	}
	var dedicated, namesake bool
	for _, c := range all {
		if c.writer == 0 && !c.other && c.claim >= rbac.MayWrite {
			dedicated, namesake = dedicated || c.workload != nil && c.resemblance+c.listed+c.lease > 0, namesake || c.namedForKind
		}
	}
	for _, c := range all {
		if c.writer > 0 && (dedicated && (c.claim == rbac.Blanket || c.claim < rbac.MayWrite && len(c.leases) == 0) ||
			namesake && !c.namedForKind && c.claim < rbac.WritesStatus && s.namedForOtherKind(s.writer)) {
			c.writer = 0
		}
	}
}

func (s *search) namedForOtherKind(n name) bool {
	return slices.ContainsFunc(s.Types(s.kind.Cluster), func(t *object.Type) bool {
		return t.Group == s.kind.Group && t.Kind != s.kind.Kind && n.has(strings.ToLower(t.Name))
	})
}
