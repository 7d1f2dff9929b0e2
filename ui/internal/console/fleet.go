package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/ui/internal/fleet"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

const (
	// fleetGrace is how long the first cluster to answer waits for the others, before the console settles on a tab.
	fleetGrace = 2 * time.Second
)

// fleetMsg is the newest state of every cluster.
type fleetMsg []fleet.Member

// located is something with the cluster that it is in.
type located[T any] struct {
	in    *env
	value T
}

// enlist gives each cluster of the fleet its env.
func (a *app) enlist() {
	members := a.Fleet.Members()
	contexts := make([]string, len(members))
	for i, m := range members {
		contexts[i] = m.Context
	}
	a.clusters = nil
	for i, name := range fleet.ShortNames(contexts) {
		a.clusters = append(a.clusters, &env{shared: a.shared, name: name, member: members[i], view: members[i].View})
	}
}

// absorb hands each cluster its own view, and returns the one of the whole fleet.
func (a *app) absorb(members fleetMsg) session.View {
	anySettled := false
	for i, m := range members {
		c := a.clusters[i]
		if c.Session == nil && m.Session != nil {
			c.Session = m.Session
			c.Cluster, _ = m.Session.Source.(*kube.Cluster)
		}
		c.member, c.view, c.ahead = m, m.View, time.Until(c.now()).Round(time.Second)
		anySettled = anySettled || m.View.Settled
	}
	view := fleet.Overview(members, a.now())
	view.Settled = view.Settled || anySettled && time.Since(a.began) > fleetGrace
	return view
}

// about describes the cluster, or the fleet. Among the contexts is the pattern, which leads back to the fleet.
func (e *env) about() kube.About {
	about := kube.About{Context: e.Pattern, Label: e.Pattern, Contexts: e.Contexts}
	if e.Session != nil {
		about = e.Session.Source.About()
	}
	if e.Pattern != "" && !slices.Contains(about.Contexts, e.Pattern) {
		about.Contexts = slices.Concat([]string{e.Pattern}, about.Contexts)
	}
	return about
}

// answering returns the clusters whose view is an answer to what a tab asks.
func (s *shared) answering(t tab) []*env {
	return slices.DeleteFunc(slices.Clone(s.clusters), func(c *env) bool { return !t.answered(&c.view) })
}

// total adds up a count over the clusters.
func (s *shared) total(count func(*session.View) int) (sum int) {
	for _, c := range s.clusters {
		sum += count(&c.view)
	}
	return sum
}

func problems(v *session.View) int { return len(v.Problems) }

func (s *shared) clusterNamed(name string) *env {
	return s.clusters[slices.IndexFunc(s.clusters, func(c *env) bool { return c.name == name })]
}

// common converts a time of this cluster to the clock on which those of all clusters are compared.
func (e *env) common(t time.Time) time.Time { return t.Add(-e.ahead) }

// tagged adds the cluster to an object's name, where there are several.
func (e *env) tagged(name string) string {
	if e.name == "" {
		return name
	}
	return name + " @" + e.name
}

// roomForNames bounds the names of clusters in the header and in a cell. Several that are longer are counted instead.
func (s *shared) roomForNames() int { return max(len("999 clusters"), s.width/5) }

// clusterCell names the clusters of a row, and says so if any of them is stale.
func (s *shared) clusterCell(names ...string) text.Line {
	words := strings.Join(names, ",")
	if len(names) > 1 && len(words) > s.roomForNames() {
		words = present.Count(len(names), "cluster")
	}
	words = text.Of(text.Plain, words).Shorten(s.roomForNames()).String()
	stale := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.clusterNamed(name).member.State() != fleet.Stale }))
	switch {
	case stale == len(names):
		return text.Of(text.Bad, words+" (stale)")
	case stale > 0:
		return text.Of(text.Bad, fmt.Sprintf("%s (%d stale)", words, stale))
	}
	return text.Of(text.Accent, words)
}

// fleetFreshness reads "2 of 3 live, prod-c down".
func (s *shared) fleetFreshness() text.Line {
	names := map[fleet.State][]string{}
	for _, c := range s.clusters {
		names[c.member.State()] = append(names[c.member.State()], c.name)
	}
	live := fmt.Sprintf("%d of %d live", len(names[fleet.Live]), len(s.clusters))
	others := len(s.clusters) - len(names[fleet.Live])
	if others == 0 {
		return text.Of(text.Good, "● "+live)
	}
	line := text.Of(text.Warn, "○ "+live)
	for _, state := range []fleet.State{fleet.Down, fleet.Stale, fleet.Connecting, fleet.Loading} {
		which := strings.Join(names[state], ",")
		if len(which) > s.roomForNames() || others > 1 && s.width < wideWidth {
			which = fmt.Sprint(len(names[state]))
		}
		// In a narrow terminal there is room for the two worst states.
		if len(names[state]) > 0 && (s.width >= wideWidth || line.Width() < 26) {
			line = line.Add(stateStyle(state), ", "+which+" "+string(state))
		}
	}
	return line
}

func stateStyle(state fleet.State) text.Style {
	return map[fleet.State]text.Style{fleet.Live: text.Good, fleet.Connecting: text.Warn, fleet.Loading: text.Warn, fleet.Stale: text.Bad, fleet.Down: text.Bad}[state]
}

// partlyEmpty is what an empty tab says while some cluster cannot be called clear. It is empty if all can.
func (s *shared) partlyEmpty(t tab) string {
	var unknown []string
	for _, c := range s.clusters {
		if state := c.member.State(); state != fleet.Live {
			unknown = append(unknown, fmt.Sprintf("%s (%s)", c.name, state))
		} else if !c.view.Settled || !t.answered(&c.view) {
			unknown = append(unknown, fmt.Sprintf("%s (%s)", c.name, fleet.Loading))
		}
	}
	switch known := len(s.clusters) - len(unknown); {
	case len(unknown) == 0:
		return ""
	case known == 0:
		return "Nothing is known of " + present.Some(unknown, 3) + "."
	default:
		return fmt.Sprintf("%s in %d of %d clusters. Not known: %s.", t.nothing(), known, len(s.clusters), present.Some(unknown, 3))
	}
}

// roster has a line for each cluster of the fleet.
func (s *shared) roster() (lines []text.Line) {
	for _, c := range s.clusters {
		state := c.member.State()
		line := text.Of(stateStyle(state), fmt.Sprintf("%-12s", state)).Hang().Add(text.Strong, c.member.Context)
		if state == fleet.Stale {
			line = line.Add(text.Plain, ", since "+present.Stamp(c.view.Status.StaleSince))
		}
		lines = append(lines, line)
	}
	return append(lines, text.Line{})
}
