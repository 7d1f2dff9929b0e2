package present

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

// Several is the answer about many objects, or about alerts: each root cause once, and then what has none.
func Several(items []answer.Item, now time.Time) []text.Line {
	const mostNamed = 8
	var blocks [][]text.Line
	grouper := Grouper{Keep: func(m Member) bool {
		return m.Cause != nil && (m.HasCause() || len(m.Alerts) == 0) && m.Cause.Code != answer.InProgress
	}}
	grouper.Add(items)
	groups := grouper.Groups()
	for _, g := range groups {
		var objects, alerts []string
		for _, m := range g.Members {
			objects, alerts = append(objects, m.Object.String()), append(alerts, m.Alerts...)
		}
		cause := new(g.Lead.Cause.Explained())
		block := slices.Concat(alertLine(alerts), Chain(cause, -1), Verdict(cause, now), Suspect(cause), Steps(cause))
		if len(objects) > 1 {
			block = slices.Insert(block, len(alertLine(alerts)), label(text.Faint, "OBJECTS").Add(text.Plain, Some(objects, mostNamed)))
		}
		blocks = append(blocks, block)
	}
	var well []string
	for i := range items {
		switch item := &items[i]; {
		case item.HasCause(), len(item.Causes) > 0 && item.Causes[0].Code == answer.Unknown && len(item.Alerts) == 0:
		case len(item.Alerts) > 0:
			verdict := text.Of(text.Plain, "shows no fault")
			if item.Unexplained {
				verdict = text.Of(text.Warn, "does not explain it")
			}
			head := label(text.Faint, "OBJECT").Add(text.Strong, item.Object.String()+"  ").Join(verdict)
			blocks = append(blocks, slices.Concat(alertLine(item.Alerts), []text.Line{head}, Leads(item, now), notChecked(item)))
		case item.Health == answer.Healthy, item.Health == answer.HealthUnknown && item.State == answer.Live:
			well = append(well, item.Object.String())
		default:
			blocks = append(blocks, []text.Line{text.Of(text.Strong, item.Object.String()+"  ").Join(Standing(item, now))})
		}
	}
	if len(well) > 0 {
		blocks = append(blocks, []text.Line{text.Of(text.Faint, "No trouble is reported by: ").Add(text.Plain, Some(well, mostNamed))})
	}
	headline := text.Of(text.Strong, Count(len(groups), "root cause")+" for "+Count(len(items), "object"))
	return append([]text.Line{headline}, Sections(blocks...)...)
}

func alertLine(names []string) []text.Line {
	if len(names) == 0 {
		return nil
	}
	counts := map[string]int{}
	for _, name := range names {
		counts[name]++
	}
	names = slices.Sorted(maps.Keys(counts))
	for i, name := range names {
		if counts[name] > 1 {
			names[i] = fmt.Sprintf("%s (%d)", name, counts[name])
		}
	}
	return []text.Line{label(text.Bad, "ALERTS").Add(text.Plain, strings.Join(names, ", "))}
}

// OtherClusters warns of alerts whose label "cluster" may be another's than the context's. It is empty if there are none.
func OtherClusters(alerts []answer.Alert, context string) string {
	var others []string
	for _, alert := range alerts {
		// Clouds put a path or a project before the cluster's own name.
		name := alert["cluster"]
		matches := context == name || slices.ContainsFunc([]string{"/", "_", "@"}, func(before string) bool { return strings.HasSuffix(context, before+name) })
		if name != "" && !matches && !slices.Contains(others, name) {
			others = append(others, name)
		}
	}
	if len(others) == 0 {
		return ""
	}
	return fmt.Sprintf("The alerts name the cluster %s, and this answer is about %s. Check that they are the same.", Some(others, 3), context)
}
