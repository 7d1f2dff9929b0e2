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
	"github.com/holdup/holdup/ui/internal/session"
)

// causeFilter is --actor and --cause.
type causeFilter struct{ actors, codes []string }

// actors are the words that people read, and then those of the JSON.
var actors = []string{present.Actor(answer.Operator), present.Actor(answer.User), string(answer.Nobody), string(answer.Operator), string(answer.User)}

func codes() (all []string) {
	for _, code := range answer.Codes() {
		all = append(all, string(code))
	}
	return all
}

func (f *causeFilter) addTo(command *cobra.Command) *cobra.Command {
	command.Flags().StringSliceVar(&f.actors, "actor", nil, "only those with a cause for this `ACTOR`: admin, owner or nobody; operator and user mean the same")
	command.Flags().StringSliceVar(&f.codes, "cause", nil, "only those with this cause `CODE`")
	_ = command.RegisterFlagCompletionFunc("actor", cobra.FixedCompletions(actors[:3], cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("cause", cobra.FixedCompletions(codes(), cobra.ShellCompDirectiveNoFileComp))
	command.PreRunE = func(*cobra.Command, []string) error { return f.check() }
	return command
}

func (f *causeFilter) check() error {
	return cmp.Or(spelled("--actor", f.actors, actors), spelled("--cause", f.codes, codes()))
}

// spelled puts values into their proper letter case. A value that matches nothing would silently hide every finding.
func spelled(flag string, values, known []string) error {
	for i, value := range values {
		at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, value) })
		if at < 0 {
			return fmt.Errorf("%s %q is none of %s", flag, value, strings.Join(known, ", "))
		}
		values[i] = known[at]
	}
	return nil
}

func (f *causeFilter) apply(items []answer.Item) []answer.Item {
	return slices.DeleteFunc(slices.Clone(items), func(item answer.Item) bool {
		return len(f.actors)+len(f.codes) > 0 && !slices.ContainsFunc(item.Causes, func(cause answer.Cause) bool {
			return (f.actors == nil || slices.Contains(f.actors, string(cause.Actor)) || slices.Contains(f.actors, present.Actor(cause.Actor))) && (f.codes == nil || slices.Contains(f.codes, string(cause.Code)))
		})
	})
}

func (c *cli) stuckCommand() *cobra.Command {
	var filter causeFilter
	var all bool
	command := &cobra.Command{
		Use: "stuck", Short: "List overdue deletions with their root causes", Args: cobra.NoArgs,
		RunE: c.runs(func(ctx context.Context, _ []string) error { return c.stuck(ctx, filter, all) }),
	}
	command.Flags().BoolVar(&all, "all", false, "also list deletions that are not overdue")
	return c.addOutputFlags(filter.addTo(command))
}

func (c *cli) stuck(ctx context.Context, filter causeFilter, all bool) error {
	question := c.question()
	question.Deletions, question.InTime = true, all
	view, err := c.ask(ctx, question)
	if err != nil {
		return err
	}
	items, empty := filter.apply(view.Deletions), "Nothing is stuck."
	if len(view.Deletions) > 0 {
		empty = "Nothing that is stuck matches the filter."
	} else if view.InTime > 0 {
		empty = fmt.Sprintf("Nothing is stuck; %s not overdue (see --all).", present.Count(view.InTime, "deletion"))
	}
	findings := slices.ContainsFunc(items, func(item answer.Item) bool { return item.State == answer.Stuck })
	return emit(c, view, items, findings, func() error { return c.itemTable(view, items, c.fleet.on(), empty) })
}

func (c *cli) problemsCommand() *cobra.Command {
	var filter causeFilter
	var began since
	command := filter.addTo(&cobra.Command{
		Use: "problems", Short: "List the root causes of what is failing, the new and the wide first", Args: cobra.NoArgs,
		RunE: c.runs(func(ctx context.Context, _ []string) error { return c.problems(ctx, filter, began) }),
	})
	began.addTo(command, "only what began in this `DURATION`")
	return c.addOutputFlags(command)
}

func (c *cli) problems(ctx context.Context, filter causeFilter, began since) error {
	question := c.question()
	question.Problems = true
	view, err := knownNamespace(c.ask(ctx, question))
	if err != nil {
		return err
	}
	items := began.recent(filter.apply(view.Problems), func(of answer.Ref) time.Time { return c.clock(view, of) })
	return emit(c, view, items, len(items) > 0, func() error { return c.problemTable(view, items, "No problems.") })
}

// problemTable prints allClear only where nothing is left out.
func (c *cli) problemTable(view session.View, items []answer.Item, allClear string) error {
	if young := present.TooYoung(view.TooYoung, c.olderThan); young != "" {
		defer c.remark(young)
		allClear = ""
	}
	if len(view.Problems) > 0 {
		allClear = "No problem matches the filter; it leaves out " + present.Count(len(view.Problems), "problem") + "."
	}
	return c.itemTable(view, items, true, allClear)
}

// overview is the console's stand-in where there is no terminal. Its exit codes are those of stuck.
func (c *cli) overview(ctx context.Context) error {
	if c.output.isData() {
		return c.stuck(ctx, causeFilter{}, false)
	}
	question := c.question()
	question.Deletions = true
	var s *session.Session
	if !c.fleet.on() {
		var err error
		if s, err = c.session(ctx, false); err != nil {
			return err
		}
	}
	ask := func() (session.View, error) {
		if s == nil {
			return c.askFleet(ctx, question)
		}
		return s.Settle(ctx, question)
	}
	// What only the problems fail to read must not change the exit code, so the deletions are asked for alone first.
	stuck, err := ask()
	if err != nil {
		return err
	}
	question.Problems = true
	view, err := ask()
	if err != nil {
		return err
	}
	err = emit(c, view, view.Deletions, len(view.Deletions) > 0, func() error {
		return c.problemTable(view, slices.Concat(view.Deletions, view.Problems), "Nothing is stuck, and there are no problems.")
	})
	if c.code == exitBlindSpots && len(stuck.BlindSpots) == 0 {
		c.code = exitDone
	}
	if c.exitCode && c.code == exitDone && len(view.Problems) > 0 {
		c.remark("The exit code covers only stuck deletions; use " + c.program + " problems --exit-code for the rest.")
	}
	return err
}

// asFarAsSeen keeps an empty list from reading as an all-clear while something could not be read.
func asFarAsSeen(view session.View, empty string) string {
	if len(view.BlindSpots) == 0 || empty == "" {
		return empty
	}
	return strings.TrimSuffix(empty, ".") + ", as far as can be seen: not everything could be read."
}

func (c *cli) itemTable(view session.View, items []answer.Item, grouped bool, empty string) error {
	if empty = asFarAsSeen(view, empty); view.NamespaceAbsent {
		empty = "" // emit has said so, and an all-clear would contradict it
	}
	if grouped && c.output != asWide && len(items) > 0 {
		return c.causeTable(view, items)
	}
	table := c.listing("NAMESPACE", "KIND", "NAME", "AGE", "CAUSE", "WHO", "ROOT", "STATE", "CONFIDENCE", "FINALIZERS", "SUMMARY")
	for _, item := range items {
		var finalizers []string
		for _, f := range item.Finalizers {
			finalizers = append(finalizers, f.Name)
		}
		for _, cause := range present.Distinct(item.Causes) {
			root := c.named(cause.Object)
			if cause.Object == item.Object {
				root = "itself"
			}
			if cause.Count > 1 {
				root += fmt.Sprintf(" (+%d)", cause.Count-1)
			}
			table.add(item.Object.Cluster,
				item.Object.Namespace, item.Object.Kind, item.Object.Name, present.AgeOf(&item, item.Since, c.clock(view, item.Object)), string(cause.Code),
				present.Who(cause.Cause), root, string(item.State), string(cause.Confidence), strings.Join(finalizers, ","), cause.Summary,
			)
		}
	}
	return table.print(7, empty)
}

func (c *cli) remediationsCommand() *cobra.Command {
	return c.addOutputFlags(&cobra.Command{
		Use: "remediations", Short: "List the nodes that a NodeHealthCheck is concerned with, and what happens next", Args: cobra.NoArgs,
		RunE: c.runs(func(ctx context.Context, _ []string) error { return c.remediations(ctx) }),
	})
}

func (c *cli) remediations(ctx context.Context) error {
	view, err := c.ask(ctx, answer.Question{Remediations: true})
	if err != nil {
		return err
	}
	return emit(c, view, view.Remediations, len(view.Remediations) > 0, func() error {
		table := c.listing("NODE", "CHECK", "STATE", "NEXT", "REMEDIATIONS", "SUMMARY")
		for _, r := range view.Remediations {
			var made []string
			for _, attempt := range r.Remediations {
				made = append(made, attempt.Object.Kind+"/"+attempt.Object.Name)
			}
			table.add(r.Object.Cluster,
				r.Object.Name, r.Check.Name, present.RemediationState(&r).String(), present.RemediationNext(&r, c.clock(view, r.Object)), strings.Join(made, ","), r.Summary,
			)
		}
		return table.print(5, asFarAsSeen(view, "No node is unhealthy under a NodeHealthCheck."))
	})
}
