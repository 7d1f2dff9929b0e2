package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
)

const (
	// defaultSince is how far back the timeline of a namespace or a cluster goes.
	defaultSince = time.Hour
	// mostRecordedChanges bounds the owners whose revisions and conditions a recording fetches.
	mostRecordedChanges = 500
)

func (c *cli) timelineCommand() *cobra.Command {
	var back since
	command := c.objectCommand("timeline", "List what changed and who changed it, in the cluster, a namespace or one object", func(ctx context.Context, args []string) error {
		return c.timeline(ctx, args, back)
	})
	command.Use, command.Args = "timeline [KIND/NAME]", atMostOneObject
	back.addTo(command, "go back this `DURATION`; by default 1h, and for one object all the way")
	return c.addOutputFlags(command)
}

func (c *cli) timeline(ctx context.Context, args []string, back since) error {
	if len(args) == 0 {
		return c.changes(ctx, cmp.Or(time.Duration(back), defaultSince))
	}
	return c.objectTimeline(ctx, args, time.Duration(back))
}

func atMostOneObject(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return oneObject(command, args)
}

// changes lists each owner once, with its changes beneath it. A change is no finding.
func (c *cli) changes(ctx context.Context, since time.Duration) error {
	question := c.question()
	question.ChangesSince = since
	view, err := knownNamespace(c.ask(ctx, question))
	if err != nil {
		return err
	}
	return emit(c, view, view.Changes, false, func() error {
		count, unread := 0, 0
		for _, timeline := range view.Changes {
			count, unread = count+len(timeline.Transitions), unread+timeline.Omitted
		}
		if c.output == asWide || count == 0 {
			table := c.listing("AGE", "OBJECT", "BY", "CHANGE", "TIME")
			for _, timeline := range view.Changes {
				for _, row := range changeRows(c.named(timeline.Object), timeline, c.clock(view, timeline.Object)) {
					table.add(timeline.Object.Cluster, row...)
				}
			}
			return table.print(4, asFarAsSeen(view, "Nothing changed in the last "+present.Age(view.ObservedAt.Add(-since), view.ObservedAt)+"."))
		}
		if unread > 0 {
			defer c.remark(present.Count(unread, "more object") + " of the same owners were not read.")
		}
		defer c.remark(present.Count(count, "change") + " in all; " + c.unfolds() + " lists each.")
		return c.print(present.Digest(view.Changes, func(of answer.Ref) time.Time { return c.clock(view, of) }, c.width()))
	})
}

// changeRows has the owner's own changes, and beneath them its dependents'.
func changeRows(name string, timeline answer.Timeline, now time.Time) (rows [][]string) {
	var dependents [][]string
	for _, t := range timeline.Transitions {
		row := []string{present.Age(t.At, now), name, t.By, present.ChangeLine(t).String(), present.Stamp(t.At)}
		if t.Object == nil {
			rows = append(rows, row)
		} else {
			row[1], dependents = "  "+t.Object.Kind+" "+t.Object.Name, append(dependents, row)
		}
	}
	note := func(words string) []string { return []string{" ", words, " ", " ", " "} }
	if len(rows) == 0 {
		rows = append(rows, note(name))
	}
	if timeline.Omitted > 0 {
		dependents = append(dependents, note("  ("+present.Count(timeline.Omitted, "more object")+" not read)"))
	}
	return append(rows, dependents...)
}

// foldRepeats keeps the last of the rows that differ only in their time, and counts them in it.
func foldRepeats(rows [][]string) (kept [][]string) {
	left, total := map[string]int{}, map[string]int{}
	id := func(row []string) string { return strings.Join(row[2:5], "\n") }
	for _, row := range rows {
		total[id(row)]++
	}
	for _, row := range rows {
		count := total[id(row)]
		if left[id(row)]++; left[id(row)] < count {
			continue
		}
		if kept = append(kept, row); count > 1 {
			row[2] += fmt.Sprintf(" (%d times)", count)
		}
	}
	return kept
}

func (c *cli) objectTimeline(ctx context.Context, args []string, since time.Duration) error {
	question := c.question()
	question.Events = true
	s, err := c.resolveOrRecall(ctx, args, question)
	if err != nil {
		return err
	}
	timeline, now := s.focus.Timeline, s.view.ObservedAt
	if since > 0 {
		timeline.Transitions = slices.DeleteFunc(timeline.Transitions, func(t answer.Transition) bool { return now.Sub(t.At) > since })
		timeline.Events = slices.DeleteFunc(timeline.Events, func(e answer.Event) bool { return now.Sub(e.LastSeen) > since })
	}
	return emit(c, s.view, []answer.Timeline{timeline}, s.focus.Item.State == answer.Stuck, func() error {
		var rows [][]string
		for _, t := range timeline.Transitions {
			origin, message := map[bool]string{false: "object", true: "seen"}[t.Observed], t.Message
			if t.By != "" {
				message = strings.TrimPrefix(message+"; by "+t.By, "; ")
			}
			rows = append(rows, []string{present.Stamp(t.At), present.Age(t.At, now), present.Change(t), t.Reason, message, origin})
		}
		for _, e := range timeline.Events {
			what := e.Type + " event"
			if e.Count > 1 {
				what += fmt.Sprintf(" (x%d)", e.Count)
			}
			rows = append(rows, []string{present.Stamp(e.LastSeen), present.Age(e.LastSeen, now), what, e.Reason, e.Message, e.Source})
		}
		slices.SortStableFunc(rows, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
		if c.output != asWide {
			rows = foldRepeats(rows)
		}
		return c.table(slices.Insert(rows, 0, []string{"TIME", "AGE", "CHANGE", "REASON", "MESSAGE", "SOURCE"}), 5, "No changes or events on record.")
	})
}
