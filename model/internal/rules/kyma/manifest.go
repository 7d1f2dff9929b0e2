package kyma

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/internal/text/report"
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
	*rule.Context
	*rule.Result
	*manifestBody
	// cr is the default module CR, if the module has one.
	cr answer.Ref
	// targeted is set where the user named the runtime, so that what is absent there is gone.
	targeted bool
}

// open reads the Manifest. What its methods find goes into r.
func open(c *rule.Context, r *rule.Result) manifest {
	m := manifest{Context: c, Result: r, manifestBody: object.As[manifestBody](c.Object)}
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
	return m.GetFull(m.cr.Key())
}

func (m manifest) deletesDefaultCR() bool { return m.Spec.CustomResourcePolicy != "Ignore" }

// module walks the steps of a Manifest's deletion, from the top as each pass does.
func module(c *rule.Context) (r rule.Result) {
	m := open(c, &r)
	operation := m.Status.LastOperation.Operation
	if operation != "" {
		r.Note("The Manifest is in state %s: %s", m.Status.State, operation)
	}
	if unmanaged(c.Object) {
		r.Note("The module is unmanaged, so Lifecycle Manager should drop every finalizer and leave its objects")
		return r
	}
	r.WaitsFor = "its module CR"
	cr, presence := m.defaultCR()
	blockedByOthers := strings.EqualFold(operation, "waiting for module crs deletion")
	// With no sign that this cluster is the runtime, its CRs of that kind may be anyone's.
	if m.targeted || blockedByOthers || cr != nil && !m.deletesDefaultCR() {
		m.otherCRs()
	}
	switch {
	case c.Object.Deletion != nil && inWarning(cr):
		r.AddCause(m.asks(answer.RefTo(cr), cr.String()+" has status.state Warning"))
	case r.Decided():
	case m.Status.State == "Error" && c.Object.Deletion != nil:
		r.AddCause(common.Failing(c, health.Statement{Report: report.OfError(operation), Quote: "Lifecycle Manager cannot go on", AboutDeletion: true}))
	case cr != nil:
		gates.AwaitRemoval(c, &r, cr, "its module CR")
	case c.Object.Deletion == nil || presence == answer.Pending:
	case m.targeted && presence == answer.Absent:
		m.syncedObjects()
	case carriesWarning(c.Object):
		r.AddCause(m.asks(m.cr, "The Manifest's own condition says: "+warningMessage))
	default:
		m.notVisible(blockedByOthers)
	}
	return r
}

func (m manifest) asks(cr answer.Ref, evidence string) finding.Finding {
	o, _ := m.Fork().Get(cr.Key())
	cause := common.AsksUser(cr, evidence).Amend(func(text *finding.Text) {
		if o != nil {
			for _, condition := range fields.Conditions(o) {
				text.Evidence = append(text.Evidence, fields.Describe(condition))
			}
		} else if !m.targeted { // a command for this cluster would look in the wrong one
			text.Next = []action.Step{{Text: text.Next[0].Text + ", in the runtime cluster"}, common.TargetStep(m.Object, cr, kymaOf(m.Object))}
		}
	})
	cause.Title = warningMessage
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
			m.WaitFor(o, "every CR of its module")
		default:
			m.AddCause(finding.Finding{
				Code: answer.UserActionRequired, Object: answer.RefTo(o), Confidence: answer.Certain,
				Title: "The user's module CRs remain", Detail: "is the user's to delete",
				Text: func() finding.Text {
					return finding.Text{
						Summary:  fmt.Sprintf("The module is not removed while %s exists, and only its owner deletes it.", o),
						Evidence: []string{"Lifecycle Manager waits for every " + o.Type.Name + ", and deletes none but the default one"},
						Next: []action.Step{{
							Text: "Have its owner delete it", OnlyIf: "they no longer need the module", Affects: o.String() + " is deleted, and the module's operator removes what it stands for",
							Action: action.Delete(answer.RefTo(o)), Undo: "none, except to create it again",
						}},
					}
				},
			})
		}
	}
}

// syncedObjects is the last step, the pruning of what was applied to the runtime.
func (m manifest) syncedObjects() {
	for _, entry := range m.Status.Synced {
		o, _ := m.Get(entry.in(m.cr.Cluster).Key())
		if o == nil || o.Deletion == nil {
			continue
		}
		if m.targeted || m.marked(o) {
			m.WaitFor(o, "the module's objects")
		}
	}
}

// marked reports whether an object says that this Manifest applied it.
func (m manifest) marked(o *object.Object) bool {
	owner := m.Object.Namespace + "/" + m.Object.Name
	return o.Annotations.Get(group+"/owned-by") == owner || o.Annotations.Get("deprecated-"+group+"/owned-by") == owner
}

// notVisible ends the chain at the runtime: a module CR that is absent here is not visible, which is not gone.
func (m manifest) notVisible(blockedByOthers bool) {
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
	cause := common.OtherCluster(m.Context, ref, kymaOf(m.Object))
	if blockedByOthers {
		cause = cause.WithEvidence("The user's own " + ref.Kind + " objects remain in the runtime, and only they delete those")
		cause.Actor = answer.User
	}
	m.AddCause(cause)
}

func unmanaged(o *object.Object) bool { return o.Annotations.Get(group+"/is-unmanaged") == "true" }

// leftInRuntime foresees that Lifecycle Manager drops every finalizer of an unmanaged module, and of any module when it
// has no way into the runtime.
func leftInRuntime(c *rule.Context) (r rule.Result) {
	if unmanaged(c.Object) {
		m := open(c, &r)
		var left []answer.Ref
		for _, entry := range m.Status.Synced {
			left = append(left, entry.in(m.cr.Cluster))
		}
		r.Orphan(common.KeptOnPurpose(c, "the module is unmanaged", left))
		return r
	}
	name := kymaOf(c.Object)
	secrets, complete := c.List(c.Object.Peer(object.Secret, c.Object.Namespace, ""))
	key := c.Object.Peer(object.Secret, c.Object.Namespace, "kubeconfig-"+name)
	if at := slices.IndexFunc(secrets, func(o *object.Object) bool { return o.Labels.Get(kymaLabel) == name }); at >= 0 {
		key = secrets[at].Key()
	}
	if name != "" && complete && common.Lacks(c, key) {
		r.Orphan(common.Missing(c, key, "to reach the runtime").WithEvidence(
			"Without a Secret labelled " + kymaLabel + "=" + name + ", the Manifest is finalized and the module stays in the runtime"))
	}
	return r
}
