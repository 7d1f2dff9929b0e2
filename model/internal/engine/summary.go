package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

// These bounds keep the cost of an answer in proportion to the number of objects, however they wait for each other.
const (
	// maxInherited is how many causes an object passes on to each one that waits for it.
	maxInherited = 16
	maxChain     = 16
	maxWarnings  = 50
)

// summary is what a node and all that it waits for come to. It is computed once, from the summaries of its waits.
type summary struct {
	// routes lead to every cause, and inherited to those that are passed on.
	routes, inherited []*route
	// omitted is how many causes, at least, the routes lack.
	omitted     int
	warnings    []answer.Event
	hasDeadline bool
	// progress is the last step of any controller, and requested the last deletion that was requested.
	progress, requested time.Time
}

// route is a way from a node to an end. Routes share their tails.
type route struct {
	end *end
	// from waits for next's object. All three are zero at the end's own node.
	from     *object.Object
	waitsFor string
	next     *route
	length   int
	// confidence is the end's, or less where a wait on the way is not sure.
	confidence answer.Confidence
}

// summarise needs the summaries of the node's waits. In a cycle, some are still incomplete.
func (e *Engine) summarise(n *node) {
	s := summary{hasDeadline: n.hasDeadline, progress: e.ownProgress(n.object)}
	if n.object.Deletion != nil {
		s.requested = n.object.Deletion.Requested
	}
	routes := routeSet{}
	for _, d := range n.ends {
		routes.add(route{end: d, confidence: d.Confidence})
	}
	warnings := warningSet{}
	warnings.add(e.ownWarnings(n))
	for _, w := range n.waits {
		next := e.nodes[w.On]
		below := &next.summary
		for _, r := range below.inherited {
			routes.add(route{r.end, n.object, w.For, r, r.length + 1, r.confidence.AtMost(cmp.Or(w.AtMost, answer.Certain))})
		}
		if cut := len(below.routes) - len(below.inherited); next.outcome != answer.WouldOrphan && !next.onStack {
			s.omitted = max(s.omitted, below.omitted+cut)
		}
		warnings.add(below.warnings)
		s.hasDeadline = s.hasDeadline || below.hasDeadline
		s.progress, s.requested = fields.Latest(s.progress, below.progress), fields.Latest(s.requested, below.requested)
	}
	s.routes, s.warnings = routes.sorted(), warnings.newest()
	// What an object would leave behind does not hold the one that waits for it.
	if n.outcome != answer.WouldOrphan {
		s.inherited = mostDistinct(s.routes)
	}
	n.summary = s
}

// routeSet holds one route to each cause: the one that is surest of it, and then the shortest.
type routeSet struct {
	routes []*route
	// places is made only once there are two routes, which most objects never have.
	places map[answer.CauseID]int
}

func (s *routeSet) add(r route) {
	if len(s.routes) == 0 {
		s.routes = []*route{new(r)}
		return
	}
	if s.places == nil {
		s.places = map[answer.CauseID]int{s.routes[0].end.ID(): 0}
	}
	at, seen := s.places[r.end.ID()]
	if !seen {
		s.places[r.end.ID()], s.routes = len(s.routes), append(s.routes, new(r))
		return
	}
	known := s.routes[at]
	if confidence := r.confidence; confidence.AtMost(known.confidence) != confidence || confidence == known.confidence && r.length < known.length {
		s.routes[at] = new(r)
	}
}

func (s *routeSet) sorted() []*route {
	slices.SortStableFunc(s.routes, func(a, b *route) int { return cmp.Or(a.end.rank()-b.end.rank(), a.length-b.length) })
	return s.routes
}

// mostDistinct cuts a list to maxInherited, and keeps one cause of each title before a second of any.
func mostDistinct(routes []*route) []*route {
	if len(routes) <= maxInherited {
		return routes
	}
	titles := map[string]bool{}
	var first, repeats []*route
	for _, r := range routes {
		if titles[r.end.Title] {
			repeats = append(repeats, r)
		} else {
			titles[r.end.Title], first = true, append(first, r)
		}
	}
	return append(first, repeats...)[:maxInherited:maxInherited]
}

// chain lists the objects along a route. Of a very long one it keeps the start and the end.
func (r *route) chain() (links []answer.Link, omitted int) {
	last := r.end
	links = make([]answer.Link, 0, min(r.length+2, maxChain))
	for hop := r; hop.next != nil && len(links) < maxChain-2; hop = hop.next {
		links = append(links, answer.Link{Object: answer.RefTo(hop.from), WaitsFor: "waits for " + hop.waitsFor})
	}
	omitted, holder := r.length-len(links), answer.RefTo(last.holder)
	if links = append(links, answer.Link{Object: holder, WaitsFor: last.link()}); last.Object != holder {
		links = append(links, answer.Link{Object: last.Object, WaitsFor: last.Detail})
	}
	return links, omitted
}

// ownProgress is the last time at which an object's deletion moved on: a finalizer went, or a controller wrote a
// condition that is no error.
func (e *Engine) ownProgress(o *object.Object) time.Time {
	last := e.reader.Store().History(o).LastRelease()
	if o.Deletion == nil || o.Type.BuiltIn() {
		return last
	}
	for _, condition := range fields.Conditions(o) {
		since := condition.Since
		moved := since.After(o.Deletion.Requested) || since.Equal(o.Deletion.Requested) && health.SpeaksOfDeletion(condition)
		if moved && !health.IsError(condition) {
			last = fields.Latest(last, since)
		}
	}
	return last
}

// lastProgress also counts the deletion of the next object in the chain. The node's own request is no progress.
func (n *node) lastProgress() time.Time {
	deletion, last := n.object.Deletion, n.summary.progress
	if deletion != nil && n.summary.requested.After(deletion.Requested) {
		last = fields.Latest(last, n.summary.requested)
	}
	if deletion == nil || last.Before(deletion.Requested) {
		return time.Time{}
	}
	return last
}

// ownWarnings are those of the node's object, of what is involved with it, and of its causes' objects.
func (e *Engine) ownWarnings(n *node) []answer.Event {
	r := e.reader.Fork()
	warnings := append(store.Merged(slices.Clone(n.warnings)), r.Warnings(n.object)...)
	for _, o := range n.involved {
		warnings = append(warnings, r.Warnings(o)...)
	}
	for _, d := range n.ends[:min(len(n.ends), rule.MaxNotes*maxInherited)] {
		if d.Object.UID == n.object.UID && d.Object.Name == n.object.Name {
			continue
		}
		// Thousands of objects may have one cause.
		shared, known := e.causeWarnings[d.Object]
		if !known {
			if o := r.Store().Get(d.Object.Key()); o != nil {
				shared = r.Warnings(o)
			}
			e.causeWarnings[d.Object] = shared
		}
		warnings = append(warnings, shared...)
	}
	return warnings
}

// warningSet joins lists of warnings. Two waits may lead to the same one, which still counts once.
type warningSet struct {
	all  []answer.Event
	seen map[answer.Event]bool
}

func (s *warningSet) add(warnings []answer.Event) {
	for _, warning := range warnings {
		if s.seen == nil {
			s.seen = map[answer.Event]bool{}
		}
		if !s.seen[warning] {
			s.seen[warning], s.all = true, append(s.all, warning)
		}
	}
}

func (s *warningSet) newest() []answer.Event {
	all := store.Merged(s.all)
	return slices.Clip(all[:min(len(all), maxWarnings)])
}
