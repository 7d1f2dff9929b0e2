package present

import (
	"github.com/holdup/holdup/model/answer"
)

// Group is items whose first causes have the same mend, or are the very same.
type Group struct {
	Title   string
	Members []*answer.Item
}

// Groups keeps the order of the items, both within a group and among the groups.
func Groups(items []*answer.Item) (groups []*Group) {
	type root struct {
		code answer.Code
		uid  string
	}
	byTitle, byRoot := map[string]*Group{}, map[root]*Group{}
	for _, item := range items {
		title, at := titleOf(item), root{}
		if len(item.Causes) > 0 {
			at = root{item.Causes[0].Code, item.Causes[0].Object.UID}
		}
		group := byTitle[title]
		if group == nil && at.uid != "" {
			group = byRoot[at]
		}
		if group == nil {
			group = &Group{Title: title}
			byTitle[group.Title], byRoot[at], groups = group, group, append(groups, group)
		}
		group.Members = append(group.Members, item)
	}
	return groups
}

func titleOf(item *answer.Item) string {
	switch {
	case len(item.Causes) == 0:
		return item.Object.String()
	case item.Causes[0].Provisional && item.Causes[0].Code == answer.Unknown:
		return "Looking for the cause…"
	}
	return item.Causes[0].Title
}
