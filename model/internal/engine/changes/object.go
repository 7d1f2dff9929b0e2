package changes

import (
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// startUp is how long after its creation an object's conditions are expected to change.
const startUp = 2 * time.Minute

// Of returns an object's creation, edits and revisions since a moment, oldest first. Its history has the rest.
func Of(r *query.Reader, o *object.Object, since time.Time) []answer.Transition {
	all := []answer.Transition{{At: o.Created, Type: answer.Created}}
	revisions := revisionsOf(r, o)
	for _, edit := range withValues(withScaling(r, o, revisions, r.Store().Edits(o))) {
		if edit.Role == object.Creation {
			all[0].By = edit.By
			continue
		}
		all = append(all, transitionOf(edit))
	}
	all = slices.DeleteFunc(withRevisions(r, revisions, all, since), func(t answer.Transition) bool { return t.At.IsZero() || t.At.Before(since) })
	slices.SortStableFunc(all, func(a, b answer.Transition) int { return a.At.Compare(b.At) })
	addPresentValues(r, o, all)
	return all
}

// withValues merges each changed value into the write that made it. The two are seen apart, in the body and in the metadata.
func withValues(edits []store.Edit) (merged []store.Edit) {
	for _, edit := range edits {
		at := -1
		for i, write := range merged {
			if edit.From != edit.To && write.From == write.To && write.Observed && write.By == edit.By &&
				(write.Role == object.Scaling && edit.Fields[0] == replicas || slices.Contains(write.Fields, edit.Fields[0]) || slices.Equal(write.Fields, []string{"spec"})) {
				at = i
			}
		}
		// A write that is known to have changed other fields too stays.
		if at < 0 || merged[at].Exact && len(merged[at].Fields) > 1 {
			merged = append(merged, edit)
			continue
		}
		edit.At = merged[at].At
		merged[at] = edit
	}
	return merged
}

const (
	replicas      = "spec.replicas"
	unschedulable = "spec.unschedulable"
)

func transitionOf(edit store.Edit) answer.Transition {
	if edit.Role == object.Scaling {
		edit.Fields = []string{replicas}
	}
	t := answer.Transition{
		At: edit.At, Type: answer.Changed, From: edit.From, To: edit.To, By: edit.By, Fields: answer.NewFieldPaths(edit.Fields), Observed: edit.Observed,
	}
	switch {
	case len(edit.Fields) > 1 && !edit.Exact:
		t.Reason = answer.EditedSomeOf
	case t.Fields == replicas:
		t.Reason = answer.Scaled
	case t.Fields == unschedulable && t.To == "false":
		t.Reason = answer.Uncordoned
	case t.Fields == unschedulable: // the field is left out when it is false, and then has no manager
		t.Reason, t.To = answer.Cordoned, "true"
	default:
		t.Reason = answer.Edited
	}
	return t
}

// addPresentValues gives the last edit of a switch the value that it has now, where the edit itself was not seen.
func addPresentValues(r *query.Reader, o *object.Object, all []answer.Transition) {
	for _, path := range store.Switches {
		for i, t := range slices.Backward(all) {
			if !slices.Contains(t.Fields.List(), path) {
				continue
			}
			if string(t.Fields) == path && t.From == t.To && hasBody(r, o) && o.Body.ResourceVersion == o.ResourceVersion {
				all[i].To = store.SwitchValue(o, path)
			}
			break
		}
	}
}

// hasBody asks for the body of an object that still exists. Where no more can be fetched, a missing one is no blind spot.
func hasBody(r *query.Reader, o *object.Object) bool {
	if r.Store().Current(o) && r.Origin() == object.Live {
		r.EnsureBody(o)
	}
	return o.Body != nil
}

func lastWrite(o *object.Object, role object.WriteRole) (at time.Time) {
	for _, w := range o.Writes {
		if w.Role() == role {
			at = fields.Latest(at, w.At())
		}
	}
	return at
}

// notable returns the deletion and the changes of conditions in a history, without what only says that the object started.
func notable(o *object.Object, history answer.History, since time.Time) (kept []answer.Transition) {
	all := history.Transitions()
	for i, t := range all {
		last := !slices.ContainsFunc(all[i+1:], func(later answer.Transition) bool { return later.Type == t.Type && later.To != t.To })
		switch {
		case t.At.IsZero() || t.At.Before(since) || t.Type == answer.FinalizerChange:
		case t.Type == answer.DeletionChange:
			if last || all[len(all)-1].At.Sub(t.At) > startUp {
				kept = append(kept, t)
			}
		case t.From == t.To, o.Type.Kind == object.Pod && t.Type != "Ready", o.Type.Kind == object.Namespace:
		case t.At.Sub(o.Created) > startUp, troubled(t) && (last || t.From == "True"):
			t.By = reporter(o, t.Type, last)
			kept = append(kept, t)
		}
	}
	return kept
}

func troubled(t answer.Transition) bool {
	return health.IsError(answer.Condition{Type: t.Type, Status: t.To, Reason: t.Reason, Message: t.Message}) || (t.Type == "Ready" || t.Type == "Available") && t.To != "True"
}

// reporter is who wrote a condition. Of several who write status, managedFields tell only who did so last.
func reporter(o *object.Object, condition string, last bool) string {
	reports := slices.DeleteFunc(slices.Clone(o.Writes), func(w object.Write) bool { return w.Role() != object.StatusReport })
	for _, w := range reports {
		if len(reports) == 1 || last && slices.Contains(w.Fields(), condition) {
			return w.By()
		}
	}
	return ""
}

// Last returns the last change that someone made to an object, up to a moment unless that is zero. It is nil if there is none.
func Last(r *query.Reader, o *object.Object, until time.Time) *answer.Suspect {
	if routine(o) || o.Type.Kind == object.Pod && len(o.Owners) > 0 {
		return nil
	}
	for _, t := range slices.Backward(Of(r, o, time.Time{})) {
		if !until.IsZero() && t.At.After(until) || o.Type.Kind == object.Node && t.Reason != answer.Cordoned {
			continue
		}
		text := "was created"
		switch {
		case t.Type == answer.Revision:
			text = strings.TrimSuffix("got revision "+t.To+": "+t.Message, ": ")
		case t.Reason == answer.Scaled:
			text = strings.TrimSuffix("was scaled to "+t.To, " to ")
		case t.Reason == answer.Cordoned:
			text = "was cordoned"
		case t.Type == answer.Changed:
			text = "was edited (" + fields.Some(t.Fields.List(), 2) + ")"
		case len(o.Owners) > 0: // its owner made it
			return nil
		}
		return &answer.Suspect{Object: answer.RefTo(o), At: t.At, By: t.By, Text: text}
	}
	return nil
}
