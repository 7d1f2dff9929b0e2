package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/controller"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/object"
)

// node is one object in the wait graph: where its waits lead, and the causes at which they end.
type node struct {
	object *object.Object
	ends   []end
	waits  []wait
	doubt  look.Doubt

	finalizers []held
	warnings   []answer.Event
	// involved are further objects whose warnings matter, such as a crashing controller's Pods.
	involved       []*object.Object
	since          time.Time
	awaitsDeadline bool
	// outcome is set in a preflight, unless the deletion would hang or go through.
	outcome answer.State

	// For finding cycles: the order of discovery, and the earliest node on the stack that this one reaches.
	order, low int
	onStack    bool
}

type wait struct {
	on   *object.Object
	text string
}

type end struct {
	cause *answer.Cause
	text  string
}

// held is a finalizer with its controller.
type held struct {
	answer.Finalizer
	controller *controller.Finding
	container  string
}

// nodeOf examines an object once. A panic in a rule costs that object's answer, and no other.
func (e *Engine) nodeOf(o *object.Object) (n *node) {
	if n = e.nodes[o]; n != nil {
		return n
	}
	n = &node{object: o, since: o.Created}
	e.nodes[o] = n
	defer func() {
		if fault := recover(); fault != nil {
			c := e.newCase(n)
			c.Blame(answer.Cause{
				Code: answer.Unknown, Object: c.Self(), Confidence: answer.Possible, Title: "A rule failed",
				Summary: "A fault in holdup cost this answer. Please report it.", Evidence: []string{fmt.Sprint("panic: ", fault)},
			})
			n.ends, n.waits = nil, nil
			n.conclude(c)
		}
	}()
	if e.reader.Deleting(o) && !e.departed(o) {
		e.examineDeletion(n)
	} else {
		e.examineLive(n)
	}
	return n
}

// departed reports whether this is the last copy of an object that has gone.
func (e *Engine) departed(o *object.Object) bool { return !e.reader.Store().Current(o) }

func (e *Engine) examineLive(n *node) {
	for _, system := range e.Systems {
		for _, trouble := range system.Troubles {
			if trouble.Applies(n.object) {
				c := e.newCase(n)
				trouble.Check(c)
				n.conclude(c)
			}
		}
	}
}

func (e *Engine) examineDeletion(n *node) {
	o, rule, own := n.object, e.kindRule(n.object.Type), e.newCase(n)
	defer own.close()
	if o.Deletion != nil {
		n.since = o.Deletion.Requested
	} else if e.foresee(own, rule); n.outcome == answer.WouldBeRefused && own.causes[0].Confidence != answer.Possible {
		n.conclude(own)
		return
	}
	if o.Deletion != nil || len(o.Finalizers) > 0 || rule.Waits != nil || rule.Finalizers != nil {
		own.Fill(o)
	}
	if rule.Waits != nil {
		rule.Waits(own)
	}
	foreseen := len(own.causes)
	n.conclude(own)
	inGrace := n.awaitsDeadline
	for _, f := range e.finalizersOf(own) {
		c := e.caseFor(n, f)
		if inGrace {
			continue
		}
		c.Fill(o)
		c.judge(e.knowledgeOf(f.Name, o.Type).rule)
		// A silent controller most likely waits for the same thing as the object itself.
		if own.Decided() {
			c.causes = slices.DeleteFunc(c.causes, func(cause answer.Cause) bool { return cause.Code == answer.Unknown })
		}
		n.conclude(c)
		c.close()
	}
	if n.outcome == answer.WouldOrphan && len(n.ends) > foreseen {
		// It would hang before it could leave anything behind.
		n.outcome, n.ends = "", n.ends[foreseen:]
	}
	if o.Deletion != nil && len(n.ends)+len(n.waits) == 0 {
		own.unknown()
		n.conclude(own)
	}
}

func (e *Engine) finalizersOf(c *Case) []object.Finalizer {
	finalizers := c.Object.Finalizers
	if rule := e.kindRule(c.Object.Type); rule.Finalizers != nil {
		for _, name := range rule.Finalizers(c) {
			finalizers = append(slices.Clip(finalizers), object.Finalizer{Name: name})
		}
	}
	return finalizers
}

// caseFor opens the case of one finalizer, and records its controller.
func (e *Engine) caseFor(n *node, f object.Finalizer) *Case {
	k, c := e.knowledgeOf(f.Name, n.object.Type), e.newCase(n)
	c.Finalizer, c.Entry, c.waitingFor = f.Name, k.entry, "held by "+f.Name
	c.Controller = c.findController(f, k)
	n.finalizers = append(n.finalizers, held{c.describeFinalizer(f), c.Controller, k.rule.Container})
	return c
}

// conclude moves what a case found into the node, with the case's doubts applied.
func (n *node) conclude(c *Case) {
	n.doubt.Share(c.Doubt)
	n.waits = append(n.waits, c.waits...)
	for i, cause := range c.causes {
		if vague(cause) && n.object.Deletion == nil && c.Imagined() && n.outcome == "" {
			continue // nothing says that it would hang
		}
		if (vague(cause) || cause.Confidence == answer.Possible) && c.young() {
			c.causes[i] = c.tooEarly([]answer.Cause{cause})
		}
		c.complete(&c.causes[i])
		n.ends = append(n.ends, end{&c.causes[i], c.waitingFor})
	}
}

// vague causes rest on nothing but the time that has passed.
func vague(cause answer.Cause) bool {
	return cause.Code == answer.Unknown || cause.Code == answer.KubeletNotConfirming ||
		cause.Confidence == answer.Possible && cause.Code != answer.ControllerMissing
}

func (c *Case) young() bool {
	return c.Object.Deletion != nil && !c.engine.departed(c.Object) && !c.Lasted(c.Object.Deletion.Requested, c.engine.threshold)
}

// tooEarly is the cause for a deletion younger than the threshold. It tells what is already in view.
func (c *Case) tooEarly(ahead []answer.Cause) answer.Cause {
	cause := answer.Cause{
		Code: answer.InProgress, Object: c.Self(), Confidence: answer.Certain, Title: "Still in time", HealsAlone: true,
		Summary:  fmt.Sprintf("%s is not stuck yet: its deletion is younger than %s.", c.Object, c.engine.threshold),
		Evidence: []string{"The deletion was requested at " + fields.Stamp(c.Object.Deletion.Requested)}, Next: []answer.Step{c.waitStep()},
	}
	for _, later := range ahead[:min(len(ahead), maxNotes)] {
		if !vague(later) && later.Code != answer.InProgress {
			cause.HealsAlone, cause.Evidence = false, append(cause.Evidence, "Already in its way: "+later.Summary)
		}
	}
	return cause
}

var actors = map[answer.Code]answer.Actor{
	answer.InUse: answer.User, answer.UserActionRequired: answer.User, answer.DrainBlocked: answer.User, answer.InProgress: answer.Nobody,
}

// releasable are the causes that may have no mend, so that removing the finalizer is worth a mention.
var releasable = []answer.Code{answer.ControllerMissing, answer.PrerequisiteMissing, answer.CleanupNeedsCreate}

func (c *Case) complete(cause *answer.Cause) {
	cause.Actor = cmp.Or(cause.Actor, actors[cause.Code], answer.Operator)
	cause.Provisional = c.Waiting
	if cause.Code != answer.InProgress {
		cause.Confidence = cause.Confidence.AtMost(c.Limit())
		if len(c.notes) > 0 || c.Blind() {
			cause.Evidence = slices.Concat(cause.Evidence, c.notes, c.Caveats())
		}
	} else if len(c.notes) > 0 {
		cause.Evidence = slices.Concat(cause.Evidence, c.notes)
	}
	if c.Finalizer != "" && c.Object.Deletion != nil && slices.Contains(releasable, cause.Code) {
		cause.Next = append(slices.Clip(cause.Next), c.lastResort())
	}
	if label := c.engine.TeamLabel; label != "" {
		key := cause.Object.Key()
		for _, owner := range []object.Key{key, {Cluster: key.Cluster, Kind: object.Namespace, Name: key.Namespace}} {
			if o, _ := c.Fresh().Get(owner); o != nil {
				cause.Team = cmp.Or(cause.Team, o.Labels.Get(label))
			}
		}
	}
}
