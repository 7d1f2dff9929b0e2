package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

var classFlags = []string{"--controller-class", "--ingress-class", "--gateway-ctlr-name", "--controller-name"}

var classReads = reads.All(workload.ReadsFlags(classFlags...), reads.Annotations(defaultClass, legacyClass),
	reads.Fields(fields.IngressClass, "spec.controller"), reads.Fields(fields.GatewayClass, "spec.controllerName"), reads.Fields(fields.Gateway, "spec.gatewayClassName", "status.addresses.value"))

const (
	defaultClass = networkingv1.AnnotationIsDefaultIngressClass
	legacyClass  = "kubernetes.io/ingress.class"
)

// ClassOf returns the class of an Ingress or a Gateway, with its body, or nil.
func ClassOf(r *query.Reader, o *object.Object) (class *object.Object) {
	kind, name := fields.IngressClass, ClassName(o)
	if o.Type.Kind == fields.Gateway {
		kind = fields.GatewayClass
	}
	if r.Serves(o.Type.Cluster, kind) {
		r.Aside(func(r *query.Reader) {
			all, _ := r.ListFull(o.Peer(kind, "", ""))
			for _, each := range all {
				if each.Name == name || name == "" && each.Annotations.Get(defaultClass) == "true" {
					class = each
				}
			}
		})
	}
	return class
}

// ClassName returns the class that an Ingress or a Gateway names, if any.
func ClassName(o *object.Object) string {
	return cmp.Or(fields.Text(o, "spec.gatewayClassName"), fields.Text(o, "spec.ingressClassName"), o.Annotations.Get(legacyClass))
}

type classKey struct{ class *object.Object }

// generic are the words of a controller's name that many share.
var generic = []string{"io", "k8s", "com", "org", "net", "dev", "sigs", "x", "ingress", "gateway", "gatewayclass", "controller", "class", "api", "kubernetes"}

// OfClass returns the workload that serves an IngressClass or a GatewayClass, or nil where none stands out.
func OfClass(r *query.Reader, class *object.Object) *object.Object {
	return query.Memo(r, classKey{class}, func(outer *query.Reader) (best *object.Object) {
		name := cmp.Or(fields.Text(class, "spec.controller"), fields.Text(class, "spec.controllerName"))
		telling := slices.DeleteFunc(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("./-", r) }), func(word string) bool { return slices.Contains(generic, word) })
		var all []*object.Object
		outer.Aside(func(r *query.Reader) {
			all, _ = workload.List(r, class.Type.Cluster, "")
			all = r.WithBodies(all)
		})
		highest, tied := 0, false
		for _, w := range all {
			if score := servesClass(w, class, name, telling); score > highest {
				best, highest, tied = w, score, false
			} else if score == highest {
				tied = true
			}
		}
		if tied {
			return nil
		}
		return best
	})
}

// servesClass weighs the signs that a workload is a class's controller. A name alone is too little: many Pods run nginx.
func servesClass(w, class *object.Object, name string, telling []string) (score int) {
	for _, flag := range classFlags {
		if value, set := workload.Flag(w, flag); set && (value == name || value == class.Name) {
			score += 8
		} else if set {
			return 0
		}
	}
	same := func(label string) bool {
		return class.Labels.Has(label) && class.Labels.Get(label) == w.Labels.Get(label)
	}
	programs := workload.Programs(w)
	named := slices.ContainsFunc(telling, func(word string) bool { return len(Named([]*object.Object{w}, word)) > 0 })
	if same("app.kubernetes.io/instance") && same("app.kubernetes.io/name") && cmp.Or(class.Labels.Get("app.kubernetes.io/component"), w.Labels.Get("app.kubernetes.io/component")) == w.Labels.Get("app.kubernetes.io/component") {
		score += 4
	}
	if slices.ContainsFunc(class.Writes, func(write object.Write) bool {
		return write.Role() == object.StatusReport && slices.Contains(programs, write.By()) && write.By() != "manager"
	}) {
		score += 4
	}
	if named && (score > 0 || fields.Mentions(w.Namespace+" "+w.Name+" "+strings.Join(programs, " "), "ingress", "gateway", "controller") || slices.Contains(telling, w.Namespace) && slices.Contains(telling, w.Name)) &&
		!fields.Mentions(w.Name, "backend", "admission") {
		score++
	}
	return score
}

// Carriers returns the workloads whose Pods carry the traffic of an Ingress or a Gateway, if the cluster shows them.
func Carriers(r *query.Reader, o *object.Object) (carriers []*object.Object) {
	r.Aside(func(r *query.Reader) {
		services := object.Key{Cluster: o.Type.Cluster, Kind: object.Service}
		for _, address := range addressesOf(o) {
			for _, service := range r.Indexed(services, "addresses", address, addressesOf) {
				// A controller may publish the address of the very Service that it routes to.
				if !slices.ContainsFunc(relation.References(r, o), func(to relation.Reference) bool { return to.To == service.Key() }) {
					carriers = append(carriers, behind(r, service)...)
				}
			}
		}
		if len(carriers) == 0 && o.Type.Kind == fields.Gateway {
			all, _ := workload.List(r, o.Type.Cluster, "")
			carriers = slices.DeleteFunc(all, func(w *object.Object) bool { return !runsGateway(w, o) })
		}
		if class := ClassOf(r, o); len(carriers) == 0 && class != nil {
			if w := OfClass(r, class); w != nil && takesTraffic(r, w) {
				carriers = []*object.Object{w}
			}
		}
	})
	return slices.Compact(carriers)
}

func addressesOf(o *object.Object) (addresses []string) {
	for _, path := range []string{"loadBalancer.ingress.ip", "loadBalancer.ingress.hostname", "addresses.value"} {
		fields.Each(fields.Get(o, "status"), path, func(address gjson.Result) { addresses = append(addresses, address.Str) })
	}
	return addresses
}

type behindKey struct{ service *object.Object }

func behind(r *query.Reader, service *object.Object) []*object.Object {
	// Where Nodes lend their addresses, as in k3s, every balancer has the same ones.
	if !slices.ContainsFunc(object.As[corev1.Service](service).Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == 80 || p.Port == 443 }) {
		return nil
	}
	return query.Memo(r, behindKey{service}, func(r *query.Reader) []*object.Object {
		pods, _ := relation.Matching(r, service.Peer(object.Pod, service.Namespace, ""), relation.SelectorOf(service))
		return workload.Tops(r, pods)
	})
}

func runsGateway(w, gateway *object.Object) bool {
	named, namespace := false, w.Namespace
	for _, label := range w.Labels {
		if named = named || strings.HasSuffix(label[0], "gateway-name") && label[1] == gateway.Name; strings.HasSuffix(label[0], "gateway-namespace") {
			namespace = label[1]
		}
	}
	return named && namespace == gateway.Namespace
}

type takesKey struct{ workload *object.Object }

// takesTraffic tells a proxy from a controller that only sets up a cloud's balancer.
func takesTraffic(r *query.Reader, w *object.Object) bool {
	return query.Memo(r, takesKey{w}, func(r *query.Reader) bool {
		template := object.As[workload.Body](w).Spec.Template
		services, _ := r.ListFull(w.Peer(object.Service, w.Namespace, ""))
		return slices.ContainsFunc(services, func(service *object.Object) bool {
			kind := object.As[corev1.Service](service).Spec.Type
			return (kind == corev1.ServiceTypeLoadBalancer || kind == corev1.ServiceTypeNodePort) && relation.SelectorOf(service).Matches(labels.Set(template.Labels))
		}) || slices.ContainsFunc(template.Spec.Containers, func(c corev1.Container) bool {
			return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.HostPort == 80 || p.HostPort == 443 })
		})
	})
}

// Autoscaler returns the workload of the cluster autoscaler, or nil. Clouds often run it outside the cluster.
func Autoscaler(r *query.Reader, cluster string) (found *object.Object) {
	r.Aside(func(r *query.Reader) {
		all, _ := r.List(object.Key{Cluster: cluster, Kind: fields.Deployment})
		if at := slices.IndexFunc(all, func(w *object.Object) bool {
			return strings.HasSuffix(w.Name, "cluster-autoscaler") || w.Name == "cluster-autoscaler-default"
		}); at >= 0 {
			found = all[at]
		}
	})
	return found
}
