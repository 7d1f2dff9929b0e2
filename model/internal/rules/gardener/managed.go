package gardener

import (
	"cmp"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

type condition struct {
	Type, Status, Reason, Message      string
	LastTransitionTime, LastUpdateTime fields.Time
}

type secretRef struct{ Name string }

type resourceBody struct {
	Spec struct {
		Class       string
		KeepObjects bool
		SecretRefs  []secretRef
	}
	Status struct {
		Resources  []fields.Reference
		Conditions []condition
	}
}

// managed is a ManagedResource, with the cluster in which its objects live.
type managed struct {
	*rule.Context
	*rule.Result
	*resourceBody
	cluster string
	// located is set where that cluster is known, so that an object which is absent there is gone.
	located bool
}

// open reads the ManagedResource. What its methods find goes into r.
func open(c *rule.Context, r *rule.Result) managed {
	m := managed{Context: c, Result: r, resourceBody: object.As[resourceBody](c.Object), cluster: c.Object.Type.Cluster}
	target, named := c.Target(c.Object.Namespace)
	switch {
	case classOf(c.Object) == seedClass, !named && slices.ContainsFunc(m.Status.Resources, m.isOwnHere):
		m.located = true
	case target != "":
		m.cluster, m.located = target, true
	}
	return m
}

// local reports whether the objects are known to live beside the ManagedResource.
func (m managed) local() bool { return m.located && m.cluster == m.Object.Type.Cluster }

// isOwnHere looks for the origin mark, without which a local object of the same name is a stranger.
func (m managed) isOwnHere(ref fields.Reference) bool {
	o, _ := m.Fork().Get(ref.In(m.cluster).Key())
	return o != nil && m.marked(o)
}

func (m managed) marked(o *object.Object) bool {
	named := origin(o)
	return named.Namespace == m.Object.Namespace && named.Name == m.Object.Name
}

func (m managed) condition(conditionType string) condition {
	if at := slices.IndexFunc(m.Status.Conditions, func(c condition) bool { return c.Type == conditionType }); at >= 0 {
		return m.Status.Conditions[at]
	}
	return condition{}
}

// place completes a reference from a message, which gives cluster-scoped objects the false namespace "default".
func (m managed) place(item *reported) {
	ref := item.ref
	for _, listed := range m.Status.Resources {
		if names(ref, listed.In("").Key().Kind) && listed.Name == ref.Name && (listed.Namespace == ref.Namespace || listed.Namespace == "") {
			ref.APIVersion, ref.Namespace = listed.APIVersion, listed.Namespace
		}
	}
	for _, t := range m.Types(m.Object.Type.Cluster) {
		if names(ref, t.Kind) {
			ref.APIVersion = cmp.Or(ref.APIVersion, t.APIVersion())
			if !t.Namespaced {
				ref.Namespace = ""
			}
		}
	}
	item.ref = ref
	item.ref.Cluster = m.cluster
	for i := range item.warnings {
		item.warnings[i].Object = item.ref
	}
}

// names reports whether a reference is of the kind. One from a health message has no group, and fits any.
func names(ref answer.Ref, kind object.Kind) bool {
	return ref.Kind == kind.Name && (ref.APIVersion == "" || ref.Key().Kind == kind)
}

// find returns the object, if it is visible and this ManagedResource's own.
func (m managed) find(ref answer.Ref) (*object.Object, answer.Presence) {
	o, presence := m.Get(ref.Key())
	switch {
	case o != nil && (m.marked(o) || m.located && !o.Annotations.Has(prefix+"origin")), presence == answer.Pending:
		return o, presence
	case o != nil && m.located:
		return nil, answer.Absent // another ManagedResource has taken it over
	case o != nil:
		m.Note("This cluster has a %s too, but without this ManagedResource's origin mark", o)
	}
	if !m.located {
		presence = answer.Unreadable
	}
	return nil, presence
}
