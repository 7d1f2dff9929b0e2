// Package admission works out which webhooks and policies a request meets, as the API server does.
package admission

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// Hook is one webhook of a configuration. Both sorts of configuration have the fields that matter here.
type Hook struct {
	admissionv1.ValidatingWebhook
	Config *object.Object
	Index  int
}

// FailsClosed reports whether a request is refused while the webhook does not answer.
func (h Hook) FailsClosed() bool {
	return h.FailurePolicy == nil || *h.FailurePolicy == admissionv1.Fail
}

// SeesDeletions reports whether any rule matches a request that a deletion needs.
func (h Hook) SeesDeletions() bool {
	return slices.ContainsFunc(h.Rules, func(rule admissionv1.RuleWithOperations) bool {
		return has(rule.Operations, admissionv1.Delete) || has(rule.Operations, admissionv1.Update)
	})
}

// Sees reports whether any rule matches the request, whatever its object.
func (h Hook) Sees(r *query.Reader, t Request) bool {
	return slices.ContainsFunc(h.Rules, func(rule admissionv1.RuleWithOperations) bool { return t.matches(r, rule, h.MatchPolicy) })
}

// HooksOf returns the webhooks of a configuration, which must have its body.
func HooksOf(config *object.Object) (hooks []Hook) {
	for i, webhook := range object.As[admissionv1.ValidatingWebhookConfiguration](config).Webhooks {
		hooks = append(hooks, Hook{webhook, config, i})
	}
	return hooks
}

// Hooks returns those of a cluster, the mutating ones first.
func Hooks(r *query.Reader, cluster string) (hooks []Hook) {
	for _, kind := range []object.Kind{fields.MutatingWebhooks, fields.ValidatingWebhooks} {
		configs, _ := r.ListFull(object.Key{Cluster: cluster, Kind: kind})
		for _, config := range configs {
			hooks = append(hooks, HooksOf(config)...)
		}
	}
	return hooks
}
