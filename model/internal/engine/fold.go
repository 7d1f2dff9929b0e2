package engine

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/object"
)

// fold leaves out each item that has a listed owner, directly or through owners that are not listed. The owner takes
// over the causes that it does not have already and that say something, so that none is lost.
func (e *Engine) fold(items []answer.Item) (kept []*answer.Item) {
	listed := make(map[*object.Object]int, len(items))
	for i := range items {
		listed[items[i].Subject] = i
	}
	into := map[int]int{}
	// root is the item that stands for one that may itself be folded.
	root := func(at int) int {
		for next, folded := into[at]; folded; next, folded = into[at] {
			at = next
		}
		return at
	}
	for i := range items {
		if e.nodes[items[i].Subject].neverFolded {
			continue
		}
		// Of objects that own each other, one stays.
		if owner, found := e.listedOwner(items[i].Subject, listed); found && root(owner) != i {
			into[i] = root(owner)
		}
	}
	known := map[int]map[answer.CauseID]bool{}
	for i := range items {
		if at := root(i); at != i {
			if known[at] == nil {
				known[at] = map[answer.CauseID]bool{}
			}
			adopt(&items[at], &items[i], known[at])
		}
	}
	for i := range items {
		if _, folded := into[i]; !folded {
			kept = append(kept, &items[i])
		}
	}
	return kept
}

// loadedOwners returns an object's owners and theirs, the nearest first. It asks for nothing, since an owner that is listed has been loaded.
func (e *Engine) loadedOwners(o *object.Object) []*object.Object {
	return relation.Above(o, func(of *object.Object, owner object.Owner) *object.Object {
		return e.reader.Store().Get(e.reader.Scoped(of.Peer(owner.Kind, of.Namespace, owner.Name)))
	})
}

func (e *Engine) listedOwner(o *object.Object, listed map[*object.Object]int) (at int, found bool) {
	for _, owner := range e.loadedOwners(o) {
		if at, found = listed[owner]; found {
			return at, true
		}
	}
	return 0, false
}

func adopt(owner, item *answer.Item, known map[answer.CauseID]bool) {
	if len(known) == 0 {
		for i := range owner.Causes {
			known[owner.Causes[i].ID()] = true
		}
	}
	for _, cause := range item.Causes {
		if !known[cause.ID()] && cause.Code != answer.Unknown {
			known[cause.ID()] = true
			cause.Chain = slices.Insert(slices.Clone(cause.Chain), 0, answer.Link{Object: owner.Object, WaitsFor: "owns it"})
			owner.Causes = append(owner.Causes, cause)
		}
	}
}
