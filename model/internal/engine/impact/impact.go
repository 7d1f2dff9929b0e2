// Package impact works out what a delete or a drain takes away, and what Kubernetes would do next. The engine runs the
// rules of deletion on that, and then the ordinary diagnosis on what is left.
//
//	a := impact.OfDelete(engine, target)
//	a.Doomed()   // what the engine has to simulate
//	a.Breaks()   // what refuses a drain, or loses its controller
//	a.Change()   // the cluster afterwards
//	a.Report(items)
package impact

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// Engine is what an analysis needs of a diagnosis of the cluster as it is.
type Engine interface {
	// Context returns a context with no gaps yet.
	Context(*object.Object) *rule.Context
	Effects() []rule.Effect
	// Entry returns the catalog's row for a finalizer, or an empty one.
	Entry(finalizer string, on *object.Type) *catalog.Entry
	// FindsByBody reports whether the search for a finalizer's controller reads the held object's body.
	FindsByBody(finalizer string, on *object.Type) bool
	Render(action.Step) answer.Step
	// Without returns the engine of a cluster in which these objects are being deleted.
	Without(map[object.Key]bool) Engine
}

// Reads are the fields that an analysis reads besides those of the relations and the systems' effects.
var Reads = drainReads

// Analysis is the impact of one request.
type Analysis struct {
	// unserved are the custom kinds of which an object shows no controller.
	unserved map[*object.Type]bool
	*cascade
	target *object.Object
	// nodes are those that are drained or deleted. stopsAt is the first whose drain would not finish.
	nodes           []*object.Object
	stopsAt         *object.Object
	drain, together bool
	// hasEmptyDir is set once a Pod that has to move is seen to have one.
	hasEmptyDir bool

	// now and after are the cluster before the request and once it is done. reader collects the gaps of both.
	now, after Engine
	reader     *query.Reader

	breaks   []*Break
	byObject map[*object.Object]*Break
	// lost are the Pods whose replacements do not start, and assumed the reasons, by workload.
	lost    map[*object.Object]bool
	assumed map[*object.Object][]finding.Finding
	// abandoned are the objects that lose their controller.
	abandoned map[*object.Object]bool
	notes     []answer.Note
	skipped   []string
}

// Break is an object that stays and stops working, or that refuses a drain.
type Break struct {
	// Context holds the object, and the gaps behind its causes.
	Context *rule.Context
	Result  rule.Result
}

func newAnalysis(e Engine, target *object.Object, c *cascade) *Analysis {
	gone := make(map[object.Key]bool, len(c.members))
	for key := range c.byKey {
		gone[key] = true
	}
	return &Analysis{
		cascade: c, target: target, now: e, after: e.Without(gone), reader: c.reader,
		byObject: map[*object.Object]*Break{}, lost: map[*object.Object]bool{}, assumed: map[*object.Object][]finding.Finding{}, abandoned: map[*object.Object]bool{},
	}
}

// OfDelete begins the analysis of a delete.
func OfDelete(e Engine, target *object.Object) *Analysis {
	a := newAnalysis(e, target, follow(e, []*object.Object{target}, "is the target of the delete"))
	if target.Type.Kind == object.Node {
		a.nodes = []*object.Object{target}
	}
	return a
}

// Doomed returns the objects whose deletions run side by side and may wait for each other. What is asked for comes first.
func (a *Analysis) Doomed() []*object.Object {
	var asked, others []*object.Object
	for _, m := range a.members {
		switch {
		case m.afterwards || standsIn(a.reader, m.Object):
		case m.by == nil:
			asked = append(asked, m.Object)
		default:
			others = append(others, m.Object)
		}
	}
	return append(asked, store.Ordered(slices.Values(others))...)
}

// TakenBy returns the object whose deletion takes another along. It is nil for what is asked for.
func (a *Analysis) TakenBy(o *object.Object) *object.Object {
	if m := a.byKey[o.Key()]; m != nil {
		return m.by
	}
	return nil
}

// Breaks looks for what refuses a drain, and what loses its controller.
func (a *Analysis) Breaks() []*Break {
	if a.target.Type.Kind == object.Node {
		a.placePods()
	}
	a.findLostControllers()
	a.noteLostRights()
	slices.SortFunc(a.breaks, func(x, y *Break) int { return x.Context.Object.Key().Compare(y.Context.Object.Key()) })
	for _, b := range a.breaks {
		a.reader.AddGaps(b.Context.Gaps)
	}
	return a.breaks
}

// add records a cause. It keeps the gaps of the context, which lower the confidence.
func (a *Analysis) add(c *rule.Context, outcome answer.State, cause finding.Finding) {
	b := a.byObject[c.Object]
	if b == nil {
		b = &Break{Context: a.after.Context(c.Object), Result: rule.Result{Outcome: outcome}}
		a.byObject[c.Object], a.breaks = b, append(a.breaks, b)
	}
	// The Pods of one workload all lose the same thing.
	if b.Context.AddGaps(c.Gaps); !slices.ContainsFunc(b.Result.Causes, func(known finding.Finding) bool { return known.ID() == cause.ID() }) {
		b.Result.AddCause(cause)
	}
}

func (a *Analysis) note(o *object.Object, text string) {
	a.notes = append(a.notes, answer.Note{Object: answer.RefTo(o), Type: o.Type, Text: text})
}

// cluster is where breaks are looked for.
func (a *Analysis) cluster() string { return a.target.Type.Cluster }

// standsIn reports whether the object stands for something that no API serves.
func standsIn(r *query.Reader, o *object.Object) bool { return !r.Serves(o.Type.Cluster, o.Type.Kind) }
