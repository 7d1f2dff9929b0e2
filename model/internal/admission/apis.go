package admission

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/object"
)

type crdVersion struct{ Name string }

type crdBody struct {
	Spec struct {
		Versions   []crdVersion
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

// CRDOf names the CRD that would define a type.
func CRDOf(t *object.Type) object.Key {
	return object.Key{Cluster: t.Cluster, Kind: object.CRD, Name: t.Resource + "." + t.Group}
}

// DeadAPI returns the cause, if an aggregated API is unavailable.
func (g Gate) DeadAPI(api *object.Object) (answer.Cause, bool) {
	available, service := fields.Condition(api, "Available"), object.As[apiServiceBody](api).Spec.Service
	if service == nil {
		return answer.Cause{}, false
	}
	evidence := fields.Describe(available)
	if g.Doomed(api.Peer(object.Service, service.Namespace, service.Name)) && !g.Doomed(api.Key()) {
		evidence = "It would be left without its backend"
	} else if available.Status != "False" {
		return answer.Cause{}, false
	}
	return g.apiUnavailable(api.Key(), evidence, g.backendOf(api, service)), true
}

func (g Gate) apiUnavailable(api object.Key, evidence string, backend backend) answer.Cause {
	backup := "apiservice-backup.yaml"
	return answer.Cause{
		Code: answer.APIServiceUnavailable, Object: g.Ref(api), Confidence: answer.Certain, Evidence: append([]string{evidence}, backend.evidence...),
		Title: "API " + api.Name + " is unavailable", Detail: "Available=False",
		Summary: api.String() + " is unavailable. Discovery fails, and no namespace can finish deleting until it works.",
		Next: append(slices.Clone(backend.next), answer.Step{
			Text: "Remove the APIService, after saving it", OnlyIf: "its backend was uninstalled for good",
			Affects: "its API disappears, and every waiting namespace goes without that API being emptied",
			Command: g.Commands.On(api, "get", "-o", "yaml") + " > " + backup + " && " + g.Commands.On(api, "delete"),
			Undo:    g.Commands.Kubectl(api, "create", "-f", backup),
		}),
	}
}

// FailsToConvert returns the error, if the source could not list a kind because its conversion webhook failed.
func FailsToConvert(r *look.Reader, t *object.Type, namespace string) string {
	for _, coverage := range r.Store().Covering(object.Key{Cluster: t.Cluster, Kind: t.Kind, Namespace: namespace}) {
		if strings.Contains(coverage.Message, "conversion webhook") {
			return coverage.Message
		}
	}
	return ""
}

// Unconvertible returns the cause, if a kind fails to convert.
func (g Gate) Unconvertible(t *object.Type, namespace string) (answer.Cause, bool) {
	if message := FailsToConvert(g.Reader, t, namespace); message != "" {
		return g.conversionFails(CRDOf(t), message)
	}
	return answer.Cause{}, false
}

func (g Gate) conversionFails(key object.Key, evidence string) (answer.Cause, bool) {
	cause := answer.Cause{
		Code: answer.ConversionWebhookUnavailable, Object: g.Ref(key), Confidence: answer.Certain, Evidence: []string{evidence},
		Title: "Conversion of " + key.Name + " fails", Detail: "its conversion webhook fails",
		Summary: "The conversion webhook of " + key.Name + " fails, so its objects can be neither listed nor deleted.",
	}
	crd, presence := g.Whole(key)
	if presence == answer.Absent || crd != nil && object.As[crdBody](crd).Spec.Conversion.Strategy != "Webhook" {
		return cause, false // mended since the error was written
	}
	if crd != nil {
		backend := g.backendOf(crd, object.As[crdBody](crd).Spec.Conversion.Webhook.ClientConfig.Service)
		cause.Evidence, cause.Next = append(cause.Evidence, backend.evidence...), slices.Clone(backend.next)
	}
	cause.Next = append(cause.Next, answer.Step{
		Text: "Switch conversion off", OnlyIf: "the operator is gone for good and all objects of this kind are to be deleted",
		Affects: "every object of the kind is served unconverted, and a write may lose fields",
		Command: g.Commands.Set(key, "spec.conversion", `{"strategy":"None","webhook":null}`), Undo: "apply the original CRD again",
	})
	return cause, true
}
