package present

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

// DryRunPassed ends a dry run.
var DryRunPassed = text.Of(text.Good, "Dry run: the server would accept it. Nothing was changed.")

func version(plan *kube.Plan) text.Line {
	return field("Version", "uid "+plan.Object.UID+", resourceVersion "+plan.Version)
}

// Plan is what a person has to read before a fix, or an undo.
func Plan(title string, plan *kube.Plan) []text.Line {
	lines := []text.Line{text.Of(text.Strong, title+": ").Hang().Add(text.Plain, plan.Text)}
	lines = slices.Concat(lines, cautions(plan.Cautions), []text.Line{field("Cluster", plan.Cluster), field("Object", plan.Object.String())})
	add := func(label string, style text.Style, value string) {
		if value != "" {
			lines = append(lines, field(label, "").Add(style, value))
		}
	}
	if plan.Version != "" {
		lines = append(lines, version(plan))
	}
	add("Only if", text.Warn, plan.OnlyIf)
	add("Affects", text.Plain, plan.Affects)
	if plan.Irreversible != "" {
		add("Undo", text.Bad, "it cannot be undone: "+plan.Irreversible)
	} else if plan.Temporary {
		add("Undo", text.Warn, "it is temporary; undo it once the wait has cleared")
	}
	lines = slices.Concat(lines, backupLacks(plan.BackupLacks), Heading("Change, from the server's dry run"))
	if plan.Finalizer != "" {
		lines = append(lines, text.Of(text.Strong, "  finalizers"), text.Of(text.Bad, "- "+plan.Finalizer))
	}
	styles := map[rune]text.Style{' ': text.Strong, '-': text.Bad, '+': text.Good}
	for _, line := range plan.Diff {
		lines = append(lines, text.Of(styles[line.Mark], string(line.Mark)+" ").Hang().Add(styles[line.Mark], line.Text))
	}
	return lines
}

// NothingToUndo is for the plan of an undo that has no change.
func NothingToUndo(plan *kube.Plan) text.Line {
	return text.Of(text.Good, "There is nothing to undo: "+plan.Object.String()+" is as it was before the fix, or is gone.")
}

// Outcome says what a write left behind. Done is left out if it is empty.
func Outcome(done string, outcome kube.Outcome) (lines []text.Line) {
	if done != "" {
		lines = append(lines, text.Of(text.Good, done))
	}
	if outcome.Note != "" {
		lines = append(lines, text.Of(text.Warn, "Note: "+outcome.Note+"."))
	}
	if outcome.Backup != "" {
		lines = append(lines, text.Of(text.Plain, "Backup: "+outcome.Backup).Verbatim())
	}
	return append(lines, backupLacks(outcome.BackupLacks)...)
}

func backupLacks(paths string) []text.Line {
	if paths == "" {
		return nil
	}
	return []text.Line{text.Of(text.Warn, "The backup cannot restore the object: ").Hang().Add(text.Plain, "holdup saves no secrets, so it lacks "+paths+".")}
}

var plainWord = regexp.MustCompile(`^[\w./:@,+-][\w./:@,+=-]*$`)

// UndoCommand is the command that reverses a fix, on the cluster where it was made.
func UndoCommand(program string, fix *kube.Fix) string {
	words := slices.Concat([]string{"undo", fix.ID}, fix.Flags, []string{"--allow-writes"})
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return program + " " + strings.Join(words, " ")
}

// FixState reads "temporary", "unconfirmed" or "standing".
func FixState(fix *kube.Fix) string {
	switch {
	case !fix.Confirmed():
		return "unconfirmed"
	case fix.Temporary && !fix.Dismissed:
		return "temporary"
	}
	return "standing"
}

// Cleared reports whether the wait of an object has ended.
func Cleared(before answer.Ref, after *answer.Focus) bool {
	if after.Presence != answer.Found {
		return after.Presence == answer.Absent
	}
	return after.Item.Object.UID != before.UID || after.Ready || after.Item.State == answer.Live && after.Item.Health == answer.Suspended
}

// AfterFix says whether the wait cleared, and what holds the object if not. Fixed is the cause that the step was for.
func AfterFix(before answer.Ref, fixed answer.CauseID, after *answer.Focus, now time.Time) []text.Line {
	switch cleared := Cleared(before, after); {
	case cleared && after.Presence == answer.Found && after.Item.Object.UID == before.UID:
		return []text.Line{text.Of(text.Good, "The wait has cleared: nothing holds "+before.String()+" any more.")}
	case cleared:
		return []text.Line{text.Of(text.Good, "The wait has cleared: "+before.String()+" is gone.")}
	case after.Presence != answer.Found:
		return []text.Line{text.Of(text.Warn, "Whether the wait has cleared cannot be seen: "+after.Hidden)}
	}
	// A controller that failed waits before it tries again, and until then nothing explains the wait.
	if causes := after.Item.Causes; len(causes) > 0 && !slices.ContainsFunc(causes, func(cause answer.Cause) bool { return cause.Code != answer.Unknown || cause.ID() == fixed }) {
		return []text.Line{text.Of(text.Warn, "That cause is gone, and nothing else is seen to hold "+before.String()+
			". Its controller may take some minutes to try again; look again then.")}
	}
	verdict := "That cause is gone, but " + before.String() + " still waits. This holds it next:"
	if len(after.Item.Causes) == 0 {
		verdict = "That cause is gone, but " + before.String() + " is not healthy yet."
	}
	if slices.ContainsFunc(after.Item.Causes, func(cause answer.Cause) bool { return cause.ID() == fixed }) {
		verdict = "The wait has not cleared yet. A controller may need more time, or a further step."
	}
	return append([]text.Line{text.Of(text.Warn, verdict), {}}, Why(new(after.Item.Explained()), now)...)
}
