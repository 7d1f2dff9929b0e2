package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/object"
)

// explore examines all that a node waits for, and gives each loop of waits one Cycle cause (Tarjan's algorithm).
func (e *Engine) explore(n *node) {
	if n.order != 0 {
		return
	}
	e.discovered++
	n.order, n.low, n.onStack = e.discovered, e.discovered, true
	e.stack = append(e.stack, n)
	bottom, loops := len(e.stack)-1, false
	for _, w := range n.waits {
		next := e.nodeOf(w.on)
		if e.explore(next); next.onStack {
			n.low, loops = min(n.low, next.low), true
		}
	}
	if n.low != n.order {
		return
	}
	members := slices.Clone(e.stack[bottom:])
	e.stack = e.stack[:bottom]
	for _, member := range members {
		member.onStack = false
	}
	if loops {
		e.blameCycle(members)
	}
}

func (e *Engine) blameCycle(members []*node) {
	slices.SortFunc(members, func(a, b *node) int { return a.object.Key().Compare(b.object.Key()) })
	first := members[0]
	c := e.newCase(first)
	var evidence []string
	for _, member := range members {
		c.Share(member.doubt)
		for _, w := range member.waits {
			if len(evidence) < 2*maxNotes && slices.Contains(members, e.nodes[w.on]) {
				evidence = append(evidence, fmt.Sprintf("%s %s: %s", member.object, w.text, w.on))
			}
		}
	}
	step := answer.Step{Text: "Remove the reference by which one member waits for the next", Command: c.Commands.On(first.object.Key(), "edit")}
	if first.object.Holds("foregroundDeletion") {
		step = answer.Step{
			Text: "Delete one member again, in the background, so that it stops waiting", OnlyIf: "the members may go in any order",
			Affects: "it goes at once, and the others follow", Undo: "none",
			Command: c.Commands.On(first.object.Key(), "delete", "--cascade=background", "--wait=false"),
		}
	}
	c.waitingFor = "waits for itself, through the loop"
	c.Blame(answer.Cause{
		Code: answer.Cycle, Object: c.Self(), Confidence: answer.Certain, Evidence: evidence, Next: []answer.Step{step},
		Title: "Cycle through " + first.object.String(), Summary: fmt.Sprintf("%d objects wait for each other in a loop, so none of them will go.", len(members)),
	})
	first.conclude(c)
}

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
	seen := map[*node]bool{start: true}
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

// causesOf returns the ends of a node's chains, each once.
func (e *Engine) causesOf(paths []path) []answer.Cause {
	var causes []answer.Cause
	seen := map[causeID]bool{}
	progress := e.lastProgress(paths)
	for i, p := range paths {
		// What another object would leave behind does not hold this one.
		if i > 0 && p.node.outcome == answer.WouldOrphan {
			continue
		}
		for _, end := range p.node.ends {
			cause := end.cause
			if len(paths) > 1 || len(p.node.ends) > 1 {
				id := causeID{cause.Code, cause.Object.Key()}
				if seen[id] {
					continue
				}
				seen[id] = true
			}
			cause.Chain, cause.LastProgressAt = chainTo(paths, i, end), progress
			cause.Provisional = cause.Provisional || paths[0].node.doubt.Waiting
			causes = append(causes, cause)
		}
	}
	slices.SortStableFunc(causes, func(a, b answer.Cause) int { return rank(a) - rank(b) })
	return causes
}

func inProgress(cause answer.Cause) bool { return cause.Code == answer.InProgress }

// rank puts the causes that say most first. If the first is InProgress, all are.
func rank(cause answer.Cause) int {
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
	chain := make([]answer.Link, 0, 3)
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
