package gates

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/admission"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

type errorKey struct{ cluster, text string }

// Recorded finds the gates that a report names. It leaves out those that have been fixed since.
func Recorded(r *query.Reader, cluster string, said report.Report) []finding.Finding {
	if len(said.Gates) == 0 {
		return nil
	}
	return slices.Clip(query.Memo(r, errorKey{cluster, said.Text}, func(r *query.Reader) (causes []finding.Finding) {
		for _, gate := range said.Gates {
			if cause, holds := named(r, cluster, gate, said.Text); holds {
				causes = append(causes, cause)
			}
		}
		return causes
	}))
}

func named(r *query.Reader, cluster string, gate report.Gate, text string) (cause finding.Finding, holds bool) {
	switch gate.Kind {
	case report.WebhookFails:
		if h, found := hookNamed(r, cluster, gate.Name); found && h.FailsClosed() {
			backend := backendOf(r, h.Config, h.ClientConfig.Service).given(r, text)
			if cause = unavailable(h, backend).WithFirstEvidence(text); !backend.dead {
				cause.Confidence, cause.Detail = answer.Likely, "does not answer"
				cause = cause.Amend(func(t *finding.Text) {
					t.Summary = fmt.Sprintf("Webhook %s fails closed, and the API server's calls to it fail: %s", h.Name, report.Innermost(text))
				})
				if strings.Contains(text, "certificate has expired") {
					cause.Code, cause.Discriminator, cause.Confidence = answer.CertificateExpiring, "", answer.Certain
					cause.Title, cause.Detail = "Certificate of "+h.Config.String()+" expired", "has a certificate that expired"
				}
			}
			return cause, true
		}
	case report.WebhookDenies:
		if h, found := hookNamed(r, cluster, gate.Name); found {
			return denied(r, h.Config.Key(), h.Name, text), true
		}
	case report.PolicyDenies:
		policy := object.Key{Cluster: cluster, Kind: fields.Policy, Name: gate.Name}
		return deniedByPolicy(r, policy, gate.Detail, text), mayExist(r, policy) && (gate.Detail == "" || stillDenies(r, cluster, gate.Detail, text))
	case report.ConversionFails:
		key := object.Key{Cluster: cluster, Kind: object.Kind{Group: gate.Name, Name: gate.Detail}}
		return conversionFails(r, (&object.Type{Cluster: cluster, Kind: key.Kind, Resource: r.Resource(key)}).CRD(), text)
	case report.DiscoveryFails:
		key := object.Key{Cluster: cluster, Kind: object.APIService, Name: gate.Detail + "." + gate.Name}
		api, presence := r.GetFull(key)
		if api != nil {
			return DeadAPI(r, api)
		}
		return apiUnavailable(r, key, text, backend{}), presence == answer.Unreadable
	case report.NamespaceTerminating, report.PodSecurity:
	}
	return cause, false
}

// mayExist is also true of what the server loads from files, and no API object stands behind.
func mayExist(r *query.Reader, key object.Key) bool {
	_, presence := r.Get(key)
	return presence != answer.Absent || strings.HasSuffix(key.Name, ".static.k8s.io")
}

// hookNamed finds a webhook by the name that errors give. Where configurations cannot be read, that name stands in
// for the configuration's.
func hookNamed(r *query.Reader, cluster, name string) (admission.Hook, bool) {
	namesakes := slices.DeleteFunc(admission.Hooks(r, cluster), func(h admission.Hook) bool { return h.Name != name })
	if len(namesakes) > 0 {
		// An operator often gives its mutating and its validating webhook one name.
		inTheWay := slices.IndexFunc(namesakes, func(h admission.Hook) bool { return h.FailsClosed() && h.SeesDeletions() })
		return namesakes[max(0, inTheWay)], true
	}
	standIn := admission.Hook{Config: &object.Object{Name: name, Type: &object.Type{Cluster: cluster, Kind: fields.ValidatingWebhooks, Version: "v1"}}, Index: unknownIndex}
	standIn.Name = name
	_, presence := r.Get(standIn.Config.Key())
	return standIn, presence == answer.Unreadable || strings.HasSuffix(name, ".static.k8s.io")
}

// unknownIndex marks a webhook whose configuration is not visible.
const unknownIndex = -1
