package flux

import (
	"cmp"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/readiness"
	"github.com/holdup/holdup/model/object"
)

var (
	dependencyReads = reads.All(reads.Fields(helmRelease, "spec.dependsOn.namespace,name"), reads.Fields(kustomization, "spec.dependsOn.namespace,name"))
	liveReads       = reads.All(ownerReads, readiness.Reads, dependencyReads, reads.Fields(kustomization, "spec.healthChecks"))
)

type liveBody struct {
	Spec struct{ DependsOn, HealthChecks []fields.Reference }
}

// notReady adds the two waits that no reference or owner shows: dependsOn, and the health of what was applied.
// Sources are ordinary references, and are left to the conventions.
func notReady(c *rule.Context) (r rule.Result) {
	c.EnsureBody(c.Object)
	h, ready := health.Of(c.Object), fields.Condition(c.Object, "Ready")
	if !readiness.Unready(h) {
		return r
	}
	o, spec := open(c), object.As[liveBody](c.Object).Spec
	switch {
	case ready.Reason == "DependencyNotReady":
		r = dependencies(c)
	case o.visible && fields.Mentions(ready.Message, "failed pre-", "failed post-", "hooks failed"):
		// A hook is in no inventory.
		c.EnsureListed(object.Key{Cluster: o.cluster, Kind: fields.Job})
		r = readiness.Follow(c, slices.DeleteFunc(c.Engine.Relations().Managed(c.Reader, o.cluster, c.Object.Key()), func(member *object.Object) bool { return member.Type.Kind != fields.Job })...)
	case checksHealth(ready) && o.visible:
		refs := o.inventory()
		for _, check := range spec.HealthChecks {
			refs = append(refs, check.In(o.cluster))
		}
		var members []*object.Object
		for _, ref := range refs {
			if member, _ := c.Get(ref.Key()); member != nil && !slices.Contains(members, member) {
				members = append(members, member)
			}
		}
		r = readiness.Follow(c, members...)
	}
	r.Since = health.Assess(c.Reader, c.Object).Since
	return r
}

// checksHealth reports whether the controller waits for its objects to be ready, or gave up waiting.
func checksHealth(ready answer.Condition) bool {
	return ready.Reason == "HealthCheckFailed" || ready.Reason == "Progressing" ||
		fields.Mentions(ready.Message, "deadline exceeded", "timed out waiting", "timeout waiting", "stalled resources", "not ready")
}

// dependsOn returns the objects of its own kind that have to be ready before this one is applied.
func dependsOn(c *rule.Context) (keys []object.Key) {
	for _, ref := range object.As[liveBody](c.Object).Spec.DependsOn {
		keys = append(keys, c.Object.Peer(c.Object.Type.Kind, cmp.Or(ref.Namespace, c.Object.Namespace), ref.Name))
	}
	return keys
}

func dependencies(c *rule.Context) (r rule.Result) {
	for _, key := range dependsOn(c) {
		switch dependency, presence := c.GetFull(key); {
		case presence == answer.Absent:
			r.AddCause(common.Missing(c, key, "(named in spec.dependsOn)"))
		case dependency == nil, fields.Condition(dependency, "Ready").Status == "True" && !health.Unobserved(dependency):
		case object.As[body](dependency).Spec.Suspend:
			r.WaitsFor = "what it names in dependsOn"
			r.AddCause(common.Suspended(c, dependency, "spec.suspend"))
		default:
			r.WaitFor(dependency, "what it names in dependsOn")
		}
	}
	return r
}
