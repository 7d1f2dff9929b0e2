package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
)

// Member is an item with one of its causes. Cause is nil for an item that has none.
type Member struct {
	*answer.Item
	Cause *answer.Cause
	// Cluster is empty unless the items of several are grouped.
	Cluster string
	// New is set where this cause began to affect the item after Grouper.NewAfter.
	New bool
	// ahead is how far the cluster's clock is ahead of the common one.
	ahead time.Duration
}

// Began is when the cause began to affect the item, on the cluster's clock.
func (m Member) Began() time.Time {
	if m.Cause != nil && m.Cause.Since.After(m.Since) {
		return m.Cause.Since
	}
	return m.Since
}

// Ended reports whether the item has gone, or its problem has cleared.
func (m Member) Ended() bool { return m.Resolved || m.State == answer.Gone }

// Group is one root cause, with the items that it holds up.
type Group struct {
	Title   string
	Members []Member
	// Lead is the member that stands for the group: the most important, and of those the first.
	Lead Member
	// Since is when the longest of the waits began, on the clock that AddFrom measures the others against.
	Since time.Time
	// Harm is the sum of the members' weights. It is zero where nobody has to act.
	Harm int
	// New counts the members that are new, and newHarm is their part of Harm.
	New, newHarm int
	stopsCluster bool
}

// NewTime is how long something counts as new.
const NewTime = 15 * time.Minute

// FirstScreen is how many rows a list shows at least, in a terminal of the usual size.
const FirstScreen = 6

// weight says how much it matters that an object of a kind is held up.
func weight(kind string) int {
	switch kind {
	case "Namespace", "Node", "APIService", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "Ingress", "HTTPRoute", "GRPCRoute", "Gateway":
		return 12
	case "Deployment", "StatefulSet", "DaemonSet":
		return 10
	case "Service":
		return 8
	case "Pod", "Job", "CronJob", "PersistentVolumeClaim", "PersistentVolume":
		return 5
	}
	return 1
}

// Grouper sorts items into groups. An item is a member of one group for each of its distinct causes.
type Grouper struct {
	// Keep, if set, leaves out the members for which it is false.
	Keep func(Member) bool
	// NewAfter is on the common clock. Where it is zero, nothing is new.
	NewAfter time.Time

	groups  []*Group
	byTitle map[string]*Group
}

// Add takes in items, whose order is kept within each group.
func (g *Grouper) Add(items []answer.Item) { g.AddFrom("", 0, items) }

// AddFrom is Add for one of several clusters, whose clock may be ahead.
func (g *Grouper) AddFrom(cluster string, ahead time.Duration, items []answer.Item) {
	for i := range items {
		item := &items[i]
		if len(item.Causes) == 0 {
			g.add(Member{Item: item, Cluster: cluster, ahead: ahead})
		}
		for j := range item.Causes {
			g.add(Member{Item: item, Cause: &item.Causes[j], Cluster: cluster, ahead: ahead})
		}
	}
}

func (g *Grouper) add(m Member) {
	title := m.Title()
	group := g.byTitle[title]
	if group != nil && group.Members[len(group.Members)-1].Item == m.Item || g.Keep != nil && !g.Keep(m) {
		return
	}
	m.New = !g.NewAfter.IsZero() && !m.AgeIsLowerBound && m.Began().Add(-m.ahead).After(g.NewAfter)
	if group == nil {
		if g.byTitle == nil {
			g.byTitle = map[string]*Group{}
		}
		group = &Group{Title: title, Lead: m}
		g.byTitle[title], g.groups = group, append(g.groups, group)
	}
	if group.add(m); m.outranks(group.Lead) {
		group.Lead = m
	}
}

func (g *Group) add(m Member) {
	g.Members, g.stopsCluster = append(g.Members, m), g.stopsCluster || m.StopsCluster
	if since := m.Since.Add(-m.ahead); !m.Since.IsZero() && (g.Since.IsZero() || since.Before(g.Since)) {
		g.Since = since
	}
	harm := 0
	if m.Cause != nil && m.Cause.Actor != answer.Nobody && m.State != answer.Terminating {
		harm = weight(m.Object.Kind)
	}
	if g.Harm += harm; m.New {
		g.New, g.newHarm = g.New+1, g.newHarm+harm
	}
}

// joinControllers moves what waits for a controller that is down to the cause of that, where the controller is listed itself.
func (g *Grouper) joinControllers() {
	type place struct {
		cluster string
		object  answer.Ref
	}
	down := func(m Member) bool { return m.Cause != nil && m.Cause.Code == answer.ControllerDown }
	causes := map[place]*Group{}
	for _, group := range g.groups {
		if lead := group.Lead; down(lead) {
			causes[place{lead.Cluster, lead.Cause.Object}] = nil
		}
	}
	if len(causes) == 0 {
		return
	}
	for _, group := range g.groups {
		for _, m := range group.Members {
			if known, wanted := causes[place{m.Cluster, m.Object}]; wanted && known == nil && m.Cause != nil && !down(m) && !m.Ended() {
				causes[place{m.Cluster, m.Object}] = group
			}
		}
	}
	g.groups = slices.DeleteFunc(g.groups, func(group *Group) bool {
		if !down(group.Lead) {
			return false
		}
		into := causes[place{group.Lead.Cluster, group.Lead.Cause.Object}]
		if into == nil || slices.ContainsFunc(group.Members, func(m Member) bool { return causes[place{m.Cluster, m.Cause.Object}] != into }) {
			return false
		}
		has := map[*answer.Item]bool{}
		for _, m := range into.Members {
			has[m.Item] = true
		}
		for _, m := range group.Members {
			if !has[m.Item] {
				into.add(m)
			}
		}
		return true
	})
}

// Groups returns the groups in the order of Rank.
func (g *Grouper) Groups() []*Group {
	g.joinControllers()
	return Rank(g.groups)
}

// Rank puts what stops the cluster first, then what is new, and then the rest, each with the widest harm first. The widest few of
// the rest come ahead of the smaller new ones that would push them off the first screen.
func Rank(groups []*Group) []*Group {
	first := func(is bool) int { return map[bool]int{true: -1}[is] }
	slices.SortFunc(groups, func(a, b *Group) int {
		age := a.Since.Compare(b.Since)
		if a.newHarm > 0 {
			age = -age
		}
		return cmp.Or(first(a.stopsCluster)-first(b.stopsCluster), b.newHarm-a.newHarm, b.Harm-a.Harm, age, strings.Compare(a.Title, b.Title))
	})
	if len(groups) <= FirstScreen {
		return groups
	}
	widest := slices.SortedStableFunc(slices.Values(groups), func(a, b *Group) int { return b.Harm - a.Harm })[:FirstScreen/2]
	for _, wide := range widest {
		from := slices.Index(groups, wide)
		for at := FirstScreen - 1; at >= 0 && from >= FirstScreen; at-- {
			if small := groups[at]; small.Harm < wide.Harm && !small.stopsCluster && !slices.Contains(widest, small) {
				// It takes the last place on the first screen, and the small one the first place after that.
				groups = slices.Insert(slices.Delete(slices.Delete(groups, from, from+1), at, at+1), FirstScreen-1, wide, small)
				break
			}
		}
	}
	return groups
}

// Novelty reads "NEW", or "+2" for a cause that is not new and has spread.
func (g *Group) Novelty() string {
	switch g.New {
	case 0:
		return ""
	case len(g.Members):
		return "NEW"
	}
	return fmt.Sprint("+", g.New)
}

// outranks prefers what is new, then what weighs more, and then the longer chain, which tells more.
func (m Member) outranks(other Member) bool {
	if m.Ended() != other.Ended() || m.Cause == nil || other.Cause == nil {
		return other.Ended() && !m.Ended()
	} else if m.New != other.New {
		return m.New
	}
	return cmp.Or(weight(m.Object.Kind)-weight(other.Object.Kind), len(m.Cause.Chain)-len(other.Cause.Chain)) > 0
}

// Title is that of the member's group.
func (m Member) Title() string {
	if m.Cause == nil {
		return m.Object.String()
	}
	return TitleOf(m.Cause)
}

// TitleOf is the few words by which a list shows a cause.
func TitleOf(cause *answer.Cause) string {
	if cause.Provisional && cause.Code == answer.Unknown {
		return "Looking for the cause…"
	}
	return cause.Title
}

// Affects reads "20 Pods, ns/orders +3": the kinds that weigh most, as far as there is room, and how many other objects
// there are. It leaves out the object that the title names.
func (g *Group) Affects(room int) string {
	others := slices.DeleteFunc(slices.Clone(g.Members), func(m Member) bool {
		if m.Cause == nil || m.Cause.Object != m.Object {
			return false
		}
		_, name, _ := strings.Cut(m.Object.String(), " ")
		return slices.Contains(strings.Fields(g.Title), name)
	})
	if len(others) == 0 {
		return "itself"
	}

	type tally struct {
		first *answer.Item
		count int
	}
	var kinds []tally
	for _, m := range others {
		at := slices.IndexFunc(kinds, func(t tally) bool { return t.first.Object.Kind == m.Object.Kind })
		if at < 0 {
			at, kinds = len(kinds), append(kinds, tally{first: m.Item})
		}
		kinds[at].count++
	}
	slices.SortStableFunc(kinds, func(a, b tally) int {
		return b.count*weight(b.first.Object.Kind) - a.count*weight(a.first.Object.Kind)
	})
	var words string
	rest := len(others)
	for i, t := range kinds {
		part := shortKind(t.first) + "/" + t.first.Object.Name
		if t.count > 1 {
			part = fmt.Sprintf("%d %s", t.count, pluralKind(t.first))
		} else if len(part) > room {
			part = "1 " + shortKind(t.first)
		}
		if i > 0 {
			if part = ", " + part; len(words+part) > room {
				break
			}
		}
		words, rest = words+part, rest-t.count
	}
	if rest > 0 {
		words += fmt.Sprintf(" +%d", rest)
	}
	return words
}

// Clusters names those that the members are in, sorted.
func (g *Group) Clusters() (names []string) {
	for _, m := range g.Members {
		if at, known := slices.BinarySearch(names, m.Cluster); !known {
			names = slices.Insert(names, at, m.Cluster)
		}
	}
	return names
}

// In returns the part of the group that is in one of its clusters.
func (g *Group) In(cluster string) *Group {
	part := &Group{Title: g.Title, Lead: g.Lead}
	for _, m := range g.Members {
		if m.Cluster == cluster {
			if part.add(m); part.Lead.Cluster != cluster {
				part.Lead = m
			}
		}
	}
	return part
}

// Namespaces reads "orders, shop +3".
func (g *Group) Namespaces() string {
	seen := map[string]bool{"": true}
	var names []string
	for _, m := range g.Members {
		if !seen[m.Object.Namespace] {
			seen[m.Object.Namespace], names = true, append(names, m.Object.Namespace)
		}
	}
	return Some(names, 2)
}
