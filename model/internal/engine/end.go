package engine

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/finalizer"
	"github.com/holdup/holdup/model/object"
)

// end is a finding at the object whose rule made it. Every item whose chain arrives here shares it, and its text.
type end struct {
	finding.Finding
	holder *object.Object
	// waitsFor and heldBy word the holder's link in the chain.
	waitsFor, heldBy string
	team             string
	provisional      bool
	since            time.Time
	// notes are evidence from beside the finding, and releasable the finalizers whose removal is offered.
	notes      []string
	releasable []answer.Finalizer

	renderer *action.Renderer
	once     sync.Once
	text     *renderedText
}

type renderedText struct {
	summary  string
	evidence []string
	next     []answer.Step
}

func (e *Engine) newEnd(n *node, c *rule.Context, f finding.Finding, result *rule.Result) *end {
	made := &end{Finding: e.withAdvice(c, f), holder: n.object, waitsFor: result.WaitsFor, heldBy: c.Finalizer, provisional: c.Pending, notes: result.Notes, renderer: e.config.Renderer}
	made.since = cmp.Or(f.Since, result.Since, n.since).UTC()
	info := f.Code.Info()
	made.Actor = cmp.Or(f.Actor, info.Actor)
	if f.Discriminator == "" && (f.Code == answer.Unknown || f.Code == answer.ControllerMissing) {
		made.Discriminator = c.Finalizer
	}
	if f.Code != answer.InProgress {
		if made.Confidence = f.Confidence.AtMost(c.Limit()); c.HasGaps() {
			made.notes = slices.Concat(made.notes, c.Caveats())
		}
	}
	if c.Finalizer != "" && c.Object.Deletion != nil && info.MayLackFix {
		made.releasable = []answer.Finalizer{n.finalizers[len(n.finalizers)-1].Finalizer}
	}
	if label := e.config.TeamLabel; label != "" {
		key := f.Object.Key()
		for _, owner := range []object.Key{key, {Cluster: key.Cluster, Kind: object.Namespace, Name: key.Namespace}} {
			if o, _ := c.Fork().Get(owner); o != nil {
				made.team = cmp.Or(made.team, o.Labels.Get(label))
			}
		}
	}
	return made
}

// addEnd lets two finalizers that lack the same thing share one cause, with a step to release each.
func (n *node) addEnd(made *end) {
	if len(made.releasable) > 0 {
		for _, known := range n.ends {
			if known.ID() == made.ID() && known.heldBy != made.heldBy {
				known.releasable = append(known.releasable, made.releasable...)
				return
			}
		}
	}
	n.ends = append(n.ends, made)
}

// Explain implements answer.Explainer.
func (d *end) Explain() (summary string, evidence []string, next []answer.Step) {
	d.once.Do(func() {
		defer func() {
			if fault := recover(); fault != nil {
				text := faultText(fault)
				d.text = &renderedText{summary: text.Summary, evidence: text.Evidence}
			}
		}()
		text := d.Text()
		d.text = &renderedText{summary: text.Summary, evidence: slices.Concat(text.Evidence, d.notes)}
		for _, step := range text.Next {
			d.text.next = append(d.text.next, d.renderer.Step(step))
		}
		for _, f := range d.releasable {
			d.text.next = append(d.text.next, d.renderer.Step(finalizer.LastResort(d.holder, f)))
		}
	})
	return d.text.summary, slices.Clip(d.text.evidence), slices.Clip(d.text.next)
}

// link words the holder's link in a chain.
func (d *end) link() string {
	switch {
	case d.waitsFor != "":
		return "waits for " + d.waitsFor
	case d.heldBy != "":
		return "held by " + d.heldBy
	case d.Object == answer.RefTo(d.holder):
		return d.Detail
	}
	return ""
}

// rank puts the causes that say most first. If the first is InProgress, all are.
func (d *end) rank() int {
	switch {
	case d.Code == answer.InProgress:
		return 3
	case d.Code == answer.Unknown:
		return 2
	case d.Confidence == answer.Possible:
		return 1
	}
	return 0
}

func inProgress(cause answer.Cause) bool { return cause.Code == answer.InProgress }
