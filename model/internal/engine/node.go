package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/finalizer"
	"github.com/holdup/holdup/model/object"
)

// node is one object in the wait graph: where its waits lead, and the causes at which they end.
type node struct {
	object    *object.Object
	evaluated bool
	ends      []*end
	waits     []rule.Wait
	gaps      query.Gaps

	finalizers []heldBy
	// These hold what the rules' results of the same names said.
	warnings []answer.Event
	involved []*object.Object

	since       time.Time
	hasDeadline bool
	outcome     answer.State
	// neverFolded is set where a rule that says so has found something.
	neverFolded bool
	// stopsCluster is the same for a rule about what stops the whole cluster.
	stopsCluster bool

	// For finding cycles: the order of discovery, and the earliest node on the stack that this one reaches.
	order, low int
	onStack    bool
	summary    summary
}

func (n *node) hasReason() bool { return len(n.ends)+len(n.waits) > 0 }

// heldBy is a finalizer with its controller.
type heldBy struct {
	answer.Finalizer
	controller *controller.Result
	container  string
}

// nodeOf evaluates an object once. A panic in a rule costs that object's answer, and no other.
func (e *Engine) nodeOf(o *object.Object) (n *node) {
	if n = e.nodes[o]; n != nil {
		return n
	}
	n = &node{object: o, since: o.Created}
	e.nodes[o] = n
	defer func() {
		if fault := recover(); fault != nil {
			n.ends, n.waits = nil, nil
			e.record(n, e.newContext(o), rule.Result{Causes: []finding.Finding{{
				Code: answer.Unknown, Object: answer.RefTo(o), Confidence: answer.Possible, Title: "A rule failed",
				Text: func() finding.Text { return faultText(fault) },
			}}})
		}
		n.evaluated = true
	}()
	if e.reader.Deleting(o) && !e.gone(o) {
		e.evaluateDeletion(n)
	} else {
		e.evaluateLive(n)
	}
	return n
}

func faultText(fault any) finding.Text {
	return finding.Text{Summary: "A fault in holdup cost this answer. Please report it.", Evidence: []string{fmt.Sprint("panic: ", fault)}}
}

// gone reports whether this is the last copy of an object that no longer exists.
func (e *Engine) gone(o *object.Object) bool { return !e.reader.Store().Current(o) }

func (e *Engine) evaluateDeletion(n *node) {
	o, kind, c := n.object, e.kindRule(n.object.Type), e.newContext(n.object)
	var own rule.Result
	c.Keeps(kind.Reads, o)
	if o.Deletion != nil {
		n.since = o.Deletion.Requested
	} else if own = e.predict(c, kind); own.Outcome == answer.WouldBeRefused && own.Causes[0].Confidence != answer.Possible {
		e.record(n, c, own)
		return
	}
	if o.Deletion != nil || len(o.Finalizers) > 0 || kind.Waits != nil || kind.Finalizers != nil {
		c.EnsureBody(o)
	}
	if kind.Waits != nil {
		own.Merge(kind.Waits(c))
	}
	finalizers := e.finalizersOf(c)
	e.record(n, c, own)
	predicted := len(n.ends)
	for _, f := range finalizers {
		held := e.contextFor(n, f)
		if own.HasDeadline {
			continue
		}
		held.EnsureBody(o)
		result := finalizer.Evaluate(held, e.finalizerInfo(f.Name, o.Type).rule)
		// A silent controller most likely waits for the same thing as the object itself.
		if own.Decided() {
			result.Causes = slices.DeleteFunc(result.Causes, func(cause finding.Finding) bool { return cause.Code == answer.Unknown })
		}
		e.record(n, held, result)
	}
	if n.outcome == answer.WouldOrphan && len(n.ends) > predicted {
		// It would hang before it could leave anything behind.
		n.outcome, n.ends = "", n.ends[predicted:]
	}
	if o.Deletion != nil && !n.hasReason() {
		e.record(n, c, rule.Result{Causes: []finding.Finding{finalizer.Unknown(c, false)}, Notes: own.Notes})
	}
}

func (e *Engine) finalizersOf(c *rule.Context) []object.Finalizer {
	finalizers := c.Object.Finalizers
	if more := e.kindRule(c.Object.Type).Finalizers; more != nil {
		for _, name := range more(c) {
			finalizers = append(slices.Clip(finalizers), object.Finalizer{Name: name})
		}
	}
	return finalizers
}

// contextFor returns the context of one finalizer, and records its controller.
func (e *Engine) contextFor(n *node, f object.Finalizer) *rule.Context {
	info, c := e.finalizerInfo(f.Name, n.object.Type), e.newContext(n.object)
	c.Finalizer, c.Entry = f.Name, info.entry
	c.Controller = e.ControllerOf(c, f)
	n.finalizers = append(n.finalizers, heldBy{finalizer.Describe(c, f), c.Controller, info.rule.Container})
	return c
}

// record adds what a rule found to the node, with the gaps of its context applied.
func (e *Engine) record(n *node, c *rule.Context, result rule.Result) {
	n.waits, n.warnings, n.involved = append(n.waits, result.Waits...), append(n.warnings, result.Warnings...), append(n.involved, result.Involved...)

	n.since, n.outcome, n.hasDeadline = cmp.Or(result.Since, n.since), cmp.Or(result.Outcome, n.outcome), n.hasDeadline || result.HasDeadline
	for _, cause := range result.Causes {
		if weak(&cause) && n.object.Deletion == nil && c.Simulated() && n.outcome == "" {
			continue // nothing says that it would hang
		}
		if (weak(&cause) || cause.Confidence == answer.Possible) && e.young(c) {
			cause = e.notOverdue(c, []*finding.Finding{&cause})
		}
		if result.MayStillWait != "" {
			cause = beforeUnknownDeadline(c, cause, result.MayStillWait)
		}
		n.addEnd(e.newEnd(n, c, cause, &result))
	}
	n.gaps.AddGaps(c.Gaps)
}

// weak causes rest on nothing but the time that has passed.
func weak(cause *finding.Finding) bool {
	return cause.Code.Info().ByTimeAlone || cause.Confidence == answer.Possible && cause.Code != answer.ControllerMissing
}

func (e *Engine) young(c *rule.Context) bool {
	return c.Object.Deletion != nil && !e.gone(c.Object) && !c.Lasted(c.Object, c.Object.Deletion.Requested, e.threshold)
}

// notOverdue is the finding for a deletion younger than the threshold. It tells what is already known to be in its way.
func (e *Engine) notOverdue(c *rule.Context, ahead []*finding.Finding) finding.Finding {
	ahead = slices.DeleteFunc(ahead[:min(len(ahead), rule.MaxNotes)], func(f *finding.Finding) bool { return weak(f) || f.Code == answer.InProgress })
	texts, threshold := make([]func() finding.Text, len(ahead)), e.threshold
	for i, f := range ahead {
		texts[i] = f.Text
	}
	cause := common.InProgress(c, func() (summary, evidence string) {
		return fmt.Sprintf("%s is not stuck yet: its deletion is younger than %s.", c.Object, threshold),
			"The deletion was requested at " + fields.Stamp(c.Object.Deletion.Requested)
	})
	cause.HealsAlone = len(ahead) == 0
	return cause.Amend(func(t *finding.Text) {
		for _, text := range texts {
			t.Evidence = append(t.Evidence, "Already in its way: "+text().Summary)
		}
	})
}
