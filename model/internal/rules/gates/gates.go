// Package gates says what blocks a request from the side: webhooks, policies, aggregated APIs and conversion.
package gates

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/admission"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// Reads are the fields of webhooks, policies, aggregated APIs and their backends.
var Reads = reads.All(workload.Reads,
	reads.Watch(fields.MutatingWebhooks, webhookFields...), reads.Watch(fields.ValidatingWebhooks, webhookFields...),
	reads.Watch(fields.Policy, "spec.matchConstraints,failurePolicy,paramKind", "spec.validations.message,expression"),
	reads.Watch(fields.PolicyBinding, "spec.policyName,matchResources,validationActions,paramRef"),
	reads.Watch(object.APIService, "spec.service,group,version"), reads.Watch(object.Service, "spec.type"),
	reads.Fields(object.CRD, "spec.versions.name,served,storage", "spec.conversion.strategy", "spec.conversion.webhook.clientConfig.service"),
	reads.Fields(fields.EndpointSlice, "endpoints.conditions"), reads.Fields(fields.Endpoints, "subsets.addresses.ip"))

var webhookFields = []string{"webhooks.name,rules,failurePolicy,matchPolicy,namespaceSelector,objectSelector,matchConditions", "webhooks.clientConfig.service"}

// The operations that a deletion needs: the delete itself, and the update that drops a finalizer.
const (
	Delete = admissionv1.Delete
	Update = admissionv1.Update
)

// Verdict is what admission would do to a request.
type Verdict struct {
	// Blocks are shown to refuse it, and Suspects may, since CEL is not evaluated.
	Blocks, Suspects []finding.Finding
	// Asked names the webhooks that have a backend and must allow it. The API keeps no record of their answers.
	Asked []string
}

// AddTo gives a result what admission would do to a request that its object needs.
func (v Verdict) AddTo(r *rule.Result) {
	r.Causes, r.Fallbacks = appendNew(r.Causes, v.Blocks), appendNew(r.Fallbacks, v.Suspects)
}

// appendNew keeps one webhook from being listed for each of thousands of objects.
func appendNew(known, more []finding.Finding) []finding.Finding {
	for _, f := range more {
		if !slices.ContainsFunc(known, func(other finding.Finding) bool { return other.ID() == f.ID() }) {
			known = append(known, f)
		}
	}
	return known
}

// AwaitRemoval is for an object that someone else has to delete. If that has not happened, admission may be why.
func AwaitRemoval(c *rule.Context, r *rule.Result, o *object.Object, what string) {
	if c.Deleting(o) {
		r.WaitFor(o, what)
		return
	}
	verdict := Check(c.Reader, o, Delete, "")
	if verdict.AddTo(r); len(verdict.Blocks) == 0 && len(r.Notes) < rule.MaxNotes {
		r.Note("%s is not being deleted yet", o)
	}
}

// gates are the hooks and policies that a request may meet, whatever its object.
type gates struct {
	hooks              []admission.Hook
	policies, bindings []*object.Object
}

// Check matches a request as the API server does.
func Check(r *query.Reader, o *object.Object, operation admissionv1.OperationType, subresource string) (verdict Verdict) {
	if o.Type.Group == fields.Policy.Group { // admission cannot lock out its own repair
		return verdict
	}
	t := admission.Request{Of: o.Type, Operation: operation, Subresource: subresource}
	ahead := query.Memo(r, t, func(r *query.Reader) (ahead gates) {
		ahead.hooks = slices.DeleteFunc(admission.Hooks(r, o.Type.Cluster), func(h admission.Hook) bool {
			return !h.FailsClosed() || !h.Sees(r, t)
		})
		ahead.policies, _ = r.ListFull(o.Peer(fields.Policy, "", ""))
		ahead.bindings, _ = r.ListFull(o.Peer(fields.PolicyBinding, "", ""))
		return ahead
	})
	for _, h := range ahead.hooks {
		matched := admission.Selects(r, o, h.NamespaceSelector, h.ObjectSelector)
		if matched == admission.No {
			continue
		}
		cause, dead := deadHook(r, h)
		if !dead {
			if h.ClientConfig.Service == nil && o.Deletion != nil {
				verdict.Suspects = append(verdict.Suspects, unseen(r, h, t))
			}
			verdict.Asked = append(verdict.Asked, h.Name)
			continue
		}
		cause = cause.Amend(func(text *finding.Text) {
			text.Evidence = slices.Insert(text.Evidence, 0, fmt.Sprintf("Webhook %s matches %s of %s and fails closed", h.Name, operation, o.Type.Resource))
		})
		if matched == admission.Yes && len(h.MatchConditions) == 0 {
			verdict.Blocks = append(verdict.Blocks, cause)
			continue
		}
		verdict.Suspects = append(verdict.Suspects, cause.AtMost(answer.Possible).WithEvidence("Its match conditions or selectors could not be evaluated, and may exempt the object"))
	}
	for _, policy := range ahead.policies {
		spec := object.As[admissionv1.ValidatingAdmissionPolicy](policy).Spec
		if spec.MatchConstraints == nil || t.Constrained(r, o, spec.MatchConstraints) == admission.No {
			continue
		}
		for _, binding := range ahead.bindings {
			bound := object.As[admissionv1.ValidatingAdmissionPolicyBinding](binding).Spec
			if bound.PolicyName == policy.Name && slices.Contains(bound.ValidationActions, admissionv1.Deny) && t.Constrained(r, o, bound.MatchResources) != admission.No {
				verdict.Suspects = append(verdict.Suspects, mayDeny(r, policy, binding, t))
				break
			}
		}
	}
	return verdict
}

type hookKey struct {
	config *object.Object
	index  int
}

func deadHook(r *query.Reader, h admission.Hook) (finding.Finding, bool) {
	cause := query.Memo(r, hookKey{h.Config, h.Index}, func(r *query.Reader) *finding.Finding {
		backend := backendOf(r, h.Config, h.ClientConfig.Service)
		if !backend.dead {
			return nil
		}
		cause := unavailable(h, backend)
		return &cause
	})
	if cause == nil {
		return finding.Finding{}, false
	}
	return *cause, true
}

func unavailable(h admission.Hook, backend backend) finding.Finding {
	return finding.Finding{
		Code: answer.WebhookUnavailable, Object: answer.RefTo(h.Config), Discriminator: h.Name, Confidence: answer.Certain,
		Title: "Webhook " + h.Config.Name + " is unavailable", Detail: "has no backend",
		Text: func() finding.Text {
			failOpen := action.Step{Text: "Let the webhook fail open", OnlyIf: "its backend cannot be brought back soon", Affects: "every request that it matches passes unchecked"}
			if h.Index != unknownIndex {
				path := []answer.PathElement{{Field: "webhooks", Name: h.Name}, {Field: "failurePolicy"}}
				failOpen.Action = action.Temporary(action.Patch(answer.RefTo(h.Config), action.Set(path, admissionv1.Ignore, admissionv1.Fail)))
			}
			return finding.Text{
				Summary:  fmt.Sprintf("Webhook %s fails closed and has no working backend, so every request that it matches is refused.", h.Name),
				Evidence: backend.evidence, Next: append(slices.Clone(backend.next), failOpen),
			}
		},
	}
}

// unseen is the finding for a webhook that is called by URL, and so cannot be ruled out.
func unseen(r *query.Reader, h admission.Hook, t admission.Request) finding.Finding {
	cause := unavailable(h, backendOf(r, h.Config, nil))
	cause.Confidence, cause.Title, cause.Detail = answer.Possible, "Webhook "+h.Config.Name+" may be unavailable", "is called by URL"
	return cause.Amend(func(text *finding.Text) {
		text.Summary = fmt.Sprintf("Webhook %s fails closed on %s of %s, and the API does not show whether it answers.", h.Name, t.Operation, t.Of.Resource)
		text.Next = slices.Insert(text.Next, 0, action.Step{Text: "Check that the API server can reach its URL", Command: action.Kubectl(h.Config.Key(), "get", "-o", "yaml")})
	})
}

// DeadHooks returns the cause, if a webhook of the configuration would block a deletion. In a preflight every webhook counts.
func DeadHooks(r *query.Reader, config *object.Object) (causes []finding.Finding) {
	for _, h := range admission.HooksOf(config) {
		if !r.Hypothetical() && (!h.FailsClosed() || !h.SeesDeletions()) {
			continue
		}
		switch cause, dead := deadHook(r, h); {
		case !dead:
		case !r.Hypothetical():
			return []finding.Finding{cause.WithFirstEvidence("It matches deletes or updates, so it will block the next deletion that it sees")}
		case h.FailsClosed():
			causes = append(causes, foreseen(r, cause, "Webhook "+h.Name+" fails closed, so every request that it matches would be refused."))
		default:
			causes = append(causes, foreseen(r, cause, "Webhook "+h.Name+" fails open, so every request that it matches would pass unchecked."))
		}
	}
	return causes
}

// Reaches reports whether a dead webhook of the configuration matches the deletion of the namespace, or of a kind that it holds.
func Reaches(r *query.Reader, config *object.Object, namespace string) bool {
	subject, _ := r.Get(config.Peer(object.Namespace, "", namespace))
	return slices.ContainsFunc(admission.HooksOf(config), func(h admission.Hook) bool {
		_, dead := deadHook(r, h)
		if !dead || !h.FailsClosed() || subject != nil && admission.Selects(r, subject, h.NamespaceSelector, nil) == admission.No {
			return false
		}
		return slices.ContainsFunc(r.Types(config.Type.Cluster), func(t *object.Type) bool {
			matched := h.Sees(r, admission.Request{Of: t, Operation: Delete}) || h.Sees(r, admission.Request{Of: t, Operation: Update})
			if !matched || !t.Namespaced {
				return matched && t.Kind == object.Namespace
			}
			objects, complete := r.List(config.Peer(t.Kind, namespace, ""))
			return len(objects) > 0 || !complete
		})
	})
}
