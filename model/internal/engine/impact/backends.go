package impact

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// permanentlyLost reports whether a Pod goes and no other runs in its place.
func (a *Analysis) permanentlyLost(pod *object.Object) bool {
	return a.goes(pod.Key()) && (a.unplaced[pod] || !a.replaced(pod))
}

// findEmptiedServices looks for Services that stay, and lose every Pod that they select.
func (a *Analysis) findEmptiedServices() {
	seen := map[string]bool{}
	for _, m := range a.members {
		if m.Type.Kind != object.Pod || seen[m.Namespace] || m.Type.Cluster != a.cluster() || a.goes(m.Peer(object.Namespace, "", m.Namespace)) || !a.permanentlyLost(m.Object) {
			continue
		}
		seen[m.Namespace] = true
		services, _ := a.reader.ListFull(m.Peer(object.Service, m.Namespace, ""))
		for _, service := range services {
			c := a.after.Context(service)
			pods, complete := relation.Matching(c.Reader, m.Peer(object.Pod, m.Namespace, ""), relation.SelectorOf(service))
			serves := func(pod *object.Object) bool { return pod.Deletion == nil && !a.permanentlyLost(pod) }
			if complete && !a.goes(service.Key()) && slices.ContainsFunc(pods, a.permanentlyLost) && !slices.ContainsFunc(pods, serves) {
				a.emptied[service.Key()] = true
				a.add(c, answer.WouldBreak, noEndpoints(service, pods[0]))
			}
		}
	}
}

func noEndpoints(service, pod *object.Object) finding.Finding {
	return finding.Finding{
		Code: answer.NoEndpoints, Object: answer.RefTo(service), Confidence: answer.Certain, Title: "Service loses every Pod", Detail: "would have no endpoints",
		Text: func() finding.Text {
			text := finding.Text{
				Summary: service.String() + " would have no endpoints: every Pod that it selects goes, and none takes its place.",
				Next:    []action.Step{{Text: "Start other Pods behind the Service, or move its clients elsewhere", OnlyIf: "the Service still has clients"}},
			}
			if pod != nil {
				text.Evidence = []string{"It selects " + pod.String()}
			}
			return text
		},
	}
}

// backendLoss says how a Service stops answering. It is empty if it does not.
func (a *Analysis) backendLoss(from *object.Object, ref *admissionv1.ServiceReference) string {
	if ref == nil {
		return ""
	}
	switch key := from.Peer(object.Service, ref.Namespace, ref.Name); {
	case a.goes(key):
		return "Its backend, " + key.String() + ", is deleted"
	case a.emptied[key]:
		return "Its backend, " + key.String() + ", loses every Pod"
	}
	return ""
}

// findLostBackends looks for webhooks, aggregated APIs and conversion webhooks that stay, and whose Service does not.
func (a *Analysis) findLostBackends() {
	if !a.takesAny(object.Service) && len(a.emptied) == 0 {
		return
	}
	for _, config := range slices.Concat(a.staying(fields.MutatingWebhooks), a.staying(fields.ValidatingWebhooks)) {
		for _, hook := range object.As[admissionv1.ValidatingWebhookConfiguration](config).Webhooks {
			if loss := a.backendLoss(config, hook.ClientConfig.Service); loss != "" {
				a.add(a.after.Context(config), answer.WouldBreak, lostWebhook(config, hook, loss))
			}
		}
	}
	versions := map[string]int{}
	for _, api := range a.staying(object.APIService) {
		spec := object.As[apiServiceBody](api).Spec
		versions[spec.Group]++
		if loss := a.backendLoss(api, spec.Service); loss != "" {
			a.add(a.after.Context(api), answer.WouldBreak, lostAPI(api, loss))
		}
	}
	crds, _ := a.reader.List(object.Key{Cluster: a.cluster(), Kind: object.CRD})
	for _, crd := range crds {
		// CRDs are large, and a group that serves one version has nothing to convert.
		if _, group, _ := strings.Cut(crd.Name, "."); a.goes(crd.Key()) || crd.Body == nil && versions[group] == 1 || a.reader.EnsureBody(crd) != answer.Found {
			continue
		}
		conversion := object.As[crdBody](crd).Spec.Conversion
		if loss := a.backendLoss(crd, conversion.Webhook.ClientConfig.Service); loss != "" && conversion.Strategy == "Webhook" {
			a.add(a.after.Context(crd), answer.WouldBreak, lostConversion(crd, loss))
		}
	}
}

// staying returns the objects of a kind that do not go, with their bodies.
func (a *Analysis) staying(kind object.Kind) []*object.Object {
	all, _ := a.reader.List(object.Key{Cluster: a.cluster(), Kind: kind})
	return a.reader.WithBodies(slices.DeleteFunc(slices.Clone(all), func(o *object.Object) bool { return a.goes(o.Key()) }))
}

type apiServiceBody struct {
	Spec struct {
		Group   string
		Service *admissionv1.ServiceReference
	}
}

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

// removeFirst is the step for a registration that would outlive its backend.
func removeFirst(o *object.Object, affects string) []action.Step {
	return []action.Step{{
		Text: "Remove " + o.String() + " before its backend, after saving it", OnlyIf: "the backend is meant to go permanently",
		Affects: affects, Action: &answer.Action{Verb: answer.Delete, Object: answer.RefTo(o), Restorable: true},
	}}
}

func lostWebhook(config *object.Object, hook admissionv1.ValidatingWebhook, loss string) finding.Finding {
	title, effect := "Webhook loses its backend, and fails closed", "fails closed, so every request that it matches would be refused"
	if hook.FailurePolicy != nil && *hook.FailurePolicy == admissionv1.Ignore {
		title, effect = "Webhook loses its backend, and fails open", "fails open, so every request that it matches would pass unchecked"
	}
	return finding.Finding{
		Code: answer.WebhookUnavailable, Object: answer.RefTo(config), Discriminator: hook.Name, Confidence: answer.Certain, Title: title, Detail: "would have no backend",
		Text: func() finding.Text {
			var resources []string
			for _, r := range hook.Rules {
				resources = append(resources, r.Resources...)
			}
			return finding.Text{
				Summary:  fmt.Sprintf("Webhook %s would lose its backend. It %s.", hook.Name, effect),
				Evidence: []string{loss, "It matches " + cmp.Or(fields.Some(slices.Compact(resources), mostNamed), "nothing")},
				Next:     removeFirst(config, "every request that its webhooks match passes unchecked"),
			}
		},
	}
}

func lostAPI(api *object.Object, loss string) finding.Finding {
	return finding.Finding{
		Code: answer.APIServiceUnavailable, Object: answer.RefTo(api), Confidence: answer.Certain, Title: "API " + api.Name + " loses its backend", Detail: "would have no backend",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  api.String() + " would lose its backend. Discovery would fail, and no namespace could finish deleting.",
				Evidence: []string{loss}, Next: removeFirst(api, "its API disappears, for every client"),
			}
		},
	}
}

func lostConversion(crd *object.Object, loss string) finding.Finding {
	return finding.Finding{
		Code: answer.ConversionWebhookUnavailable, Object: answer.RefTo(crd), Confidence: answer.Certain, Title: "Conversion webhook loses its backend", Detail: "could not convert",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  "The conversion webhook of " + crd.Name + " would lose its backend. Objects stored in another version could be neither listed nor deleted.",
				Evidence: []string{loss},
				Next: []action.Step{{
					Text: "Delete " + crd.String() + " while its webhook and its controller still run", OnlyIf: "every object of this kind is meant to go",
					Affects: "the kind disappears", Action: action.Delete(answer.RefTo(crd)), Undo: "none; applying it again does not bring its objects back",
				}},
			}
		},
	}
}
