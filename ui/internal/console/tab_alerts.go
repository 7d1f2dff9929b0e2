package console

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/alerts"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// alertsTab lists the objects that pasted alerts are about.
type alertsTab struct {
	*env
	list
	alerts []answer.Alert
}

// isAlert tells an alert from a name or a label selector, which people also search for.
func isAlert(typed string) bool {
	list, err := alerts.Parse(typed)
	return err == nil && (list.Passed > 0 || slices.ContainsFunc(list.Firing, func(alert answer.Alert) bool { return alert.Name() != "" || alert["namespace"] != "" }))
}

// showPage explains the alerts in a text. If it has none, the list is narrowed to the objects that it names.
func (b *browser) showPage(page string) {
	list, _ := alerts.Parse(page)
	switch b.filter = nil; {
	case !isAlert(page):
		all := b.tabFor(keymap.AllTab)
		named := b.namedIn(page)
		if len(named) == 0 {
			b.warn("The text names nothing that is listed. Press " + b.keyFor(keymap.Find) + " to ask about any object.")
			return
		}
		all.state().filter, all.state().held = parseFilter(strings.Join(named, "|")), false
		b.show(all)
	case len(list.Firing) == 0:
		b.warn("None of these alerts fires.")
	default:
		b.show(&alertsTab{env: b.env, alerts: list.Firing})
		if other := present.OtherClusters(list.Firing, cmp.Or(b.about().Context, b.about().Label)); other != "" && b.Fleet == nil {
			b.warn(other)
		}
	}
}

var nameInText = regexp.MustCompile(`[a-z0-9][-a-z0-9]*`)

// namedIn returns the listed objects that a text names, or else their namespaces. A Pod's name begins with that of its workload.
func (s *shared) namedIn(page string) []string {
	words := nameInText.FindAllString(strings.ToLower(page), -1)
	objects, namespaces := map[string]bool{}, map[string]bool{}
	for _, c := range s.clusters {
		for _, item := range slices.Concat(c.view.Problems, c.view.Deletions) {
			refs := []answer.Ref{item.Object}
			for _, cause := range item.Causes {
				refs = append(refs, cause.Object)
			}
			for _, ref := range refs {
				inNamespace := slices.Contains(words, ref.Namespace)
				if inNamespace {
					namespaces[ref.Namespace+"/"] = true
				}
				if slices.ContainsFunc(words, func(word string) bool { return word == ref.Name || strings.HasPrefix(word, ref.Name+"-") }) {
					objects[strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/")] = inNamespace
				}
			}
		}
	}
	if slices.Contains(slices.Collect(maps.Values(objects)), true) {
		maps.DeleteFunc(objects, func(_ string, inNamespace bool) bool { return !inNamespace })
	} else {
		maps.Copy(objects, namespaces)
	}
	return slices.Sorted(maps.Keys(objects))
}

func (*alertsTab) label() string   { return "" }
func (*alertsTab) nothing() string { return "The alerts name no object" }

func (t *alertsTab) ask(q *answer.Question) { q.Alerts, q.Volumes = t.alerts, true }

func (t *alertsTab) answered(v *session.View) bool {
	return slices.EqualFunc(v.Question.Alerts, t.alerts, maps.Equal)
}

func (t *alertsTab) caption() text.Line { return t.goesBack(present.Count(len(t.alerts), "alert"), "") }

func (*alertsTab) columns() []text.Column {
	return []text.Column{{Heading: "OBJECT", Share: 2}, {Heading: "ALERTS", Share: 1}, {Heading: "WHO"}, {Heading: "ROOT CAUSE", Share: 3, Below: true, Shared: true}}
}

func (t *alertsTab) build() (rows []row) {
	for _, c := range t.answering(t) {
		for i := range c.view.Focus {
			item := &c.view.Focus[i].Item
			cells := []text.Line{text.Of(text.Plain, item.Object.String()), text.Of(text.Plain, strings.Join(item.Alerts, ", ")), {}, {}}
			r := row{id: rowID{group: c.name, name: item.Object.String()}, in: c, key: c.view.Focus[i].Key, item: item, cells: func(time.Time) []text.Line { return slices.Clone(cells) }}
			if item.HasCause() {
				r.cause, cells[2], cells[3] = &item.Causes[0], present.WhoCell(&item.Causes[0]), text.Of(text.Bad, item.Causes[0].Title)
			} else if item.Unexplained {
				cells[3] = text.Of(text.Warn, "The objects do not explain it")
			}
			if len(item.Alerts) > 0 {
				rows = append(rows, r)
			}
		}
	}
	title := func(r row) string { return cmp.Or(r.cause, &answer.Cause{Title: "\xff"}).Title }
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(strings.Compare(title(a), title(b)), a.key.Compare(b.key)) })
	return rows
}
