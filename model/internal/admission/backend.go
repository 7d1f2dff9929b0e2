package admission

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/controller"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/workload"
	"github.com/holdup/holdup/model/object"
)

// backend is the Service behind a webhook or an aggregated API. It is dead only where that is shown.
type backend struct {
	dead     bool
	evidence []string
	next     []answer.Step
}

func (g Gate) backendOf(user *object.Object, ref *admissionv1.ServiceReference) backend {
	if ref == nil {
		return backend{evidence: []string{"Its backend is at a URL, whose health the API does not show"}}
	}
	key := user.Peer(object.Service, ref.Namespace, ref.Name)
	restore := answer.Step{Text: "Bring back the backend behind " + key.String(), Command: g.Commands.Kubectl(key, "get", "services,deployments,pods")}
	service, presence := g.Whole(key)
	switch {
	case presence == answer.Absent:
		return backend{true, []string{"Its " + key.String() + " does not exist"}, []answer.Step{restore}}
	case service == nil:
		return backend{evidence: []string{"Its backend is " + key.String()}, next: []answer.Step{restore}}
	case g.Doomed(key):
		return backend{true, []string{"Its " + key.String() + " goes in the same deletion"}, []answer.Step{{Text: "Delete what needs the webhook first, and its backend last"}}}
	case !g.withoutEndpoints(service):
		return backend{evidence: []string{"Its backend is " + key.String() + ", which is not shown to be down"}, next: []answer.Step{restore}}
	}
	dead := backend{true, []string{"Its " + key.String() + " has no ready endpoint"}, []answer.Step{restore}}
	if selector := object.As[corev1.Service](service).Spec.Selector; len(selector) > 0 {
		g.explain(&dead, service, labels.SelectorFromSet(selector))
	}
	return dead
}

func (g Gate) withoutEndpoints(service *object.Object) bool {
	if object.As[corev1.Service](service).Spec.Type == corev1.ServiceTypeExternalName {
		return false
	}
	all, complete := g.List(service.Peer(fields.EndpointSlice, service.Namespace, ""))
	own := slices.DeleteFunc(slices.Clone(all), func(o *object.Object) bool { return o.Labels.Get(discoveryv1.LabelServiceName) != service.Name })
	if len(own) == 0 {
		if legacy, _ := g.Get(service.Peer(fields.Endpoints, service.Namespace, service.Name)); legacy != nil {
			return g.Fill(legacy) == answer.Found && fields.Text(legacy, "subsets.#(addresses.#>0)") == ""
		}
		return complete
	}
	readable := g.Filled(own)
	return len(readable) == len(own) && !slices.ContainsFunc(readable, func(slice *object.Object) bool {
		return slices.ContainsFunc(object.As[discoveryv1.EndpointSlice](slice).Endpoints, func(e discoveryv1.Endpoint) bool {
			return e.Conditions.Ready == nil || *e.Conditions.Ready
		})
	})
}

// explain follows a Service without endpoints down to its Pods, or to the workload that should have made them.
func (g Gate) explain(b *backend, service *object.Object, selector labels.Selector) {
	pods, complete := workload.Selected(g.Reader, service, selector)
	for _, pod := range pods[:min(len(pods), 3)] {
		_, evidence := workload.Diagnose(pod)
		b.evidence = append(b.evidence, evidence)
	}
	if len(pods) > 0 {
		b.next = []answer.Step{{Text: "Mend the backend; start with its log", Command: g.Commands.Holdup(pods[0].Key(), "logs")}}
		return
	}
	if complete {
		b.evidence = append(b.evidence, "No Pod matches its selector "+selector.String())
	}
	nearby, _ := workload.List(g.Reader, service.Type.Cluster, service.Namespace)
	for _, w := range g.Filled(nearby) {
		spec := object.As[workload.Body](w).Spec
		if spec.Replicas != nil && *spec.Replicas == 0 && selector.Matches(labels.Set(spec.Template.Labels)) {
			b.evidence, b.next = append(b.evidence, w.String()+" is scaled to zero"), []answer.Step{controller.ScaleUp(g.Commands, w)}
		}
	}
}
