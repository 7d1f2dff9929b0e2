package console

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/names"
)

// The words after the colon that are no kinds.
var (
	contextWords = []string{"ctx", "context", "contexts"}
	actionWords  = map[string]keymap.Action{
		"all": keymap.AllTab, "stuck": keymap.StuckTab, "problems": keymap.ProblemsTab, "remediations": keymap.RemediationsTab, "changes": keymap.ChangesTab,
		"events": keymap.EventsTab, "event": keymap.EventsTab, "ev": keymap.EventsTab, "help": keymap.Help, "q": keymap.Quit, "q!": keymap.Quit, "quit": keymap.Quit,
	}
)

// spellings are the words that the prompt completes, the shortest first.
func (e *env) spellings() []string {
	words := slices.Clone(contextWords[:1])
	for _, t := range e.view.Types {
		words = append(words, t.Resource)
	}
	slices.Sort(words)
	slices.SortStableFunc(words, func(a, b string) int { return len(a) - len(b) })
	return slices.Compact(words)
}

// askFor opens a prompt, and hands what is typed to a function.
func (b *browser) askFor(p *prompt, placeholder string, accept func(typed string)) {
	p.Placeholder, b.asking, b.accept = placeholder, p, accept
}

func (b *browser) editAnswer(key tea.KeyMsg) {
	switch p := b.asking; key.Type {
	case tea.KeyEsc:
		b.asking = nil
	case tea.KeyEnter:
		b.asking = nil
		b.accept(strings.TrimSpace(p.Value()))
	default:
		p.edit(key)
	}
}

func (b *browser) askWhere() {
	b.askFor(newPrompt(b.env, "Go to:", ""), "", func(typed string) {
		b.destination = strings.Fields(typed)
		b.travel()
	})
	b.asking.suggest("pods, deploy kube-system, ns, ctx (tab completes)", b.spellings())
}

// travel carries out "KIND [NAMESPACE] [FILTER]", "ns NAME" or "ctx [NAME]". It waits until the kinds are known.
func (b *browser) travel() {
	if len(b.destination) == 0 {
		return
	}
	word, rest := strings.ToLower(b.destination[0]), b.destination[1:]
	types := names.Types(word, b.view.Types)
	switch {
	case actionWords[word] != "":
		b.post(actionMsg(actionWords[word]))
	case slices.Contains(contextWords, word) && len(rest) == 0:
		b.post(actionMsg(keymap.Context))
	case slices.Contains(contextWords, word) && slices.Contains(b.about().Contexts, rest[0]):
		b.post(contextMsg(rest[0]))
	case slices.Contains(contextWords, word):
		b.warn(fmt.Sprintf("There is no context %q.", rest[0]) + didYouMean(rest[0], b.about().Contexts))
	case len(b.view.Types) == 0 && !b.view.Settled:
		return
	case len(types) == 0:
		b.warn(fmt.Sprintf("There is no kind %q.", word) + didYouMean(word, b.spellings()))
	default:
		b.listKind(types, rest)
	}
	b.destination = nil
}

func didYouMean(wanted string, candidates []string) string {
	if near := names.Near(wanted, candidates); len(near) > 0 {
		return " Did you mean " + strings.Join(near, " or ") + "?"
	}
	return ""
}

func (b *browser) listKind(types []*object.Type, words []string) {
	// As with kubectl, Kubernetes' own kind wins a name that several have.
	kind := types[max(0, slices.IndexFunc(types, func(t *object.Type) bool { return t.BuiltIn() }))]
	if len(types) > 1 && !kind.BuiltIn() {
		var choices []string
		for _, t := range types {
			choices = append(choices, names.Qualified(t))
		}
		b.warn(fmt.Sprintf("%d kinds have that name. This is %s; also: %s", len(types), choices[0], strings.Join(choices[1:], ", ")))
	}
	t, filters, named := &objectsTab{env: b.env, kind: kind, namespace: b.Question.Namespace}, []string{}, false
	for i, word := range words {
		switch {
		case word == "-n":
			continue
		case word == "all" || word == "-A":
			t.namespace, named = "", true
			continue
		case strings.Contains(word, "=") && !strings.HasPrefix(word, "-l"):
			filters = slices.Concat([]string{"-l"}, words[i:])
		case !named && !strings.ContainsAny(word[:1], "/!-") && (kind.Namespaced || kind.Kind == object.Namespace):
			t.namespace, named = word, true
			continue
		default:
			filters = slices.Concat([]string{strings.TrimPrefix(word, "/")}, words[i+1:])
		}
		break
	}
	if kind.Kind == object.Namespace && named {
		b.post(namespaceMsg(t.namespace))
		return
	}
	if !kind.Namespaced {
		t.namespace = ""
	}
	t.filter = parseFilter(strings.Join(filters, " "))
	b.show(t)
}
