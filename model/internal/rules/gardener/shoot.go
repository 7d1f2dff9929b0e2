package gardener

import (
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/readiness"
	"github.com/holdup/holdup/model/object"
)

// shootReads refine the Shoot's rule, which also runs on recordings that lack them.
var shootReads = reads.Fields(shoot, "spec.seedName", "status.technicalID,seedName")

// controlPlaneParts returns the extension objects and ManagedResources in a Shoot's namespace on its seed, and whether
// that namespace is visible: in this cluster, or in the one that --target-context names for the seed.
func controlPlaneParts(c *rule.Context) (parts []*object.Object, visible bool) {
	namespace := fields.Text(c.Object, "status.technicalID")
	if namespace == "" {
		return nil, false
	}
	clusters := []string{c.Object.Type.Cluster}
	if target, _ := c.Target(seedOf(c.Object)); target != "" {
		clusters = append(clusters, target)
	}
	kinds := []object.Kind{managedResource}
	for _, name := range operatedKinds {
		kinds = append(kinds, object.Kind{Group: extensionsGroup, Name: name})
	}
	for _, cluster := range clusters {
		c.Types(cluster) // connects to a target
		for _, kind := range kinds {
			if t := c.Store().Type(cluster, kind); t != nil && t.Namespaced {
				listed, _ := c.List(object.Key{Cluster: cluster, Kind: kind, Namespace: namespace})
				parts = append(parts, listed...)
			}
		}
		if len(parts) > 0 {
			return parts, true
		}
	}
	return nil, false
}

// seedOf prefers the seed that the control plane is on to the one that it may be moving to.
func seedOf(o *object.Object) string {
	if name := fields.Text(o, "status.seedName"); name != "" {
		return name
	}
	return fields.Text(o, "spec.seedName")
}

// shootOperation follows a Shoot past its last errors, which mostly repeat what an object of its control plane reports.
func shootOperation(c *rule.Context) (r rule.Result) {
	if c.Object.Deletion == nil && c.Simulated() {
		return lastErrors(c)
	}
	parts, visible := controlPlaneParts(c)
	var explaining []*object.Object
	for _, part := range parts {
		// While a Shoot goes, the parts that are not being deleted yet may be unhealthy without holding it.
		if c.Object.Deletion != nil && part.Deletion == nil && part.Type.Kind == managedResource {
			continue
		}
		explained := c.Engine.Probe(c, part).Explained
		if explained {
			explaining = append(explaining, part)
		}
		if explained || c.Object.Deletion != nil && part.Deletion != nil {
			r.WaitFor(part, "its "+part.Type.Name)
		}
	}
	own := errorsOf(c, func(e lastError) bool {
		text := strings.ReplaceAll(e.Description, " ", "")
		return !slices.ContainsFunc(explaining, func(part *object.Object) bool { return fields.Mentions(text, strings.ToLower(part.Type.Name)) })
	})
	// Only the Shoot's own cause has the step that restarts a failed flow.
	if len(own.Causes) == 0 && object.As[operationBody](c.Object).Status.LastOperation.State == "Failed" {
		own = lastErrors(c)
	}
	if seed := seedOf(c.Object); !visible && seed != "" {
		for i, cause := range own.Causes {
			own.Causes[i] = cause.Amend(func(text *finding.Text) {
				text.Next = append(text.Next, common.TargetStep(c.Object, answer.Ref{}, seed))
			})
		}
	}
	r.Merge(own)
	return r
}

// liveShoot follows a failed operation, or else a failed health check, into the control plane. Where that is not
// visible, the conventions quote the Shoot's own condition.
func liveShoot(c *rule.Context) (r rule.Result) {
	if c.EnsureBody(c.Object); object.As[operationBody](c.Object).Status.LastOperation.failed() {
		return shootOperation(c)
	}
	conditions := fields.Conditions(c.Object)
	at := slices.IndexFunc(conditions, func(c answer.Condition) bool { return c.Status == "False" })
	if at < 0 {
		return r
	}
	parts, visible := controlPlaneParts(c)
	if !visible {
		return r
	}
	plane := parts[0]
	for _, kind := range []object.Kind{fields.Deployment, fields.StatefulSet} {
		workloads, _ := c.List(plane.Peer(kind, plane.Namespace, ""))
		parts = append(parts, workloads...)
	}
	if r = readiness.Follow(c, parts...); r.Decided() {
		r.Since = conditions[at].Since
	}
	return r
}
