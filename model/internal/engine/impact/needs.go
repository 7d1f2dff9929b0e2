package impact

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/finalizer"
	"github.com/holdup/holdup/model/object"
)

// mostSearched bounds the objects of one custom kind whose bodies are fetched only to see what they name.
const mostSearched = 1000

// findLostNeeds looks for custom resources that name something which goes. That is a break where a system or the catalog
// knows that they need it, and else only worth a note.
func (a *Analysis) findLostNeeds() {
	near := map[string]bool{}
	for _, lost := range a.lostPlaces() {
		near[lost.Namespace], near[maker(lost.Group)] = true, !lost.BuiltIn() || near[maker(lost.Group)]
	}
	var custom []*object.Object
	for _, t := range a.reader.Types(a.cluster()) {
		if t.BuiltIn() {
			continue
		}
		all, complete := a.reader.List(object.Key{Cluster: t.Cluster, Kind: t.Kind})
		if !complete && a.target.Namespace != "" {
			a.reader.List(object.Key{Cluster: t.Cluster, Kind: t.Kind, Namespace: a.target.Namespace})
		}
		all = slices.DeleteFunc(slices.Clone(all), func(o *object.Object) bool { return a.goes(o.Key()) })
		for _, o := range all {
			a.checkNeeds(o)
		}
		// A field names something in its own namespace, unless its object is cluster-scoped or it is of the same operator.
		nearby := slices.DeleteFunc(all, func(o *object.Object) bool { return t.Namespaced && !near[o.Namespace] && !near[maker(t.Group)] })
		if len(nearby) > mostSearched {
			a.skipped = append(a.skipped, fmt.Sprintf("what the %d objects of %s.%s name in their spec", len(nearby), t.Resource, t.Group))
			continue
		}
		custom = append(custom, nearby...)
	}
	for _, o := range a.reader.WithBodies(custom) {
		required := slices.DeleteFunc(relation.References(a.reader, o), func(r relation.Reference) bool { return r.Optional })
		for _, reference := range append(required, relation.LooseReferences(a.reader, o)...) {
			if a.goes(reference.To) && a.byObject[o] == nil {
				a.note(o, "names "+reference.To.String()+" in "+reference.Field+", and may need it")
			}
		}
	}
}

func (a *Analysis) checkNeeds(o *object.Object) {
	var c *rule.Context
	var keys []object.Key
	for _, effect := range a.now.Effects() {
		if effect.Needs != nil && effect.Applies(o) {
			if c = cmp.Or(c, a.now.Context(o)); c.EnsureBody(o) == answer.Found && c.Keeps(effect.Reads, o) {
				keys = append(keys, effect.Needs(c)...)
			}
		}
	}
	for _, f := range o.Finalizers {
		entry := a.now.Entry(f.Name, o.Type)
		if slices.ContainsFunc(entry.Needs, func(need catalog.Prerequisite) bool { return a.takesAny(catalog.ParseKind(need.Kind)) }) {
			c = cmp.Or(c, a.now.Context(o))
			c.EnsureBody(o)
			c.Finalizer, c.Entry, c.Controller = f.Name, entry, c.Engine.ControllerOf(c, f)
			keys = append(keys, finalizer.Needs(c)...)
		}
	}
	for _, key := range keys {
		if key = c.Scoped(key); a.goes(key) || a.emptied[key] {
			a.lose(c, relation.Reference{From: o, To: key}, answer.Likely, "")
		}
	}
	if c != nil {
		a.reader.AddGaps(c.Gaps)
	}
}

// maker returns the last two labels of a DNS name.
func maker(name string) string {
	labels := strings.Split(name, ".")
	return strings.Join(labels[max(0, len(labels)-2):], ".")
}
