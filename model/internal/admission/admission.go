// Package admission finds what blocks a request from the side: webhooks, policies, aggregated APIs and conversion.
package admission

import (
	"fmt"
	"regexp"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/advice"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/object"
)

// Gate judges requests to one diagnosis's clusters.
type Gate struct {
	*look.Reader
	Commands advice.Commands
}

// The operations that a deletion needs: the delete itself, and the update that drops a finalizer.
const (
	Delete = admissionv1.Delete
	Update = admissionv1.Update
)

// Verdict is what admission would do to a request.
type Verdict struct {
	// Blocks are shown to refuse it, and Suspects may, since CEL is not evaluated.
	Blocks, Suspects []answer.Cause
}

// hook is one webhook of a configuration. Both sorts of configuration have the fields that matter here.
type hook struct {
	admissionv1.ValidatingWebhook
	config *object.Object
	index  int
}

func (h hook) failsClosed() bool {
	return h.FailurePolicy == nil || *h.FailurePolicy == admissionv1.Fail
}

// seesDeletions reports whether any rule matches a request that a deletion needs.
func (h hook) seesDeletions() bool {
	return slices.ContainsFunc(h.Rules, func(rule admissionv1.RuleWithOperations) bool {
		return has(rule.Operations, Delete) || has(rule.Operations, Update)
	})
}

func hooksOf(config *object.Object) []hook {
	var hooks []hook
	for i, webhook := range object.As[admissionv1.ValidatingWebhookConfiguration](config).Webhooks {
		hooks = append(hooks, hook{webhook, config, i})
	}
	return hooks
}

func allHooks(r *look.Reader, cluster string) []hook {
	var hooks []hook
	for _, kind := range []object.Kind{fields.MutatingWebhooks, fields.ValidatingWebhooks} {
		configs, _ := r.ListWhole(object.Key{Cluster: cluster, Kind: kind})
		for _, config := range configs {
			hooks = append(hooks, hooksOf(config)...)
		}
	}
	return hooks
}

// gates are the hooks and policies that a request may meet, whatever its object.
type gates struct {
	hooks              []hook
	policies, bindings []*object.Object
}

// Check matches a request as the API server does.
func (g Gate) Check(o *object.Object, operation admissionv1.OperationType, subresource string) (verdict Verdict) {
	if o.Type.Group == fields.Policy.Group { // admission cannot lock out its own repair
		return verdict
	}
	t := target{o.Type, operation, subresource}
	ahead := look.Memo(g.Reader, t, func(r *look.Reader) (ahead gates) {
		ahead.hooks = slices.DeleteFunc(allHooks(r, o.Type.Cluster), func(h hook) bool {
			return !h.failsClosed() || !slices.ContainsFunc(h.Rules, func(rule admissionv1.RuleWithOperations) bool { return t.matches(r, rule, h.MatchPolicy) })
		})
		ahead.policies, _ = r.ListWhole(o.Peer(fields.Policy, "", ""))
		ahead.bindings, _ = r.ListWhole(o.Peer(fields.PolicyBinding, "", ""))
		return ahead
	})
	for _, h := range ahead.hooks {
		matched := selects(g.Reader, o, h.NamespaceSelector, h.ObjectSelector)
		if matched == no {
			continue
		}
		cause, dead := g.deadHook(h)
		if !dead {
			continue
		}
		cause.Evidence = append([]string{fmt.Sprintf("Webhook %s matches %s of %s and fails closed", h.Name, operation, o.Type.Resource)}, cause.Evidence...)
		if matched == yes && len(h.MatchConditions) == 0 {
			verdict.Blocks = append(verdict.Blocks, cause)
			continue
		}
		cause.Confidence = answer.Possible
		cause.Evidence = append(cause.Evidence, "Its match conditions or selectors could not be evaluated, and may exempt the object")
		verdict.Suspects = append(verdict.Suspects, cause)
	}
	for _, policy := range ahead.policies {
		spec := object.As[admissionv1.ValidatingAdmissionPolicy](policy).Spec
		if spec.MatchConstraints == nil || t.constrained(g.Reader, o, spec.MatchConstraints) == no {
			continue
		}
		for _, binding := range ahead.bindings {
			bound := object.As[admissionv1.ValidatingAdmissionPolicyBinding](binding).Spec
			if bound.PolicyName == policy.Name && slices.Contains(bound.ValidationActions, admissionv1.Deny) && t.constrained(g.Reader, o, bound.MatchResources) != no {
				verdict.Suspects = append(verdict.Suspects, g.mayDeny(policy, binding, t))
				break
			}
		}
	}
	return verdict
}

func (g Gate) mayDeny(policy, binding *object.Object, t target) answer.Cause {
	cause := g.deniedByPolicy(policy.Key(), binding.Name, fmt.Sprintf("It judges %s of %s; holdup does not evaluate CEL, and no denial is on record", t.operation, t.of.Resource))
	cause.Confidence, cause.Detail = answer.Possible, "may refuse the request"
	cause.Title, cause.Summary = "Policy "+policy.Name+" may refuse", policy.String()+" may refuse the request that the deletion needs."
	for _, validation := range object.As[admissionv1.ValidatingAdmissionPolicy](policy).Spec.Validations {
		cause.Evidence = append(cause.Evidence, fmt.Sprintf("It requires %s (%s)", validation.Expression, validation.Message))
	}
	return cause
}

func (g Gate) deniedByPolicy(policy object.Key, binding, evidence string) answer.Cause {
	cause := g.denied(policy, evidence)
	if binding != "" {
		key := object.Key{Cluster: policy.Cluster, Kind: fields.PolicyBinding, Name: binding}
		cause.Next = append(cause.Next, answer.Step{
			Text: "Let the binding warn instead of deny until the deletion is done", OnlyIf: "the owner of the policy agrees",
			Affects: "every request that this binding covers", Command: g.Commands.Set(key, "spec.validationActions", `["Warn"]`),
			Undo: g.Commands.Set(key, "spec.validationActions", `["Deny"]`),
		})
	}
	return cause
}

var denialReason = regexp.MustCompile(`denied (?:the )?request(: [^\n]{1,200})`)

func (g Gate) denied(by object.Key, evidence string) answer.Cause {
	reason := "."
	if m := denialReason.FindStringSubmatch(evidence); m != nil {
		reason = m[1]
	}
	return answer.Cause{
		Code: answer.AdmissionDenied, Object: g.Ref(by), Confidence: answer.Certain, Evidence: []string{evidence},
		Title: "Admission by " + by.Name + " refuses", Detail: "refuses the request",
		Summary: by.String() + " refuses the request that the deletion needs" + reason,
		Next:    []answer.Step{{Text: "Meet the rule that it names, or ask its owner for an exception", Command: g.Commands.On(by, "get", "-o", "yaml")}},
	}
}

type hookKey struct {
	config *object.Object
	index  int
}

func (g Gate) deadHook(h hook) (answer.Cause, bool) {
	cause := look.Memo(g.Reader, hookKey{h.config, h.index}, func(r *look.Reader) *answer.Cause {
		backend := Gate{r, g.Commands}.backendOf(h.config, h.ClientConfig.Service)
		if !backend.dead {
			return nil
		}
		cause := g.unavailable(h, backend)
		return &cause
	})
	if cause == nil {
		return answer.Cause{}, false
	}
	return *cause, true
}

func (g Gate) unavailable(h hook, backend backend) answer.Cause {
	setPolicy := func(policy admissionv1.FailurePolicyType) string {
		return g.Commands.On(h.config.Key(), "patch", "--type=json", "-p", fmt.Sprintf(`[{"op":"replace","path":"/webhooks/%d/failurePolicy","value":"%s"}]`, h.index, policy))
	}
	cause := answer.Cause{
		Code: answer.WebhookUnavailable, Object: answer.RefTo(h.config), Confidence: answer.Certain, Evidence: backend.evidence,
		Title: "Webhook " + h.config.Name + " is unavailable", Detail: "has no backend",
		Summary: fmt.Sprintf("Webhook %s fails closed and has no working backend, so every request that it matches is refused.", h.Name),
		Next:    slices.Clone(backend.next),
	}
	failOpen := answer.Step{Text: "Let the webhook fail open", OnlyIf: "its backend cannot be brought back soon", Affects: "every request that it matches passes unchecked"}
	if h.index != unknownIndex {
		failOpen.Command, failOpen.Undo = setPolicy(admissionv1.Ignore), setPolicy(admissionv1.Fail)
	}
	cause.Next = append(cause.Next, failOpen)
	return cause
}

// DeadHooks returns the cause, if a webhook of the configuration would block a deletion.
func (g Gate) DeadHooks(config *object.Object) (answer.Cause, bool) {
	for _, h := range hooksOf(config) {
		if h.failsClosed() && h.seesDeletions() {
			if cause, dead := g.deadHook(h); dead {
				return cause, true
			}
		}
	}
	return answer.Cause{}, false
}
