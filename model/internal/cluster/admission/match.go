package admission

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// match is three-valued, because labels may be unreadable and CEL is not evaluated.
type match int

const (
	no match = iota
	maybe
	yes
)

// target is a request, less its object.
type target struct {
	of          *object.Type
	operation   admissionv1.OperationType
	subresource string
}

func has[T ~string](listed []T, wanted T) bool {
	return slices.Contains(listed, "*") || slices.Contains(listed, wanted)
}

func (t target) matches(r *query.Reader, rule admissionv1.RuleWithOperations, policy *admissionv1.MatchPolicyType) bool {
	if !has(rule.Operations, t.operation) || !has(rule.APIGroups, t.of.Group) || !slices.ContainsFunc(rule.Resources, t.matchesResource) {
		return false
	}
	if scope := rule.Scope; scope != nil && *scope != admissionv1.AllScopes && (*scope == admissionv1.NamespacedScope) != t.of.Namespaced {
		return false
	}
	if has(rule.APIVersions, t.of.Version) {
		return true
	}
	return (policy == nil || *policy == admissionv1.Equivalent) && servesAny(r, t.of, rule.APIVersions)
}

func (t target) matchesResource(pattern string) bool {
	resource, subresource, _ := strings.Cut(pattern, "/")
	return (resource == "*" || resource == t.of.Resource) && (subresource == "*" || subresource == t.subresource)
}

// servesAny reports whether a kind has one of the versions, to which the server would convert the request.
func servesAny(r *query.Reader, t *object.Type, versions []string) bool {
	if t.BuiltIn() { // of these, only the autoscaler has two lasting versions
		return t.Group == "autoscaling" && (slices.Contains(versions, "v1") || slices.Contains(versions, "v2"))
	}
	crd, _ := r.GetFull(CRDOf(t))
	if crd == nil {
		return true
	}
	return slices.ContainsFunc(object.As[crdBody](crd).Spec.Versions, func(v crdVersion) bool { return slices.Contains(versions, v.Name) })
}

// selects applies the two selectors. A Namespace is tested on its own labels, and other cluster-scoped objects pass.
func selects(r *query.Reader, o *object.Object, namespaces, objects *metav1.LabelSelector) match {
	if !empty(objects) && !relation.Selector(objects).Matches(o.Labels) {
		return no
	}
	namespace := o
	switch {
	case empty(namespaces), o.Namespace == "" && o.Type.Kind != object.Namespace:
		return yes
	case o.Namespace != "":
		if namespace, _ = r.Get(o.Peer(object.Namespace, "", o.Namespace)); namespace == nil {
			return maybe
		}
	}
	if relation.Selector(namespaces).Matches(namespace.Labels) {
		return yes
	}
	return no
}

func empty(s *metav1.LabelSelector) bool {
	return s == nil || len(s.MatchLabels)+len(s.MatchExpressions) == 0
}

// constrained applies a policy's or a binding's constraints. A binding with no rules takes all that its policy does.
func (t target) constrained(r *query.Reader, o *object.Object, constraints *admissionv1.MatchResources) match {
	if constraints == nil {
		return yes
	}
	named := func(rule admissionv1.NamedRuleWithOperations) bool {
		return (len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, o.Name)) && t.matches(r, rule.RuleWithOperations, constraints.MatchPolicy)
	}
	if slices.ContainsFunc(constraints.ExcludeResourceRules, named) || len(constraints.ResourceRules) > 0 && !slices.ContainsFunc(constraints.ResourceRules, named) {
		return no
	}
	return selects(r, o, constraints.NamespaceSelector, constraints.ObjectSelector)
}
