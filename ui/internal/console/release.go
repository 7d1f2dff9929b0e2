package console

import (
	"maps"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/text"
)

// releasePage removes one finalizer, from the version of the object that it shows.
type releasePage struct {
	planPage
	key       object.Key
	finalizer string
	// shown is the answer that the plan rests on.
	shown answer.Item
}

func newRelease(e *env, key object.Key, finalizer string) screen {
	page := &releasePage{key: key, finalizer: finalizer}
	page.done = "Removed " + finalizer + "."
	page.pager = &pager{env: e, title: "Release", content: page.lines, question: func(q *answer.Question) {
		// Being young is not progress, so the threshold must not hide the cause.
		q.Focus, q.Release = append(q.Focus, key), true
	}}
	return page
}

func (p *releasePage) lines() []text.Line {
	switch focus := p.focus(p.key); {
	case p.written && focus != nil && (focus.Item.Subject == nil || focus.Item.Subject.ResourceVersion != p.plan.Version):
		return slices.Concat(p.status, present.Aftermath(p.plan.Object, focus, p.now()))
	case p.written, p.plan == nil:
		return p.waiting()
	}
	return slices.Concat(p.status, p.keys(""), present.Release(&p.shown, p.plan, p.now()))
}

func (p *releasePage) update(msg tea.Msg) tea.Cmd {
	command, _ := p.handle(msg)
	if inspected, is := msg.(inspectedMsg); is {
		inspected.apply()
	}
	if focus, earlier := p.focus(p.key), p.plan; focus != nil && p.settledForRelease() && !p.sending && !p.written && !p.ended {
		if p.follow(focus); p.plan != nil && p.plan != earlier {
			command = tea.Batch(command, p.inspect(p.plan))
		}
	}
	return command
}

// inspectedMsg has, for each plan, a copy that knows what its backup will lack.
type inspectedMsg map[*kube.Plan]*kube.Plan

func (e *env) inspect(plans ...*kube.Plan) tea.Cmd {
	copies := inspectedMsg{}
	for _, plan := range plans {
		copies[plan] = new(*plan)
	}
	return func() tea.Msg {
		kube.Batch(slices.Collect(maps.Values(copies))).Inspect(e.ctx)
		return copies
	}
}

func (m inspectedMsg) apply() {
	for plan, inspected := range m {
		plan.BackupLacks = inspected.BackupLacks
	}
}

// follow plans from the first complete answer, and again when the object or a caution changes.
func (p *releasePage) follow(focus *answer.Focus) {
	plan, err := p.Cluster.PlanRelease(focus, p.finalizer)
	switch {
	case err != nil:
		p.plan, p.confirm, p.ended = nil, nil, true
		p.say(text.Warn, "Nothing was written: "+err.Error()+".")
		return
	case p.shown.Subject != nil && plan.Object.UID != p.shown.Object.UID:
		p.plan, p.confirm, p.ended = nil, nil, true
		p.say(text.Warn, "Nothing was written: it has been deleted and created again.")
		return
	case p.plan != nil && plan.Version == p.plan.Version && len(plan.Cautions) == len(p.plan.Cautions):
		return
	case p.plan != nil:
		p.say(text.Warn, changedNotice)
	}
	p.shown = focus.Item
	p.show(plan)
}
