package readiness

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

var (
	spelledOut = regexp.MustCompile(`\b([A-Z]\w+)/([a-z0-9-]+)/([a-z0-9.-]*[a-z0-9])`)
	// spokenOf is another object as the subject of a sentence, such as "Queue shared is inactive".
	spokenOf = regexp.MustCompile(`\b([A-Z]\w+) ['"]?(?:([a-z0-9-]+)/)?([a-z0-9.-]*[a-z0-9])['"]? (?:is|has|was)\b`)
)

// namedIn returns the workloads that an error spells as Kind/namespace/name, and the resources of the same API group that it speaks of.
func namedIn(c *rule.Context, message string) (named []*object.Object) {
	if fields.Get(c.Object, "spec.kubeConfig").Exists() { // the objects would be another cluster's
		return nil
	}
	add := func(kind object.Kind, m []string) {
		if o, _ := c.Get(c.Object.Peer(kind, cmp.Or(m[2], c.Object.Namespace), m[3])); o != nil && !slices.Contains(named, o) {
			named = append(named, o)
		}
	}
	for _, m := range spelledOut.FindAllStringSubmatch(message, rule.MaxNotes) {
		for _, kind := range []object.Kind{fields.Deployment, fields.StatefulSet, fields.DaemonSet, fields.Job, object.Pod, fields.Claim} {
			if kind.Name == m[1] {
				add(kind, m)
			}
		}
	}
	for _, m := range spokenOf.FindAllStringSubmatch(message, rule.MaxNotes) {
		if kind := (object.Kind{Group: c.Object.Type.Group, Name: m[1]}); c.Serves(c.Object.Type.Cluster, kind) {
			add(kind, m)
		}
	}
	return slices.DeleteFunc(named, func(o *object.Object) bool { return !o.Type.BuiltIn() && relation.IsAbove(c.Reader, o, c.Object) })
}

// Held is for a workload that is suspended. A controller that queues it says why in a custom resource that the workload owns.
func Held(c *rule.Context) (r rule.Result) {
	if !c.Engine.Thorough() {
		return r
	}
	c.Aside(func(c *rule.Context) {
		for _, part := range relation.Dependents(c.Reader, c.Object) {
			if !part.Type.BuiltIn() && c.Engine.HasReason(c, part) {
				r.WaitFor(part, "its "+part.Type.Name+" to let it start")
			}
		}
	})
	return r
}
