package present

import (
	"slices"
	"time"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

// Release is what a person has to read before they remove a finalizer.
func Release(item *answer.Item, plan *kube.Plan, now time.Time) []text.Line {
	f, _ := item.Finalizer(plan.Finalizer)
	lines := slices.Concat([]text.Line{
		text.Of(text.Plain, "Remove ").Add(text.Strong, f.Name).Add(text.Plain, " from ").Add(text.Strong, item.Object.String()).Add(text.Plain, "  ").Join(Standing(item, now)),
		text.Of(text.Bad, "This cannot be undone: ").Add(text.Plain, plan.Irreversible+"."),
	}, cautions(plan.Cautions), []text.Line{
		field("Cluster", plan.Cluster), field("Waits for", f.WaitsFor), field("If removed", "").Add(text.Warn, "it leaves "+f.IfRemoved), field("Controller", "").Join(controller(f.Controller)),
		version(plan),
	}, backupLacks(plan.BackupLacks))
	for _, cause := range Distinct(item.Causes) {
		safer := cause.Cause.Explained()
		safer.Next = slices.DeleteFunc(slices.Clone(safer.Next), func(step answer.Step) bool { return step.LastResort })
		lines = slices.Concat(lines, Heading("Safer: fix the cause"), Verdict(&safer, now), Steps(&safer))
	}
	return lines
}

func cautions(reasons []string) (lines []text.Line) {
	for _, reason := range reasons {
		lines = append(lines, text.Of(text.Bad, "Needs force: ").Add(text.Plain, reason+"."))
	}
	return lines
}

// Aftermath says whether an object went, and what holds it if not.
func Aftermath(before answer.Ref, after *answer.Focus, now time.Time) []text.Line {
	if after.Presence == answer.Absent || after.Presence == answer.Found && after.Item.Object.UID != before.UID {
		return []text.Line{text.Of(text.Good, before.String()+" is gone.")}
	}
	if after.Presence != answer.Found {
		return []text.Line{text.Of(text.Warn, "Whether "+before.String()+" went cannot be seen: "+after.Hidden)}
	}
	return append([]text.Line{text.Of(text.Warn, before.String()+" is still there."), {}}, Why(&after.Item, now)...)
}
