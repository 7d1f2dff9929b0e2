// Package routes follows an Ingress or a route of the Gateway API to its controller and its backends.
package routes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/calls"
	"github.com/holdup/holdup/model/internal/rules/builtin/traffic"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

var routeFields = []string{"spec.rules.backendRefs.group,kind,namespace,name,port,weight", "spec.parentRefs.group,kind,namespace,name"}

// Reads are the fields that the rules of this package read.
var Reads = reads.All(calls.Reads, reads.Fields(fields.HTTPRoute, routeFields...), reads.Fields(fields.GRPCRoute, routeFields...),
	reads.Fields(fields.Ingress, "spec.defaultBackend.service", "spec.rules.http.paths.backend.service", "spec.ingressClassName", "spec.tls.secretName", "status.loadBalancer"))

// backend is a Service's port, by number or by name.
type backend struct {
	service object.Key
	port    string
}

// backendsOf returns the Services to which an Ingress or a route, with its body, sends requests.
func backendsOf(route *object.Object) (backends []backend) {
	spec := fields.Get(route, "spec")
	for _, path := range []string{"defaultBackend.service", "rules.http.paths.backend.service"} {
		fields.Each(spec, path, func(service gjson.Result) {
			// For the AWS controller, this port means that the name is that of an annotation and not of a Service.
			if port := cmp.Or(service.Get("port.name").Str, service.Get("port.number").Raw); port != "use-annotation" {
				backends = append(backends, backend{route.Peer(object.Service, route.Namespace, service.Get("name").Str), port})
			}
		})
	}
	fields.Each(spec, "rules.backendRefs", func(ref gjson.Result) {
		if key, is := target(route, ref, object.Service); is && ref.Get("weight").Raw != "0" {
			backends = append(backends, backend{key, ref.Get("port").Raw})
		}
	})
	return backends
}

// target reads a reference of the Gateway API, and reports whether it is to the kind that it has by default.
func target(route *object.Object, ref gjson.Result, kind object.Kind) (object.Key, bool) {
	key := route.Peer(kind, cmp.Or(ref.Get("namespace").Str, route.Namespace), ref.Get("name").Str)
	return key, cmp.Or(ref.Get("kind").Str, kind.Name) == kind.Name && cmp.Or(ref.Get("group").Str, kind.Group) == kind.Group
}

// Ingress is the rule of an Ingress.
func Ingress(c *rule.Context) (r rule.Result) {
	ingress := c.Object
	c.EnsureBody(ingress)
	r = follow(c, backendsOf(ingress))
	r.Merge(Controller(c))
	fields.Each(fields.Get(ingress, "spec"), "tls.secretName", func(name gjson.Result) {
		if name.Str != "" {
			key := ingress.Peer(object.Secret, ingress.Namespace, name.Str)
			if !common.Require(c, &r, key, "for its TLS certificate", "") {
				r.Merge(expiring(c, key))
			}
		}
	})
	if hasAddress(ingress) {
		return r
	}
	// Some controllers serve a class that has no object, so that counts only while none has given the Ingress an address.
	if class := fields.Text(ingress, "spec.ingressClassName"); class != "" {
		common.Require(c, &r, ingress.Peer(fields.IngressClass, "", class), "to be served by a controller", "")
	}
	if r.Decided() {
		return r
	}
	return withoutAddress(c)
}

// Route is the rule of an HTTPRoute or a GRPCRoute. What its Gateway reports of it is read as for any custom resource.
func Route(c *rule.Context) (r rule.Result) {
	route := c.Object
	c.EnsureBody(route)
	r = follow(c, backendsOf(route))
	for _, key := range parentsOf(route) {
		if !common.Require(c, &r, key, "to get traffic", "") {
			if gateway, _ := c.Get(key); gateway != nil && c.Engine.IsWaiting(c, gateway) {
				r.WaitFor(gateway, "its Gateway")
			}
		}
	}
	return r
}

func follow(c *rule.Context, backends []backend) (r rule.Result) {
	seen := map[backend]bool{}
	for _, b := range backends {
		if seen[b] {
			continue
		}
		if seen[b] = true; common.Require(c, &r, b.service, "as a backend", "") {
			continue
		}
		service, _ := c.GetFull(b.service)
		if service == nil {
			continue
		}
		if ports := portsOf(service); b.port != "" && len(ports) > 0 && !slices.Contains(ports, b.port) {
			r.AddCause(portMissing(c, service, b.port, ports))
		} else if found := traffic.Service(c.About(service)); found.Decided() {
			r.WaitFor(service, "its backend")
		} else if network.Known(c.Reader) {
			c.Aside(func(c *rule.Context) {
				found := calls.Needed(c, wayTo(c, service, b.port, false), "its backend "+service.Name)
				if !found.Decided() && c.Engine.Thorough() {
					found = calls.Upstream(c, carriersOf(c), service)
				}
				r.Merge(found)
			})
		}
	}
	return r
}

// portsOf returns every way to name a Service's ports. Some controllers also accept the target port.
func portsOf(service *object.Object) (ports []string) {
	spec := object.As[corev1.Service](service).Spec
	if spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	for _, port := range spec.Ports {
		ports = append(ports, strconv.Itoa(int(port.Port)), port.Name, port.TargetPort.String())
	}
	return ports
}

func portMissing(c *rule.Context, service *object.Object, port string, ports []string) finding.Finding {
	return finding.Finding{
		Code: answer.PrerequisiteMissing, Object: answer.RefTo(service), Discriminator: "port " + port, Actor: answer.User, Confidence: answer.Certain,
		Title: service.String() + " lacks the port " + port, Detail: "has no port " + port,
		Text: func() finding.Text {
			var has []string
			for each := range slices.Chunk(ports, 3) {
				has = append(has, strings.TrimSpace(each[0]+" "+each[1]))
			}
			return finding.Text{
				Summary:  fmt.Sprintf("%s sends traffic to port %s of %s, which does not have it.", c.Object, port, service),
				Evidence: []string{"Its ports are " + strings.Join(has, ", ")},
				Next:     []action.Step{action.Edit(c.Object.Key(), "Correct the port in the route, or add it to the Service")},
			}
		},
	}
}

func parentsOf(route *object.Object) (gateways []object.Key) {
	fields.Each(fields.Get(route, "spec"), "parentRefs", func(ref gjson.Result) {
		if key, is := target(route, ref, fields.Gateway); is && !slices.Contains(gateways, key) {
			gateways = append(gateways, key)
		}
	})
	return gateways
}
