package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// remediationsTab lists the nodes that a NodeHealthCheck is concerned with.
type remediationsTab struct {
	*env
	list
}

func (*remediationsTab) answered(*session.View) bool { return true }
func (*remediationsTab) nothing() string             { return "No node is unhealthy under a NodeHealthCheck" }

// ask asks for the Nodes only where their labels are needed.
func (t *remediationsTab) ask(q *answer.Question) {
	if t.filter.selector != nil {
		q.Index = []object.Kind{object.Node}
	}
}

func (t *remediationsTab) label() string {
	count := t.total(func(v *session.View) int { return len(v.Remediations) })
	if count == 0 && !slices.ContainsFunc(t.view.Types, func(t *object.Type) bool { return strings.HasSuffix(t.Group, ".medik8s.io") }) {
		return ""
	}
	return fmt.Sprintf("Remediations (%d)", count)
}

func (*remediationsTab) columns() []text.Column {
	return []text.Column{
		{Heading: "NODE", Share: 2}, {Heading: "STATE"}, {Heading: "NEXT", Share: 3}, {Heading: "CHECK", Share: 1, From: 100},
		{Heading: "SUMMARY", Share: 6, Prose: true, Below: true},
	}
}

func (t *remediationsTab) matching(c *env) (listed []located[*answer.Remediation]) {
	for i := range c.view.Remediations {
		r := &c.view.Remediations[i]
		var node *object.Object
		if at := slices.IndexFunc(c.view.Index, func(o *object.Object) bool { return o.Key() == r.Object.Key() }); at >= 0 {
			node = c.view.Index[at]
		}
		if t.filter.matches(node, func() []string {
			return []string{c.name, r.Object.Name, r.Check.Name, present.RemediationState(r).String()}
		}) {
			listed = append(listed, located[*answer.Remediation]{c, r})
		}
	}
	return listed
}

func (t *remediationsTab) build() (rows []row) {
	var listed []located[*answer.Remediation]
	for _, c := range t.clusters {
		listed = append(listed, t.matching(c)...)
	}
	if t.order != byName {
		slices.SortStableFunc(listed, func(a, b located[*answer.Remediation]) int {
			if t.order == byImportance && present.NeedsAPerson(a.value) != present.NeedsAPerson(b.value) {
				if present.NeedsAPerson(a.value) {
					return -1
				}
				return 1
			}
			return a.in.common(a.value.MatchesAt).Compare(b.in.common(b.value.MatchesAt))
		})
	}
	for _, l := range listed {
		r := l.value
		rows = append(rows, row{id: rowID{group: l.in.name, name: r.Object.Name, detail: r.Check.Name}, in: l.in, key: r.Object.Key(), cells: func(now time.Time) []text.Line {
			return []text.Line{
				text.Of(text.Strong, r.Object.Name), present.RemediationState(r), text.Of(text.Accent, present.RemediationNext(r, now)),
				text.Of(text.Plain, r.Check.Name), text.Of(text.Plain, r.Summary),
			}
		}})
	}
	return rows
}
