package common

import (
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// HasMark reports whether an object carries a mark of the catalog.
func HasMark(o *object.Object, mark catalog.Mark) bool {
	var value string
	var set bool
	switch {
	case mark.Label != "":
		value, set = o.Labels.Lookup(mark.Label)
	case mark.Annotation != "":
		value, set = o.Annotations.Lookup(mark.Annotation)
	default:
		value = fields.Text(o, mark.Field)
		set = value != "" && (value != "false" || mark.Value == value)
	}
	return set && (mark.Value == "" || value == mark.Value)
}

// PausedBy adds a cause if the context's object, or one above it, carries the mark. It reports whether it does.
func PausedBy(c *rule.Context, r *rule.Result, o *object.Object, mark catalog.Mark) bool {
	if !HasMark(o, mark) {
		return false
	}
	var what string
	var lift func() *answer.Action
	switch {
	case mark.Label != "":
		what, lift = "label "+mark.Label, func() *answer.Action { return action.Unlabel(o, mark.Label) }
	case mark.Annotation != "":
		what, lift = "annotation "+mark.Annotation, func() *answer.Action { return action.Unannotate(o, mark.Annotation) }
	default:
		what, lift = "field "+mark.Field, func() *answer.Action { return liftField(o, mark.Field) }
	}
	r.AddCause(Paused(c, what, o, func() action.Step {
		return action.Step{
			Text: "Remove the pause", OnlyIf: "whoever paused it is done, for example with a migration",
			Affects: "its controller resumes work on " + o.String() + ", and deletes what the object manages", Action: lift(),
		}
	}))
	return true
}

// liftField flips a boolean, and removes any other value. A path that passes through a list is left to a person.
func liftField(o *object.Object, path string) *answer.Action {
	switch value := fields.Get(o, path); {
	case reads.Literal(path) != path:
		return nil
	case value.IsBool():
		return action.SetField(o, path, value.Type != gjson.True)
	}
	return action.UnsetField(o, path)
}

// Paused is the finding for a mark, such as "label x", on the object or on one above it.
func Paused(c *rule.Context, mark string, on *object.Object, lift func() action.Step) finding.Finding {
	return finding.Finding{
		Code: answer.Paused, Object: c.Self(), Discriminator: mark, Confidence: answer.Certain, Title: "Paused by " + mark,
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("The %s makes the controller skip %s, its deletion included.", mark, c.Object),
				Evidence: []string{on.String() + " has the " + mark}, Next: []action.Step{lift()},
			}
		},
	}
}

// Suspended is the finding for an object that another needs, and that a field such as spec.suspend holds before it is ready.
func Suspended(c *rule.Context, o *object.Object, field string) finding.Finding {
	cause := Paused(c.About(o), "field "+field, o, func() action.Step {
		return action.Step{
			Text: "Resume it", OnlyIf: "whoever suspended it is done", Affects: "its controller applies it again, and may remove what its source no longer holds",
			Action: action.SetField(o, field, false),
		}
	})
	cause.Actor, cause.Title, cause.Detail = answer.User, o.String()+" is suspended", "is suspended"
	return cause.Amend(func(text *finding.Text) {
		text.Summary = o.String() + " is suspended while it is not ready, so what depends on it cannot go on."
	})
}
