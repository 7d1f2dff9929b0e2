package rule

import (
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// Context is what a rule is asked about: one object, or one finalizer of it. The gaps in its lookups lower the
// confidence of the result by themselves.
type Context struct {
	*query.Reader
	Engine Engine
	Object *object.Object
	// Finalizer, Entry and Controller are set where the question is about one finalizer.
	Finalizer  string
	Entry      *catalog.Entry
	Controller *controller.Result
}

// Aside is query.Reader.Aside for a check that needs the whole context.
func (c *Context) Aside(look func(*Context)) {
	c.Reader.Aside(func(r *query.Reader) {
		own := *c
		own.Reader = r
		look(&own)
	})
}

// Engine is what a rule may ask of the rest of the diagnosis.
type Engine interface {
	// Relations are those that the systems add.
	Relations() *relation.Table
	// Targets maps an owner to the context where its objects live. The empty owner stands for every other.
	Targets() map[string]string
	// IsWaiting evaluates another object, and reports whether it has a wait or a cause.
	IsWaiting(c *Context, other *object.Object) bool
	// HasReason is IsWaiting for an object whose chain ends at a cause other than Unknown or InProgress.
	HasReason(c *Context, other *object.Object) bool
	// Beneath returns the first few such causes, and when the object's trouble began.
	Beneath(c *Context, other *object.Object) (causes []finding.Finding, since time.Time)
	// FollowCall finds what explains a call of a workload that has failed since a time.
	FollowCall(c *Context, from *object.Object, call report.Call, since time.Time) Result
	// ControllerOf finds the controller of a finalizer of the context's object.
	ControllerOf(c *Context, finalizer object.Finalizer) *controller.Result
	// ReconcilerOf finds the controller of the context's custom resource, which need have no finalizer.
	ReconcilerOf(c *Context) *controller.Result
	// Needs returns what the systems and the catalog know that the context's custom resource cannot work without.
	Needs(c *Context) []object.Key
	// Thorough reports whether the answer is about single objects, and so may read what a list cannot afford.
	Thorough() bool
	// HealthOf is the health of another object, and what that lacks to count as ready.
	HealthOf(c *Context, other *object.Object) (health answer.Health, lacks string)
	// Problems returns the objects of a namespace that have a reason, whatever its age.
	Problems(namespace string) []*object.Object
	// Probe evaluates another object, to decide whether to wait for it.
	Probe(c *Context, other *object.Object) Probe
}

// Probe is what the evaluation of another object found.
type Probe struct {
	// Explained is set if it has a wait, or a cause other than Unknown. WaitsBack is set if it waits for the one that asks.
	Explained, WaitsBack bool
}

// Self refers to the context's object.
func (c *Context) Self() answer.Ref { return answer.RefTo(c.Object) }

// About returns a context for another object, whose gaps count as this one's.
func (c *Context) About(o *object.Object) *Context {
	return &Context{Reader: c.Reader, Engine: c.Engine, Object: o}
}

// Target returns the context that the user named for one of the owner's names, or else for every owner.
func (c *Context) Target(owners ...string) (context string, named bool) {
	if c.Object.Type.Cluster != "" { // a target's own objects are not sent on to the same target
		return "", false
	}
	targets := c.Engine.Targets()
	for _, owner := range owners {
		if context := targets[owner]; context != "" && owner != "" {
			return context, true
		}
	}
	return targets[""], false
}

// ReadLogAbout returns the lines of a controller's log that are about the context's object, newest first. A list reads none.
func (c *Context) ReadLogAbout(pod *object.Object, container string) []object.LogLine {
	return c.ReadControllerLog(pod, container).About
}

// ReadControllerLog is ReadLogAbout with all else that is kept of that log.
func (c *Context) ReadControllerLog(pod *object.Object, container string) (kept object.LogReport) {
	if pod == nil || !c.Engine.Thorough() {
		return kept
	}
	c.Reader.Aside(func(r *query.Reader) {
		r.EnsureBody(pod)
		from := workload.LogOf(pod, container)
		if log := r.Log(from, workload.RunOf(pod, from.Container), c.Object.Key(), object.Key{}, true); log != nil {
			kept = *log
		}
	})
	return kept
}

// ReadLog returns what is kept of a container's log, or nil. A list reads it for the context's object, within its bounds.
// It is a blind spot where it cannot be read, unless quiet is set.
func (c *Context) ReadLog(from object.LogSource, quiet bool) *object.LogReport {
	var listed object.Key
	if !c.Engine.Thorough() {
		listed = c.Object.Key()
	}
	return c.Log(from, workload.RunOf(c.Store().Get(from.Pod), from.Container), object.Key{}, listed, quiet)
}
