package changes

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/revision"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// rolloutDelay is how long after a write to its template a workload may get its new revision.
const rolloutDelay = 10 * time.Second

// revisionsOf reads nothing for a workload that never changed, or for one whose revisions a file does not hold.
func revisionsOf(r *query.Reader, o *object.Object) []revision.Revision {
	held := func(d *object.Object) bool {
		return d.Type.Name == "ReplicaSet" || d.Type.Name == "ControllerRevision" && d.Body != nil
	}
	if o.Generation == 1 || o.Type.Group != "apps" || r.Origin() != object.Live && !slices.ContainsFunc(r.Store().Dependents(o.UID), held) {
		return nil
	}
	return revision.Of(r, o)
}

// withRevisions adds the revisions since a moment. Each takes the place of the write that made it.
func withRevisions(r *query.Reader, revisions []revision.Revision, all []answer.Transition, since time.Time) []answer.Transition {
	for i, current := range revisions {
		t := answer.Transition{At: current.Created, Type: answer.Revision, To: strconv.FormatInt(current.Number, 10)}
		previous := predecessor(revisions, i)
		if previous == nil {
			continue
		}
		t.From = strconv.FormatInt(current.Number-1, 10)
		// A rollback uses an old revision again, whose creation says nothing of when.
		if slices.ContainsFunc(revisions[:i], func(earlier revision.Revision) bool { return earlier.Created.After(current.Created) }) {
			if t.At, t.Reason = lastWrite(current.Object, object.Edit), "Rollback"; i < len(revisions)-1 {
				continue
			} else if write := lastTemplateWrite(all, t.At); write >= 0 && all[write].At.After(previous.Created) {
				t.At = all[write].At
			}
		}
		if t.At.Before(since) {
			continue
		}
		if write := lastTemplateWrite(all, t.At); write >= 0 && t.At.Sub(all[write].At) <= rolloutDelay {
			t.By, t.Fields, t.Observed = all[write].By, all[write].Fields, all[write].Observed
			all = slices.Delete(all, write, write+1)
		}
		if has, had := hasBody(r, current.Object), hasBody(r, previous); has && had {
			t.Message = describe(revision.Diff(previous, current.Object))
		}
		all = append(all, t)
	}
	return all
}

// predecessor is the revision that was replaced. After a rollback to it, it has a later number, and is told by its age.
func predecessor(revisions []revision.Revision, at int) (found *object.Object) {
	if at > 0 && revisions[at-1].Number == revisions[at].Number-1 {
		return revisions[at-1].Object
	}
	for _, other := range revisions {
		if other.Number > revisions[at].Number && other.Created.Before(revisions[at].Created) && (found == nil || other.Created.After(found.Created)) {
			found = other.Object
		}
	}
	return found
}

// lastTemplateWrite is the index of the last edit, up to a moment, that may have changed the Pod template, or -1.
func lastTemplateWrite(all []answer.Transition, until time.Time) int {
	for i, t := range slices.Backward(all) {
		touches := slices.ContainsFunc(t.Fields.List(), func(path string) bool { return path == "spec" || strings.HasPrefix(path, "spec.template") })
		if t.Type == answer.Changed && touches && !t.At.After(until.Add(time.Second)) {
			return i
		}
	}
	return -1
}

func describe(differences []revision.Change) string {
	const most = 12
	words := make([]string, len(differences))
	for i, d := range differences {
		words[i] = d.String()
	}
	if len(words) > most {
		words = append(words[:most], "and "+strconv.Itoa(len(words)-most)+" more")
	}
	return strings.Join(words, "; ")
}
