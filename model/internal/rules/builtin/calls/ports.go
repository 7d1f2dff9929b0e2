package calls

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/traffic"
	"github.com/holdup/holdup/model/object"
)

// lacksPort is for a caller that names a port which the Service does not have.
func (w *walker) lacksPort(service *object.Object, port int) Break {
	caller, wanted, source := cmp.Or(w.author, w.from.Workload), network.Port{Number: number(port), Protocol: w.protocol}, w.source
	var has []string
	fix := "Call one of the Service's ports, or add this one to it"
	for _, p := range object.As[corev1.Service](service).Spec.Ports {
		if has = append(has, network.Port{Number: p.Port, Protocol: p.Protocol}.String()); p.TargetPort.IntVal == wanted.Number && p.Port != wanted.Number {
			fix = fmt.Sprintf("Call port %d: %d is the port of the Pods behind it", p.Port, port)
		}
	}
	text := fmt.Sprintf("%s has no port %s, only %s", service, wanted, strings.Join(has, ", "))
	return Break{Text: text, Drops: true, Since: fields.Latest(fields.LastEdit(service), fields.LastEdit(caller)), Cause: &finding.Finding{
		Code: answer.PortMismatch, Object: answer.RefTo(caller), Discriminator: service.Name + ":" + wanted.String(), Confidence: answer.Likely,
		Title: fmt.Sprintf("%s calls a port that %s lacks", caller.Name, service), Detail: fmt.Sprintf("calls %s:%d", service.Name, port),
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s calls %s:%d, and %s.", caller, service.Name, port, text),
				Evidence: []string{"The address stands in " + cmp.Or(source, "the question")}, Next: []action.Step{action.Edit(caller.Key(), fix)},
			}
		},
	}}
}

// mismatch is for a target port that the Pods do not have.
func (w *walker) mismatch(service *object.Object, port corev1.ServicePort, to *network.End) {
	target := network.Port{Number: cmp.Or(port.TargetPort.IntVal, port.Port), Protocol: port.Protocol}.String()
	confidence, has := answer.Likely, to.DescribePorts()
	if name := port.TargetPort.StrVal; name != "" {
		target, confidence = "named "+name, answer.Certain
	} else if len(to.Ports) > 0 && to.Ports[0].Protocol != port.Protocol {
		target = fmt.Sprintf("%d/%s", cmp.Or(port.TargetPort.IntVal, port.Port), port.Protocol)
	}
	text := fmt.Sprintf("%s sends port %d to the port %s, and the Pods of %s have %s", service, port.Port, target, to.Workload.Name, has)
	b := Break{Text: text, Since: fields.Latest(fields.LastEdit(service), fields.LastEdit(to.Workload)), Cause: &finding.Finding{
		Code: answer.PortMismatch, Object: answer.RefTo(service), Discriminator: fmt.Sprint(port.Port), Confidence: confidence,
		Title: service.String() + " targets a port that its Pods lack", Detail: "targets the port " + target,
		Text: func() finding.Text {
			return finding.Text{
				Summary: text + ".", Evidence: []string{"Each container of " + to.Pod.String() + " declares its ports, and none declares or probes that one"},
				Next: []action.Step{action.Edit(service.Key(), "Set targetPort and protocol to those of the container's port")},
			}
		},
	}}
	// A Service with no working port at all has its own cause.
	if own := traffic.Service(w.About(service)); len(own.Causes) > 0 {
		b.Cause, b.Down = nil, service
	}
	w.broken(b)
}
