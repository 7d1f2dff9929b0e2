package gardener

import (
	"fmt"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/object"
)

func liveManagedResource(c *engine.Case) {
	if c.Fill(c.Object) != answer.Found {
		return
	}
	m := managed{Case: c, resourceBody: object.As[resourceBody](c.Object)}
	switch applied, healthy := m.condition("ResourcesApplied"), m.condition("ResourcesHealthy"); {
	case applied.Reason == "DeletionPending":
		c.Since(applied.LastTransitionTime.Time)
		if pendingObjects(c); !c.Decided() {
			c.Blame(unhealthy(c, c.Self(), "an old object that it still waits for", applied.Message))
		}
	case healthy.Status == "False" && healthy.Reason != "DeletionPending":
		c.Since(healthy.LastTransitionTime.Time)
		if applied.Status != "True" && applied.Type != "" {
			c.Note("Health checks pause while ResourcesApplied is %s, so this may be out of date", applied.Status)
		}
		open(c).followHealth(healthy)
	}
}

func (m managed) followHealth(healthy condition) {
	item, parsed := parseUnhealthy(healthy.Message, healthy.LastUpdateTime.Time)
	if !parsed {
		m.Blame(unhealthy(m.Case, m.Self(), healthy.Reason, healthy.Message))
		return
	}
	m.place(&item)
	m.WaitingFor("its " + item.ref.Kind + " to be healthy")
	o, presence := m.find(item.ref)
	if o != nil && m.Troubled(o) {
		m.Follow(o, "its "+item.ref.Kind+" to be healthy")
		return
	}
	cause := unhealthy(m.Case, item.ref, item.err, healthy.Message)
	if o != nil {
		cause.Object = answer.RefTo(o)
	} else {
		m.Warn(item.warnings...)
	}
	if presence == answer.Unreadable {
		if strings.Contains(item.err, "missing ingress status") {
			cause = m.NoAddress(item.ref)
			cause.Evidence = append(quoteWarnings(item), "The ManagedResource reports: "+item.err)
		}
		if !m.local() {
			cause.Next = m.Elsewhere(item.ref, m.Object.Namespace).Next
		}
	}
	m.Blame(cause)
}

func unhealthy(c *engine.Case, ref answer.Ref, what, message string) answer.Cause {
	return answer.Cause{
		Code: answer.ResourcesUnhealthy, Object: ref, Confidence: answer.Certain, Evidence: []string{message},
		Title: "Managed " + ref.Kind + " is unhealthy", Detail: "is reported unhealthy",
		Summary: fmt.Sprintf("%s reports of %s: %s", c.Object, ref, engine.Complaint{Text: what}.Gist()),
		Next:    []answer.Step{{Text: "Look at the object", Command: c.Commands.On(ref.Key(), "describe")}},
	}
}
