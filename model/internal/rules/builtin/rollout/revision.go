package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/revision"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/pods"
	"github.com/holdup/holdup/model/object"
)

// freshRevision is how soon after a finished rollout a fault has to begin for the rollout to be suspected.
// A Pod that is ready for a moment before it crashes finishes the rollout.
const freshRevision = 30 * time.Minute

// addRevision tells, for faults that only the newest revision has, what it changed and how to go back.
func addRevision(c *rule.Context, r *rule.Result, faulty []*object.Object) {
	w, own := c.Object, c.About(c.Object)
	own.Reader = c.Fork() // the revisions only add to the causes, so what cannot be read of them takes nothing away
	defer func() { c.Pending = c.Pending || own.Pending }()
	revisions := revision.Of(own.Reader, w)
	if len(revisions) < 2 {
		return
	}
	newest := revisions[len(revisions)-1]
	if w.Type.Kind != fields.StatefulSet && len(faulty) > 0 && !slices.ContainsFunc(faulty, newest.Made) {
		mayPass(r)
	}
	if at := slices.IndexFunc(faulty, func(pod *object.Object) bool { return pod.Deletion == nil && !newest.Made(pod) }); at >= 0 {
		if w.Type.Kind == fields.StatefulSet && slices.ContainsFunc(revisions, func(earlier revision.Revision) bool { return earlier.Made(faulty[at]) }) {
			amendOwnFaults(r, func(text *finding.Text) {
				text.Evidence = append(text.Evidence, fmt.Sprintf("%s is not of the newest revision, %d", faulty[at], newest.Number))
				text.Next = append(text.Next, replacePod("Delete", faulty[at]))
			})
		}
		return
	}
	good, serving := lastGood(own, revisions)
	progress := workload.ProgressOf(w)
	if finished := progress.Updated >= progress.Wanted && serving == 0; finished && r.Since.After(newest.Created.Add(freshRevision)) {
		return
	}
	if len(own.WithBodies([]*object.Object{good.Object, newest.Object})) < 2 {
		return
	}
	amendOwnFaults(r, func(text *finding.Text) {
		describeRollout(text, good, newest, serving)
		if !progress.Paused {
			text.Next = append(text.Next, wayBack(w, good, serving, faulty)...)
		}
	})
}

// mayPass is for faults that the rollout under way may end.
func mayPass(r *rule.Result) {
	for i := range r.Causes {
		r.Causes[i].MayPass = true
	}
}

// amendOwnFaults changes the causes that another Pod template could cure.
func amendOwnFaults(r *rule.Result, amend func(*finding.Text)) {
	for i, cause := range r.Causes {
		if cmp.Or(cause.Actor, cause.Code.Info().Actor) == answer.User {
			r.Causes[i] = cause.Amend(amend)
		}
	}
}

// lastGood returns the newest earlier revision that has Pods which serve, and how many. With none, it is the one before the newest.
func lastGood(c *rule.Context, revisions []revision.Revision) (good revision.Revision, serving int) {
	earlier := revisions[:len(revisions)-1]
	for _, candidate := range slices.Backward(earlier) {
		holder := c.Object
		if candidate.Type.Kind == fields.ReplicaSet {
			holder = candidate.Object
		}
		for _, pod := range relation.DependentsOfKind(c.Reader, holder, object.Pod) {
			if candidate.Made(pod) && pods.Serves(c, pod) {
				serving++
			}
		}
		if serving > 0 {
			return candidate, serving
		}
	}
	return earlier[len(earlier)-1], 0
}

func describeRollout(text *finding.Text, good, newest revision.Revision, serving int) {
	const inSummary, inEvidence = 2, 20
	changes := revision.Diff(good.Object, newest.Object)
	if !strings.HasSuffix(text.Summary, ".") {
		text.Summary += "."
	}
	if len(changes) > 0 {
		text.Summary += fmt.Sprintf(" Changed in revision %d: %s.", newest.Number, fields.Some(changes, inSummary))
	}
	if len(changes) > inSummary {
		text.Evidence = append(text.Evidence, fmt.Sprintf("Against revision %d: %s", good.Number, fields.Some(changes, inEvidence)))
	}
	switch serving {
	case 0:
		text.Summary += " No Pod of an earlier revision serves."
	case 1:
		text.Summary += fmt.Sprintf(" Revision %d still serves, with 1 Pod.", good.Number)
	default:
		text.Summary += fmt.Sprintf(" Revision %d still serves, with %d Pods.", good.Number, serving)
	}
}

func wayBack(w *object.Object, good revision.Revision, serving int, faulty []*object.Object) []action.Step {
	back := action.Step{
		Text: fmt.Sprint("Roll back to revision ", good.Number), Affects: "the Pods of the new revision are replaced", Action: action.Rollback(w, good.Object, good.Number),
	}
	if serving == 0 {
		back.OnlyIf = "that revision worked, and can still read the data that the new one wrote"
	}
	if w.Type.Kind != fields.StatefulSet || len(faulty) == 0 {
		return []action.Step{back}
	}
	then := replacePod("Then delete", faulty[0])
	then.Role = answer.Afterwards
	return []action.Step{back, then}
}

func replacePod(verb string, pod *object.Object) action.Step {
	return action.Step{
		Text: verb + " the broken Pod: a StatefulSet does not replace one that is not ready", OnlyIf: "the Pod template has been corrected or rolled back",
		Affects: pod.String() + " is created again, and keeps its claims", Action: action.Delete(answer.RefTo(pod)), Undo: "none needed",
	}
}
