package kyma

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/object"
)

type manifestBody struct {
	Spec struct {
		CustomResourcePolicy string
		Resource             struct {
			APIVersion, Kind string
			Metadata         struct{ Name, Namespace string }
		}
	}
	Status struct {
		State         string
		LastOperation struct{ Operation string }
		Synced        []synced
	}
}

// synced is an object that was applied to the runtime.
type synced struct{ Group, Version, Kind, Name, Namespace string }

func (s synced) in(cluster string) answer.Ref {
	return answer.Ref{Cluster: cluster, APIVersion: strings.TrimPrefix(s.Group+"/"+s.Version, "/"), Kind: s.Kind, Namespace: s.Namespace, Name: s.Name}
}

// manifest is a Manifest, with the cluster in which its module is looked for.
type manifest struct {
	*engine.Case
	*manifestBody
	// cr is the default module CR, if the module has one.
	cr answer.Ref
	// targeted is set where the user named the runtime, so that what is absent there is gone.
	targeted bool
}

func open(c *engine.Case) manifest {
	m := manifest{Case: c, manifestBody: object.As[manifestBody](c.Object)}
	resource := m.Spec.Resource
	m.cr = answer.Ref{Cluster: c.Object.Type.Cluster, APIVersion: resource.APIVersion, Kind: resource.Kind, Namespace: resource.Metadata.Namespace, Name: resource.Metadata.Name}
	if target, _ := c.Target(kymaOf(c.Object), c.Object.Namespace+"/"+kymaOf(c.Object)); target != "" {
		m.cr.Cluster, m.targeted = target, true
	}
	m.cr.Namespace = c.Scoped(m.cr.Key()).Namespace
	return m
}

func (m manifest) defaultCR() (*object.Object, answer.Presence) {
	if m.cr.Name == "" {
		return nil, answer.Absent
	}
	return m.Whole(m.cr.Key())
}

func (m manifest) deletesDefaultCR() bool { return m.Spec.CustomResourcePolicy != "Ignore" }

// module walks the steps of a Manifest's deletion, from the top as each pass does.
func module(c *engine.Case) {
	m := open(c)
	operation := m.Status.LastOperation.Operation
	if operation != "" {
		c.Note("The Manifest is in state %s: %s", m.Status.State, operation)
	}
	if unmanaged(c.Object) {
		c.Note("The module is unmanaged, so Lifecycle Manager should drop every finalizer and leave its objects")
		return
	}
	c.WaitingFor("its module CR")
	cr, presence := m.defaultCR()
	blockedByOthers := strings.EqualFold(operation, "waiting for module crs deletion")
	// With no sign that this cluster is the runtime, its CRs of that kind may be anyone's.
	if m.targeted || blockedByOthers || cr != nil && !m.deletesDefaultCR() {
		m.otherCRs()
	}
	switch {
	case c.Object.Deletion != nil && inWarning(cr):
		c.Blame(m.asks(answer.RefTo(cr), cr.String()+" has status.state Warning"))
	case c.Decided():
	case m.Status.State == "Error" && c.Object.Deletion != nil:
		c.Blame(c.Failing(engine.Complaint{Text: operation, Quote: "Lifecycle Manager cannot go on", AboutDeletion: true}))
	case cr != nil:
		c.AwaitRemoval(cr, "its module CR")
	case c.Object.Deletion == nil || presence == answer.Pending:
	case m.targeted && presence == answer.Absent:
		m.syncedObjects()
	case carriesWarning(c.Object):
		c.Blame(m.asks(m.cr, "The Manifest's own condition says: "+warningMessage))
	default:
		m.outOfView(blockedByOthers)
	}
}

func (m manifest) asks(cr answer.Ref, evidence string) answer.Cause {
	cause := m.AsksUser(cr, evidence)
	cause.Title = warningMessage
	if o, _ := m.Fresh().Get(cr.Key()); o != nil {
		for _, condition := range fields.Conditions(o) {
			cause.Evidence = append(cause.Evidence, fields.Describe(condition))
		}
	} else if !m.targeted { // a command for this cluster would look in the wrong one
		cause.Next = append([]answer.Step{{Text: cause.Next[0].Text + ", in the runtime cluster"}}, m.Elsewhere(cr, kymaOf(m.Object)).Next...)
	}
	return cause
}

// otherCRs are the module CRs that Lifecycle Manager waits for, but leaves to the user to delete.
func (m manifest) otherCRs() {
	if m.cr.Kind == "" {
		return
	}
	all, _ := m.List(object.Key{Cluster: m.cr.Cluster, Kind: m.cr.Key().Kind})
	for _, o := range all {
		switch {
		case o.Key() == m.cr.Key() && m.deletesDefaultCR():
		case m.Deleting(o):
			m.Follow(o, "every CR of its module")
		default:
			m.Blame(answer.Cause{
				Code: answer.UserActionRequired, Object: answer.RefTo(o), Confidence: answer.Certain,
				Title: "The user's module CRs remain", Detail: "is the user's to delete",
				Summary:  fmt.Sprintf("The module is not removed while %s exists, and only its owner deletes it.", o),
				Evidence: []string{"Lifecycle Manager waits for every " + o.Type.Name + ", and deletes none but the default one"},
				Next: []answer.Step{{
					Text: "Have its owner delete it", OnlyIf: "they no longer need the module", Affects: "the module's operator removes what the CR stands for",
					Command: m.Commands.On(o.Key(), "delete", "--wait=false"), Undo: "none, short of creating it anew",
				}},
			})
		}
	}
}

// syncedObjects is the last step, the pruning of what was applied to the runtime.
func (m manifest) syncedObjects() {
	owner := m.Object.Namespace + "/" + m.Object.Name
	for _, entry := range m.Status.Synced {
		o, _ := m.Get(entry.in(m.cr.Cluster).Key())
		if o == nil || o.Deletion == nil {
			continue
		}
		if m.targeted || o.Annotations.Get(group+"/owned-by") == owner || o.Annotations.Get("deprecated-"+group+"/owned-by") == owner {
			m.Follow(o, "the module's objects")
		}
	}
}

// outOfView ends the chain at the runtime: a module CR that is absent here is not visible, which is not gone.
func (m manifest) outOfView(blockedByOthers bool) {
	if m.syncedObjects(); m.Decided() {
		return
	}
	ref := m.cr
	if ref.Name == "" {
		if len(m.Status.Synced) == 0 {
			return
		}
		ref = m.Status.Synced[0].in(m.cr.Cluster)
	}
	cause := m.Elsewhere(ref, kymaOf(m.Object))
	if blockedByOthers {
		cause.Actor, cause.Evidence = answer.User, []string{"The user's own " + ref.Kind + " objects remain in the runtime, and only they delete those"}
	}
	m.Blame(cause)
}

func unmanaged(o *object.Object) bool { return o.Annotations.Get(group+"/is-unmanaged") == "true" }

func defaultCR(c *engine.Case) []object.Key {
	if m := open(c); m.cr.Name != "" && m.deletesDefaultCR() && !unmanaged(c.Object) {
		return []object.Key{m.cr.Key()}
	}
	return nil
}

// leftInRuntime foresees that Lifecycle Manager drops every finalizer of an unmanaged module, and of any module when it
// has no way into the runtime.
func leftInRuntime(c *engine.Case) {
	if unmanaged(c.Object) {
		m := open(c)
		var left []answer.Ref
		for _, entry := range m.Status.Synced {
			left = append(left, entry.in(m.cr.Cluster))
		}
		c.Abandon(c.KeptOnPurpose("the module is unmanaged", left))
		return
	}
	name := kymaOf(c.Object)
	secrets, complete := c.List(c.Object.Peer(object.Secret, c.Object.Namespace, ""))
	key := c.Object.Peer(object.Secret, c.Object.Namespace, "kubeconfig-"+name)
	if at := slices.IndexFunc(secrets, func(o *object.Object) bool { return o.Labels.Get(kymaLabel) == name }); at >= 0 {
		key = secrets[at].Key()
	}
	if name != "" && complete && c.Lacks(key) {
		cause := c.Missing(key, "to reach the runtime")
		cause.Evidence = append(cause.Evidence, "Without a Secret labelled "+kymaLabel+"="+name+", the Manifest is finalized and the module stays in the runtime")
		c.Abandon(cause)
	}
}
