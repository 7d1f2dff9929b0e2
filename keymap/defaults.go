package keymap

import (
	"strings"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
)

// firstKeys are the default keys of the first release. The list never grows.
var firstKeys = strings.Fields(`enter right esc left h n c f l y r p R x ctrl+t 1 2 3 4 / ctrl+p s a N C b
	up k down j pgup ctrl+u pgdown ctrl+d home g end G tab shift+tab z F u w space . [ ] - + = ? ctrl+z q ctrl+c`)

func defaults() []Entry {
	var entries []Entry
	var section string
	bind := func(action Action, keys, short, help string) {
		entries = append(entries, Entry{section, action, strings.Fields(keys), short, help})
	}

	section = "Act on the selected object"
	bind(Open, "enter right", "open", "open or close a group; go down the chain")
	bind(Back, "esc left h", "back", "go back; clear the filter")
	bind(Next, "n", "next", "next cause, finalizer or match")
	bind(Copy, "c", "copy", "copy the command; again for the next one")
	bind(Details, "e", "evidence", "the full answer: every fix, the evidence, and how to undo")
	bind(Acknowledge, "A", "acknowledge", "fold this cause away until it spreads or returns; again brings it back")
	bind(AcknowledgeFor, "T", "acknowledge for", "the same, for no longer than a time that you type")
	bind(Pods, "P", "pods", "list its Pods")
	bind(Reach, "t", "reach", "whether it can reach a Service or a host; nothing is sent")
	bind(Describe, "d", "describe", "describe it")
	bind(Finalizers, "f", "finalizers", "inspect its finalizers")
	bind(Logs, "l", "logs", "its controller's log, or its own")
	bind(YAML, "y", "yaml", "show it as YAML")
	bind(Remediation, "r", "remediation", "inspect its node's remediation")
	bind(Preflight, "p", "preflight", "what deleting it would do; nothing is changed")
	bind(Report, "R", "report", "copy a Markdown report of it")

	section = "Write, with --allow-writes"
	bind(Run, "X", "run fix", "carry out a fix of the cause; tab shows the next one")
	bind(Fixes, "U", "undo", "list the fixes that stand; enter undoes one")
	bind(Dismiss, "D", "dismiss", "in that list: stop the reminder of a temporary fix")
	bind(Mark, "m", "mark", "mark a deletion, or all of a cause")
	bind(Release, "x", "release", "remove a finalizer, from the inspector or from all that are marked")
	bind(DryRun, "ctrl+t", "dry run", "at the prompt: try the write without changing anything")

	section = "Choose what is listed"
	bind(AllTab, "0", "all", "every root cause, the new and the wide first")
	bind(StuckTab, "1", "stuck", "stuck deletions")
	bind(ProblemsTab, "2", "problems", "problems")
	bind(RemediationsTab, "3", "remediations", "node remediations, where medik8s is installed")
	bind(EventsTab, "4", "events", "events")
	bind(ChangesTab, "5", "changes", "what changed")
	bind(GoTo, ":", "go to", "list any kind: :pods, :deploy kube-system, :ns, :ctx")
	bind(Filter, "/", "filter", "filter the list by WORD, !WORD or -l SELECTOR; search a page")
	bind(Find, "ctrl+p", "find/paste", "find any object; or paste an alert, here or on any list")
	bind(Sort, "s", "sort", "sort by importance, age or name")
	bind(InTime, "a", "all", "also list deletions that are not overdue, Normal events, or older changes")
	bind(Namespace, "N", "namespace", "pick a namespace")
	bind(Context, "C", "context", "pick a context, or log in again")
	bind(BlindSpots, "b", "blind spots", "what holdup cannot see")

	section = "Move"
	bind(Up, "up k", "up", "up")
	bind(Down, "down j", "down", "down")
	bind(PageUp, "pgup ctrl+u", "page up", "a page up")
	bind(PageDown, "pgdown ctrl+d", "page down", "a page down")
	bind(Top, "home g", "top", "to the top")
	bind(Bottom, "end G", "bottom", "to the bottom")
	bind(NextPane, "tab", "next", "next pane; in a log, the next container")
	bind(PrevPane, "shift+tab", "pane", "previous pane")
	bind(Zoom, "z", "zoom", "zoom the pane to the full screen")

	section = "Read a log"
	bind(Follow, "F", "follow", "follow it; also from a row")
	bind(Previous, "v", "previous", "the container before this one, or back; also from a row")
	bind(Unfold, "u", "unfold", "unfold usage text, traces and repeats")
	bind(Wrap, "w", "wrap", "wrap long lines")

	section = "Play a recording"
	bind(Pause, "space", "pause", "pause or play")
	bind(Step, ".", "step", "step to the next change")
	bind(Rewind, "[", "rewind", "seek back")
	bind(Forward, "]", "forward", "seek forward")
	bind(Slower, "-", "slower", "half the speed")
	bind(Faster, "+ =", "faster", "double the speed")

	section = "Leave"
	bind(Help, "?", "help", "this help")
	bind(Suspend, "ctrl+z", "suspend", "suspend to the shell")
	bind(Quit, "q ctrl+c", "quit", "quit, leaving the answer on the screen")
	return entries
}

// isKey reports whether Bubble Tea can ever name a key so.
func isKey(name string) bool {
	name = strings.TrimPrefix(name, "alt+")
	if utf8.RuneCountInString(name) == 1 || name == "space" {
		return true
	}
	for code := tea.KeyF20; code <= tea.KeyBackspace; code++ {
		if name != "" && code != tea.KeyRunes && code.String() == name {
			return true
		}
	}
	return false
}
