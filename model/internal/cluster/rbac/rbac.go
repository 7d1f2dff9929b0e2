// Package rbac evaluates ServiceAccounts' rights from Roles and bindings, so that a dump agrees with its cluster.
package rbac

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// Reads are the fields of roles and bindings.
var Reads = reads.All(reads.Watch(fields.Role, "rules"), reads.Watch(fields.ClusterRole, "rules"),
	reads.Watch(fields.RoleBinding, "subjects,roleRef"), reads.Watch(fields.ClusterRoleBinding, "subjects,roleRef"))

const accountPrefix = "system:serviceaccount:"

// Account is a ServiceAccount.
type Account struct{ Namespace, Name string }

func (a Account) String() string { return "ServiceAccount " + a.Namespace + "/" + a.Name }

// User is the name under which the account authenticates.
func (a Account) User() string { return accountPrefix + a.Namespace + ":" + a.Name }

// grant is a role as one binding gives it. An empty namespace stands for all.
type grant struct {
	namespace, role string
	rules           []rbacv1.PolicyRule
}

// Policy is the RBAC of one cluster.
type Policy struct {
	accounts map[Account][]grant
	groups   map[string][]grant
	sorted   []Account
	// Complete is false if a role or binding could not be read, so that a missing right proves nothing.
	Complete bool
}

type policyKey struct {
	cluster   string
	simulated bool
}

// Load reads a cluster's policy. In a preflight, it is the policy that the deletion would leave.
func Load(r *query.Reader, cluster string) *Policy { return load(r, cluster, r.Simulated()) }

// LoadActual reads a cluster's policy as it is now, also in a preflight.
func LoadActual(r *query.Reader, cluster string) *Policy { return load(r, cluster, false) }

func load(r *query.Reader, cluster string, simulated bool) *Policy {
	return query.Memo(r, policyKey{cluster, simulated}, func(r *query.Reader) *Policy {
		p := &Policy{accounts: map[Account][]grant{}, groups: map[string][]grant{}, Complete: true}
		all := map[object.Kind][]*object.Object{}
		for _, kind := range []object.Kind{fields.ClusterRole, fields.Role, fields.ClusterRoleBinding, fields.RoleBinding} {
			objects, complete := r.ListFull(object.Key{Cluster: cluster, Kind: kind})
			all[kind], p.Complete = objects, p.Complete && complete
		}
		for _, binding := range slices.Concat(all[fields.ClusterRoleBinding], all[fields.RoleBinding]) {
			p.bind(r, binding, simulated)
		}
		p.sorted = slices.SortedFunc(maps.Keys(p.accounts), func(a, b Account) int {
			return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
		})
		return p
	})
}

func (p *Policy) bind(r *query.Reader, o *object.Object, simulated bool) {
	binding := object.As[rbacv1.RoleBinding](o)
	key := o.Peer(fields.ClusterRole, "", binding.RoleRef.Name)
	if binding.RoleRef.Kind == fields.Role.Name {
		key = o.Peer(fields.Role, o.Namespace, binding.RoleRef.Name)
	}
	role, _ := r.Get(key)
	if role == nil || simulated && (r.WouldDelete(key) || r.WouldDelete(o.Key())) {
		return
	}
	given := grant{o.Namespace, role.Name, object.As[rbacv1.Role](role).Rules}
	for _, subject := range binding.Subjects {
		account := Account{cmp.Or(subject.Namespace, o.Namespace), subject.Name}
		switch user, isAccount := strings.CutPrefix(subject.Name, accountPrefix); {
		case subject.Kind == rbacv1.GroupKind:
			p.groups[subject.Name] = append(p.groups[subject.Name], given)
			continue
		case subject.Kind == rbacv1.UserKind && isAccount:
			account.Namespace, account.Name, _ = strings.Cut(user, ":")
		case subject.Kind != rbacv1.ServiceAccountKind:
			continue
		}
		p.accounts[account] = append(p.accounts[account], given)
	}
}

// Accounts returns the accounts that some binding names, in order. Callers must not change the result.
func (p *Policy) Accounts() []Account { return p.sorted }

func (p *Policy) grants(a Account) []grant {
	return slices.Concat(p.accounts[a], p.groups["system:serviceaccounts:"+a.Namespace], p.groups["system:serviceaccounts"], p.groups["system:authenticated"])
}

// Access is a request, less its verb. With no name, it needs a right over all objects of the resource.
type Access struct{ Group, Resource, Namespace, Name string }

// Allows reports whether the account may use at least one of the verbs.
func (p *Policy) Allows(a Account, access Access, verbs ...string) bool {
	var held []rbacv1.PolicyRule
	for _, g := range p.grants(a) {
		if g.namespace == "" || g.namespace == access.Namespace {
			held = append(held, g.rules...)
		}
	}
	wanted := rbacv1.PolicyRule{APIGroups: []string{access.Group}, Resources: []string{access.Resource}}
	if access.Name != "" {
		wanted.ResourceNames = []string{access.Name}
	}
	return slices.ContainsFunc(verbs, func(verb string) bool {
		wanted.Verbs = []string{verb}
		covered, _ := validation.Covers(held, []rbacv1.PolicyRule{wanted})
		return covered
	})
}

// WritesIn returns the namespaces in which the account may update some objects of a resource. An empty one stands for all.
func (p *Policy) WritesIn(a Account, group, resource string) (namespaces []string) {
	for _, g := range p.grants(a) {
		if slices.ContainsFunc(g.rules, func(rule rbacv1.PolicyRule) bool {
			return covers(rule.APIGroups, group) && covers(rule.Resources, resource) && covers(rule.Verbs, "update", "patch")
		}) {
			namespaces = append(namespaces, g.namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// NamesObjects reports whether any right of the account is limited to objects of certain names.
func (p *Policy) NamesObjects(a Account, resource string) bool {
	return slices.ContainsFunc(p.grants(a), func(g grant) bool {
		return slices.ContainsFunc(g.rules, func(rule rbacv1.PolicyRule) bool {
			return len(rule.ResourceNames) > 0 && covers(rule.Resources, resource)
		})
	})
}

func covers(listed []string, wanted ...string) bool {
	return slices.ContainsFunc(listed, func(entry string) bool { return entry == "*" || slices.Contains(wanted, entry) })
}

// Claim is how pointedly RBAC ties an account to a kind.
type Claim int

// The claims, weakest first. Blanket rights are those over every API group, or from the roles made for people.
const (
	NoClaim Claim = iota
	Blanket
	MayRead
	MayWrite
	// WritesStatus adds the status or the finalizers subresource by name, and Reconciles both.
	WritesStatus
	Reconciles
)

// ClaimOn returns the account's strongest claim, in any namespace, on a resource of a group that inGroup accepts.
// An empty resource stands for any.
func (p *Policy) ClaimOn(a Account, inGroup func(string) bool, resource string) Claim {
	best, status, finalizers := NoClaim, false, false
	for _, g := range p.accounts[a] {
		forPeople := slices.Contains([]string{"cluster-admin", "admin", "edit", "view"}, g.role)
		for _, rule := range g.rules {
			named, writes := slices.ContainsFunc(rule.APIGroups, inGroup) && !forPeople, covers(rule.Verbs, "update", "patch")
			if named && writes {
				status, finalizers = status || slices.Contains(rule.Resources, resource+"/status"), finalizers || slices.Contains(rule.Resources, resource+"/finalizers")
			}
			switch {
			case resource != "" && !covers(rule.Resources, resource):
			case named && writes:
				best = max(best, MayWrite)
			case named:
				best = max(best, MayRead)
			case slices.Contains(rule.APIGroups, "*") || slices.ContainsFunc(rule.APIGroups, inGroup):
				best = max(best, Blanket)
			}
		}
	}
	switch {
	case status && finalizers:
		return Reconciles
	case status || finalizers:
		return WritesStatus
	}
	return best
}
