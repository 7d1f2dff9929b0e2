package readiness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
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
		case target != nil && !isAbove(c.Reader, target, c.Object):
			r.Merge(Follow(c, target))
		case presence == answer.Absent:
			r.Merge(absent(c, reference, h))
		}
	}
	return r
}

// isAbove reports whether one object owns another, at any depth.
func isAbove(r *query.Reader, top, o *object.Object) bool {
	const deepest = 8
	level := []*object.Object{o}
	for range deepest {
		var owners []*object.Object
		for _, member := range level {
			owners = append(owners, relation.Owners(r, member)...)
		}
		if level = owners[:min(len(owners), deepest)]; slices.Contains(level, top) {
			return true
		}
	}
	return false
}

// absent judges a reference to something that does not exist. It may also name what the controller is yet to create.
func absent(c *rule.Context, reference relation.Reference, h answer.Health) (r rule.Result) {
	key := reference.To
	for _, maker := range c.Engine.Relations().MakersOf(c.Reader, key) {
		if c.Engine.HasReason(c, maker) {
			r.WaitFor(maker, "the "+maker.Type.Name+" that makes "+key.String())
		}
	}
	named := strings.Contains(h.Message, key.Name) && fields.Mentions(h.Message, "not found", "not exist", "missing", "no such", "could not find", "unable to find", "cannot find")
	output := reference.IsOutput()
	// A plain name of a built-in kind, such as secretName, is as often an output as an input.
	ambiguous := strings.HasSuffix(reference.Field, "Name") && key.BuiltIn() && !strings.HasSuffix(key.Kind.Name, "Class")
	switch {
	case r.Decided():
	case named && !output:
		r.AddCause(Missing(c, key, reference.Field).WithEvidence("Its status says: " + ownWords(h)))
	case !output && !ambiguous && (h.State == answer.Failing || !key.BuiltIn()):
		r.AddCause(Missing(c, key, reference.Field).AtMost(answer.Likely).WithEvidence("Its status says: " + ownWords(h)))
	}
	return r
}

// Missing is the finding for an absent object that a live one names in a field.
func Missing(c *rule.Context, key object.Key, field string) finding.Finding {
	closed := c.NamespaceTerminating(key)
	return finding.Finding{
		Code: answer.PrerequisiteMissing, Object: c.Ref(key), Actor: answer.User, Confidence: answer.Certain, Title: key.String() + " is missing", Detail: "does not exist",
		Text: func() finding.Text {
			step := action.Step{Text: "Create " + key.String() + ", or correct " + field, Command: action.Kubectl(c.Object.Key(), "get", "-o", "yaml")}
			if closed {
				step.Text = "Point " + field + " to another namespace: " + key.Namespace + " is terminating, so nothing can be created in it"
			}
			return finding.Text{
				Summary:  fmt.Sprintf("%s needs %s, which does not exist.", c.Object, key),
				Evidence: []string{"It is named in " + field}, Next: []action.Step{step},
			}
		},
	}
}
