package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// Engine holds the state of one diagnosis.
type Engine struct {
	config    *Config
	reader    *query.Reader
	threshold time.Duration
	// asked is set for an engine that answers about these objects alone, and thorough where it may read every log.
	asked    map[object.Key]bool
	thorough bool
	// simulation is the request that a preflight tries out, and actual the engine of the cluster as it is.
	simulation *simulation
	actual     *Engine
	// assumed are the causes that a preflight has worked out itself, for an engine of the cluster as it would be afterwards.
	assumed map[*object.Object][]finding.Finding

	finalizerInfos map[finalizerKey]*finalizerInfo
	kindRules      map[*object.Type]*rule.Kind
	nodes          map[*object.Object]*node
	causeWarnings  map[answer.Ref][]answer.Event
	reasons        map[*node]bool
	suspects       map[suspectKey]*answer.Suspect
	stack          []*node
	discovered     int
}

func newEngine(config *Config, reader *query.Reader, threshold time.Duration) *Engine {
	e := &Engine{
		config: config, reader: reader, threshold: threshold,
		finalizerInfos: map[finalizerKey]*finalizerInfo{}, kindRules: map[*object.Type]*rule.Kind{}, nodes: map[*object.Object]*node{},
		suspects: map[suspectKey]*answer.Suspect{}, reasons: map[*node]bool{}, causeWarnings: map[answer.Ref][]answer.Event{},
	}
	e.actual = e
	return e
}

// Diagnose answers a question from the store as it is.
func Diagnose(config *Config, s *store.Store, q answer.Question, now time.Time) *answer.Diagnosis {
	d := &answer.Diagnosis{ObservedAt: now.UTC().Truncate(time.Second), Status: query.Status(s)}
	// While the cluster is unreachable, Leases and deadlines would seem to expire for that reason alone.
	if !d.Status.StaleSince.IsZero() {
		now = d.Status.StaleSince
	}
	e := newEngine(config, query.New(s, now), q.OlderThan)
	e.reader.Allow(config.ReadSecrets, q.Volumes)
	r := e.reader.Fork()
	d.Types = r.Types("")
	r.Readiness()
	if q.AllKinds {
		r.EnsureAllKinds("", "")
	}
	if q.Namespace != "" && (q.Deletions || q.Problems || q.ChangesSince > 0 || len(q.Index) > 0) {
		_, presence := r.Get(object.Key{Kind: object.Namespace, Name: q.Namespace})
		d.NamespaceAbsent = presence == answer.Absent && (r.Origin() != object.Dump || r.Serves("", object.Namespace))
		d.NamespaceUnknown = d.NamespaceAbsent && !e.knowsOf(q.Namespace)
	}
	if q.Deletions {
		e.deletions(q, d)
	}
	if q.Derived {
		d.Derived = e.derived(q.Namespace)
	}
	if q.Problems {
		candidates := e.candidates(q.Namespace, d.NamespaceAbsent)
		if len(q.Only) > 0 {
			candidates, d.Examined = e.relatives(candidates, q.Only)
		}
		if d.Problems, d.TooYoung = e.problems(candidates); !q.Brief {
			for i := range d.Problems {
				e.addSuspects(&d.Problems[i])
			}
		}
	}
	if q.Remediations {
		d.Remediations = e.remediations()
	}
	if q.Warnings {
		d.Warnings, d.EventSubjects = e.events(q)
	}
	if q.ChangesSince > 0 {
		d.Changes, d.MoreChanges = e.changes(q, now)
	}
	focuser := newEngine(config, e.reader, q.OlderThan)
	if q.Release {
		focuser.threshold = 0
	}
	d.Focus = focuser.focusAll(q)
	if q.Reach != nil {
		e.guard(func() { d.Reach = focuser.reachOf(*q.Reach) })
	}
	if q.Preflight.Name != "" || q.Pool != nil {
		e.guard(func() { d.Preflight, d.Impact = e.preflight(q) })
	}
	e.index(q, d)
	d.BlindSpots = r.BlindSpots(q.Namespace)
	r.Close(d)
	explain(d, q)
	return d
}

// Cleared reports whether an object is shown to be gone, or to have no cause any more.
func Cleared(config *Config, s *store.Store, ref answer.Ref, now time.Time) bool {
	e := newEngine(config, query.New(s, now), 0)
	r := e.reader.Fork()
	o, presence := r.Get(ref.Key())
	if o == nil {
		return presence == answer.Absent && !r.HasGaps()
	}
	n := e.nodeOf(o)
	e.explore(n)
	return !r.HasGaps() && r.StaleResource() == "" && (o.Body == nil || health.Of(o).State != answer.Failing) &&
		!slices.ContainsFunc(n.summary.routes, func(r *route) bool { return r.end.Code != answer.InProgress })
}

// explain makes the text that the question asks for. It runs after the reader has closed, as a later reader's would.
func explain(d *answer.Diagnosis, q answer.Question) {
	lists := [][]answer.Item{d.Preflight}
	if !q.Brief {
		lists = append(lists, d.Deletions, d.Problems, d.Derived)
	}
	for _, items := range lists {
		for _, item := range items {
			for i, cause := range item.Causes {
				item.Causes[i] = cause.Explained()
			}
		}
	}
	if d.Reach != nil {
		*d.Reach = d.Reach.Explained()
	}
	for i := range d.Focus {
		d.Focus[i].Item = d.Focus[i].Item.Explained()
	}
}

// inNamespace reports whether a list limited to the namespace shows the object. It shows the Namespace itself.
func inNamespace(key object.Key, namespace string) bool {
	return key.Cluster == "" && (namespace == "" || key.Namespace == namespace || key.Kind == object.Namespace && key.Name == namespace)
}

// knowsOf reports whether anything is or was in a namespace, as after a forced deletion.
func (e *Engine) knowsOf(namespace string) bool {
	r := e.reader.Fork()
	content, _ := r.Content("", namespace)
	within := func(key object.Key) bool { return inNamespace(key, namespace) }
	return len(content) > 0 || slices.ContainsFunc(r.Store().AllTombstones(""), func(t store.Tombstone) bool { return within(t.Last.Key()) }) ||
		slices.ContainsFunc(r.Store().AllEvents(), func(event answer.Event) bool { return within(event.Object.Key()) })
}

func (e *Engine) deletions(q answer.Question, d *answer.Diagnosis) {
	r := e.reader.Fork()
	r.EnsureAllKinds("", q.Namespace)
	var terminating []*object.Object
	for _, key := range q.Only {
		if o := r.Store().Get(key); o != nil && o.Deletion != nil {
			terminating = append(terminating, o)
		}
	}
	if len(q.Only) == 0 {
		terminating = r.Store().Terminating()
	}
	d.Deletions = make([]answer.Item, 0, len(terminating))
	e.nodes = make(map[*object.Object]*node, len(terminating)) // no other question has been answered yet
	for _, o := range terminating {
		if !inNamespace(o.Key(), q.Namespace) {
			continue
		}
		// A busy cluster has many ordinary deletions, and they are not worth a request each.
		old := r.Lasted(o, o.Deletion.Requested, q.OlderThan)
		if pastGrace := !o.Deletion.Graceful || r.PassedFor(o, o.Deletion.Deadline) || r.Undated() || workload.OverstaysGrace(r, o); (!old || !pastGrace) && !q.InTime {
			if d.InTime++; pastGrace {
				d.YoungDeletions++
			}
			continue
		}
		item := e.itemOf(o)
		if item.State != answer.Stuck {
			d.InTime++
		}
		if item.State == answer.Stuck || q.InTime {
			d.Deletions = append(d.Deletions, item)
		}
	}
}

func (e *Engine) derived(namespace string) (items []answer.Item) {
	for _, o := range e.reader.Store().Terminating() {
		if e.kindRule(o.Type).Derive != nil && inNamespace(o.Key(), namespace) {
			items = append(items, e.itemOf(o))
		}
	}
	return items
}

func (e *Engine) remediations() (all []answer.Remediation) {
	for _, system := range e.config.Systems {
		if system.Remediations != nil {
			e.guard(func() { all = append(all, system.Remediations(e.reader.Fork())...) })
		}
	}
	return all
}

// guard turns a panic in a rule that is about no single object into a blind spot.
func (e *Engine) guard(run func()) {
	defer func() {
		if fault := recover(); fault != nil {
			e.reader.RecordFault(fmt.Sprint("a fault in holdup cost part of this answer: ", fault))
		}
	}()
	run()
}
