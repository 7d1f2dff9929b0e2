// Package engine follows waits from object to object until they end. It knows no operator and no finalizer: the rules
// come from systems, and the descriptions from the catalog.
package engine

import (
	"slices"

	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/engine/changes"
	"github.com/holdup/holdup/model/internal/engine/impact"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rules/finalizer"
	"github.com/holdup/holdup/model/object"
)

// Config is what stays the same from one diagnosis to the next.
type Config struct {
	Systems   []rule.System
	Alerts    rule.Alerts
	Relations relation.Table
	Catalog   catalog.Catalog
	Renderer  *action.Renderer
	// Targets maps an owner to the context where its objects live. The empty owner stands for every other.
	Targets     map[string]string
	TeamLabel   string
	ReadSecrets bool
}

type finalizerKey struct {
	name string
	on   *object.Type
}

// finalizerInfo is the rule and the catalog entry of a finalizer. Either may be the zero value.
type finalizerInfo struct {
	rule  rule.Finalizer
	entry *catalog.Entry
}

func (e *Engine) finalizerInfo(name string, on *object.Type) *finalizerInfo {
	key := finalizerKey{name, on}
	if info := e.finalizerInfos[key]; info != nil {
		return info
	}
	info := &finalizerInfo{entry: e.config.Catalog.Find(name, on.Kind)}
	if info.entry == nil {
		info.entry = &catalog.Entry{}
	}
	for _, system := range slices.Backward(e.config.Systems) {
		at := slices.IndexFunc(system.Finalizers, func(f rule.Finalizer) bool {
			return catalog.Matches(f.Names, name) && (f.Kind == object.Kind{} || f.Kind == on.Kind)
		})
		if at >= 0 {
			info.rule = system.Finalizers[at]
		}
	}
	e.finalizerInfos[key] = info
	return info
}

func (e *Engine) kindRule(t *object.Type) *rule.Kind {
	if known := e.kindRules[t]; known != nil {
		return known
	}
	var found rule.Kind
	for _, system := range slices.Backward(e.config.Systems) {
		if own, has := system.Kinds[t.Kind]; has {
			found = own
		}
	}
	e.kindRules[t] = &found
	return &found
}

func (e *Engine) newContext(o *object.Object) *rule.Context {
	// One allocation serves both, since a diagnosis makes several for each of thousands of objects.
	both := &struct {
		context rule.Context
		reader  query.Reader
	}{reader: *e.reader.Fork()}
	both.context = rule.Context{Reader: &both.reader, Engine: e, Object: o}
	return &both.context
}

// Relations implements rule.Engine.
func (e *Engine) Relations() *relation.Table { return &e.config.Relations }

// Thorough implements rule.Engine.
func (e *Engine) Thorough() bool { return e.thorough }

// Targets implements rule.Engine.
func (e *Engine) Targets() map[string]string { return e.config.Targets }

// IsWaiting implements rule.Engine. An object that is still being evaluated counts as waiting, which closes a loop.
func (e *Engine) IsWaiting(c *rule.Context, other *object.Object) bool {
	n := e.nodeOf(other)
	c.AddGaps(n.gaps)
	return !n.evaluated || n.hasReason()
}

// ControllerOf implements rule.Engine.
func (e *Engine) ControllerOf(c *rule.Context, f object.Finalizer) *controller.Result {
	info := e.finalizerInfo(f.Name, c.Object.Type)
	q := controller.Query{Held: c.Object, Finalizer: f, Entry: info.entry, Catalog: e.config.Catalog}
	if info.rule.Lease != nil || info.rule.Serves != nil {
		about := c.About(c.Object)
		about.Finalizer = f.Name
		if info.rule.Lease != nil {
			q.Lease, q.Container = info.rule.Lease(about), info.rule.Container
		}
		if info.rule.Serves != nil {
			q.Serves = func(w *object.Object) bool { return info.rule.Serves(about, w) }
		}
	}
	return controller.Find(c.Reader, q)
}

// ReconcilerOf implements rule.Engine.
func (e *Engine) ReconcilerOf(c *rule.Context) *controller.Result {
	for _, f := range c.Object.Finalizers {
		if controller.OwnsKind(f.Name, c.Object.Type.Kind) {
			return e.ControllerOf(c, f)
		}
	}
	return controller.Reconciler(c.Reader, c.Object, e.config.Catalog)
}

// Reads is what the engine reads beside the rules.
var Reads = reads.All(changes.Reads, impact.Reads)

// Needs implements rule.Engine.
func (e *Engine) Needs(c *rule.Context) (keys []object.Key) {
	o := c.Object
	for _, system := range e.config.Systems {
		for _, effect := range system.Effects {
			if effect.Needs != nil && effect.Applies(o) && c.Keeps(effect.Reads, o) {
				keys = append(keys, effect.Needs(c)...)
			}
		}
	}
	for _, f := range o.Finalizers {
		entry := e.finalizerInfo(f.Name, o.Type).entry
		if slices.ContainsFunc(entry.Needs, func(need catalog.Prerequisite) bool { return c.Store().Lost(catalog.ParseKind(need.Kind)) }) {
			held := c.About(o)
			held.Finalizer, held.Entry, held.Controller = f.Name, entry, e.ControllerOf(c, f)
			keys = append(keys, finalizer.Needs(held)...)
		}
	}
	return keys
}
