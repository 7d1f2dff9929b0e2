package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/internal/store"
	"github.com/holdup/holdup/model/object"
)

// Engine is one diagnosis in the making.
type Engine struct {
	Config
	reader    *look.Reader
	threshold time.Duration
	// root is the object whose deletion a preflight imagines.
	root *object.Object

	knowledge  map[knowledgeKey]knowledge
	nodes      map[*object.Object]*node
	stack      []*node
	discovered int
	spareCases []*Case
	kindRules  map[*object.Type]KindRule
}

func newEngine(config Config, reader *look.Reader, threshold time.Duration) *Engine {
	return &Engine{
		Config: config, reader: reader, threshold: threshold,
		knowledge: map[knowledgeKey]knowledge{}, kindRules: map[*object.Type]KindRule{}, nodes: map[*object.Object]*node{},
	}
}

// Diagnose answers a question from the store as it is.
func Diagnose(config Config, s *store.Store, q answer.Question, now time.Time) *answer.Diagnosis {
	d := &answer.Diagnosis{ObservedAt: now.UTC().Truncate(time.Second), Status: look.Status(s)}
	// While the cluster is out of reach, Leases and deadlines would seem to run out for that reason alone.
	if !d.Status.StaleSince.IsZero() {
		now = d.Status.StaleSince
	}
	e := newEngine(config, look.New(s, now), q.OlderThan)
	r := e.reader.Fresh()
	d.Types = r.Types("")
	if q.AllKinds {
		r.Survey("", "")
	}
	if q.Deletions {
		d.Deletions, d.InTime = e.deletions(q)
	}
	if q.Derived {
		for _, o := range s.Terminating() {
			if e.kindRule(o.Type).Derive != nil && inNamespace(o.Key(), q.Namespace) {
				d.Derived = append(d.Derived, e.itemOf(o))
			}
		}
	}
	if q.Problems {
		d.Problems = e.problems(q.Namespace)
	}
	if q.Remediations {
		d.Remediations = e.remediations()
	}
	if q.Warnings {
		r.List(object.Key{Kind: object.Event, Namespace: q.Namespace})
		if d.Warnings = s.AllWarnings(); q.Namespace != "" {
			d.Warnings = slices.DeleteFunc(slices.Clone(d.Warnings), func(w answer.Event) bool { return !inNamespace(w.Object.Key(), q.Namespace) })
		}
	}
	focuser := e
	if q.Release {
		focuser = newEngine(config, e.reader, 0)
	}
	for _, key := range q.Focus {
		d.Focus = append(d.Focus, focuser.focusOn(key, q))
	}
	if q.Preflight.Name != "" {
		d.Preflight = e.preflight(q.Preflight)
	}
	if q.Index != nil {
		d.Index = e.index(q.Index)
	}
	d.BlindSpots = r.BlindSpots(q.Namespace)
	r.Conclude(d)
	return d
}

// inNamespace reports whether a list limited to the namespace shows the object. It shows the Namespace itself.
func inNamespace(key object.Key, namespace string) bool {
	return key.Cluster == "" && (namespace == "" || key.Namespace == namespace || key.Kind == object.Namespace && key.Name == namespace)
}

func (e *Engine) deletions(q answer.Question) (items []answer.Item, inTime int) {
	r := e.reader.Fresh()
	if r.Survey("", q.Namespace); q.Namespace != "" {
		r.Get(object.Key{Kind: object.Namespace, Name: q.Namespace})
	}
	terminating := r.Store().Terminating()
	items = make([]answer.Item, 0, len(terminating))
	e.nodes = make(map[*object.Object]*node, len(terminating)) // no other question has been answered yet
	for _, o := range terminating {
		if !inNamespace(o.Key(), q.Namespace) {
			continue
		}
		// A busy cluster has many ordinary deletions, and they are not worth a request each.
		if overdue := r.Lasted(o.Deletion.Requested, q.OlderThan) && (!o.Deletion.Graceful || r.Passed(o.Deletion.Deadline)); !overdue && !q.InTime {
			inTime++
			continue
		}
		item := e.itemOf(o)
		if item.State != answer.Stuck {
			inTime++
		}
		if item.State == answer.Stuck || q.InTime {
			items = append(items, item)
		}
	}
	return items, inTime
}

func (e *Engine) problems(namespace string) []answer.Item {
	var objects []*object.Object
	for _, system := range e.Systems {
		for _, trouble := range system.Troubles {
			e.guard(func() { objects = append(objects, trouble.Find(e.reader.Fresh())...) })
		}
	}
	var items []answer.Item
	for _, o := range slices.Compact(store.Ordered(slices.Values(objects))) {
		// What is cluster-wide, such as a dead webhook, troubles every namespace.
		if o.Namespace != "" && namespace != "" && o.Namespace != namespace || o.Deletion != nil && !e.departed(o) {
			continue
		}
		if n := e.nodeOf(o); len(n.ends)+len(n.waits) == 0 || !e.reader.Lasted(n.since, e.threshold) && !e.departed(o) {
			continue
		}
		if item := e.itemOf(o); len(item.Causes) > 0 && !inProgress(item.Causes[0]) {
			items = append(items, item)
		}
	}
	slices.SortStableFunc(items, func(a, b answer.Item) int { return a.Since.Compare(b.Since) })
	return items
}

func (e *Engine) remediations() (all []answer.Remediation) {
	for _, system := range e.Systems {
		if system.Remediations != nil {
			e.guard(func() { all = append(all, system.Remediations(e.reader.Fresh())...) })
		}
	}
	return all
}

func (e *Engine) index(kinds []object.Kind) []*object.Object {
	r := e.reader.Fresh()
	var objects []*object.Object
	for _, kind := range kinds {
		listed, _ := r.List(object.Key{Kind: kind})
		objects = append(objects, listed...)
	}
	if len(kinds) == 0 {
		for _, t := range r.Types("") {
			objects = slices.AppendSeq(objects, r.Store().Within(object.Key{Kind: t.Kind}))
		}
	}
	return store.Distinct(objects)
}

// guard turns a panic in a rule that is about no single object into a blind spot.
func (e *Engine) guard(rule func()) {
	defer func() {
		if fault := recover(); fault != nil {
			e.reader.Broke(fmt.Sprint("a fault in holdup cost part of this answer: ", fault))
		}
	}()
	rule()
}
