// Package rule is the contract between the engine and the rules. A rule is a pure function from a Context to a Result,
// with a declaration of the fields that it reads:
//
//	rule.Finalizer{Names: []string{"example.com/cleanup"}, Reads: reads.Fields(widget, "spec.poolName"), Check: poolGone}
//
//	func poolGone(c *rule.Context) (r rule.Result) {
//		if key := c.Object.Peer(pool, "", fields.Text(c.Object, "spec.poolName")); common.Lacks(c, key) {
//			r.AddCause(common.Missing(c, key, "to give its slot back"))
//		}
//		return r
//	}
package rule

import (
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// Check says what an object waits for.
type Check func(*Context) Result

// System is everything that holdup knows of Kubernetes itself, or of one operator.
type System struct {
	// Catalog is the YAML rows of its finalizers.
	Catalog []byte
	// Reads is what it reads outside its rules. SecretFields must never be shown, in any kind.
	Reads        reads.Set
	SecretFields []string
	// SecretReads is what it derives from Secrets, where the user allows that.
	SecretReads reads.Set
	Relations   relation.Table

	Finalizers []Finalizer
	Kinds      map[object.Kind]Kind
	Live       []Live
	Effects    []Effect
	// Managers advise on the objects that a deployment tool applies, by the kind of the key that its mark names.
	Managers map[object.Kind]Manager

	// FollowCall answers Engine.FollowCall, and Reach a question of that name. One system has them.
	FollowCall func(c *Context, from *object.Object, call report.Call, since time.Time) Result
	Reach      func(c *Context, to *object.Object, q answer.Reach) (Result, Trace, answer.Reachability)
	// Members returns the objects of something that no API serves, if the key names one of this system's.
	Members func(*query.Reader, object.Key) []*object.Object

	Remediations func(*query.Reader) []answer.Remediation
}

// Alerts are the rules that lead from an alert to its object, and say what it adds to the diagnosis of that.
type Alerts struct {
	Subject func(*query.Reader, answer.Alert) object.Key
	Explain func(*Context, answer.Alert) AlertAnswer
}

// AlertAnswer is what an alert adds to the diagnosis of its object.
type AlertAnswer struct {
	Result
	Leads []answer.Lead
	// Accounted is set where the leads say why it fires, although nothing is broken.
	Accounted bool
}

// Finalizer is the rule of one finalizer. The first that matches applies.
type Finalizer struct {
	// Names are patterns. Kind, if set, tells apart the owners of a shared name.
	Names []string
	Kind  object.Kind
	Reads reads.Set
	// Check looks for something concrete that the finalizer waits for.
	Check Check

	// Serves, Lease and Container help to find the controller and its log. All are optional.
	Serves    func(c *Context, workload *object.Object) bool
	Lease     func(*Context) string
	Container string
	// Subresource is where the finalizer is dropped, if not on the object itself.
	Subresource string
	// ReadsErrors is set where Check reads the object's errors itself, so that the general reading would misjudge them.
	ReadsErrors bool
	// KnowsWaits is set where Check knows all that the cleanup needs, so that what the object owns or names is not followed.
	KnowsWaits bool
	// OwnState is set where status.state has another meaning than the convention that Warning asks for the user.
	OwnState bool
	// LeaveCycle is the step that makes an object stop waiting, where it is part of a loop.
	LeaveCycle func(*object.Object) action.Step
}

// Manager says how an object that a deployment tool applies is to be changed. The key is what the object's mark names.
type Manager func(c *Context, key object.Key, managed *object.Object) Management

// Management is what a Manager says.
type Management struct {
	// Source completes "Make the change in …". Reaction says what the tool does about a change that is made in the cluster.
	Source, Reaction string
	// Rollback is the tool's own way back to the last version that worked, if it has one.
	Rollback *action.Step
}

// Kind is what holds for a kind, whatever its finalizers. All fields are optional.
type Kind struct {
	Reads reads.Set
	// Waits looks for a wait that comes before any finalizer, as a Pod's for its kubelet.
	Waits Check
	// Finalizers returns those that are not in the metadata.
	Finalizers func(*Context) []string
	// Preflight looks for a refusal or for what would be left behind.
	Preflight Check
	// Derive returns conditions that follow from other objects.
	Derive func(*Context) []answer.Condition
	// Cautions returns further reasons why removing a finalizer needs force.
	Cautions func(*Context) []string
	// Health judges a live object that has no cause, where its own status does not tell all.
	Health func(*Context) answer.Health
	// Asked is a check that runs only for the object that a person asks about, and that no chain leads through.
	Asked Check
	// Trace is likewise for the object that a person asks about.
	Trace func(*Context) Trace
	// Controller returns the Pod whose log tells of an object of a built-in kind, or nil.
	Controller func(*Context) *object.Object
}

// Live is a rule for objects that are not being deleted. It does not run on a recording that lacks what it reads.
type Live struct {
	Reads reads.Set
	// Find lists the objects to check, in one namespace or in all. Applies recognises one that a chain arrives at.
	Find    func(r *query.Reader, namespace string) []*object.Object
	Applies func(*object.Object) bool
	Check   Check
	// FindAlike may stand in for Find. It groups objects that are either all well or not, so that one of a group is enough to pass it.
	FindAlike func(r *query.Reader, namespace string) [][]*object.Object
	// General rules come last, and run only where no other has found anything.
	General bool
	// NeverFolded lists what the rule finds even where the object's owner is listed.
	NeverFolded bool
	// StopsCluster lists what the rule finds first, at once, and in every namespace.
	StopsCluster bool
	// Affects reports whether a cluster-scoped object's problem reaches a namespace. Without it, it reaches none.
	Affects func(c *Context, namespace string) bool
}

// ForKind completes a rule that checks every object of a kind. It costs nothing where the kind is not installed.
func ForKind(kind object.Kind, live Live) Live {
	live.Applies = func(o *object.Object) bool { return o.Type.Kind == kind }
	live.Find = func(r *query.Reader, namespace string) []*object.Object {
		if !kind.BuiltIn() && !r.Serves("", kind) {
			return nil
		}
		objects, _ := r.List(object.Key{Kind: kind, Namespace: namespace})
		return objects
	}
	return live
}

// AllReads returns what the system and its rules declare.
func (s *System) AllReads() reads.Set {
	all := reads.All(s.Reads)
	for _, f := range s.Finalizers {
		all = append(all, f.Reads...)
	}
	for _, k := range s.Kinds {
		all = append(all, k.Reads...)
	}
	for _, e := range s.Effects {
		all = append(all, e.Reads...)
	}
	for _, l := range s.Live {
		all = append(all, l.Reads...)
	}
	return all
}
