package engine

import (
	"fmt"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
)

// explore evaluates and summarises all that a node waits for. It finds loops of waits with Tarjan's algorithm.
func (e *Engine) explore(n *node) {
	if n.order != 0 {
		return
	}
	e.discovered++
	n.order, n.low, n.onStack = e.discovered, e.discovered, true
	e.stack = append(e.stack, n)
	bottom, loops := len(e.stack)-1, false
	for _, w := range n.waits {
		next := e.nodeOf(w.On)
		if e.explore(next); next.onStack {
			n.low, loops = min(n.low, next.low), true
		}
	}
	if n.low != n.order {
		return
	}
	members := e.stack[bottom:]
	if loops {
		e.addCycleCause(members)
		e.summariseCycle(members)
	} else {
		e.summarise(n)
	}
	for _, member := range members {
		member.onStack = false
	}
	e.stack = e.stack[:bottom]
}

// summariseCycle takes the members in the order of their discovery, and gives each the causes of all in two passes.
func (e *Engine) summariseCycle(members []*node) {
	waiters := make(map[*node][]*node, len(members))
	for _, member := range slices.Backward(members) { // this gathers everything at the first
		e.summarise(member)
		for _, w := range member.waits {
			if next := e.nodes[w.On]; next.onStack {
				waiters[next] = append(waiters[next], member)
			}
		}
	}
	done := map[*node]bool{members[0]: true}
	for queue := []*node{members[0]}; len(queue) > 0; queue = queue[1:] { // and this passes it back along the waits
		for _, waiter := range waiters[queue[0]] {
			if !done[waiter] {
				e.summarise(waiter)
				done[waiter], queue = true, append(queue, waiter)
			}
		}
	}
}

// addCycleCause gives a loop one cause, at the member whose key comes first.
func (e *Engine) addCycleCause(members []*node) {
	members = slices.SortedFunc(slices.Values(members), func(a, b *node) int { return a.object.Key().Compare(b.object.Key()) })
	first := members[0].object
	c := e.newContext(first)
	var evidence []string
	for _, member := range members {
		c.AddGaps(member.gaps)
		for _, w := range member.waits {
			if len(evidence) < 2*rule.MaxNotes && e.nodes[w.On].onStack {
				evidence = append(evidence, fmt.Sprintf("%s waits for %s: %s", member.object, w.For, w.On))
			}
		}
	}
	step := action.Edit(first.Key(), "Remove the reference by which one member waits for the next")
	for _, f := range first.Finalizers {
		if leave := e.finalizerInfo(f.Name, first.Type).rule.LeaveCycle; leave != nil && c.Deleting(first) {
			step = leave(first)
		}
	}
	summary := fmt.Sprintf("%d objects wait for each other in a loop, so none of them can finish.", len(members))
	e.record(members[0], c, rule.Result{WaitsFor: "itself, through the loop", Causes: []finding.Finding{{
		Code: answer.Cycle, Object: c.Self(), Confidence: answer.Certain, Title: "Cycle through " + first.String(),
		Text: func() finding.Text {
			return finding.Text{Summary: summary, Evidence: evidence, Next: []action.Step{step}}
		},
	}}})
}
