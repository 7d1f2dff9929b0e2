package calls

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/builtin/storage"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// Tracer tells the way of a request, from wherever it enters to all that is called for it.
type Tracer struct {
	*rule.Context
	rule.Trace
	workloads []*object.Object
}

// maxWorkloads bounds a trace, which reads the log of each.
const maxWorkloads = 10

// Hop adds one.
func (t *Tracer) Hop(o *object.Object, state answer.HopState, format string, args ...any) {
	t.add(answer.Hop{Object: answer.RefTo(o), State: state, Text: fmt.Sprintf(format, args...)})
	t.Passes = append(t.Passes, o)
}

func (t *Tracer) add(hop answer.Hop) {
	if !slices.Contains(t.Hops, hop) {
		t.Hops = append(t.Hops, hop)
	}
}

func (t *Tracer) lead(o *object.Object, at time.Time, format string, args ...any) {
	t.Leads = append(t.Leads, answer.Lead{Object: answer.RefTo(o), At: at, Text: fmt.Sprintf(format, args...)})
}

// Way tells a way in few lines, each after the start: the hop that arrives, and those that are not in order.
func (t *Tracer) Way(start string, way Way) {
	told := slices.DeleteFunc(slices.Clone(way.Hops), func(hop answer.Hop) bool {
		return hop.State == answer.HopOK && (len(way.Breaks) > 0 || !strings.Contains(hop.Text, " → "))
	})
	for _, hop := range told {
		if hop.State == answer.HopOK {
			hop.Text = start + " → " + hop.Text[strings.Index(hop.Text, " → ")+len(" → "):]
		} else {
			hop.Text = start + ": " + hop.Text
		}
		t.add(hop)
	}
	if t.Passes = append(t.Passes, way.Passes...); way.Service != nil {
		t.Passes = append(t.Passes, way.Service)
	}
	for _, callee := range way.Callees {
		if !slices.Contains(t.workloads, callee) {
			t.workloads = append(t.workloads, callee)
		}
	}
}

// Finish goes on through the calls of every workload that was reached.
func (t *Tracer) Finish() rule.Trace {
	for i := 0; i < len(t.workloads); i++ {
		if i == maxWorkloads {
			t.NotChecked = append(t.NotChecked, "the calls of "+fields.Some(t.workloads[i:], 3))
			break
		}
		t.calls(t.workloads[i])
	}
	t.Passes, t.NotChecked = append(t.Passes, t.workloads...), append(notChecked(t.Context, t.workloads), t.NotChecked...)
	return t.Trace
}

func (t *Tracer) calls(w *object.Object) {
	c, pod := t.About(w), servingPod(t.Context, w)
	var sources []object.LogSource
	if causes, _ := t.Engine.Beneath(c, w); pod != nil {
		sources = logsOf(c, w, pod)
	} else if troubled := workload.TroubledOf(c.Reader, w); len(troubled) > 0 && len(causes) > 0 && workload.LogOf(troubled[0], "").Previous {
		pod, sources = troubled[0], []object.LogSource{workload.LogOf(troubled[0], "")}
	}
	k := callerOf(c, workload.Top(c.Reader, w), cmp.Or(pod, podOf(c, w)), "")
	storage.TellUsage(t.Context, &t.Trace, pod)
	all, followed := k.declaredCalls(true), Ready(c)
	_, unread := k.declared()
	for _, name := range unread {
		t.NotChecked = append(t.NotChecked, "the addresses in ConfigMap "+name)
	}
	for _, source := range sources {
		log := c.ReadLog(source, true)
		if log == nil {
			t.NotChecked = append(t.NotChecked, "the log of "+source.Pod.Name)
			continue
		}
		for _, line := range log.Errors[:min(len(log.Errors), 1)] {
			if !source.Previous && !line.At.IsZero() && !c.Passed(line.At.Add(freshError)) {
				t.lead(w, line.At, "its log says: %s", report.Summary(line.Text))
			}
		}
		for _, line := range log.Failures {
			if !line.At.IsZero() && c.Passed(line.At.Add(freshError)) {
				continue
			}
			if !followed.Decided() && !source.Previous {
				t.lead(w, line.At, "its log says: %s", report.Summary(line.Text))
			}
			if call := report.OfError(line.Text).Call; call != nil && len(call.Addresses) > 0 {
				all = append(all, slices.DeleteFunc(k.callsOf(call, true), func(logged named) bool {
					return slices.ContainsFunc(all, func(known named) bool {
						return known.Host == logged.Host || known.Service != nil && known.Service == logged.Service
					})
				})...)
			}
		}
	}
	for _, call := range all {
		t.Way(w.Name+" → "+call.short(call.Address), call.Way)
		if len(call.Breaks) > 0 && !followed.Decided() && servingPod(c, w) != nil {
			t.lead(w, call.Breaks[0].Since, "%s names %s, and %s; no error shows that it makes that call", call.source, call.Address, call.Breaks[0].Text)
		}
	}
	if silent := k.end.Silent; silent != "" && len(k.end.Ports) == 0 && slices.ContainsFunc(t.Hops, func(hop answer.Hop) bool { return hop.Object.UID == w.UID && hop.State == answer.HopOK }) {
		t.lead(w, time.Time{}, "container %s declares no port, so whether it listens on the Service's target port cannot be told", silent)
	}
}

func (t *Tracer) service(service *object.Object) {
	spec := object.As[corev1.Service](service).Spec
	if t.Passes = append(t.Passes, service); spec.Type == corev1.ServiceTypeExternalName {
		t.Hop(service, answer.HopUnknown, "Service %s is another name for %s", service.Name, spec.ExternalName)
		return
	}
	for _, port := range spec.Ports {
		t.Way(fmt.Sprintf("Service %s:%d", service.Name, port.Port), ToBackend(t.Context, nil, service, port, true))
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		t.NotChecked = append(t.NotChecked, "the load balancer of "+service.String())
	}
}

// isolation tells of the policies that limit who may call a workload.
func (t *Tracer) isolation(w *object.Object) {
	end := network.EndOf(t.Reader, w, podOf(t.Context, w))
	policies, _ := network.Isolating(t.Reader, end)
	policies = slices.DeleteFunc(slices.Clone(policies), func(p network.Policy) bool { return !p.Isolates(end, network.Ingress) })
	if len(policies) > 0 {
		t.lead(w, time.Time{}, "only the callers that %s admits can reach it; holdup reach tells for one of them", fields.Some(policies, 2))
	}
	for _, p := range policies {
		t.Passes = append(t.Passes, p.Object)
	}
}

// TraceService is the trace of a Service.
func TraceService(c *rule.Context) rule.Trace {
	t := &Tracer{Context: c}
	if !network.Known(c.Reader) {
		return t.Trace
	}
	t.service(c.Object)
	for _, w := range t.workloads {
		t.isolation(w)
	}
	return t.Finish()
}

// TraceWorkload is the trace of a workload or a Pod: its Services, and what it calls.
func TraceWorkload(c *rule.Context) rule.Trace {
	w := c.Object
	t := &Tracer{Context: c, workloads: []*object.Object{w}}
	if !network.Known(c.Reader) {
		return t.Trace
	}
	if fields.Text(w, "spec.replicas") == "0" {
		t.lead(w, time.Time{}, "it is scaled to zero")
		return t.Finish()
	}
	if pod := servingPod(c, w); pod != nil {
		for _, service := range relation.Selecting(c.Reader, pod, object.Service) {
			t.service(service)
		}
		t.isolation(w)
	}
	return t.Finish()
}

// notChecked is what the objects cannot show of these workloads.
func notChecked(c *rule.Context, workloads []*object.Object) []string {
	all := []string{"the programs themselves", "the network between Nodes"}
	for _, w := range workloads {
		if pod := podOf(c, w); pod != nil && slices.ContainsFunc(pod.Labels, func(label [2]string) bool {
			return fields.Mentions(label[0], "istio.io/", "linkerd.io/", "kuma.io/", "consul.hashicorp.com/")
		}) {
			return append(all, "the service mesh")
		}
	}
	return all
}
