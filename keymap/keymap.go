// Package keymap names the console's keys. Help, the footer and the manual are all derived from it.
//
//	keys, err := keymap.New(map[keymap.Action][]string{keymap.Find: {"ctrl+f"}})
//	if keys.Action(msg.String()) == keymap.Find { … }
package keymap

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
)

// Action is something that a key does. Its value is its name in the settings file.
type Action string

// The actions.
const (
	Up       Action = "up"
	Down     Action = "down"
	PageUp   Action = "pageUp"
	PageDown Action = "pageDown"
	Top      Action = "top"
	Bottom   Action = "bottom"
	Open     Action = "open"
	Back     Action = "back"
	Next     Action = "next"
	NextPane Action = "nextPane"
	PrevPane Action = "prevPane"
	Zoom     Action = "zoom"

	AllTab          Action = "allTab"
	StuckTab        Action = "stuckTab"
	ProblemsTab     Action = "problemsTab"
	RemediationsTab Action = "remediationsTab"
	EventsTab       Action = "eventsTab"
	ChangesTab      Action = "changesTab"
	GoTo            Action = "goTo"
	Filter          Action = "filter"
	Find            Action = "find"
	Sort            Action = "sort"
	InTime          Action = "inTime"
	Namespace       Action = "namespace"
	Context         Action = "context"
	BlindSpots      Action = "blindSpots"

	Details        Action = "details"
	Describe       Action = "describe"
	Finalizers     Action = "finalizers"
	Remediation    Action = "remediation"
	YAML           Action = "yaml"
	Logs           Action = "logs"
	Preflight      Action = "preflight"
	Copy           Action = "copy"
	Report         Action = "report"
	Pods           Action = "pods"
	Reach          Action = "reach"
	Acknowledge    Action = "acknowledge"
	AcknowledgeFor Action = "acknowledgeFor"
	Release        Action = "release"
	DryRun         Action = "dryRun"
	Run            Action = "run"
	Mark           Action = "mark"
	Fixes          Action = "fixes"
	Dismiss        Action = "dismiss"

	Follow   Action = "follow"
	Previous Action = "previous"
	Unfold   Action = "unfold"
	Wrap     Action = "wrap"

	Pause   Action = "pause"
	Step    Action = "step"
	Rewind  Action = "rewind"
	Forward Action = "forward"
	Slower  Action = "slower"
	Faster  Action = "faster"

	Help    Action = "help"
	Suspend Action = "suspend"
	Quit    Action = "quit"
)

// Entry is an action with its keys. Short is its word in the footer, and Help its line in the help.
type Entry struct {
	Section     string
	Action      Action
	Keys        []string
	Short, Help string
}

// Map is a set of bindings in which no key has two actions.
type Map struct {
	entries []Entry
	actions map[string]Action
}

// New returns the default bindings, in which the overrides replace the keys of their actions. A default that is newer
// than the first release gives its key up to an override, so that settings which once loaded always do.
func New(overrides map[Action][]string) (Map, error) {
	m := Map{entries: defaults(), actions: map[string]Action{}}
	for _, action := range slices.Sorted(maps.Keys(overrides)) {
		at := slices.IndexFunc(m.entries, func(e Entry) bool { return e.Action == action })
		if at < 0 {
			return Map{}, fmt.Errorf("keys.%s: there is no such action", action)
		}
		if wrong := slices.IndexFunc(overrides[action], func(name string) bool { return !isKey(name) }); wrong >= 0 {
			return Map{}, fmt.Errorf("keys.%s: %q is no key; write one character, or a name such as ctrl+f, pgup or space", action, overrides[action][wrong])
		}
		m.entries[at].Keys = overrides[action]
	}
	chosen := slices.Concat(slices.Collect(maps.Values(overrides))...)
	for i := range m.entries {
		entry := &m.entries[i]
		if _, overridden := overrides[entry.Action]; !overridden {
			entry.Keys = slices.DeleteFunc(entry.Keys, func(name string) bool { return slices.Contains(chosen, name) && !slices.Contains(firstKeys, name) })
		}
		for _, name := range entry.Keys {
			if name == " " {
				name = "space"
			}
			if other, taken := m.actions[name]; taken && other != entry.Action {
				return Map{}, fmt.Errorf("keys: %q is bound to both %s and %s", name, other, entry.Action)
			}
			m.actions[name] = entry.Action
		}
	}
	return m, nil
}

// Action returns what a key does, given its name in Bubble Tea, or the empty action.
func (m Map) Action(name string) Action {
	return m.actions[strings.ReplaceAll(name, " ", "space")]
}

// Entries returns every action, in the order of the help.
func (m Map) Entries() []Entry { return slices.Clone(m.entries) }

// Binding returns an action as Bubbles' components take it. Its help names the first key.
func (m Map) Binding(action Action) key.Binding {
	for _, entry := range m.entries {
		if entry.Action == action && len(entry.Keys) > 0 {
			return key.NewBinding(key.WithKeys(entry.Keys...), key.WithHelp(entry.Keys[0], entry.Short))
		}
	}
	return key.NewBinding(key.WithDisabled())
}
