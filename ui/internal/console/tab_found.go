package console

import (
	"time"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// foundTab holds the one object that a search found, so that the list never points at another than the panes show.
type foundTab struct {
	*env
	list
	key object.Key
}

func (*foundTab) label() string               { return "" }
func (*foundTab) ask(q *answer.Question)      { q.Volumes = true }
func (*foundTab) answered(*session.View) bool { return true }
func (*foundTab) nothing() string             { return "Nothing was found" }
func (t *foundTab) caption() text.Line        { return t.goesBack("Found", "") }

func (*foundTab) columns() []text.Column {
	return []text.Column{{Heading: "NAME", Share: 3}, {Heading: "HEALTH"}, {Heading: "AGE", Right: true}, {Heading: "STATUS", Share: 2, Prose: true}}
}

func (t *foundTab) build() []row {
	return []row{{id: rowID{name: t.key.String()}, in: t.env, key: t.key, cells: func(now time.Time) []text.Line {
		name, focus := text.Of(text.Plain, t.key.String()), t.focus(t.key)
		if focus == nil || focus.Presence != answer.Found {
			return []text.Line{name, {}, {}, absence(focus)[0]}
		}
		o := focus.Item.Subject
		return []text.Line{name, present.HealthState(focus.Health, o.Deletion != nil), ageCell(o.Created, now), text.Of(text.Plain, present.HealthWords(focus.Health))}
	}}}
}

// goesBack is the caption of a tab that has no number.
func (e *env) goesBack(name, rest string) text.Line {
	return text.Of(text.Selected, "["+name+"]").Add(text.Plain, rest).Add(text.Faint, " · "+e.keyFor(keymap.Back)+" goes back")
}
