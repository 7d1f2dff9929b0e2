package gates

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/admission"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

func mayDeny(r *query.Reader, policy, binding *object.Object, t admission.Request) finding.Finding {
	cause := deniedByPolicy(r, policy.Key(), binding.Name, fmt.Sprintf("It judges %s of %s; holdup does not evaluate CEL, and no denial is on record", t.Operation, t.Of.Resource))
	cause.Confidence, cause.Title, cause.Detail = answer.Possible, "Policy "+policy.Name+" may refuse", "may refuse the request"
	return cause.Amend(func(text *finding.Text) {
		text.Summary = policy.String() + " may refuse the request that the deletion needs."
		for _, validation := range object.As[admissionv1.ValidatingAdmissionPolicy](policy).Spec.Validations {
			text.Evidence = append(text.Evidence, fmt.Sprintf("It requires %s (%s)", validation.Expression, validation.Message))
		}
	})
}

// The API server's words for a policy or a binding that cannot be evaluated. It then denies whatever validationActions says.
const (
	lacksParameter = "no params found for policy binding"
	misconfigured  = "failed to configure"
)

func deniedByPolicy(r *query.Reader, policy object.Key, bindingName, evidence string) finding.Finding {
	cause := denied(r, policy, bindingName, evidence)
	// Without the binding there is no undo, and so no step. That takes nothing from the denial.
	binding, _ := r.Fork().GetFull(object.Key{Cluster: policy.Cluster, Kind: fields.PolicyBinding, Name: bindingName})
	return cause.Amend(func(text *finding.Text) {
		step := action.Step{OnlyIf: "the owner of the policy agrees", Affects: "every request that this binding covers"}
		switch {
		case binding == nil:
			return
		case strings.Contains(evidence, lacksParameter):
			text.Next[0].Text = "Restore the parameter object that the binding's paramRef names; it cannot be created in a terminating namespace"
			text.Next[0].Command = action.Kubectl(binding.Key(), "get", "-o", "yaml")
			step.Text = "Let the binding allow requests that have no parameter, for now"
			step.Action = action.Patch(answer.RefTo(binding), action.Set(action.Path("spec.paramRef.parameterNotFoundAction"), admissionv1.AllowAction, admissionv1.DenyAction))
		case strings.Contains(evidence, misconfigured):
			text.Next[0].Text = "Fix the policy or its binding, which the API server cannot evaluate"
			return
		default:
			// Deny and Warn exclude each other, and Audit stays.
			actions := slices.Clone(object.As[admissionv1.ValidatingAdmissionPolicyBinding](binding).Spec.ValidationActions)
			actions = slices.Insert(slices.DeleteFunc(actions, func(a admissionv1.ValidationAction) bool { return a != admissionv1.Audit }), 0, admissionv1.Warn)
			step.Text, step.Action = "Let the binding warn instead of deny, for now", action.SetField(binding, "spec.validationActions", actions)
		}
		step.Action.Temporary = true
		text.Next = append(text.Next, step)
	})
}

// stillDenies reports whether a binding would deny again, as it did in this error.
func stillDenies(r *query.Reader, cluster, name, text string) bool {
	key := object.Key{Cluster: cluster, Kind: fields.PolicyBinding, Name: name}
	binding, _ := r.GetFull(key)
	switch {
	case binding == nil:
		return mayExist(r, key)
	case strings.Contains(text, lacksParameter):
		return fields.Text(binding, "spec.paramRef.parameterNotFoundAction") != string(admissionv1.AllowAction)
	}
	return strings.Contains(text, misconfigured) || strings.Contains(fields.Text(binding, "spec.validationActions"), string(admissionv1.Deny))
}

var denialReason = regexp.MustCompile(`denied (?:the )?request(: [^\n]{1,200})`)

// denied is the finding for a recorded denial. Which is the webhook or the binding.
func denied(r *query.Reader, by object.Key, which, evidence string) finding.Finding {
	return finding.Finding{
		Code: answer.AdmissionDenied, Object: r.Ref(by), Discriminator: which, Confidence: answer.Certain,
		Title: "Request denied by " + by.Name, Detail: "refuses the request",
		Text: func() finding.Text {
			reason := "."
			if m := denialReason.FindStringSubmatch(evidence); m != nil {
				reason = m[1]
			}
			return finding.Text{
				Summary: by.String() + " refuses a request that it needs" + reason, Evidence: []string{evidence},
				Next: []action.Step{{Text: "Meet the rule that it names, or ask its owner for an exception", Command: action.Kubectl(by, "get", "-o", "yaml")}},
			}
		},
	}
}
