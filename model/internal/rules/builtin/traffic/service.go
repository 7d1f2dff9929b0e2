// Package traffic follows a Service to its Pods.
package traffic

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/revision"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/pods"
	"github.com/holdup/holdup/model/object"
)

var (
	templated = []object.Kind{fields.Deployment, fields.StatefulSet, fields.DaemonSet, fields.Job, fields.CronJob}

	// ServiceReads are the fields that Service reads.
	ServiceReads = func() reads.Set {
		all := reads.All(pods.Reads, workload.ProgressReads, reads.Watch(object.Service, "spec.type,publishNotReadyAddresses", "spec.ports.name,port,targetPort"),
			reads.Fields(object.Pod, "spec.containers.ports.name", "spec.initContainers.ports.name"))
		for _, kind := range templated {
			all = append(all, reads.Fields(kind, revision.TemplatePath(kind)+".metadata.labels", revision.TemplatePath(kind)+".spec.containers.ports.name")...)
		}
		return all
	}()
)

// Services lists those that no other object owns. An operator's Service may be empty on purpose, as one for replicas is
// while there are none, so it is looked at only where a chain leads to it.
func Services(r *query.Reader, namespace string) []*object.Object {
	all, _ := r.List(object.Key{Kind: object.Service, Namespace: namespace})
	return slices.DeleteFunc(slices.Clone(all), func(o *object.Object) bool { return len(o.Owners) > 0 && !r.Hypothetical() })
}

type serviceKey struct{ service *object.Object }

// Service is the rule of a Service. It has a problem only where no Pod serves it.
func Service(c *rule.Context) rule.Result {
	return query.Memo(c.Reader, serviceKey{c.Object}, func(r *query.Reader) rule.Result {
		return withoutEndpoints(&rule.Context{Reader: r, Engine: c.Engine, Object: c.Object})
	})
}

func withoutEndpoints(c *rule.Context) (r rule.Result) {
	service := c.Object
	c.EnsureBody(service)
	spec := object.As[corev1.Service](service).Spec
	if len(spec.Selector) == 0 || spec.Type == corev1.ServiceTypeExternalName {
		return r
	}
	backing := BackingOf(c, service)
	selected, complete := backing.Selected, backing.Complete
	if len(backing.Serving) > 0 {
		return unnamedPorts(c, backing.Serving)
	}
	behind := backing.Workloads
	if len(selected) == 0 {
		if len(behind) == 0 && (complete && !c.HasGaps() && !c.Pending || c.Store().Lost(object.Pod) && c.Store().LostIn(service.Namespace)) && c.Serves(service.Type.Cluster, object.Pod) {
			r.AddCause(selectsNothing(c))
		}
	} else if spec.PublishNotReadyAddresses {
		return r
	}
	for _, w := range behind {
		if w.Type.Kind != fields.Job && w.Type.Kind != fields.CronJob && c.Engine.IsWaiting(c, w) {
			r.WaitFor(w, "a ready Pod")
		}
	}
	return r
}

func templateLabels(w *object.Object) labels.Set {
	set := labels.Set{}
	for key, value := range fields.Get(w, revision.TemplatePath(w.Type.Kind)+".metadata.labels").Map() {
		set[key] = value.Str
	}
	return set
}

// likeness is 1 for equal values, and less the less of their start and end they share.
func likeness(a, b string) float64 {
	a, b = strings.ToLower(a), strings.ToLower(b)
	start, end, shorter := 0, 0, min(len(a), len(b))
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return float64(start+end+1) / float64(max(len(a), len(b))+1)
}

// nearestLabels finds the Pod or workload whose labels come closest to a selector, and those of its labels that differ.
func nearestLabels(selector labels.Set, candidates []*object.Object) (nearest *object.Object, differing []string) {
	best := 0.0
	for _, candidate := range candidates {
		has := labels.Set(candidate.Labels.Map())
		if candidate.Type.Kind != object.Pod {
			has = templateLabels(candidate)
		}
		score, differs := 0.0, []string{}
		for _, key := range slices.Sorted(maps.Keys(selector)) {
			keys := slices.Sorted(maps.Keys(has))
			if value, labelled := has[key]; labelled {
				if score += likeness(value, selector[key]); value != selector[key] {
					differs = append(differs, key+"="+value)
				}
			} else if at := slices.IndexFunc(keys, func(other string) bool { return has[other] == selector[key] }); at >= 0 {
				score, differs = score+0.75, append(differs, keys[at]+"="+selector[key])
			} else {
				differs = append(differs, "no label "+key)
			}
		}
		if score > best {
			best, nearest, differing = score, candidate, differs
		}
	}
	return nearest, differing
}

func selectsNothing(c *rule.Context) finding.Finding {
	service := c.Object
	if c.Hypothetical() {
		return finding.Finding{
			Code: answer.NoEndpoints, Object: c.Self(), Confidence: answer.Certain, Title: "Service loses every Pod", Detail: "would have no endpoints",
			Text: func() finding.Text {
				return finding.Text{
					Summary:  service.String() + " would have no endpoints: every Pod that it selects goes, and none takes its place.",
					Evidence: []string{"It selects " + relation.SelectorOf(service).String()},
					Next:     []action.Step{{Text: "Start other Pods behind the Service, or move its clients elsewhere", OnlyIf: "the Service still has clients"}},
				}
			},
		}
	}
	neighbours := neighboursOf(c.Reader, service)
	return finding.Finding{
		Code: answer.NoEndpoints, Object: c.Self(), Confidence: answer.Certain, Title: service.String() + " selects no Pod", Detail: "selects no Pod",
		Text: func() finding.Text {
			selector := labels.Set(object.As[corev1.Service](service).Spec.Selector)
			text := finding.Text{
				Summary:  fmt.Sprintf("%s selects %s, and no Pod in its namespace has that.", service, selector),
				Evidence: []string{"No workload there has those labels in its Pod template either"},
				Next:     []action.Step{action.Edit(service.Key(), "Correct the selector or the Pods' labels, or delete the Service if it is left over")},
			}
			if nearest, differing := nearestLabels(selector, neighbours); nearest != nil {
				text.Summary += fmt.Sprintf(" The nearest is %s, which has %s.", nearest, strings.Join(differing, " and "))
			}
			return text
		},
	}
}

func portNames(o *object.Object) (names []string) {
	spec := "spec"
	if o.Type.Kind != object.Pod {
		spec = revision.TemplatePath(o.Type.Kind) + ".spec"
	}
	for _, list := range []string{"containers", "initContainers"} {
		fields.Each(fields.Get(o, spec), list+".ports.name", func(name gjson.Result) { names = append(names, name.Str) })
	}
	return names
}

// unnamedPorts finds a Service that reaches its Pods on no port, because they do not have the names that it gives.
// Charts often list a port that is switched off, so one that works is enough.
func unnamedPorts(c *rule.Context, serving []*object.Object) (r rule.Result) {
	service := c.Object
	var wanted, has []string
	for _, port := range object.As[corev1.Service](service).Spec.Ports {
		if port.TargetPort.StrVal == "" {
			return r
		}
		wanted = append(wanted, port.TargetPort.StrVal)
	}
	named := func(o *object.Object) bool {
		if c.EnsureBody(o) != answer.Found {
			return true
		}
		names := portNames(o)
		has = append(has, names...)
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(wanted, name) })
	}
	// The templates are already loaded, and spare a request for each Pod. Only a Pod shows an injected sidecar's ports.
	if len(wanted) == 0 || slices.ContainsFunc(workload.Tops(c.Reader, serving), named) || named(serving[0]) {
		return r
	}
	slices.Sort(has)
	r.AddCause(finding.Finding{
		Code: answer.NoEndpoints, Object: c.Self(), Confidence: answer.Certain, Title: service.String() + " names a port that no Pod has", Detail: "names a port that no Pod has",
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("%s sends traffic to the port named %s, which its Pods do not have. Their named ports are: %s.",
					service, strings.Join(wanted, ", "), cmp.Or(strings.Join(slices.Compact(slices.Clone(has)), ", "), "none")),
				Evidence: []string{serving[0].String() + " is ready, and has no port of that name"},
				Next:     []action.Step{action.Edit(service.Key(), "Set targetPort to the name or number of the container's port")},
			}
		},
	})
	return r
}
