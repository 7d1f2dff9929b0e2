package console

import (
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/report"
	"github.com/holdup/holdup/ui/internal/text"
)

// selection is the answer that the panes show.
type selection struct {
	// item is where the chain begins. A list brings it along; any other has to be asked for.
	item  *answer.Item
	asked object.Key
	// causes are the item's distinct ones, and cause the one that is shown.
	causes []present.Alike
	cause  present.Alike
	// subject is the object of the chain that the user has walked to, and that keys act on.
	subject object.Key
}

func (b *browser) selection() (s selection) {
	selected := b.list().selected()
	switch {
	case b.trail.opened.Name != "":
		s.asked = b.trail.opened
	case selected == nil:
		return s
	case selected.item != nil:
		s.item = selected.item
	default:
		s.asked = selected.key()
	}
	if s.subject = s.asked; s.item != nil {
		s.subject = s.item.Object.Key()
	} else if focus := b.focus(s.asked); focus != nil {
		s.item = &focus.Item
	}
	if s.item != nil && len(s.item.Causes) > 0 {
		s.causes = present.Distinct(s.item.Causes)
		s.cause = s.causes[b.trail.cause%len(s.causes)]
		s.subject = s.cause.Chain[min(b.trail.depth, len(s.cause.Chain)-1)].Object.Key()
	}
	return s
}

// shown is the item whose timeline and warnings are on view: the whole chain's, or the subject's after a walk.
func (b *browser) shown(s selection) *answer.Item {
	if focus := b.focus(s.subject); b.trail.depth > 0 && focus != nil && focus.Presence == answer.Found {
		return &focus.Item
	}
	return s.item
}

// act opens a page on the subject.
func (b *browser) act(action keymap.Action) tea.Cmd {
	s := b.selection()
	pages := map[keymap.Action]func(*env, object.Key) screen{
		keymap.Finalizers: newInspector, keymap.Release: newInspector, keymap.YAML: newYAML, keymap.Logs: newLogs, keymap.Preflight: newPreflight,
	}
	switch page := pages[action]; {
	case action == keymap.Remediation:
		b.remediation(s)
	case s.subject.Name == "":
	case page != nil:
		b.push(page(b.env, s.subject))
	case action == keymap.Copy:
		return b.copyStep(s)
	case action == keymap.Report && s.item != nil:
		markdown := report.Markdown(report.OfItem(b.Session.Source.About().Label, b.view.Diagnosis, s.item))
		b.push(newText(b.env, "Report", markdown))
		return b.copy(markdown, "Copied the report.")
	}
	return nil
}

// remediation opens the inspector on the subject's node, or on one in its chain. With none it shows the tab.
func (b *browser) remediation(s selection) {
	keys := []object.Key{s.subject}
	if s.cause.Cause != nil {
		for _, link := range s.cause.Chain {
			keys = append(keys, link.Object.Key())
		}
	}
	for _, r := range b.view.Remediations {
		if slices.Contains(keys, r.Object.Key()) || slices.ContainsFunc(r.Remediations, func(a answer.Attempt) bool { return slices.Contains(keys, a.Object.Key()) }) {
			b.push(newRemediation(b.env, r.Object.Key()))
			return
		}
	}
	b.arrange(keymap.RemediationsTab)
}

func (b *browser) copyStep(s selection) tea.Cmd {
	var numbers []int
	if s.cause.Cause != nil {
		for i, step := range s.cause.Next {
			if step.Command != "" {
				numbers = append(numbers, i)
			}
		}
	}
	if len(numbers) == 0 {
		return b.copy(text.Clean(s.subject.Name), "There is no command to copy. Copied the name.")
	}
	number := numbers[b.trail.copied%len(numbers)]
	b.trail.copied++
	notice := fmt.Sprintf("Copied the command of step %d.", number+1)
	if len(numbers) > 1 {
		notice += " Press " + b.keyFor(keymap.Copy) + " again for the next."
	}
	return b.copy(present.Script(s.cause.Next[number]), notice)
}

func (b *browser) parting() []text.Line {
	if s := b.selection(); s.item != nil && s.item.State != "" {
		return present.Why(s.item, b.now())
	}
	return nil
}
