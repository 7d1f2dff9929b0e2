package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

// WhoCell is who has to act, for a list.
func WhoCell(cause *answer.Cause) text.Line {
	if cause.Provisional {
		return text.Of(text.Faint, "…")
	}
	return text.Of(map[answer.Actor]text.Style{answer.Operator: text.Accent, answer.User: text.Warn, answer.Nobody: text.Good}[cause.Actor], Actor(cause.Actor))
}

// Marked is a title after its mark. Room keeps the titles of a list in one column. A narrow terminal has no room for a workload's kind.
func Marked(mark, title string, room bool, width int) (line text.Line) {
	const narrow = 100
	if kind, rest, _ := strings.Cut(title, " "); width > 0 && width < narrow && strings.Contains(rest, " ") && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, kind) {
		title = rest
	}
	if room {
		line = text.Of(text.Bad, fmt.Sprintf("%-3s ", mark))
	}
	return line.Add(text.Plain, title)
}

// CauseTable has one line for each root cause, in however many clusters it is found.
func CauseTable(groups []*Group, now time.Time, width int) []text.Line {
	const mostClusters, mostObjects, affectsRoom = 3, 4, 40
	columns := []text.Column{
		{Heading: "CLUSTERS"}, {Heading: "ROOT CAUSE", Share: 4}, {Heading: "AFFECTS", Share: 2, Lends: true}, {Heading: "AGE", Right: true}, {Heading: "WHO"},
		{Heading: "CODE", From: 130}, {Heading: "NAMESPACE", Share: 1, From: 110}, {Heading: "OBJECTS"},
	}
	anyNew := slices.ContainsFunc(groups, func(g *Group) bool { return g.New > 0 })
	rows := make([][]text.Line, len(groups))
	for i, g := range groups {
		cause, affects := g.Lead.Cause, g.Affects(min(affectsRoom, cmp.Or(width/4, affectsRoom)))
		// In a pipe there is room to name the objects, as why takes them.
		var objects []string
		if width == 0 {
			for _, m := range slices.SortedStableFunc(slices.Values(g.Members), func(a, b Member) int { return weight(b.Object.Kind) - weight(a.Object.Kind) }) {
				objects = append(objects, m.Object.Kind+"/"+m.Object.Name)
			}
		}
		rows[i] = []text.Line{
			text.Of(text.Accent, strings.ReplaceAll(Some(g.Clusters(), mostClusters), ", ", ",")), Marked(g.Novelty(), g.Title, anyNew, width), text.Of(text.Plain, affects),
			text.Of(text.Plain, AgeOf(g.Lead.Item, g.Since, now)), text.Of(text.Plain, Who(cause)), text.Of(text.Plain, string(cause.Code)), text.Of(text.Plain, g.Namespaces()),
			text.Of(text.Plain, Some(objects, mostObjects)),
		}
	}
	return text.Tabulate(columns, rows, width)
}
