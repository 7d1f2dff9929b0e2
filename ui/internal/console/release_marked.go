package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/text"
)

// bulkPage removes one finalizer from every marked object that has it.
type bulkPage struct {
	confirmPage
	list *list
	// options has one entry for each finalizer, the most common first. It is nil until the answers have come.
	options []bulkOption
	at      int

	// cancel is set while the writes run.
	cancel   context.CancelFunc
	progress present.Progress
	failures []text.Line
	finished bool
}

type bulkOption struct {
	ready, needForce kube.Batch
	summary          func() []text.Line
}

// bulkMsg is one result, or with no result the end.
type bulkMsg struct {
	page   *bulkPage
	result *kube.BatchResult
	err    error
	more   <-chan bulkMsg
}

func newBulkRelease(e *env, l *list) screen {
	page := &bulkPage{list: l}
	var keys []object.Key
	for ref := range l.marks {
		keys = append(keys, ref.Key())
	}
	slices.SortFunc(keys, object.Key.Compare)
	page.pager = &pager{env: e, title: "Release the marked objects", content: page.lines, question: func(q *answer.Question) {
		if page.options == nil {
			q.Focus, q.Release = append(q.Focus, keys...), true
		}
	}}
	return page
}

func (p *bulkPage) close() {
	if p.cancel != nil {
		p.cancel()
	}
}

func (p *bulkPage) lines() []text.Line {
	switch {
	case p.options == nil:
		return loading
	case len(p.options) == 0:
		return []text.Line{text.Of(text.Plain, "None of the marked objects has a finalizer left.")}
	case p.cancel != nil:
		running := text.Of(text.Strong, fmt.Sprintf("%d of %d done", p.progress.Done(), p.progress.Total)).Add(text.Faint, " · "+p.keyFor(keymap.Back)+" stops")
		return append([]text.Line{running}, p.failures...)
	case p.finished:
		return slices.Concat(p.status, p.failures)
	}
	var option string
	if len(p.options) > 1 {
		option = "next finalizer"
	}
	return slices.Concat(p.status, p.failures, p.keys(option), p.options[p.at].summary())
}

func (p *bulkPage) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if p.confirm == nil {
			break
		}
		switch chosen := p.press(msg); chosen {
		case nextOption:
			p.at, p.status, p.failures = (p.at+1)%len(p.options), nil, nil
			p.prompt()
		case confirmed, dryRun:
			return p.start(chosen == dryRun)
		case undecided:
		}
		return nil
	case keymap.Action:
		if msg == keymap.Back && p.cancel != nil {
			p.cancel()
			return nil
		}
	case bulkMsg:
		if msg.page == p {
			return p.take(msg)
		}
	case inspectedMsg:
		msg.apply()
	}
	if p.options == nil && p.settledForRelease() {
		return tea.Batch(p.inspect(p.plan()...), p.pager.update(msg))
	}
	return p.pager.update(msg)
}

func (p *bulkPage) plan() []*kube.Plan {
	batches, items, seen := map[string]kube.Batch{}, map[*kube.Plan]*answer.Item{}, map[object.Key]bool{}
	for i := range p.view.Focus {
		focus := &p.view.Focus[i]
		// A mark has the UID, so a namesake is left out.
		if seen[focus.Key] || !p.list.marks[focus.Item.Object] {
			continue
		}
		seen[focus.Key] = true
		for _, finalizer := range focus.Item.Finalizers {
			if plan, err := p.Cluster.PlanRelease(focus, finalizer.Name); err == nil {
				batches[finalizer.Name], items[plan] = append(batches[finalizer.Name], plan), &focus.Item
			}
		}
	}
	p.options = []bulkOption{}
	for _, name := range slices.SortedFunc(maps.Keys(batches), func(a, b string) int { return cmp.Or(len(batches[b])-len(batches[a]), strings.Compare(a, b)) }) {
		ready, needForce := batches[name].Split()
		others := len(p.list.marks) - len(batches[name])
		p.options = append(p.options, bulkOption{ready, needForce, func() []text.Line {
			summary := present.BulkRelease(ready, needForce, items)
			if others > 0 {
				summary = append(summary, text.Line{}, text.Of(text.Plain, fmt.Sprintf("Marked, but gone or without %s: %d.", name, others)))
			}
			return summary
		}})
	}
	if len(p.options) > 0 {
		p.prompt()
	}
	return slices.Collect(maps.Keys(items))
}

func (p *bulkPage) prompt() {
	option := p.options[p.at]
	count, all := strconv.Itoa(len(option.ready)), strconv.Itoa(len(option.ready)+len(option.needForce))+forceWord
	switch {
	case len(option.needForce) == 0:
		p.expect("Type "+count+" to confirm:", count)
	case len(option.ready) == 0:
		p.expect("Type "+all+" to release them anyway:", all)
	default:
		p.expect("Type "+count+", or "+all+" for the skipped too:", count, all)
	}
}

func (p *bulkPage) start(dryRun bool) tea.Cmd {
	option, force := p.options[p.at], strings.HasSuffix(p.confirm.Value(), forceWord)
	batch, skipped := option.ready, len(option.needForce)
	if force {
		batch, skipped = slices.Concat(option.ready, option.needForce), 0
	}
	ctx, cancel := context.WithCancel(p.ctx)
	p.confirm, p.cancel, p.failures = nil, cancel, nil
	p.progress = present.Progress{Total: len(batch), Skipped: skipped, DryRun: dryRun}
	results := make(chan bulkMsg, len(batch)+1)
	report := func(result kube.BatchResult) { results <- bulkMsg{page: p, result: &result, more: results} }
	p.running.Go(func() {
		end := bulkMsg{page: p}
		if dryRun {
			end.err = batch.DryRun(ctx, report)
		} else {
			end.err = batch.Apply(ctx, kube.Consent{Yes: true, Force: force}, report)
		}
		results <- end
	})
	return func() tea.Msg { return <-results }
}

func (p *bulkPage) take(msg bulkMsg) tea.Cmd {
	if result := msg.result; result != nil {
		if line := p.progress.Add(*result); result.Err != nil || result.Note != "" {
			p.failures = append(p.failures, line)
		}
		if result.Err == nil && !p.progress.DryRun {
			delete(p.list.marks, result.Plan.Object)
		}
		return func() tea.Msg { return <-msg.more }
	}
	p.cancel()
	p.cancel, p.finished = nil, !p.progress.DryRun
	if p.say(text.Strong, p.progress.Summary()+"."); msg.err != nil && p.progress.Done() < p.progress.Total {
		why := "It was stopped"
		if !errors.Is(msg.err, context.Canceled) {
			why += ": " + msg.err.Error()
		}
		p.status = append(p.status, text.Of(text.Warn, why+". What is left stays marked."))
	}
	if !p.finished {
		p.prompt()
	}
	return nil
}
