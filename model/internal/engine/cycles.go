package engine

import (
	"fmt"
	"slices"

	"github.com/holdup/holdup/model/answer"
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
	members := e.stack[bottom:]
	e.stack = e.stack[:bottom]
	for _, member := range members {
		member.onStack = false
	}
	if loops {
		e.blameCycle(slices.Clone(members))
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
