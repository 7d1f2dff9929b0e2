package impact

import (
	"fmt"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

var (
	controllerKinds = []object.Kind{fields.Deployment, fields.StatefulSet, fields.DaemonSet}
	rightsKinds     = []object.Kind{fields.Role, fields.RoleBinding, fields.ClusterRole, fields.ClusterRoleBinding}
)

// findLostControllers looks for objects whose controller goes, or loses its rights over them.
func (a *Analysis) findLostControllers() {
	if !a.takesPossibleController() {
		return
	}
	a.reader.EnsureAllKinds(a.cluster(), "")
	a.unserved = map[*object.Type]bool{}
	var controlled []*object.Object
	for o := range a.reader.Store().All(a.cluster()) {
		if (len(o.Finalizers) > 0 || !o.Type.BuiltIn()) && !a.goes(o.Key()) {
			controlled = append(controlled, o)
		}
	}
	for _, o := range store.Ordered(slices.Values(controlled)) {
		a.checkControllers(o)
	}
	a.checkServers(fields.Ingress, "ingresses", rbac.WritesStatus)
	// The controller of a kind that only holds settings just reads it.
	for _, t := range a.reader.Types(a.cluster()) {
		if !t.BuiltIn() && a.unserved[t] {
			a.checkServers(t.Kind, t.Resource, rbac.MayRead)
		}
	}
}

// checkServers goes by a right over a kind whose objects show no controller.
func (a *Analysis) checkServers(kind object.Kind, resource string, right rbac.Claim) {
	policy, homes := rbac.Load(a.reader, a.cluster()), map[string]bool{}
	serves := func(account rbac.Account) bool {
		return policy.ClaimOn(account, func(group string) bool { return group == kind.Group }, resource) >= right
	}
	for _, account := range policy.Accounts() {
		homes[account.Namespace] = homes[account.Namespace] || serves(account)
	}
	all, _ := workload.List(a.reader, a.cluster(), "")
	all = a.reader.WithBodies(slices.DeleteFunc(all, func(w *object.Object) bool { return !homes[w.Namespace] }))
	all = slices.DeleteFunc(all, func(w *object.Object) bool { return !serves(workload.Account(w)) })
	leaving := slices.DeleteFunc(slices.Clone(all), func(w *object.Object) bool { return !a.goes(w.Key()) })
	if len(leaving) == 0 {
		return
	}
	found := &controller.Result{Controller: answer.Controller{
		Confidence: answer.Likely, Evidence: []string{"Every workload that has the rights to serve " + resource + " goes: " + fields.Some(leaving, 3)},
	}}
	served, _ := a.reader.List(object.Key{Cluster: a.cluster(), Kind: kind})
	for _, o := range served {
		switch c := a.after.Context(o); {
		case a.goes(o.Key()) || a.byObject[o] != nil:
		case len(leaving) == len(all):
			a.add(c, answer.WouldBreak, lostController(c, "", leaving[0], found))
		default:
			a.note(o, "may be served by "+leaving[0].String()+", which goes; another that may serve it stays")
		}
	}
}

// takesPossibleController spares a list of the whole cluster where no rights go, and no workload or account that has any.
func (a *Analysis) takesPossibleController() bool {
	if a.takesAny(rightsKinds...) {
		return true
	}
	if !a.takesAny(controllerKinds...) && !a.takesAny(fields.ServiceAccount) {
		return false
	}
	policy := rbac.Load(a.reader, a.cluster())
	bound := map[rbac.Account]bool{}
	for _, account := range policy.Accounts() {
		bound[account] = true
	}
	return !policy.Complete || a.reader.Origin() != object.Live || slices.ContainsFunc(a.members, func(m *member) bool {
		if m.Type.Kind == fields.ServiceAccount {
			return bound[rbac.Account{Namespace: m.Namespace, Name: m.Name}]
		}
		return slices.Contains(controllerKinds, m.Type.Kind) && a.reader.EnsureBody(m.Object) != answer.Pending && bound[workload.Account(m.Object)]
	})
}

func (a *Analysis) checkControllers(o *object.Object) {
	now, after := a.now.Context(o), a.after.Context(o)
	identified := false
	for _, f := range o.Finalizers {
		if a.now.Entry(f.Name, o.Type).Runs == catalog.ControllerManager {
			continue
		}
		if a.now.FindsByBody(f.Name, o.Type) {
			after.EnsureBody(o)
		}
		before := now.Engine.ControllerOf(now, f)
		identified = identified || controller.OwnsKind(f.Name, o.Type.Kind)
		a.compare(now, after, f.Name, before, after.Engine.ControllerOf(after, f))
	}
	if !o.Type.BuiltIn() && !identified {
		before := now.Engine.ReconcilerOf(now)
		a.unserved[o.Type] = a.unserved[o.Type] || before.Workload == nil
		a.compare(now, after, "", before, after.Engine.ReconcilerOf(after))
	}
	a.reader.AddGaps(after.Gaps)
}

// compare records a break where the controller of a finalizer, or of the kind, is worse off after the request.
func (a *Analysis) compare(now, after *rule.Context, finalizer string, before, left *controller.Result) {
	switch w := before.Workload; {
	case left.Leaving && a.goes(left.Leaves.Key()):
		a.abandoned[after.Object] = a.abandoned[after.Object] || finalizer == "" || controller.OwnsKind(finalizer, after.Object.Type.Kind)
		a.add(after, answer.WouldBreak, lostController(after, finalizer, left.Leaves, before))
	case w == nil || a.goes(w.Key()):
	case a.goes(accountOf(w)) && a.remade(accountOf(w)) == "":
		a.add(after, answer.WouldBreak, lostRights(after.Object, w, "read", "Its account goes, and its token stops working with that"))
	case a.takesAny(rightsKinds...):
		o, account := after.Object, workload.Account(w)
		access := rbac.Access{Group: o.Type.Group, Resource: o.Type.Resource, Namespace: o.Namespace, Name: o.Name}
		for _, verbs := range [][]string{{"list"}, {"update", "patch"}} {
			if rbac.Load(now.Reader, a.cluster()).Allows(account, access, verbs...) && !rbac.Load(after.Reader, a.cluster()).Allows(account, access, verbs...) {
				a.add(after, answer.WouldBreak, lostRights(o, w, verbs[0], fmt.Sprintf("Every role that lets %s %s %s, or its binding, goes", account, verbs[0], o.Type.Resource)))
				return
			}
		}
	}
}

func accountOf(w *object.Object) object.Key {
	return w.Peer(fields.ServiceAccount, w.Namespace, workload.Account(w).Name)
}

func lostController(c *rule.Context, finalizer string, w *object.Object, before *controller.Result) finding.Finding {
	o, who := c.Object, w.String()
	steps := []action.Step{{Text: "Keep the controller, or install another before it goes", OnlyIf: "this object is still needed"}}
	if !o.Type.BuiltIn() {
		steps = slices.Insert(steps, 0, common.DeleteFirst(c))
	}
	return finding.Finding{
		Code: answer.ControllerMissing, Object: c.Self(), Discriminator: who, Confidence: before.Confidence.AtMost(answer.Likely),
		Title: "Loses its controller: " + who, Detail: "loses its controller",
		Text: func() finding.Text {
			summary := fmt.Sprintf("%s would lose its controller, %s. Nothing would reconcile it", o, who)
			if finalizer != "" {
				summary += ", and deleting it later would hang on the finalizer " + finalizer
			}
			return finding.Text{Summary: summary + ".", Evidence: before.Evidence, Next: steps}
		},
	}
}
