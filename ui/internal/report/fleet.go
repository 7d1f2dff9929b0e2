package report

import (
	"fmt"

	"github.com/holdup/holdup/ui/internal/present"
)

// Part is one of several clusters in a report.
type Part struct {
	Content
	// Answered is false where its items may be missing or out of date.
	Answered bool
}

func (c Content) groups() []*present.Group {
	grouper := present.Grouper{NewAfter: c.At.Add(-present.NewTime)}
	if c.Fleet == nil {
		grouper.Add(c.Items)
	}
	for _, part := range c.Fleet {
		grouper.AddFrom(part.Cluster, part.At.Sub(c.At), part.Items)
	}
	return grouper.Groups()
}

// clusters sums up a fleet. A cluster that did not answer has no zeros, which would read as an all-clear.
func (w *writer) clusters(groups []*present.Group) {
	answered := 0
	w.line("| Cluster | Observed at | Stuck deletions | Other problems |\n|---|---|---|---|")
	for _, part := range w.Fleet {
		if !part.Answered {
			w.line("| %s | no full answer | unknown | unknown |", part.Cluster)
			continue
		}
		answered++
		stuck := countStuck(part.Items)
		w.row(part.Cluster, present.Stamp(part.At), fmt.Sprint(stuck), fmt.Sprint(len(part.Items)-stuck))
	}
	w.line("\n%s of %s answered, with %s.", fmt.Sprint(answered), present.Count(len(w.Fleet), "cluster"), present.Count(len(groups), "root cause"))
}
