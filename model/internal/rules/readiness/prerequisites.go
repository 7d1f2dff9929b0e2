package readiness

import (
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// prerequisites follows the references of an unready object.
func prerequisites(c *rule.Context, h answer.Health) (r rule.Result) {
	made := c.Engine.Relations().Made(c.Object)
	var seen []object.Key
	for _, reference := range relation.References(c.Reader, c.Object) {
		if reference.Optional || reference.PointsBack() || slices.Contains(made, reference.To) || slices.Contains(seen, reference.To) {
			continue
		}
		seen = append(seen, reference.To)
		switch target, presence := c.Get(reference.To); {
		case target != nil && !relation.IsAbove(c.Reader, target, c.Object):
			r.Merge(present(c, target, h))
		case presence == answer.Absent:
			r.Merge(absent(c, reference, h))
		}
	}
	return r
}

// present judges a reference to something that exists: it has a reason, was paused before it was ready, or has lost its controller.
func present(c *rule.Context, target *object.Object, h answer.Health) (r rule.Result) {
	if r = Follow(c, target); r.Decided() || target.Type.BuiltIn() || h.State != answer.Failing || c.EnsureBody(target) != answer.Found {
		return r
	}
	for _, field := range []string{"spec.suspend", "spec.paused"} {
		if fields.Get(target, field).Bool() && fields.Condition(target, "Ready").Status != "True" {
			r.WaitsFor = "its " + target.Type.Name
			r.AddCause(common.Suspended(c, target, field))
			return r
		}
	}
	// A status looks well long after its controller has stopped.
	if slices.Contains(report.Names(h.Message), target.Name) && target.Type.Group != c.Object.Type.Group {
		c.Aside(func(c *rule.Context) {
			if found := c.Engine.ReconcilerOf(c.About(target)); found.Fault != nil && found.Fault.Trouble != controller.Forbidden {
				r.WaitsFor = "its " + target.Type.Name
				r.AddCause(common.ControllerFault(c.Reader, found).AtMost(answer.Likely).Amend(func(text *finding.Text) {
					text.Summary = strings.Replace(text.Summary, "Its controller", "The controller of "+target.String(), 1)
				}).WithFirstEvidence("Its status says: " + ownWords(h)))
			}
		})
	}
	return r
}

// absent judges a reference to something that does not exist. It may also name what the controller is yet to create.
func absent(c *rule.Context, reference relation.Reference, h answer.Health) (r rule.Result) {
	key := reference.To
	for _, maker := range c.Engine.Relations().MakersOf(c.Reader, key) {
		if c.Engine.HasReason(c, maker) {
			r.WaitFor(maker, "the "+maker.Type.Name+" that makes "+key.String())
		}
	}
	named, purpose := strings.Contains(h.Message, key.Name) && words.Of(h.Message).Have(words.Absent), "(named in "+reference.Field+")"
	output := reference.IsOutput()
	// A plain name of a built-in kind, such as secretName, is as often an output as an input.
	ambiguous := strings.HasSuffix(reference.Field, "Name") && key.BuiltIn() && !strings.HasSuffix(key.Kind.Name, "Class")
	switch {
	case r.Decided():
	case named && !output:
		r.AddCause(common.Missing(c, key, purpose).WithEvidence("Its status says: " + ownWords(h)))
	case !output && !ambiguous && (h.State == answer.Failing || !key.BuiltIn()):
		r.AddCause(common.Missing(c, key, purpose).AtMost(answer.Likely).WithEvidence("Its status says: " + ownWords(h)))
	}
	return r
}
