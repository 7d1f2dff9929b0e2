package controller

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/object"
)

// The weights of evidence. Those that name a workload outweigh any resemblance.
const (
	exactWriter   = 16
	programWriter = 12
	similarWriter = 6
	namedLease    = 14
	groupLease    = 8
	catalogName   = 12
	catalogAlias  = 8
	mayUpdate     = 4
	kindInName    = 3
	wordInName    = 2
	wordNearby    = 1
)

// candidate is a workload that may be the controller. Without a workload, it is an account or a Lease that one left behind.
type candidate struct {
	workload  *object.Object
	namespace string
	account   rbac.Account
	leases    []workload.Lease

	// writer, listed and lease are the weights of the signs that name it.
	writer, listed, lease int
	// resemblance is how much its names have in common with the finalizer and the kind.
	resemblance  int
	namedForKind bool
	claim        rbac.Claim
	// supported is set where its rights fit, and something besides the rights does too.
	supported bool
	// other is set where it is shown to have another job, so that only a sign that names it counts.
	other bool
	// tiebreak orders workloads of equal weight.
	tiebreak      int
	sharesAccount bool
	confined      bool
}

func (c *candidate) signs() int { return min(c.writer, 1) + min(c.listed, 1) + min(c.lease, 1) }

func (c *candidate) identified() bool { return c.signs() > 0 || c.supported && !c.other }

func (c *candidate) weight() int {
	return c.writer + c.listed + c.lease + c.resemblance + max(0, int(c.claim-rbac.MayRead))
}

func (c *candidate) isLease() bool { return c.workload == nil && len(c.leases) > 0 }

func scaledToZero(w *object.Object) bool {
	replicas := object.As[workload.Body](w).Spec.Replicas
	return replicas != nil && *replicas == 0
}

var appLabels = []string{"app", "app.kubernetes.io/name", "app.kubernetes.io/component"}

// catalogWeight weighs a name against the catalog's.
func catalogWeight(patterns []string, namespace, name string, labels object.Pairs) (weight int) {
	for _, pattern := range patterns {
		if home, rest, placed := strings.Cut(pattern, "/"); placed {
			if catalog.Matches([]string{home}, namespace) && catalog.Matches([]string{rest}, name) {
				return catalogName
			}
			continue
		}
		switch one := []string{pattern}; {
		case catalog.Matches(one, name):
			return catalogName
		case catalog.Matches([]string{"*-" + pattern}, name),
			slices.ContainsFunc(appLabels, func(label string) bool { return labels.Has(label) && catalog.Matches(one, labels.Get(label)) }):
			weight = catalogAlias
		}
	}
	return weight
}

// writerWeight weighs a name, and the names of its containers, images and programs, against the field manager's.
func (s *search) writerWeight(own name, programs []name) int {
	if s.writerKind != namedProgram {
		return 0
	}
	switch writer := s.writer.joined(); {
	case own.joined() == writer:
		return exactWriter
	case slices.ContainsFunc(programs, func(p name) bool { return p.joined() == writer }), len(s.writer) > 1 && own.has(writer), len(own) > 1 && s.writer.has(own.joined()):
		return programWriter
	case own.hasAll(s.writer.specific()), s.writer.hasAll(own.specific()):
		return similarWriter
	}
	return 0
}

func (s *search) keywordsIn(names ...name) (count int) {
	for _, word := range s.keywords {
		if slices.ContainsFunc(names, func(n name) bool { return n.has(word) }) {
			count++
		}
	}
	return count
}

// resemble sets how much the candidate's own name, and the names around it, have in common with what it would control.
func (s *search) resemble(c *candidate, own name, nearby ...name) {
	inName := s.keywordsIn(own)
	c.resemblance = wordInName*inName + wordNearby*(s.keywordsIn(append(nearby, own, split(c.namespace))...)-inName)
	if c.namedForKind = !s.foreign && own.has(strings.ToLower(s.kind.Name)); c.namedForKind {
		c.resemblance += kindInName
	}
}

// isHelper reports whether a name is that of a webhook, a dashboard or the like, and the finalizer is not about such a thing.
func (s *search) isHelper(own name) bool {
	word := own.helperWord()
	return word != "" && !s.writer.has(word) && !s.keywords.has(word)
}

// isSibling reports whether the writer is another component of the same project, as "acme-topics" is to "acme-users".
func (s *search) isSibling(own name) bool {
	return s.writerKind == namedProgram && !s.appliedByTool && controllerWords[s.writer[len(s.writer)-1]] && slices.ContainsFunc(own.specific(), s.writer.has)
}

// listedElsewhere reports whether the catalog knows the name as that of another controller, or names another component
// of its project. Some projects give all their controllers one role.
func (s *search) listedElsewhere(namespace, name string) bool {
	if catalogWeight(s.entry.NotWorkloads, namespace, name, nil) > 0 {
		return true
	}
	own, related := split(name), false
	for _, pattern := range s.entry.Workloads {
		words := split(path.Base(pattern)).specific()
		if own.hasAll(words) || words.hasAll(own.specific()) {
			related = false
			break
		}
		related = related || slices.ContainsFunc(words, own.has)
	}
	return related || len(s.entry.Workloads) > 0 && slices.ContainsFunc(s.known, func(other catalog.Entry) bool {
		return catalogWeight(other.Workloads, namespace, name, nil) == catalogName
	})
}

// possibleWriters narrows a workload's programs to its executables where those have names of their own, since several
// components may run from one image.
func possibleWriters(w *object.Object, programs []name) []name {
	var own []name
	for _, executable := range workload.Executables(w) {
		if words := split(executable); len(words.specific()) > 0 && !slices.ContainsFunc(words, func(word string) bool { return launchers[word] }) {
			own = append(own, words)
		}
	}
	if len(own) < len(object.As[workload.Body](w).Spec.Template.Spec.Containers) {
		return programs
	}
	return own
}

func (s *search) weighWorkload(w *object.Object, sharesAccount bool, loose []workload.Lease) *candidate {
	c := &candidate{workload: w, namespace: w.Namespace, account: workload.Account(w), leases: s.held[w], sharesAccount: sharesAccount}
	own, kindClaim := s.names[w], s.kindClaim(c.account)
	var programs []name
	for _, program := range workload.Programs(w) {
		programs = append(programs, split(program))
	}
	c.claim = s.ownClaim(c.account)
	able := len(s.policy.WritesIn(c.account, s.kind.Group, s.kind.Resource)) > 0
	s.resemble(c, own, programs...)
	s.anyoneMay = s.anyoneMay || kindClaim == rbac.Blanket && able && !scaledToZero(w) && !s.kind.BuiltIn()
	hasSidecar := slices.ContainsFunc(programs, func(p name) bool { return p.has(s.sidecar) })
	// An account of its own with a controller's rights, and an election, outweigh a name such as "edge-proxy".
	helper := s.isHelper(own) && (sharesAccount || c.claim < rbac.WritesStatus || len(c.leases) == 0 || own.has("webhook"))

	for _, lease := range loose {
		// A Pod on the host's network holds a Lease under its node's name, and one that was stopped may have released it.
		onNode := object.As[workload.Body](w).Spec.Template.Spec.HostNetwork && lease.HeldByNode() && c.resemblance > 0
		if able && !helper && (s.leaseName == "" || hasSidecar) && (onNode || lease.Host == "" && scaledToZero(w) && c.resemblance > 0) {
			c.leases = append(slices.Clip(c.leases), lease)
		}
	}
	if at := slices.IndexFunc(c.leases, s.namedLease); at >= 0 {
		c.lease = s.leaseWeight(c.leases[at])
	}
	if s.leaseName != "" {
		// Every driver runs the same sidecars with the same rights, so only the driver's name tells them apart.
		c.supported = hasSidecar && able && c.resemblance > 0 && (c.lease > 0 || !slices.ContainsFunc(c.leases, func(l workload.Lease) bool { return split(l.Name).has(s.sidecar) }))
		return c
	}
	// A name that only resembles the right one counts where the workload could do the job, or has been left the right to read.
	if weight := catalogWeight(s.entry.Workloads, w.Namespace, w.Name, w.Labels); weight == catalogName || !helper && (able || kindClaim >= rbac.MayRead) {
		c.listed = weight
	}
	credible := !s.appliedByTool || c.listed > 0 || len(s.entry.Workloads) == 0 && s.keywordsIn(own) > 0
	if weight := s.writerWeight(own, possibleWriters(w, programs)); credible && (weight == exactWriter || able && !helper) {
		c.writer = weight
	}
	if c.listed == catalogAlias && c.writer == 0 && s.writerKind == namedProgram && !s.appliedByTool && c.claim < rbac.MayRead {
		c.listed = 0 // the workloads of one chart share their labels
	}
	if c.writer == similarWriter && c.listed == 0 && s.listedElsewhere(w.Namespace, w.Name) {
		c.writer = 0
	}
	if c.supported = s.supports(c, own, able); c.signs() == 0 && (c.supported || c.claim >= rbac.MayWrite) {
		sibling := s.isSibling(own) && (!c.namedForKind || !s.namedForOtherKind(s.writer)) &&
			!slices.ContainsFunc(programs, func(p name) bool { return len(p) > 1 && s.writer.hasAll(p.specific()) })
		c.other = helper || sibling || s.listedElsewhere(w.Namespace, w.Name)
	}
	if s.writerKind == genericProgram && slices.ContainsFunc(append(programs, own), func(p name) bool { return p.joined() == s.writer.joined() }) {
		c.tiebreak += 2
	}
	if slices.ContainsFunc(own, func(word string) bool { return controllerWords[word] }) {
		c.tiebreak++
	}
	c.tiebreak += min(1, len(c.leases))
	return c
}

// supports reports whether rights and something else both point to a candidate. Rights alone never do.
func (s *search) supports(c *candidate, own name, able bool) bool {
	named := s.keywordsIn(own) > 0
	switch {
	case c.claim >= rbac.MayWrite && c.sharesAccount && !named:
		return slices.ContainsFunc(own, func(word string) bool { return controllerWords[word] }) && (c.resemblance > 0 || s.writerKind == genericProgram)
	case c.claim >= rbac.MayWrite:
		return c.resemblance > 0 || s.writerKind == genericProgram || len(c.leases) > 0 && (s.writerKind == noProgram || s.appliedByTool || c.claim > rbac.MayWrite)
	case s.writerKind == namedProgram && !s.appliedByTool:
		return false
	}
	// What is left may write the kind without rights that name its vendor, so it has to carry the vendor's name.
	return able && own.hasAll(s.vendor)
}

func (s *search) leaseWeight(lease workload.Lease) int {
	if lease.Name == s.leaseName || catalog.Matches(s.entry.Leases, lease.Name) {
		return namedLease
	}
	return groupLease
}

// weighAccount weighs an account that nothing runs as. It is usually named after the workload that did.
func (s *search) weighAccount(account rbac.Account) *candidate {
	c, own := &candidate{namespace: account.Namespace, account: account, claim: s.ownClaim(account)}, split(account.Name)
	able := len(s.policy.WritesIn(account, s.kind.Group, s.kind.Resource)) > 0
	if s.resemble(c, own); s.leaseName != "" {
		c.supported = able && s.keywordsIn(own) > 0 && !own.has("node")
		return c
	}
	if !able && c.claim < rbac.MayWrite || s.isHelper(own) {
		return c
	}
	c.listed = catalogWeight(s.entry.Workloads, account.Namespace, account.Name, nil)
	if !s.appliedByTool || c.listed > 0 || len(s.entry.Workloads) == 0 && s.keywordsIn(own) > 0 {
		c.writer = s.writerWeight(own, nil)
	}
	c.supported = c.claim >= rbac.MayWrite || s.supports(c, own, able)
	c.other = c.supported && c.signs() == 0 && s.listedElsewhere(account.Namespace, account.Name)
	return c
}

// weighLease weighs a Lease that has lapsed, and whose holder is no workload that exists.
func (s *search) weighLease(lease workload.Lease) *candidate {
	c, own := &candidate{namespace: lease.Namespace, leases: []workload.Lease{lease}}, split(lease.Name)
	if s.namedLease(lease) {
		c.lease = s.leaseWeight(lease)
	}
	c.writer = s.leaseWriterWeight(lease)
	c.supported = s.leaseName == "" && own.hasAll(s.vendor) && !own.has("webhook")
	return c
}

// leaseWriterWeight weighs the name of a Lease, and that of its holder's workload, against the field manager's.
func (s *search) leaseWriterWeight(lease workload.Lease) int {
	weight := max(s.writerWeight(split(lease.Name), nil), s.writerWeight(split(lease.HolderName()), nil))
	if weight == similarWriter || s.appliedByTool || s.leaseName != "" {
		return 0
	}
	return weight
}

// evidence says what speaks for a workload, or what was left behind.
func (s *search) evidence(c *candidate) (lines []string) {
	add := func(holds bool, format string, args ...any) {
		if holds {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	add(c.listed > 0, "The catalog names %s as the controller", c.workload)
	add(c.writer > 0, "managedFields names the writer %q", s.addedBy)
	if c.lease > 0 {
		add(true, "Its Pod was the last to hold %s", c.leases[slices.IndexFunc(c.leases, s.namedLease)].Object)
	}
	add(c.claim >= rbac.MayWrite && s.foreign, "%s has rights in the finalizer's own API group", c.account)
	add(c.claim >= rbac.MayWrite && !s.foreign, "%s is given the right to update %s by name", c.account, s.kind.Resource)
	add(c.signs() == 0 && c.resemblance > 0, "Its name, namespace or image resembles the name of what it would control")
	return lines
}
