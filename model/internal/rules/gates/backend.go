package gates

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// backend is the Service behind a webhook or an aggregated API. It is dead only where that is shown.
type backend struct {
	dead     bool
	evidence []string
	next     []action.Step
	// runs is its Service, where that has a ready endpoint.
	runs *object.Object
}

// given returns the backend as an error of the API server shows it. One that runs needs no bringing back.
func (b backend) given(r *query.Reader, text string) backend {
	call := report.OfError(text).Call
	if b.runs == nil || call == nil {
		return b
	}
	b.evidence = []string{"Its backend, " + b.runs.String() + ", has a ready endpoint, and the API server's call " + string(call.Failure)}
	step := action.Step{Text: "Check that the backend listens on the Service's target port", Command: action.Kubectl(b.runs.Key(), "describe")}
	switch call.Failure {
	case report.BadCertificate:
		step.Text = "Renew the backend's certificate, or correct the caBundle that is meant to vouch for it"
	case report.TimedOut:
		step.Text = "Let the control plane reach the backend's Pods on their port: a firewall or a NetworkPolicy drops the call"
		r.Aside(func(r *query.Reader) {
			if policies, _ := r.List(b.runs.Peer(fields.NetworkPolicy, b.runs.Namespace, "")); len(policies) > 0 {
				b.evidence = append(b.evidence, "Its namespace has "+fields.Some(policies, 3))
			}
		})
	case report.Refused, report.NoSuchHost, report.ResolverFails, report.NoAnswer:
	}
	b.next = []action.Step{step}
	return b
}

func backendOf(r *query.Reader, user *object.Object, ref *admissionv1.ServiceReference) backend {
	if ref == nil {
		return backend{evidence: []string{"Its backend is at a URL, whose health the API does not show"}}
	}
	key := user.Peer(object.Service, ref.Namespace, ref.Name)
	restore := action.Step{Text: "Bring back the backend behind " + key.String(), Command: action.KubectlIn(key, "get", "services,deployments,pods")}
	if r.NamespaceTerminating(key) {
		restore = action.Step{Text: "Run the backend in another namespace and point to it there: " + key.Namespace + " is terminating, so nothing can be created in it"}
	}
	service, presence := r.GetFull(key)
	switch {
	case r.Removed(key), r.Removed(user.Peer(fields.Endpoints, key.Namespace, key.Name)):
		return backend{dead: true, evidence: []string{"Its backend, " + key.String() + ", is deleted or loses every Pod"}, next: []action.Step{removeFirst(user)}}
	case presence == answer.Absent:
		return backend{dead: true, evidence: []string{"Its " + key.String() + " does not exist"}, next: []action.Step{restore}}
	case service == nil:
		return backend{evidence: []string{"Its backend is " + key.String()}, next: []action.Step{restore}}
	case r.WouldDelete(key):
		return backend{dead: true, evidence: []string{"Its " + key.String() + " goes in the same deletion"}, next: []action.Step{{Text: "Delete what needs the webhook first, and its backend last"}}}
	case r.Hypothetical(), !WithoutEndpoints(r, service):
		return backend{evidence: []string{"Its backend is " + key.String() + ", which is not shown to be down"}, next: []action.Step{restore}, runs: service}
	}
	dead := backend{dead: true, evidence: []string{"Its " + key.String() + " has no ready endpoint"}, next: []action.Step{restore}}
	if len(object.As[corev1.Service](service).Spec.Selector) > 0 {
		explain(r, &dead, service)
	}
	return dead
}

// WithoutEndpoints reports whether a Service is shown to have no ready endpoint.
func WithoutEndpoints(r *query.Reader, service *object.Object) bool {
	if object.As[corev1.Service](service).Spec.Type == corev1.ServiceTypeExternalName {
		return false
	}
	all, complete := r.List(service.Peer(fields.EndpointSlice, service.Namespace, ""))
	own := slices.DeleteFunc(slices.Clone(all), func(o *object.Object) bool { return o.Labels.Get(discoveryv1.LabelServiceName) != service.Name })
	if len(own) == 0 {
		if legacy, _ := r.Get(service.Peer(fields.Endpoints, service.Namespace, service.Name)); legacy != nil {
			return r.EnsureBody(legacy) == answer.Found && fields.Text(legacy, "subsets.#(addresses.#>0)") == ""
		}
		return complete
	}
	readable := r.WithBodies(own)
	return len(readable) == len(own) && !slices.ContainsFunc(readable, func(slice *object.Object) bool {
		return slices.ContainsFunc(object.As[discoveryv1.EndpointSlice](slice).Endpoints, func(e discoveryv1.Endpoint) bool {
			return e.Conditions.Ready == nil || *e.Conditions.Ready
		})
	})
}

// explain follows a Service without endpoints down to its Pods, or to the workload that should have made them.
func explain(r *query.Reader, b *backend, service *object.Object) {
	selector := relation.SelectorOf(service)
	pods, complete := relation.Selected(r, service)
	for _, pod := range pods[:min(len(pods), 3)] {
		_, evidence := workload.Diagnose(pod)
		b.evidence = append(b.evidence, evidence)
	}
	if len(pods) > 0 {
		b.next = []action.Step{{Text: "Fix the backend; start with its log", Command: action.Holdup(pods[0].Key(), "logs")}}
		return
	}
	if complete {
		b.evidence = append(b.evidence, "No Pod matches its selector "+selector.String())
	}
	nearby, _ := workload.List(r, service.Type.Cluster, service.Namespace)
	for _, w := range r.WithBodies(nearby) {
		spec := object.As[workload.Body](w).Spec
		if spec.Replicas != nil && *spec.Replicas == 0 && selector.Matches(labels.Set(spec.Template.Labels)) {
			b.evidence, b.next = append(b.evidence, w.String()+" is scaled to zero"), []action.Step{common.ScaleUp(r, w)}
		}
	}
}

// removeFirst is the step, in a preflight, for a registration that would outlive its backend.
func removeFirst(o *object.Object) action.Step {
	if o.Type.Kind == object.CRD {
		return action.Step{
			Text: "Delete " + o.String() + " while its webhook and its controller still run", OnlyIf: "every object of this kind is meant to go",
			Affects: "the kind disappears", Action: action.Delete(answer.RefTo(o)), Undo: "none; applying it again does not bring its objects back",
		}
	}
	affects := "every request that its webhooks match passes unchecked"
	if o.Type.Kind == object.APIService {
		affects = "its API disappears, for every client"
	}
	return action.Step{
		Text: "Remove " + o.String() + " before its backend, after saving it", OnlyIf: "the backend is meant to go permanently",
		Affects: affects, Action: &answer.Action{Verb: answer.Delete, Object: answer.RefTo(o), Restorable: true},
	}
}

// foreseen words a finding for a backend that the request of a preflight takes away. Effect is a sentence.
func foreseen(r *query.Reader, cause finding.Finding, effect string) finding.Finding {
	if !r.Hypothetical() {
		return cause
	}
	cause.Title, cause.Detail = cause.Object.Kind+" "+cause.Object.Name+" loses its backend", "would have no backend"
	return cause.Amend(func(text *finding.Text) {
		text.Summary, text.Next = cause.Object.String()+" would lose its backend. "+effect, text.Next[:1]
	})
}
