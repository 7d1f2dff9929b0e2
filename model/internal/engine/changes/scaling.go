package changes

import (
	"slices"
	"time"

	"github.com/holdup/holdup/model/internal/cluster/revision"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// reactionTime is how long a workload's controller is given to act on a write.
const reactionTime = 2 * time.Second

// withScaling finds the writes to the scale subresource. The API server stores no time for them, and once one has scaled
// to zero, no manager either. So they are told by what the controller did next.
func withScaling(r *query.Reader, o *object.Object, revisions []revision.Revision, edits []store.Edit) []store.Edit {
	if o.Type.Kind == fields.Deployment && len(revisions) > 0 {
		reactions := r.Store().Edits(revisions[len(revisions)-1].Object)
		for i, edit := range edits {
			reacted := func(e store.Edit) bool { return e.Role == object.Edit && e.At.Sub(edit.At).Abs() <= reactionTime }
			if edit.By == "" && slices.Equal(edit.Fields, []string{"spec"}) && slices.ContainsFunc(reactions, reacted) {
				edits[i].Role, edits[i].Fields = object.Scaling, nil
			}
		}
	}
	last := store.Edit{Role: object.Scaling}
	edits = slices.DeleteFunc(edits, func(e store.Edit) bool {
		if e.Role == object.Scaling && e.At.IsZero() {
			last.By = e.By
		}
		return e.At.IsZero()
	})
	var lead time.Duration
	switch {
	case o.Type.Kind == fields.Deployment:
		last.At, lead = resizedAt(revisions), reactionTime
	case o.Type.Kind == fields.StatefulSet && o.Generation > 1 && hasBody(r, o) && store.SwitchValue(o, replicas) == "0":
		// Nothing writes its status after its last Pod has gone.
		last.At, lead = lastWrite(o, object.StatusReport), startUp
	}
	explains := func(e store.Edit) bool { return e.Role != object.Creation && last.At.Sub(e.At).Abs() <= lead }
	if last.At.IsZero() || slices.ContainsFunc(edits, explains) {
		return edits
	}
	edits = append(edits, last)
	slices.SortStableFunc(edits, func(a, b store.Edit) int { return a.At.Compare(b.At) })
	return edits
}

// resizedAt is when a Deployment's newest ReplicaSet was last written to outside a rollout, or zero. A rollout writes
// to the old ones too.
func resizedAt(revisions []revision.Revision) time.Time {
	if len(revisions) == 0 || len(revisions) == 1 && revisions[0].Number != 1 {
		return time.Time{}
	}
	newest := len(revisions) - 1
	at := lastWrite(revisions[newest].Object, object.Edit)
	for _, old := range revisions[:newest] {
		if !at.After(lastWrite(old.Object, object.Edit).Add(reactionTime)) {
			return time.Time{}
		}
	}
	return at
}
