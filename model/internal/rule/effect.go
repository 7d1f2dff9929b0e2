package rule

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/object"
)

// Effect ties some objects to others in a way that owner references and the catalog do not show. A preflight follows it.
type Effect struct {
	// Applies reads only metadata.
	Applies func(*object.Object) bool
	Reads   reads.Set

	// Delete says what follows from the object's deletion. How joins what it takes along to the object: "is pruned by".
	Delete func(*Context) Consequence
	How    string
	// Needs returns what a custom resource cannot work without. The object has its body.
	Needs func(*Context) []object.Key
	// StandIn is for a kind that no API serves. It returns an object that stands for the key, or nil.
	StandIn func(*query.Reader, object.Key) *object.Object
}

// Consequence is what follows from the deletion of one object.
type Consequence struct {
	// Deletes go with it. Those that do not exist are ignored.
	Deletes []object.Key
	// Afterwards go too, but only once the object's own cleanup no longer needs them, and that does not wait for them.
	Afterwards []object.Key
	// Elsewhere also go with it, in a cluster that is not visible.
	Elsewhere []answer.Ref
	// Keeps might be expected to go, and stay.
	Keeps []Kept
	// Loss says what is permanently lost, and Protect is a step that prevents that.
	Loss    string
	Protect *action.Step
	// NoLoss overrules the catalog, for an object that is set to leave what it stands for.
	// If While is not empty, that holds only while one of those stays.
	NoLoss bool
	While  []*object.Object
	// Unchecked completes "Not checked: …", for what else the deletion may do.
	Unchecked []string
}

// Kept is an object that stays. Why completes "It stays, because …".
type Kept struct {
	Object *object.Object
	Why    string
}

// Is returns an Applies for some kinds.
func Is(kinds ...object.Kind) func(*object.Object) bool {
	return func(o *object.Object) bool { return slices.Contains(kinds, o.Type.Kind) }
}

// Deletes is the consequence in which the objects go, and nothing else happens.
func Deletes(objects []*object.Object) (c Consequence) {
	c.Deletes = make([]object.Key, len(objects))
	for i, o := range objects {
		c.Deletes[i] = o.Key()
	}
	return c
}
