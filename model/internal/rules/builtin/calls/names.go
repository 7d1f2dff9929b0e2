package calls

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/traffic"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// unresolved is for a name that leads to no Service.
func (w *walker) unresolved(to report.Address, found network.Resolution) Break {
	caller := w.from.Workload
	if found.Answer == network.IsAbsent {
		purpose := "for its calls to " + to.String()
		if found.Via != nil {
			purpose += ", by way of the ExternalName " + found.Via.String()
		}
		cause := common.Missing(w.About(caller), found.Key, purpose)
		return Break{Cause: &cause, OfName: true, Text: found.Key.String() + " does not exist"}
	}
	at, service := caller, found.Service
	var why, fix string
	switch found.Answer {
	case network.IsElsewhere:
		why = fmt.Sprintf("a short name is looked up in %s, and the Service of that name is in %s", caller.Namespace, service.Namespace)
		at, fix = cmp.Or(w.author, caller), fmt.Sprintf("Call it as %s.%s", service.Name, service.Namespace)
	case network.HasOtherResolver:
		why, fix = "with dnsPolicy Default it asks the Node's resolver, which knows no Service", "Set dnsPolicy to ClusterFirst"
		if w.from.HostNetwork {
			why, fix = "on the host's network, its dnsPolicy gives it the Node's resolver, which knows no Service", "Set dnsPolicy to ClusterFirstWithHostNet"
		}
	case network.HasOtherDomain:
		at, why, fix = cmp.Or(w.author, caller), "the cluster's domain is "+found.Host, fmt.Sprintf("Call it as %s.%s.svc", service.Name, service.Namespace)
	default:
		at, why, fix = found.Via, "the Corefile rewrites it to "+found.Host, "Correct or remove the rewrite rule"
	}
	source := w.source
	return Break{OfName: true, Since: fields.LastEdit(at), NeedsError: at == found.Via && found.Key.Name == "", Text: to.Host + " does not lead to its Service: " + why, Cause: &finding.Finding{
		Code: answer.NameNotResolved, Object: answer.RefTo(at), Discriminator: to.Host, Confidence: answer.Likely, Actor: map[bool]answer.Actor{true: answer.User, false: answer.Operator}[at != found.Via],
		Title: at.Name + " does not resolve " + to.Host, Detail: "does not resolve " + to.Host,
		Text: func() finding.Text {
			text := finding.Text{Summary: fmt.Sprintf("%s cannot resolve %s: %s.", caller, to.Host, why), Next: []action.Step{action.Edit(at.Key(), fix)}}
			if service != nil {
				text.Evidence = []string{service.String() + " exists"}
			}
			if source != "" {
				text.Evidence = append(text.Evidence, "The name stands in "+source)
			}
			return text
		},
	}}
}

// hidesItsPeers reports whether replicas look for each other under names that exist only once they are ready.
func (k caller) hidesItsPeers(call named) bool {
	return call.Service != nil && network.Headless(call.Service) && slices.Contains(call.Callees, k.end.Workload) &&
		!fields.Get(call.Service, "spec.publishNotReadyAddresses").Bool() && len(traffic.BackingOf(k.Context, call.Service).Serving) == 0
}

func (k caller) peersUnresolved(call named) (r rule.Result) {
	w, service := k.end.Workload, call.Service
	r.AddCause(finding.Finding{
		Code: answer.NameNotResolved, Object: answer.RefTo(w), Discriminator: service.Name, Actor: answer.User, Confidence: answer.Likely,
		Title: w.Name + " does not resolve its own Pods", Detail: "does not resolve its own Pods",
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("The Pods of %s cannot resolve each other: %s gives a name only to a Pod that is ready, and none is.", w, service),
				Next:    []action.Step{action.Edit(service.Key(), "Set publishNotReadyAddresses to true on "+service.String())},
			}
		},
	})
	return r
}

// throughDNS finds that the cluster's DNS gets no answer itself from the servers that it forwards to.
func (k caller) throughDNS() (r rule.Result) {
	service := network.DNS(k.Reader, k.end.Workload.Type.Cluster)
	if service == nil || !k.Engine.Thorough() {
		return r
	}
	backing := traffic.BackingOf(k.Context, service)
	if len(backing.Serving) == 0 || slices.Contains(backing.Workloads, k.end.Workload) || k.EnsureBody(backing.Serving[0]) != answer.Found {
		return r
	}
	dns, source := workload.Top(k.Reader, backing.Serving[0]), workload.LogOf(backing.Serving[0], "")
	for _, line := range cmp.Or(k.ReadLog(source, true), &object.LogReport{}).Failures {
		m := forwardedTo.FindStringSubmatch(line.Text)
		if m == nil || line.Repeats == 0 || !line.At.IsZero() && k.Passed(line.At.Add(freshError)) {
			continue
		}
		r.WaitsFor = "the cluster's DNS"
		r.AddCause(finding.Finding{
			Code: answer.DependencyUnreachable, Object: answer.RefTo(dns), Discriminator: m[1], Actor: answer.Operator, Confidence: answer.Likely, Log: source,
			Title: "The cluster's DNS cannot reach " + m[1], Detail: "cannot reach " + m[1],
			Text: func() finding.Text {
				return finding.Text{
					Summary:  fmt.Sprintf("%s gets no answer from %s, to which it forwards the names that are not the cluster's.", dns, m[1]),
					Evidence: []string{"Its log says: " + report.Summary(line.Text)},
					Next:     []action.Step{{Text: "Check that server, and the firewalls on the way to it from the Nodes", Command: action.Holdup(dns.Key(), "logs")}},
				}
			},
		})
		break
	}
	return r
}

var forwardedTo = regexp.MustCompile(`->([\d.]+):53\b`)
