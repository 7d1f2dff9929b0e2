package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/ui/internal/names"
	"github.com/holdup/holdup/ui/internal/present"
)

// longestAcknowledgement ends one that has no time of its own, so that the file does not grow for ever.
const longestAcknowledgement = 90 * 24 * time.Hour

// identity tells an object from those of other clusters, and from a later one of its name.
func identity(m present.Member) string { return cmp.Or(m.Object.UID, m.Cluster+" "+m.Object.String()) }

// covers reports whether the member was affected when the cause was acknowledged, and has been ever since.
func covers(a kube.Acknowledgement, m present.Member) bool {
	_, named := slices.BinarySearch(a.Objects, identity(m))
	return named && !m.Began().After(a.At) && time.Now().Before(a.Until)
}

func (s *shared) isAcknowledged(title string, members []present.Member) bool {
	own := slices.DeleteFunc(slices.Clone(s.acknowledged), func(a kube.Acknowledgement) bool { return a.Title != title })
	return len(own) > 0 && !slices.ContainsFunc(members, func(m present.Member) bool {
		return !m.Ended() && !slices.ContainsFunc(own, func(a kube.Acknowledgement) bool { return covers(a, m) })
	}) && slices.ContainsFunc(members, func(m present.Member) bool { return !m.Ended() })
}

// changeAcknowledged keeps the change for this console even where the file cannot be written.
func (e *env) changeAcknowledged(change func([]kube.Acknowledgement) []kube.Acknowledgement) {
	if e.acknowledged = change(e.acknowledged); e.StateDir == "" {
		return
	}
	if saved, err := kube.ChangeAcknowledged(e.StateDir, change); err != nil {
		e.warn("This holds only until you quit: " + err.Error())
	} else {
		e.acknowledged = saved
	}
}

// without takes objects out of the acknowledgements of a title, or with none out of all.
func without(all []kube.Acknowledgement, title string, objects []string) []kube.Acknowledgement {
	for i := range all {
		if title == "" || all[i].Title == title {
			all[i].Objects = slices.DeleteFunc(all[i].Objects, func(id string) bool {
				_, named := slices.BinarySearch(objects, id)
				return named
			})
		}
	}
	return slices.DeleteFunc(all, func(a kube.Acknowledgement) bool { return len(a.Objects) == 0 })
}

// forgetResolved lets a cause come back if it returns, even one whose objects do not tell when it began.
func (e *env) forgetResolved() {
	var resolved []string
	for _, c := range e.clusters {
		for i := range c.view.Resolved {
			id := identity(present.Member{Item: &c.view.Resolved[i], Cluster: c.name})
			if c.view.Resolved[i].Resolved && slices.ContainsFunc(e.acknowledged, func(a kube.Acknowledgement) bool { return slices.Contains(a.Objects, id) }) {
				resolved = append(resolved, id)
			}
		}
	}
	if slices.Sort(resolved); len(resolved) > 0 {
		e.changeAcknowledged(func(all []kube.Acknowledgement) []kube.Acknowledgement { return without(all, "", resolved) })
	}
}

// acknowledge folds the selected cause away, or brings it back. With asksTime, it first asks for how long.
func (b *browser) acknowledge(asksTime bool) {
	l := b.list()
	selected := l.selected()
	if _, onAll := b.front.(*allTab); !onAll || selected == nil || selected.cause == nil {
		b.warn("Select a cause on the All tab to acknowledge it.")
		return
	}
	at := slices.IndexFunc(l.rows, func(r row) bool { return r.id == rowID{group: selected.id.group} })
	title, members := selected.id.group, l.rows[at].members
	var objects []string
	var latest time.Time
	for _, m := range members {
		if objects = append(objects, identity(m)); b.clusterNamed(m.Cluster).now().After(latest) {
			latest = b.clusterNamed(m.Cluster).now()
		}
	}
	slices.Sort(objects)
	save := func(lasting time.Duration, notice string) {
		b.tell(notice)
		b.changeAcknowledged(func(all []kube.Acknowledgement) []kube.Acknowledgement {
			if all = without(all, title, objects); lasting == 0 {
				return all
			}
			return append(all, kube.Acknowledgement{Title: title, Objects: slices.Clone(objects), At: latest.UTC(), Until: time.Now().Add(lasting).UTC()})
		})
		// The cursor stays in its place, for the next cause.
		if at < len(l.rows) && lasting > 0 && l.filter.typed == "" {
			l.cursor, l.rows[at].id = at, rowID{}
		}
		b.refresh()
	}
	switch {
	case asksTime:
		b.askFor(newPrompt(b.env, "Acknowledge for:", ""), "a time such as 30m, 8h or 7d", func(typed string) {
			if lasting, err := names.ParseDuration(typed); err != nil || lasting <= 0 {
				b.warn(fmt.Sprintf("%q is no time such as 30m, 8h or 7d.", typed))
			} else {
				save(lasting, "Acknowledged for "+typed+", unless it spreads or returns.")
			}
		})
	case b.isAcknowledged(title, members):
		save(0, "It is no longer acknowledged.")
	default:
		save(longestAcknowledgement, "Acknowledged until it spreads or returns.")
	}
}
