package admission

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// Match is three-valued, because labels may be unreadable and CEL is not evaluated.
type Match int

// The values of a Match.
const (
	No Match = iota
	Maybe
	Yes
)

// Request is a request, less its object.
type Request struct {
	Of          *object.Type
	Operation   admissionv1.OperationType
	Subresource string
}

func has[T ~string](listed []T, wanted T) bool {
	return slices.Contains(listed, "*") || slices.Contains(listed, wanted)
}

func (t Request) matches(r *query.Reader, rule admissionv1.RuleWithOperations, policy *admissionv1.MatchPolicyType) bool {
	if !has(rule.Operations, t.Operation) || !has(rule.APIGroups, t.Of.Group) || !slices.ContainsFunc(rule.Resources, t.matchesResource) {
		return false
	}
	if scope := rule.Scope; scope != nil && *scope != admissionv1.AllScopes && (*scope == admissionv1.NamespacedScope) != t.Of.Namespaced {
		return false
	}
	if has(rule.APIVersions, t.Of.Version) {
		return true
	}
	return (policy == nil || *policy == admissionv1.Equivalent) && servesAny(r, t.Of, rule.APIVersions)
}

func (t Request) matchesResource(pattern string) bool {
	resource, subresource, _ := strings.Cut(pattern, "/")
	return (resource == "*" || resource == t.Of.Resource) && (subresource == "*" || subresource == t.Subresource)
}

// servesAny reports whether a kind has one of the versions, to which the server would convert the request.
func servesAny(r *query.Reader, t *object.Type, versions []string) bool {
	if t.BuiltIn() { // of these, only the autoscaler has two lasting versions
		return t.Group == "autoscaling" && (slices.Contains(versions, "v1") || slices.Contains(versions, "v2"))
	}
	crd, _ := r.GetFull(t.CRD())
	if crd == nil {
		return true
	}
	return slices.ContainsFunc(fields.Get(crd, "spec.versions.#.name").Array(), func(name gjson.Result) bool { return slices.Contains(versions, name.Str) })
}

// Selects applies the two selectors. A Namespace is tested on its own labels, and other cluster-scoped objects pass.
func Selects(r *query.Reader, o *object.Object, namespaces, objects *metav1.LabelSelector) Match {
	if !empty(objects) && !relation.Selector(objects).Matches(o.Labels) {
		return No
	}
	namespace := o
	switch {
	case empty(namespaces), o.Namespace == "" && o.Type.Kind != object.Namespace:
		return Yes
	case o.Namespace != "":
		if namespace, _ = r.Get(o.Peer(object.Namespace, "", o.Namespace)); namespace == nil {
			return Maybe
		}
	}
	if relation.Selector(namespaces).Matches(namespace.Labels) {
		return Yes
	}
	return No
}

func empty(s *metav1.LabelSelector) bool {
	return s == nil || len(s.MatchLabels)+len(s.MatchExpressions) == 0
}

// Constrained applies a policy's or a binding's constraints. A binding with no rules takes all that its policy does.
func (t Request) Constrained(r *query.Reader, o *object.Object, constraints *admissionv1.MatchResources) Match {
	if constraints == nil {
		return Yes
	}
	named := func(rule admissionv1.NamedRuleWithOperations) bool {
		return (len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, o.Name)) && t.matches(r, rule.RuleWithOperations, constraints.MatchPolicy)
	}
	if slices.ContainsFunc(constraints.ExcludeResourceRules, named) || len(constraints.ResourceRules) > 0 && !slices.ContainsFunc(constraints.ResourceRules, named) {
		return No
	}
	return Selects(r, o, constraints.NamespaceSelector, constraints.ObjectSelector)
}
