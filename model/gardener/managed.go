package gardener

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/object"
)

type condition struct {
	Type, Status, Reason, Message      string
	LastTransitionTime, LastUpdateTime fields.Time
}

type resourceBody struct {
	Spec struct {
		Class       string
		KeepObjects bool
	}
	Status struct {
		Resources  []fields.Reference
		Conditions []condition
	}
}

// managed is a ManagedResource, with the cluster in which its objects live.
type managed struct {
	*engine.Case
	*resourceBody
	cluster string
	// located is set where that cluster is known, so that an object which is absent there is gone.
	located bool
}

func open(c *engine.Case) managed {
	m := managed{Case: c, resourceBody: object.As[resourceBody](c.Object), cluster: c.Object.Type.Cluster}
	target, named := c.Target(c.Object.Namespace)
	if m.located = classOf(c.Object) == seedClass || (!named && slices.ContainsFunc(m.Status.Resources, m.isOwnHere)); !m.located && target != "" {
		m.cluster, m.located = target, true
	}
	return m
}

// isOwnHere looks for the origin mark, without which a local object of the same name is a stranger.
func (m managed) isOwnHere(ref fields.Reference) bool {
	o, _ := m.Fresh().Get(ref.In(m.cluster).Key())
	return o != nil && m.marked(o)
}

func (m managed) marked(o *object.Object) bool {
	origin := o.Annotations.Get(prefix + "origin")
	return origin[strings.LastIndex(origin, ":")+1:] == m.Object.Namespace+"/"+m.Object.Name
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
		if listed.Kind == ref.Kind && listed.Name == ref.Name && (listed.Namespace == ref.Namespace || listed.Namespace == "") {
			ref.APIVersion, ref.Namespace = listed.APIVersion, listed.Namespace
		}
	}
	for _, t := range m.Types(m.Object.Type.Cluster) {
		if t.Name == ref.Kind && (ref.APIVersion == "" || ref.Key().Kind == t.Kind) {
			if ref.APIVersion == "" {
				ref.APIVersion = t.APIVersion()
			}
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

// find returns the object, if it is in view and this ManagedResource's own.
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

func pendingObjects(c *engine.Case) {
	m := open(c)
	if m.Spec.KeepObjects && c.Deleting(c.Object) {
		c.Note("spec.keepObjects is set, so none of its objects is waited for")
		return
	}
	applied := m.condition("ResourcesApplied")
	items, parsed := parsePending(applied.Message, applied.LastUpdateTime.Time)
	if !parsed && applied.Status != "True" && applied.Message != "" {
		c.Note("ResourcesApplied says: %s", applied.Message)
	}
	if !parsed && c.Deleting(c.Object) {
		for _, ref := range m.Status.Resources {
			items = append(items, reported{ref: ref.In("")})
		}
	}
	// The first pass names every object that it has just deleted, gone or not.
	firstPass := !parsed || len(items) > 1 && applied.LastUpdateTime.Sub(applied.LastTransitionTime.Time) < retryInterval
	slices.SortFunc(items, func(a, b reported) int { return a.ref.Key().Compare(b.ref.Key()) })
	for _, item := range items {
		m.place(&item)
		m.await(item, firstPass)
	}
}

const retryInterval = 5 * time.Second

func (m managed) await(item reported, firstPass bool) {
	m.WaitingFor("its " + item.ref.Kind + " to go")
	o, presence := m.find(item.ref)
	if o == nil || len(m.Warnings(o)) == 0 {
		m.Warn(item.warnings...)
	}
	switch {
	case item.err != "" && presence != answer.Absent && (o == nil || o.Deletion == nil):
		// An error from the other cluster names its webhooks, not this one's.
		if !m.located || m.cluster != m.Object.Type.Cluster || !m.Recognise(item.err) {
			m.Blame(m.Failing(engine.Complaint{Text: item.err, Quote: fmt.Sprintf("Deleting %s fails: %s", item.ref, item.err), AboutDeletion: true}))
		}
	case o != nil:
		if !truthy(o, prefix+"keep-object") && o.Annotations.Get(prefix+"mode") != "Ignore" && !m.finalizesItself(o) {
			m.AwaitRemoval(o, "its "+o.Type.Name+" to go")
		}
	case presence == answer.Unreadable && (!m.located || m.cluster != m.Object.Type.Cluster) && (m.Object.Deletion != nil || !m.Imagined()):
		cause := m.Elsewhere(item.ref, m.Object.Namespace)
		cause.Evidence = append(quoteWarnings(item), "The ManagedResource lists it as still pending")
		if firstPass {
			cause.Confidence, cause.Evidence = answer.Possible, append(quoteWarnings(item), "Only the first pass lists it, which also names objects that went at once")
		}
		m.Blame(cause)
	}
}

func quoteWarnings(item reported) (evidence []string) {
	for _, warning := range slices.Backward(item.warnings) {
		evidence = append(evidence, warning.Source+" reported: "+warning.Message)
	}
	return evidence
}

// finalizesItself applies where the resource manager will strip the object's finalizers after a set time.
func (m managed) finalizesItself(o *object.Object) bool {
	after, err := time.ParseDuration(o.Annotations.Get(prefix + "finalize-deletion-after"))
	return err == nil && after > 0 && o.Deletion != nil && m.InProgressUntil(o.Deletion.Deadline.Add(after), "the resource manager to finalize "+o.String())
}

func liveManagedResource(c *engine.Case) {
	if c.Fill(c.Object) != answer.Found {
		return
	}
	m := managed{Case: c, resourceBody: object.As[resourceBody](c.Object)}
	switch applied, healthy := m.condition("ResourcesApplied"), m.condition("ResourcesHealthy"); {
	case applied.Reason == "DeletionPending":
		c.Since(applied.LastTransitionTime.Time)
		if pendingObjects(c); !c.Decided() {
			c.Blame(unhealthy(c, c.Self(), "an old object that it still waits for", applied.Message))
		}
	case healthy.Status == "False" && healthy.Reason != "DeletionPending":
		c.Since(healthy.LastTransitionTime.Time)
		if applied.Status != "True" && applied.Type != "" {
			c.Note("Health checks pause while ResourcesApplied is %s, so this may be out of date", applied.Status)
		}
		open(c).followHealth(healthy)
	}
}

func (m managed) followHealth(healthy condition) {
	item, parsed := parseUnhealthy(healthy.Message, healthy.LastUpdateTime.Time)
	if !parsed {
		m.Blame(unhealthy(m.Case, m.Self(), healthy.Reason, healthy.Message))
		return
	}
	m.place(&item)
	m.WaitingFor("its " + item.ref.Kind + " to be healthy")
	o, presence := m.find(item.ref)
	if o != nil && m.Troubled(o) {
		m.Follow(o, "its "+item.ref.Kind+" to be healthy")
		return
	}
	cause := unhealthy(m.Case, item.ref, item.err, healthy.Message)
	if o != nil {
		cause.Object = answer.RefTo(o)
	} else {
		m.Warn(item.warnings...)
	}
	if presence == answer.Unreadable {
		if strings.Contains(item.err, "missing ingress status") {
			cause = m.NoAddress(item.ref)
			cause.Evidence = append(quoteWarnings(item), "The ManagedResource reports: "+item.err)
		}
		cause.Next = m.Elsewhere(item.ref, m.Object.Namespace).Next
	}
	m.Blame(cause)
}

func unhealthy(c *engine.Case, ref answer.Ref, what, message string) answer.Cause {
	return answer.Cause{
		Code: answer.ResourcesUnhealthy, Object: ref, Confidence: answer.Certain, Evidence: []string{message},
		Title: "Managed " + ref.Kind + " is unhealthy", Detail: "is reported unhealthy",
		Summary: fmt.Sprintf("%s reports of %s: %s", c.Object, ref, engine.Complaint{Text: what}.Gist()),
		Next:    []answer.Step{{Text: "Look at the object", Command: c.Commands.On(ref.Key(), "describe")}},
	}
}

func managedObjects(c *engine.Case) (keys []object.Key) {
	m := open(c)
	for _, ref := range m.Status.Resources {
		if o, _ := m.find(ref.In(m.cluster)); o != nil && !m.Spec.KeepObjects && !truthy(o, prefix+"keep-object") {
			keys = append(keys, o.Key())
		}
	}
	return keys
}

func keptObjects(c *engine.Case) {
	body := object.As[resourceBody](c.Object)
	if !body.Spec.KeepObjects || len(body.Status.Resources) == 0 {
		return
	}
	var left []answer.Ref
	for _, ref := range body.Status.Resources {
		left = append(left, ref.In(""))
	}
	c.Abandon(c.KeptOnPurpose("spec.keepObjects is set", left))
}
