package readiness

import (
	"cmp"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

// controllerFault looks at whoever should act on the object. A status can look well long after its controller has stopped.
func controllerFault(c *rule.Context, h answer.Health) (r rule.Result) {
	for _, f := range c.Object.Finalizers {
		if found := c.Engine.ControllerOf(c, f); found.State == answer.Missing && found.Uninstalled {
			r.AddCause(lostController(c, f.Name, found))
		}
	}
	unobserved := neverObserved(c.Object, h)
	if r.Decided() || !Unready(h) && !unobserved {
		return r
	}
	found := c.Engine.ReconcilerOf(c)
	switch {
	case unobserved && (found.Fault == nil || !hasStatus(c)):
	case found.Fault != nil:
		r.WaitsFor, r.Involved = "its controller", found.Pods
		r.AddCause(common.ControllerFault(c.Reader, found))
	case found.State == answer.Missing && found.Uninstalled:
		r.AddCause(lostController(c, "", found))
	}
	return r
}

func neverObserved(o *object.Object, h answer.Health) bool {
	return h.State == answer.HealthUnknown && object.Summary[struct{ Status *struct{} }](o).Status == nil
}

// hasStatus reports whether objects of the kind are meant to get a status. Many kinds that only hold settings never do.
func hasStatus(c *rule.Context) bool {
	crd, _ := c.GetFull(c.Object.Type.CRD())
	return crd != nil && len(fields.Get(crd, "spec.versions.#.subresources.status").Array()) > 0
}

// lostController is the finding for an object whose controller was removed. The finalizer may be empty.
func lostController(c *rule.Context, finalizer string, found *controller.Result) finding.Finding {
	return finding.Finding{
		Code: answer.ControllerMissing, Object: c.Self(), Discriminator: finalizer, Confidence: found.Confidence.AtMost(answer.Likely),
		Title: "No controller for " + cmp.Or(finalizer, c.Object.Type.Resource+"."+c.Object.Type.Group), Detail: "has no controller",
		Text: func() finding.Text {
			summary := "The controller of " + c.Object.String() + " is gone, unless it runs outside the cluster."
			if finalizer != "" {
				summary += " Nothing can remove the finalizer " + finalizer + ", so a delete would hang."
			}
			return finding.Text{Summary: summary, Evidence: found.Evidence, Next: []action.Step{{
				Text: "Install " + cmp.Or(found.Name, "its controller") + " again", OnlyIf: "it does not run outside the cluster",
				Affects: "it resumes work on every object of its kinds", Undo: "uninstall it once the objects are gone",
			}}}
		},
	}
}
