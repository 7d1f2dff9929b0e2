package engine

import (
	"cmp"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/engine/impact"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/object"
)

// simulation is the request that a preflight tries out.
type simulation struct {
	*impact.Analysis
	target *object.Object
	drain  bool
}

// preflight tries out a delete or a drain. It lists the objects that the request would not end well for.
func (e *Engine) preflight(q answer.Question) (items []answer.Item, report *answer.Impact) {
	s, nodes := &simulation{drain: q.Drain}, e.pool(q.Pool)
	if q.Pool == nil {
		s.target = e.targetOf(q.Preflight)
		nodes = append(nodes, s.target)
	}
	switch {
	case len(nodes) == 0 || nodes[0] == nil:
		return nil, nil
	case s.drain:
		s.Analysis = impact.OfDrain(newImpactEngine(e), nodes, q.Together)
	default:
		s.Analysis = impact.OfDelete(newImpactEngine(e), s.target)
	}
	items, refused := e.simulate(s)
	items = e.withBreaks(items, s.Breaks())
	broken, examined := e.newlyWrong(s.Change())
	s.NoteReferences(examined, broken)
	items = merged(items, broken)
	for i := range items {
		items[i] = items[i].Explained()
	}
	return items, s.Report(items, refused)
}

func (e *Engine) pool(selector labels.Selector) []*object.Object {
	if selector == nil {
		return nil
	}
	nodes, _ := e.reader.Fork().List(object.Key{Kind: object.Node})
	return slices.DeleteFunc(slices.Clone(nodes), func(node *object.Object) bool { return !selector.Matches(node.Labels) })
}

// targetOf returns the object with this key, or one that stands for it where no API serves its kind.
func (e *Engine) targetOf(key object.Key) *object.Object {
	r := e.reader.Fork()
	for _, effect := range newImpactEngine(e).effects {
		if effect.StandIn != nil && effect.Applies(&object.Object{Type: &object.Type{Kind: key.Kind}}) {
			return effect.StandIn(r, key)
		}
	}
	o, _ := r.Get(key)
	return o
}

// simulate runs the rules on deletions that have not happened. It stops where the request itself would be refused.
func (e *Engine) simulate(s *simulation) (items []answer.Item, refused bool) {
	doomed := s.Doomed()
	wouldDelete := make(map[object.Key]bool, len(doomed))
	for _, o := range doomed {
		wouldDelete[o.Key()] = true
	}
	if !s.drain {
		wouldDelete[s.target.Key()] = true // it may stand for something that no API serves
	}
	simulated := e.without(wouldDelete)
	simulated.simulation = s
	for _, o := range doomed {
		n := simulated.nodeOf(o)
		if simulated.explore(n); len(n.summary.routes) == 0 || n.summary.routes[0].end.Code == answer.InProgress {
			continue
		}
		item := simulated.itemOf(o)
		item.State = cmp.Or(n.outcome, answer.WouldHang)
		if items = append(items, item); o == s.target && n.outcome == answer.WouldBeRefused && item.Causes[0].Confidence != answer.Possible {
			return items, true
		}
	}
	return items, false
}

// without returns an engine for which these objects count as being deleted.
func (e *Engine) without(wouldDelete map[object.Key]bool) *Engine {
	simulated := newEngine(e.config, e.reader.Simulate(wouldDelete), 0)
	simulated.actual = e
	return simulated
}

// withBreaks adds an item for each break.
func (e *Engine) withBreaks(items []answer.Item, breaks []*impact.Break) []answer.Item {
	// These nodes hold what would be, and so must stay out of the diagnosis of what is.
	own, more := newEngine(e.config, e.reader, 0), make([]answer.Item, len(breaks))
	for i, b := range breaks {
		o := b.Context.Object
		n := &node{object: o, since: o.Created, evaluated: true}
		own.nodes[o] = n
		own.record(n, b.Context, b.Result)
		for _, f := range o.Finalizers {
			own.contextFor(n, f)
		}
		more[i] = own.itemOf(o)
		more[i].State = b.Result.Outcome
	}
	return merged(items, more)
}

// merged adds items, or their causes to the item that their object already has.
func merged(items, more []answer.Item) []answer.Item {
	at := make(map[answer.Ref]int, len(items))
	for i, item := range items {
		at[item.Object] = i
	}
	for _, item := range more {
		if i, listed := at[item.Object]; listed {
			items[i].Causes = append(items[i].Causes, item.Causes...)
		} else {
			items = append(items, item)
		}
	}
	return items
}

// admit judges the request that removes the context's object. What is asked for comes first, while every backend is
// still there.
func (e *Engine) admit(c *rule.Context) gates.Verdict {
	r, by := c.Reader, e.simulation.TakenBy(c.Object)
	switch {
	case by == nil:
		r = e.actual.reader.Fork()
		defer func() { c.AddGaps(r.Gaps) }()
		if e.simulation.drain {
			return gates.Check(r, c.Object, admissionv1.Create, "eviction")
		}
	case by.Type.Kind == object.CRD: // the API server deletes its instances without admission
		return gates.Verdict{}
	}
	return gates.Check(r, c.Object, gates.Delete, "")
}

// predict judges the request itself, and what the kind's rule says of its outcome.
func (e *Engine) predict(c *rule.Context, kind *rule.Kind) (r rule.Result) {
	verdict := e.admit(c)
	for _, cause := range verdict.Blocks {
		r.Refuse(cause)
	}
	if kind.Preflight != nil && !r.Decided() && c.EnsureBody(c.Object) == answer.Found {
		r.Merge(kind.Preflight(c))
	}
	if !r.Decided() {
		for _, cause := range verdict.Suspects {
			r.Refuse(cause)
		}
	}
	return r
}

// impactEngine implements impact.Engine.
type impactEngine struct {
	engine  *Engine
	effects []rule.Effect
}

func newImpactEngine(e *Engine) impactEngine {
	var effects []rule.Effect
	for _, system := range e.config.Systems {
		effects = append(effects, system.Effects...)
	}
	return impactEngine{e, effects}
}

func (i impactEngine) Context(o *object.Object) *rule.Context { return i.engine.newContext(o) }
func (i impactEngine) Effects() []rule.Effect                 { return i.effects }
func (i impactEngine) Render(step action.Step) answer.Step {
	return i.engine.config.Renderer.Step(step)
}

func (i impactEngine) Entry(finalizer string, on *object.Type) *catalog.Entry {
	return i.engine.finalizerInfo(finalizer, on).entry
}

func (i impactEngine) FindsByBody(finalizer string, on *object.Type) bool {
	own := i.engine.finalizerInfo(finalizer, on).rule
	return own.Lease != nil || own.Serves != nil
}

func (i impactEngine) Without(gone map[object.Key]bool) impact.Engine {
	return impactEngine{i.engine.without(gone), i.effects}
}
