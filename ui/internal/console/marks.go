package console

import (
	"fmt"
	"slices"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

// markable returns the terminating objects that a row stands for, in its own cluster.
func (r *row) markable() (refs []answer.Ref) {
	add := func(item *answer.Item) {
		if item != nil && (item.State == answer.Stuck || item.State == answer.Terminating) {
			refs = append(refs, item.Object)
		}
	}
	if add(r.item); r.members != nil {
		refs = nil
	}
	for _, member := range r.members {
		if member.Cluster == r.in.name {
			add(member.Item)
		}
	}
	return refs
}

// marked reports whether all of a row's objects are marked.
func (l *list) marked(r *row) bool {
	if len(l.marks) == 0 || r.in != l.markedIn {
		return false
	}
	refs := r.markable()
	return len(refs) > 0 && !slices.ContainsFunc(refs, func(ref answer.Ref) bool { return !l.marks[ref] })
}

// mark toggles the selected object, or every object of the selected cause.
func (b *browser) mark() {
	l := b.list()
	selected := l.selected()
	if selected == nil || len(selected.markable()) == 0 {
		b.warn("Only deletions can be marked.")
		return
	}
	if len(l.marks) > 0 && selected.in != l.markedIn {
		b.warn("A release is for one cluster, and the marked objects are in " + l.markedIn.name + ".")
		return
	}
	was := l.marked(selected)
	l.markedIn = selected.in
	if l.marks == nil {
		l.marks = map[answer.Ref]bool{}
	}
	for _, ref := range selected.markable() {
		if l.marks[ref] = true; was {
			delete(l.marks, ref)
		}
	}
	if selected.level == member {
		l.move(keymap.Down)
	}
}

func (b *browser) marksCaption() text.Line {
	count := len(b.list().marks)
	if count == 0 {
		return text.Line{}
	}
	return text.Of(text.Warn, b.list().markedIn.tagged(fmt.Sprintf("%d marked", count))).Add(text.Faint, " · "+b.keyFor(keymap.Release)+" releases them · "+b.keyFor(keymap.Back)+" unmarks  ")
}
