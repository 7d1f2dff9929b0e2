package finalizer

import (
	"slices"
	"strings"
	"sync"

	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// This file follows a held object to other objects that are terminating.

type terminatingKey string

// terminating indexes the objects of a cluster that are being deleted.
type terminating struct {
	byOwner map[string][]*object.Object
	// byName is keyed by namespace and name, and also holds each object under no namespace. It is seldom needed.
	byName    func() map[[2]string][]*object.Object
	byManager map[object.Key][]*object.Object
}

func terminatingIn(c *rule.Context) *terminating {
	cluster := c.Object.Type.Cluster
	return query.Memo(c.Reader, terminatingKey(cluster), func(r *query.Reader) *terminating {
		all := r.Store().Terminating()
		x := &terminating{map[string][]*object.Object{}, sync.OnceValue(func() map[[2]string][]*object.Object { return byName(all, cluster) }), map[object.Key][]*object.Object{}}
		for _, o := range all {
			if o.Type.Cluster != cluster {
				continue
			}
			for _, owner := range o.Owners {
				x.byOwner[owner.UID] = append(x.byOwner[owner.UID], o)
			}
			for _, manager := range c.Engine.Relations().Managers(o) {
				x.byManager[manager.Key] = append(x.byManager[manager.Key], o)
			}
		}
		return x
	})
}

func byName(objects []*object.Object, cluster string) map[[2]string][]*object.Object {
	index := make(map[[2]string][]*object.Object, 2*len(objects))
	for _, o := range objects {
		if o.Type.Cluster == cluster {
			for _, key := range slices.Compact([][2]string{{o.Namespace, o.Name}, {"", o.Name}}) {
				index[key] = append(index[key], o)
			}
		}
	}
	return index
}

// followed is an object that the held one is taken to wait for.
type followed struct {
	*object.Object
	what      string
	explained bool
}

// follow returns the terminating objects that the held one owns, or that its controller says it waits for. One that
// itself waits for the held object is left out, since a convention is too weak to claim a cycle.
func follow(c *rule.Context, stated common.Statements) (all []followed) {
	o, x, seen := c.Object, terminatingIn(c), map[*object.Object]bool{c.Object: true}
	add := func(other *object.Object, what string) {
		if seen[other] {
			return
		}
		seen[other] = true
		if probe := c.Engine.Probe(c, other); !probe.WaitsBack {
			all = append(all, followed{other, what, probe.Explained})
		}
	}
	for _, dependent := range x.byOwner[o.UID] {
		if o.Namespace == "" || dependent.Namespace == o.Namespace {
			add(dependent, "its "+dependent.Type.Name)
		}
	}
	for _, step := range cleanupSteps(c) {
		all = append(all, followed{step, "the " + step.Type.Name + " that was created for its cleanup", true})
	}
	for _, member := range x.byManager[o.Key()] {
		add(member, "its "+member.Type.Name)
	}
	for _, statement := range slices.Concat(stated.Blocks, stated.Errors, stated.Progress) {
		if statement.Fails() && !statement.AboutDeletion {
			continue
		}
		for _, other := range x.namedIn(o, statement.Text) {
			add(other, "the "+other.Type.Name+" that its controller names")
		}
	}
	return all
}

// cleanupSteps returns what the held object has come to own since its deletion began, such as an uninstall Job, where that is stuck.
func cleanupSteps(c *rule.Context) (stuck []*object.Object) {
	o := c.Object
	if o.Type.BuiltIn() {
		return nil
	}
	for _, dependent := range c.Store().Dependents(o.UID) {
		started := dependent.Deletion == nil && !dependent.Created.Before(o.Deletion.Requested)
		near := dependent.Type.Cluster == o.Type.Cluster && (o.Namespace == "" || dependent.Namespace == o.Namespace)
		if started && near && isTask(dependent, o) && c.Engine.HasReason(c, dependent) && !c.Engine.Probe(c, dependent).WaitsBack {
			stuck = append(stuck, dependent)
		}
	}
	return stuck
}

// isTask tells a step of a cleanup from something that the owner runs, and that was merely replaced.
func isTask(dependent, owner *object.Object) bool {
	return dependent.Type.Kind == fields.Job || words.OfLabel(dependent.Type.Name+" "+strings.Replace(dependent.Name, owner.Name, "", 1)).Have(words.Deletion)
}

// namedIn returns the objects of which a message gives both the name and the kind. It leaves out the object's owners,
// which a message names only to say where the object belongs.
func (x *terminating) namedIn(o *object.Object, text string) (named []*object.Object) {
	words := report.Names(text)
	for i, word := range words {
		namesakes := x.byName()[[2]string{o.Namespace, word}]
		if i > 0 && strings.Contains(text, words[i-1]+"/"+word) && len(x.byName()[[2]string{words[i-1], word}]) > 0 {
			namesakes = x.byName()[[2]string{words[i-1], word}]
		} else if anywhere := x.byName()[[2]string{"", word}]; len(namesakes) == 0 && len(anywhere) == 1 && anywhere[0].Namespace == "" {
			namesakes = anywhere
		}
		for _, other := range namesakes[:min(len(namesakes), rule.MaxNotes)] {
			owns := other.Type.Kind == object.Namespace && other.Name == o.Namespace || other.Type.Kind == object.CRD ||
				slices.ContainsFunc(o.Owners, func(owner object.Owner) bool { return owner.UID == other.UID })
			if !owns && hasKind(words, other) {
				named = append(named, other)
			}
		}
	}
	return named
}

func hasKind(words []string, o *object.Object) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		word, _, _ = strings.Cut(word, ".")
		return strings.EqualFold(word, o.Type.Name) || strings.EqualFold(word, o.Type.Resource)
	})
}

// isAbout reports whether a statement is only the controller's way of saying that it waits for one of the objects.
func isAbout(statement health.Statement, objects []followed) bool {
	const most = 400
	names := report.Names(statement.Text)
	return statement.Words.Have(words.Remaining) ||
		slices.ContainsFunc(objects[:min(len(objects), most)], func(f followed) bool { return hasKind(names, f.Object) || repeats(statement, f) })
}

// repeats reports whether a statement was copied from the status of the object below.
func repeats(statement health.Statement, below followed) bool {
	return below.explained && slices.ContainsFunc(health.Statements(below.Object, nil), func(own health.Statement) bool {
		return own.Kind == statement.Kind && own.Text == statement.Text
	})
}
