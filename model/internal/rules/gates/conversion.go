package gates

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

type unconvertibleKey string

// conversionErrors goes by the errors of lists, since fetching every CRD would cost more than all else together.
func conversionErrors(r *query.Reader, cluster string) map[*object.Type]string {
	return query.Memo(r, unconvertibleKey(cluster), func(r *query.Reader) map[*object.Type]string {
		messages := map[*object.Type]string{}
		for c := range r.Store().Coverages() {
			if t := r.Store().Type(cluster, c.Kind); c.Cluster == cluster && t != nil && query.FailsToConvert(c) {
				messages[t] = max(messages[t], c.Message)
			}
		}
		return messages
	})
}

// Unconvertible returns the kinds whose list fails because of their conversion webhook.
func Unconvertible(r *query.Reader, cluster string) []*object.Type {
	return slices.SortedFunc(maps.Keys(conversionErrors(r, cluster)), func(a, b *object.Type) int { return a.CRD().Compare(b.CRD()) })
}

// ConversionFails returns the finding, if a kind fails to convert in any namespace.
func ConversionFails(r *query.Reader, t *object.Type) (finding.Finding, bool) {
	if message := conversionErrors(r, t.Cluster)[t]; message != "" {
		return conversionFails(r, t.CRD(), message)
	}
	return finding.Finding{}, false
}

// ConversionHolds judges one namespace. A dead conversion webhook holds only those that have objects of its kind: a
// list of any other converts nothing, and succeeds.
func ConversionHolds(r *query.Reader, t *object.Type, namespace string) (verdict Verdict) {
	within := object.Key{Cluster: t.Cluster, Kind: t.Kind, Namespace: namespace}
	objects, complete := r.List(within)
	if !t.Namespaced || complete && len(objects) == 0 {
		return verdict
	}
	own := r.Store().Coverage(object.Scope{Key: within})
	cause, dead := ConversionFails(r, t)
	switch {
	case !dead:
	case len(objects) > 0 || own != nil && query.FailsToConvert(own):
		verdict.Blocks = append(verdict.Blocks, cause)
	default:
		verdict.Suspects = append(verdict.Suspects, cause.AtMost(answer.Possible).WithEvidence("Whether the namespace has objects of this kind cannot be read"))
	}
	return verdict
}

func conversionFails(r *query.Reader, key object.Key, evidence string) (finding.Finding, bool) {
	crd, presence := r.GetFull(key)
	if presence == answer.Absent || crd != nil && object.As[crdBody](crd).Spec.Conversion.Strategy != "Webhook" {
		return finding.Finding{}, false // fixed since the error was written
	}
	var behind backend
	if crd != nil {
		behind = backendOf(r, crd, object.As[crdBody](crd).Spec.Conversion.Webhook.ClientConfig.Service)
	}
	ref := r.Ref(key)
	return finding.Finding{
		Code: answer.ConversionWebhookUnavailable, Object: ref, Confidence: answer.Certain, Title: "Conversion of " + key.Name + " fails", Detail: "its conversion webhook fails",
		Text: func() finding.Text {
			switchOff := action.Patch(ref, answer.Edit{Op: answer.Set, Path: action.Path("spec.conversion"), Value: json.RawMessage(`{"strategy":"None","webhook":null}`)})
			switchOff.Restorable, switchOff.Temporary = true, true // the webhook's certificate is not kept
			return finding.Text{
				Summary:  "The conversion webhook of " + key.Name + " fails, so its objects can be neither listed nor deleted.",
				Evidence: append([]string{evidence}, behind.evidence...),
				Next: append(slices.Clone(behind.next), action.Step{
					Text: "Switch conversion off, after saving its settings", OnlyIf: "the operator is permanently gone and all objects of this kind are to be deleted",
					Affects: "every object of the kind is served unconverted, and a write may lose fields", Action: switchOff,
				}),
			}
		},
	}, true
}

// ConversionWouldFail returns the finding, in a preflight, for a CRD whose conversion webhook loses its backend.
func ConversionWouldFail(r *query.Reader, crd *object.Object) (finding.Finding, bool) {
	if !backendOf(r, crd, object.As[crdBody](crd).Spec.Conversion.Webhook.ClientConfig.Service).dead {
		return finding.Finding{}, false
	}
	cause, fails := conversionFails(r, crd.Key(), "It converts by webhook")
	return foreseen(r, cause, "Objects stored in another version could be neither listed nor deleted."), fails
}
