package engine

import (
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/object"
)

// path is a node with the shortest way to it.
type path struct {
	node *node
	// from is the index of the path that leads here, and text the wait that it took.
	from int
	text string
}

// reach lists the nodes that a node waits for, itself first and then the nearest.
func (e *Engine) reach(start *node) []path {
	e.explore(start)
	paths := []path{{node: start, from: -1}}
	if len(start.waits) == 0 {
		return paths
	}
	seen := make(map[*node]bool, len(start.waits))
	seen[start], paths = true, slices.Grow(paths, len(start.waits))
	for i := 0; i < len(paths); i++ {
		for _, w := range paths[i].node.waits {
			if next := e.nodes[w.on]; !seen[next] {
				seen[next], paths = true, append(paths, path{next, i, w.text})
			}
		}
	}
	return paths
}

type causeID struct {
	code   answer.Code
	object object.Key
}

// arrival is an end with the index of the path that leads to it.
type arrival struct {
	end
	path int
}

// distinctEnds lists each cause once, by the chain that is surest of it.
func distinctEnds(paths []path) (arrivals []arrival) {
	if ends := paths[0].node.ends; len(paths) == 1 && len(ends) == 1 {
		return []arrival{{end: ends[0]}}
	}
	places := make(map[causeID]int, len(paths))
	for i, p := range paths {
		// What another object would leave behind does not hold this one.
		if i > 0 && p.node.outcome == answer.WouldOrphan {
			continue
		}
		for _, end := range p.node.ends {
			id := causeID{end.cause.Code, end.cause.Object.Key()}
			if at, seen := places[id]; !seen {
				places[id], arrivals = len(arrivals), append(arrivals, arrival{end, i})
			} else if confidence := end.cause.Confidence; confidence.AtMost(arrivals[at].cause.Confidence) != confidence {
				arrivals[at] = arrival{end, i}
			}
		}
	}
	return arrivals
}

// causesOf returns the ends of a node's chains, those that say most first.
func (e *Engine) causesOf(paths []path) []answer.Cause {
	arrivals, progress := distinctEnds(paths), e.lastProgress(paths)
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return rank(a.cause) - rank(b.cause) })
	causes := make([]answer.Cause, len(arrivals))
	for i, a := range arrivals {
		cause := &causes[i]
		*cause = *a.cause
		cause.Chain, cause.LastProgressAt = chainTo(paths, a.path, a.end), progress
		cause.Provisional = cause.Provisional || paths[0].node.doubt.Waiting
	}
	return causes
}

func inProgress(cause answer.Cause) bool { return cause.Code == answer.InProgress }

// rank puts the causes that say most first. If the first is InProgress, all are.
func rank(cause *answer.Cause) int {
	switch {
	case cause.Code == answer.InProgress:
		return 3
	case cause.Code == answer.Unknown:
		return 2
	case cause.Confidence == answer.Possible:
		return 1
	}
	return 0
}

func chainTo(paths []path, at int, last end) []answer.Link {
	holder := answer.RefTo(paths[at].node.object)
	chain := make([]answer.Link, 0, 2)
	if last.cause.Object != holder {
		chain = append(chain, answer.Link{Object: last.cause.Object, WaitsFor: last.cause.Detail})
	} else if last.text == "" {
		last.text = last.cause.Detail
	}
	chain = append(chain, answer.Link{Object: holder, WaitsFor: last.text})
	for ; paths[at].from >= 0; at = paths[at].from {
		chain = append(chain, answer.Link{Object: answer.RefTo(paths[paths[at].from].node.object), WaitsFor: paths[at].text})
	}
	slices.Reverse(chain)
	return chain
}

// lastProgress is the last time at which the deletion moved on: a finalizer went, the next object was marked, or a
// controller wrote a condition that is no error. The request itself is no progress.
func (e *Engine) lastProgress(paths []path) (last time.Time) {
	root := paths[0].node.object
	if root.Deletion == nil {
		return last
	}
	for _, p := range paths {
		o := p.node.object
		last = fields.Latest(last, e.reader.Store().History(o).LastRelease())
		if o.Deletion == nil {
			continue
		}
		if o.Deletion.Requested.After(root.Deletion.Requested) {
			last = fields.Latest(last, o.Deletion.Requested)
		}
		for _, condition := range fields.Conditions(o) {
			since := condition.Since
			moved := since.After(o.Deletion.Requested) || since.Equal(o.Deletion.Requested) && speaksOfDeletion(condition.Type+condition.Reason+condition.Message)
			if moved && !o.Type.BuiltIn() && !isError(condition) {
				last = fields.Latest(last, since)
			}
		}
	}
	if last.Before(root.Deletion.Requested) {
		return time.Time{}
	}
	return last
}
