// Package engine follows waits from object to object until they end. The rules of single finalizers come from
// systems, and their descriptions from the catalog.
package engine

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/advice"
	"github.com/holdup/holdup/model/internal/catalog"
	"github.com/holdup/holdup/model/internal/intake"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/object"
)

// System is everything that holdup knows of Kubernetes itself, or of one operator.
type System struct {
	// Intake says what to keep of its kinds, and SecretFields what must never be shown of any.
	Intake       map[object.Kind]intake.Kind
	SecretFields []string

	Finalizers []FinalizerRule
	Kinds      map[object.Kind]KindRule
	Troubles   []Trouble

	Remediations func(*look.Reader) []answer.Remediation
}

// FinalizerRule is the logic of one finalizer. The first that matches applies.
type FinalizerRule struct {
	// Names are patterns. Kind, if set, tells apart the owners of a shared name.
	Names []string
	Kind  object.Kind
	// Check looks for something concrete that the finalizer waits for.
	Check func(*Case)

	// Serves, Lease and Container help to find the controller and its log. All are optional.
	Serves    func(c *Case, workload *object.Object) bool
	Lease     func(*Case) string
	Container string
	// Subresource is where the finalizer is dropped, if not on the object itself.
	Subresource string
	// ReadsErrors is set where Check reads the object's errors itself, so that the general reading would misjudge them.
	ReadsErrors bool
	// OwnState is set where status.state has another meaning than the convention that Warning asks for the user.
	OwnState bool
}

// KindRule is what holds for a kind whatever its finalizers. All fields are optional.
type KindRule struct {
	// Waits looks for a wait that comes before any finalizer, as a Pod's for its kubelet.
	Waits func(*Case)
	// Finalizers returns those that are not in the metadata.
	Finalizers func(*Case) []string
	// Cascade returns what a deletion takes along, besides the dependents.
	Cascade func(*Case) []object.Key
	// Preflight looks for a refusal or for what would be left behind.
	Preflight func(*Case)
	// Derive returns conditions that follow from other objects.
	Derive func(*Case) []answer.Condition
	// Cautions returns further reasons why removing a finalizer needs force.
	Cautions func(*Case) []string
}

// Trouble is a check of objects that are not being deleted.
type Trouble struct {
	// Find lists the objects to check, and Applies recognises one that a chain arrives at.
	Find    func(*look.Reader) []*object.Object
	Applies func(*object.Object) bool
	Check   func(*Case)
}

// TroubleOf checks every object of a kind. It costs nothing where the kind is not installed.
func TroubleOf(kind object.Kind, check func(*Case)) Trouble {
	return Trouble{
		Find: func(r *look.Reader) []*object.Object {
			if !kind.BuiltIn() && !r.Serves("", kind) {
				return nil
			}
			objects, _ := r.List(object.Key{Kind: kind})
			return objects
		},
		Applies: func(o *object.Object) bool { return o.Type.Kind == kind },
		Check:   check,
	}
}

// Config is what stays the same from one diagnosis to the next.
type Config struct {
	Systems  []System
	Catalog  catalog.Catalog
	Commands advice.Commands
	// Targets maps an owner to the context where its objects live. The empty owner stands for every other.
	Targets   map[string]string
	TeamLabel string
}

type knowledgeKey struct {
	finalizer string
	on        *object.Type
}

// knowledge is the rule and the catalog entry of a finalizer. Either may be the zero value.
type knowledge struct {
	rule  FinalizerRule
	entry *catalog.Entry
}

func (e *Engine) knowledgeOf(finalizer string, on *object.Type) knowledge {
	key, kind := knowledgeKey{finalizer, on}, on.Kind
	k, known := e.knowledge[key]
	if known {
		return k
	}
	if k.entry = e.Catalog.Find(finalizer, kind); k.entry == nil {
		k.entry = &catalog.Entry{}
	}
	for _, system := range slices.Backward(e.Systems) {
		at := slices.IndexFunc(system.Finalizers, func(rule FinalizerRule) bool {
			return catalog.Matches(rule.Names, finalizer) && (rule.Kind == object.Kind{} || rule.Kind == kind)
		})
		if at >= 0 {
			k.rule = system.Finalizers[at]
		}
	}
	e.knowledge[key] = k
	return k
}

func (e *Engine) kindRule(t *object.Type) KindRule {
	rule, known := e.kindRules[t]
	if !known {
		for _, system := range e.Systems {
			if rule, known = system.Kinds[t.Kind]; known {
				break
			}
		}
		e.kindRules[t] = rule
	}
	return rule
}
