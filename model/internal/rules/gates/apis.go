package gates

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

type crdBody struct {
	Spec struct {
		Conversion struct {
			Strategy string
			Webhook  struct {
				ClientConfig admissionv1.WebhookClientConfig
			}
		}
	}
}

type apiServiceBody struct {
	Spec struct{ Service *admissionv1.ServiceReference }
}

// DeadAPI returns the cause, if an aggregated API is unavailable.
func DeadAPI(r *query.Reader, api *object.Object) (finding.Finding, bool) {
	available, service := fields.Condition(api, "Available"), object.As[apiServiceBody](api).Spec.Service
	if service == nil {
		return finding.Finding{}, false
	}
	evidence := fields.Describe(available)
	switch {
	case r.WouldDelete(api.Peer(object.Service, service.Namespace, service.Name)) && !r.WouldDelete(api.Key()):
		evidence = "It would be left without its backend"
	case r.Hypothetical() && backendOf(r, api, service).dead:
		return foreseen(r, apiUnavailable(r, api.Key(), "It is an aggregated API", backendOf(r, api, service)), "Discovery would fail, and no namespace could finish deleting."), true
	case available.Status != "False":
		return finding.Finding{}, false
	}
	return apiUnavailable(r, api.Key(), evidence, backendOf(r, api, service).given(r, available.Message)), true
}

func apiUnavailable(r *query.Reader, key object.Key, evidence string, backend backend) finding.Finding {
	api := r.Ref(key)
	return finding.Finding{
		Code: answer.APIServiceUnavailable, Object: api, Confidence: answer.Certain, Title: "API " + api.Name + " is unavailable", Detail: "Available=False",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  api.String() + " is unavailable. Discovery fails, and no namespace can finish deleting until it works.",
				Evidence: append([]string{evidence}, backend.evidence...),
				Next: append(slices.Clone(backend.next), action.Step{
					Text: "Remove the APIService, after saving it", OnlyIf: "its backend was permanently uninstalled",
					Affects: "its API disappears, and every waiting namespace goes without that API being emptied",
					Action:  &answer.Action{Verb: answer.Delete, Object: api, Restorable: true},
				}),
			}
		},
	}
}
