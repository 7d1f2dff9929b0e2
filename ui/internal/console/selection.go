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
	// in is the cluster of all the rest. With nothing selected it is the browser's env.
	in *env
	// item is where the chain begins. A list of causes brings it along; any other has to be asked for.
	item  *answer.Item
	asked object.Key
	// causes are the item's distinct ones. cause is the one that is shown, with its text, and number its place among them.
	causes []present.Alike
	cause  present.Alike
	number int
	path   []answer.Hop
	// subject is the object of the chain that the user has gone down to, and that keys act on.
	subject object.Key
}

func (b *browser) selection() (s selection) {
	selected := b.list().selected()
	if selected == nil || selected.id == foldID {
		return selection{in: b.env}
	}
	if s.in, s.item, s.subject = selected.in, selected.item, selected.key; s.item == nil {
		s.asked = selected.key
		if focus := s.in.focus(s.asked); focus != nil {
			s.item = &focus.Item
		}
	}
	if s.item == nil || len(s.item.Causes) == 0 {
		return s
	}
	s.causes = b.distinctCauses(s.item)
	first := slices.IndexFunc(s.causes, func(c present.Alike) bool { return selected.cause != nil && c.Title == selected.cause.Title })
	s.number = (max(0, first) + b.trail.cause) % len(s.causes)
	if s.causes[s.number].Explainer != nil {
		s.causes[s.number] = s.causes[s.number].Explained()
	}
	s.cause = s.causes[s.number]
	// Only the answer about the selected object has the path, the suspect, and what other logs say.
	if focus := s.in.focus(selected.key); focus != nil {
		s.path = focus.Item.Path
		if at := slices.IndexFunc(focus.Item.Causes, func(c answer.Cause) bool { return c.ID() == s.cause.ID() }); at >= 0 {
			s.cause.Cause = &focus.Item.Causes[at]
		}
	}
	s.subject = s.cause.Chain[min(b.trail.depth, len(s.cause.Chain)-1)].Object.Key()
	return s
}

// distinctCauses remembers its last result, since one frame asks several times and an item may have thousands.
func (b *browser) distinctCauses(item *answer.Item) []present.Alike {
	if b.distinct.of != item {
		b.distinct.of, b.distinct.causes = item, present.Distinct(item.Causes)
	}
	return b.distinct.causes
}

// shown is the item whose timeline and warnings are visible: the whole chain's, or the subject's further down.
func (b *browser) shown(s selection) *answer.Item {
	if b.trail.depth == 0 {
		return s.item
	}
	if focus := s.in.focus(s.subject); focus != nil {
		return &focus.Item
	}
	return nil
}

// pages are the screens that a key opens on the subject.
var pages = map[keymap.Action]func(*env, object.Key) screen{
	keymap.Finalizers: newInspector, keymap.Release: newInspector, keymap.YAML: newYAML, keymap.Describe: newDescription,
	keymap.Logs: newLogs, keymap.Follow: newFollowedLog, keymap.Previous: newPreviousLog, keymap.Preflight: newPreflight,
}

// act carries out the keys that concern the selection.
func (b *browser) act(action keymap.Action) tea.Cmd {
	s := b.selection()
	switch page := pages[action]; {
	case action == keymap.Remediation:
		b.remediation(s)
	case action == keymap.Run:
		b.runStep(s)
	case action == keymap.Acknowledge || action == keymap.AcknowledgeFor:
		b.acknowledge(action == keymap.AcknowledgeFor)
	case action == keymap.Reach:
		b.askReach(s)
	case action == keymap.Mark:
		b.mark()
	case action == keymap.Release && len(b.list().marks) > 0:
		b.pushWrite("remove finalizers", func() screen { return newBulkRelease(b.list().markedIn, b.list()) })
	case page == nil && !slices.Contains([]keymap.Action{keymap.Copy, keymap.Details, keymap.Report, keymap.Pods}, action):
		b.ignore()
	case s.subject.Name == "":
		b.warn("Nothing is selected.")
	case page != nil:
		b.push(page(s.in, s.subject))
	case action == keymap.Pods:
		b.showPods(s)
	case action == keymap.Copy:
		return b.copyStep(s)
	case s.item == nil:
		b.warn("The answer is still loading.")
	case action == keymap.Details:
		b.push(newDetails(s.in, s))
	case action == keymap.Report:
		markdown := report.Markdown(report.OfItem(s.in.about().Label, s.in.view.Diagnosis, s.item))
		b.push(newText(s.in, "Report on "+s.item.Object.String(), markdown))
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
	for _, r := range s.in.view.Remediations {
		if slices.Contains(keys, r.Object.Key()) || slices.ContainsFunc(r.Remediations, func(a answer.Attempt) bool { return slices.Contains(keys, a.Object.Key()) }) {
			b.push(newRemediation(s.in, r.Object.Key()))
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
	notice := fmt.Sprintf("Copied the command of fix %d.", number+1)
	if s.cause.Next[number].LastResort {
		notice = fmt.Sprintf("Copied the command of fix %d, a last resort.", number+1)
	}
	if len(numbers) > 1 {
		notice += " Press " + b.keyFor(keymap.Copy) + " again for the next."
	}
	return b.copy(present.Script(s.cause.Next[number]), notice)
}

func (b *browser) parting() []text.Line {
	s := b.selection()
	switch {
	case s.item == nil || s.item.State == "":
		return nil
	case b.Fleet != nil:
		return append([]text.Line{text.Of(text.Accent, "In "+s.in.about().Label)}, present.Why(s.item, s.in.now())...)
	}
	return present.Why(s.item, s.in.now())
}
