package gardener

import (
	"fmt"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

func liveManagedResource(c *rule.Context) (r rule.Result) {
	if c.EnsureBody(c.Object) != answer.Found {
		return r
	}
	m := managed{Context: c, Result: &r, resourceBody: object.As[resourceBody](c.Object)}
	switch applied, healthy := m.condition("ResourcesApplied"), m.condition("ResourcesHealthy"); {
	case applied.Reason == "DeletionPending":
		r.Since = applied.LastTransitionTime.Time
		if r.Merge(pendingObjects(c)); !r.Decided() {
			r.AddCause(unhealthy(c, c.Self(), "an old object that it still waits for", applied.Message))
		}
	case healthy.Status == "False" && healthy.Reason != "DeletionPending":
		r.Since = healthy.LastTransitionTime.Time
		if applied.Status != "True" && applied.Type != "" {
			r.Note("Health checks pause while ResourcesApplied is %s, so this may be out of date", applied.Status)
		}
		open(c, &r).followHealth(healthy)
	}
	return r
}

func (m managed) followHealth(healthy condition) {
	item, parsed := parseUnhealthy(healthy.Message, healthy.LastUpdateTime.Time)
	if !parsed {
		m.AddCause(unhealthy(m.Context, m.Self(), healthy.Reason, healthy.Message))
		return
	}
	m.place(&item)
	m.WaitsFor = "its " + item.ref.Kind + " to be healthy"
	o, presence := m.find(item.ref)
	if o != nil && m.Engine.IsWaiting(m.Context, o) {
		m.WaitFor(o, "its "+item.ref.Kind+" to be healthy")
		return
	}
	cause := unhealthy(m.Context, item.ref, item.err, healthy.Message)
	if o != nil {
		cause.Object = answer.RefTo(o)
	} else {
		m.Warnings = append(m.Warnings, item.warnings...)
	}
	if presence == answer.Unreadable {
		if strings.Contains(item.err, "missing ingress status") {
			cause = common.NoAddress(item.ref).Amend(func(text *finding.Text) {
				text.Evidence = append(quoteWarnings(item), "The ManagedResource reports: "+item.err)
			})
		}
		if !m.local() {
			cause = cause.WithSteps(common.TargetStep(m.Object, item.ref, m.Object.Namespace))
		}
	}
	m.AddCause(cause)
}

func unhealthy(c *rule.Context, ref answer.Ref, what, message string) finding.Finding {
	return finding.Finding{
		Code: answer.ResourcesUnhealthy, Object: ref, Confidence: answer.Certain,
		Title: "Managed " + ref.Kind + " is unhealthy", Detail: "is reported unhealthy",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s reports of %s: %s", c.Object, ref, report.Summary(what)),
				Evidence: []string{message},
				Next:     []action.Step{{Text: "Look at the object", Command: action.Kubectl(ref.Key(), "describe")}},
			}
		},
	}
}
