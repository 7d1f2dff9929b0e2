package cli

import (
	"fmt"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
)

// listing is a table that gets a first column for the cluster where there are several.
type listing struct {
	*cli
	rows [][]string
}

func (c *cli) listing(headings ...string) *listing {
	l := &listing{cli: c}
	l.add("CLUSTER", headings...)
	return l
}

func (l *listing) add(cluster string, cells ...string) {
	if l.fleet.on() {
		cells = slices.Insert(cells, 0, cluster)
	}
	l.rows = append(l.rows, cells)
}

// print takes the arguments of cli.table, and does not count the cluster among the narrow columns.
func (l *listing) print(narrow int, empty string) error {
	if l.fleet.on() {
		narrow++
	}
	return l.table(l.rows, narrow, empty)
}

// named names an object in a row that has the cluster in its own column.
func (c *cli) named(ref answer.Ref) string {
	if c.fleet.on() {
		ref.Cluster = ""
	}
	return ref.String()
}

func (c *cli) causeTable(view session.View, items []answer.Item) error {
	grouper := present.Grouper{Keep: func(m present.Member) bool { return m.Cause != nil }, NewAfter: view.ObservedAt.Add(-present.NewTime)}
	for i := range items {
		cluster := ""
		if c.fleet.on() {
			cluster = items[i].Object.Cluster
		}
		grouper.AddFrom(cluster, c.clock(view, items[i].Object).Sub(view.ObservedAt), items[i:i+1])
	}
	groups := grouper.Groups()
	defer c.remark(fmt.Sprintf("%s for %s; %s lists each object.", present.Count(len(groups), "root cause"), present.Count(len(items), "object"), c.unfolds()))
	return c.print(present.CauseTable(groups, view.ObservedAt, c.width()))
}
