package engine

import (
	"fmt"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/admission"
	"github.com/holdup/holdup/model/internal/advice"
	"github.com/holdup/holdup/model/internal/catalog"
	"github.com/holdup/holdup/model/internal/controller"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/object"
)

// Case is one question put to a rule: what holds this object, or this finalizer of it? The rule answers by calling
// its methods. Doubts from its lookups reach the answer by themselves.
type Case struct {
	*look.Reader
	Commands advice.Commands
	Object   *object.Object
	// Finalizer, Entry and Controller are set where the case is about one finalizer.
	Finalizer  string
	Entry      *catalog.Entry
	Controller *controller.Finding

	engine *Engine
	node   *node
	// fresh spares the case's own Reader an allocation.
	fresh look.Reader
	// waitingFor words the object's link in a chain that ends here.
	waitingFor string
	causes     []answer.Cause
	suspects   []answer.Cause
	waits      []wait
	notes      []string
}

func (e *Engine) newCase(n *node) *Case {
	var c *Case
	if last := len(e.spareCases) - 1; last >= 0 {
		c, e.spareCases = e.spareCases[last], e.spareCases[:last]
	} else {
		c = new(Case)
	}
	*c = Case{Reader: &c.fresh, fresh: *e.reader.Fresh(), Commands: e.Commands, Object: n.object, engine: e, node: n}
	return c
}

// close offers a case for reuse. Allocating three for each of thousands of objects would keep the collector busy.
func (c *Case) close() { c.engine.spareCases = append(c.engine.spareCases, c) }

// Self refers to the object of the case.
func (c *Case) Self() answer.Ref { return answer.RefTo(c.Object) }

// Gate judges admission with this case's lookups.
func (c *Case) Gate() admission.Gate { return admission.Gate{Reader: c.Reader, Commands: c.Commands} }

// Decided reports whether something concrete has been found.
func (c *Case) Decided() bool { return len(c.causes)+len(c.waits) > 0 }

// Blame ends the chain at these causes.
func (c *Case) Blame(causes ...answer.Cause) { c.causes = append(c.causes, causes...) }

// Suspect offers causes that count only if nothing better turns up.
func (c *Case) Suspect(causes ...answer.Cause) { c.suspects = append(c.suspects, causes...) }

// Note adds evidence to whatever the answer turns out to be.
func (c *Case) Note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// WaitingFor words what the object waits for, such as "its kubelet".
func (c *Case) WaitingFor(what string) { c.waitingFor = "waits for " + what }

// Since says when a trouble began. Without it, the object's age counts.
func (c *Case) Since(began time.Time) { c.node.since = began }

// Warn adds warnings that are not in any cluster in view.
func (c *Case) Warn(warnings ...answer.Event) { c.node.warnings = append(c.node.warnings, warnings...) }

// Follow continues the chain at another object.
func (c *Case) Follow(on *object.Object, what string) {
	c.waits = append(c.waits, wait{on, "waits for " + what})
}

// Troubled reports whether an object that is not being deleted has a cause of its own to follow to.
func (c *Case) Troubled(o *object.Object) bool {
	n := c.engine.nodeOf(o)
	c.Share(n.doubt)
	return len(n.ends)+len(n.waits) > 0
}

// AwaitRemoval is for an object that someone else has to delete. If that has not happened, admission may be why.
func (c *Case) AwaitRemoval(o *object.Object, what string) {
	if c.Deleting(o) {
		c.Follow(o, what)
		return
	}
	verdict := c.Gate().Check(o, admission.Delete, "")
	c.Heed(verdict)
	if len(verdict.Blocks) == 0 && len(c.notes) < maxNotes {
		c.Note("%s has not been asked to go yet", o)
	}
}

// maxNotes keeps thousands of like objects out of the evidence.
const maxNotes = 5

// Heed takes in what admission would do to a request that the deletion needs.
func (c *Case) Heed(verdict admission.Verdict) {
	for _, cause := range verdict.Blocks {
		c.causes = appendOnce(c.causes, cause)
	}
	for _, cause := range verdict.Suspects {
		c.suspects = appendOnce(c.suspects, cause)
	}
}

func appendOnce(causes []answer.Cause, cause answer.Cause) []answer.Cause {
	for _, known := range causes {
		if known.Code == cause.Code && known.Object == cause.Object {
			return causes
		}
	}
	return append(causes, cause)
}

// UsedBy is for an object that keeps this one for as long as it exists. How reads "mounts it".
func (c *Case) UsedBy(user *object.Object, how string) {
	what := "the " + user.Type.Name + " that " + how
	if c.Deleting(user) {
		c.Follow(user, what)
		return
	}
	// A namespace marks its other content only once its Pods are gone, so this user is going although it has no mark.
	if user.Namespace != "" && user.Namespace != c.Object.Namespace {
		if namespace, _ := c.Get(user.Peer(object.Namespace, "", user.Namespace)); namespace != nil && namespace.Deletion != nil {
			c.Follow(namespace, "the namespace of "+what)
			return
		}
	}
	c.WaitingFor(what)
	c.Blame(answer.Cause{
		Code: answer.InUse, Object: answer.RefTo(user), Confidence: answer.Certain,
		Title: "In use by " + user.String(), Detail: "is not being deleted",
		Summary:  fmt.Sprintf("%s is still in use by %s, which is not being deleted.", c.Object, user),
		Evidence: []string{user.String() + " " + how},
		Next: []answer.Step{{
			Text: "Delete the " + user.Type.Name + ", or make it let go", OnlyIf: "its owner no longer needs it",
			Affects: fmt.Sprintf("%s goes, and then %s with whatever it stores", user, c.Object),
			Command: c.Commands.On(user.Key(), "delete", "--wait=false"), Undo: "none, short of creating it anew",
		}},
	})
}

// Lacks reports whether a prerequisite is shown to be absent, or would go in the same deletion.
func (c *Case) Lacks(key object.Key) bool {
	_, presence := c.Get(key)
	return presence == answer.Absent || c.Doomed(c.Scoped(key))
}

// Missing is the cause for a prerequisite that Lacks reported. Purpose reads "to reach the other cluster".
func (c *Case) Missing(key object.Key, purpose string) answer.Cause {
	key = c.Scoped(key)
	cause := answer.Cause{
		Code: answer.PrerequisiteMissing, Object: c.Ref(key), Confidence: answer.Certain,
		Title: key.String() + " is missing", Detail: "does not exist",
		Summary:  fmt.Sprintf("Cleanup of %s needs %s %s, and it does not exist.", c.Object, key, purpose),
		Evidence: []string{key.String() + " does not exist"},
		Next: []answer.Step{{
			Text: "Restore " + key.String() + " from its source or a backup", OnlyIf: "the cleanup is still wanted",
			Affects: "the cleanup then runs, and deletes what the object manages", Undo: "delete it again",
		}},
	}
	if c.Doomed(key) {
		cause.Confidence, cause.Title, cause.Detail = answer.Likely, key.String()+" may go first", "goes in the same deletion"
		cause.Summary = fmt.Sprintf("Cleanup of %s needs %s %s, which goes in the same deletion: a race that it may lose.", c.Object, key, purpose)
		cause.Evidence = []string{key.String() + " goes in the same deletion"}
		cause.Next = []answer.Step{{
			Text: "Delete the " + c.Object.Type.Name + " on its own first, and wait until it is gone", OnlyIf: "all that it manages is meant to go",
			Affects: "what it manages is deleted", Command: c.Commands.On(c.Object.Key(), "delete"), Undo: "apply it again",
		}}
	}
	return cause
}

// InProgressUntil ends the chain at a known wait, and reports whether its deadline is still ahead.
func (c *Case) InProgressUntil(deadline time.Time, what string) bool {
	if c.Object.Deletion == nil && c.Imagined() || c.Passed(deadline) {
		return false
	}
	c.WaitingFor(what)
	c.Blame(answer.Cause{
		Code: answer.InProgress, Object: c.Self(), Confidence: answer.Certain, Title: "Still in time", HealsAlone: true,
		Summary:  fmt.Sprintf("%s is not stuck: it waits for %s, until %s.", c.Object, what, fields.Stamp(deadline)),
		Evidence: []string{"The wait ends at " + fields.Stamp(deadline)}, Next: []answer.Step{c.waitStep()},
	})
	c.node.awaitsDeadline = true
	return true
}

func (c *Case) waitStep() answer.Step {
	return answer.Step{Text: "Wait", Command: c.Commands.Holdup(c.Object.Key(), "why", "--wait")}
}

// LogStep points to the log of the object's controller.
func (c *Case) LogStep() answer.Step {
	return answer.Step{Text: "Read its controller's logs", Command: c.Commands.Holdup(c.Object.Key(), "logs")}
}

// Target returns the context that the user named for one of the owner's names, or else for every owner.
func (c *Case) Target(owners ...string) (context string, named bool) {
	if c.Object.Type.Cluster != "" { // a target's own objects are not sent on to the same target
		return "", false
	}
	for _, owner := range owners {
		if context := c.engine.Targets[owner]; context != "" && owner != "" {
			return context, true
		}
	}
	return c.engine.Targets[""], false
}

// About returns a case for reading another object with the same lookups. Its findings are not kept.
func (c *Case) About(o *object.Object) *Case {
	other := c.engine.newCase(&node{object: o})
	other.Reader = c.Reader
	return other
}

// Refuse says that the imagined delete would not be accepted.
func (c *Case) Refuse(cause answer.Cause) {
	c.node.outcome = answer.WouldBeRefused
	c.Blame(cause)
}

// Abandon says that the imagined deletion would finish, and leave things behind.
func (c *Case) Abandon(cause answer.Cause) {
	c.node.outcome = answer.WouldOrphan
	c.Blame(cause)
}

// ControllerOf finds the controller of a finalizer, for rules that are not about that finalizer.
func (c *Case) ControllerOf(finalizer string) *controller.Finding {
	about := *c
	about.Finalizer = finalizer
	return about.findController(object.Finalizer{Name: finalizer}, c.engine.knowledgeOf(finalizer, c.Object.Type))
}
