// Package said turns what a program says into a wait or a finding, whoever said it, and whether or not the object is being deleted.
package said

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// Speaker is whoever made a statement about the context's object.
type Speaker struct {
	// Controller returns the workload that wrote it, where that is the object's controller and is known.
	Controller func() *object.Object
	// Purpose says what a missing object was wanted for: "as a volume".
	Purpose string
	// Exact is set for Kubernetes itself, whose words name the kind, and count even where it cannot be read.
	Exact bool
}

// ByController is the speaker of a condition, a status or an Event.
func ByController(c *rule.Context) Speaker {
	return Speaker{Purpose: "(its controller says so)", Controller: func() (w *object.Object) {
		if c.Controller != nil {
			return c.Controller.Workload
		} else if !c.Object.Type.BuiltIn() {
			c.Aside(func(c *rule.Context) { w = c.Engine.ReconcilerOf(c).Workload })
		}
		return w
	}}
}

// ByKubernetes is the speaker of the API server's or the kubelet's own error.
func ByKubernetes(purpose string) Speaker {
	return Speaker{Purpose: purpose, Exact: true, Controller: func() *object.Object { return nil }}
}

// Follow finds what a statement names. It finds nothing where that has been fixed since.
func Follow(c *rule.Context, s health.Statement, by Speaker) (r rule.Result) {
	r.Causes = gates.Recorded(c.Reader, c.Object.Type.Cluster, s.Report)
	for i, cause := range r.Causes {
		if cause.Code == answer.AdmissionDenied && !c.Deleting(c.Object) {
			r.Causes[i].Actor = answer.User
		}
	}
	for _, gate := range s.Gates {
		if gate.Kind == report.NamespaceTerminating && c.Deleting(c.Object) {
			r.AddCause(common.CannotCreate(c, gate.Name, s.Text))
		} else if gate.Kind == report.PodSecurity {
			r.AddCause(podSecurity(c, s, gate))
		}
	}
	if s.Missing != nil {
		r.Merge(missing(c, s, by))
	}
	switch {
	case r.Decided():
	case s.Unserved != nil && !c.Deleting(c.Object):
		return Unserved(c, *s.Unserved, s.Quote)
	case s.Quota != nil:
		return overQuota(c, s)
	case s.Refusal != nil:
		return refused(c, s, by)
	case s.Call != nil && len(s.Call.Addresses) > 0 && by.Controller() != nil:
		return c.Engine.FollowCall(c, by.Controller(), *s.Call, s.At)
	}
	return r
}

// Refusal is the finding for an object that keeps the context's from creating what it needs.
func Refusal(c *rule.Context, code answer.Code, by object.Key, title, reason, quote string, fix action.Step) finding.Finding {
	return finding.Finding{
		Code: code, Object: c.Ref(by), Actor: answer.User, Confidence: answer.Certain, Title: title, Detail: "refuses the request",
		Text: func() finding.Text {
			what := "what it needs"
			if strings.Contains(quote, "persistentvolumeclaims \"") {
				what = "its claims"
			} else if workload.MakesPods(c.Object.Type.Kind) {
				what = "its Pods"
			}
			return finding.Text{Summary: fmt.Sprintf("%s cannot create %s: %s", c.Object, what, report.Summary(reason)), Evidence: []string{quote}, Next: []action.Step{fix}}
		},
	}
}

func podSecurity(c *rule.Context, s health.Statement, gate report.Gate) finding.Finding {
	o := c.Object
	return Refusal(c, answer.AdmissionDenied, o.Peer(object.Namespace, "", o.Namespace), "Pod Security of "+o.Namespace+" refuses Pods",
		fmt.Sprintf("its namespace enforces the Pod Security level %s, which forbids %s", gate.Name, gate.Detail), s.Quote,
		action.Edit(o.Key(), "Change the Pod template so that it meets that level, or run it in a namespace that allows it"))
}

func overQuota(c *rule.Context, s health.Statement) (r rule.Result) {
	key, title, fix := c.Object.Peer(fields.Quota, c.Object.Namespace, s.Quota.Name), " has too little room", "Request less, or have the quota raised; where others use it, free some of it"
	if strings.HasPrefix(s.Quota.Reason, "must specify") {
		title, fix = " demands requests or limits", "Give every container the requests and limits that the quota counts"
	}
	if _, presence := c.Get(key); key.Namespace != "" && (presence != answer.Absent || !c.Serves(key.Cluster, key.Kind)) {
		r.AddCause(Refusal(c, answer.QuotaExceeded, key, key.String()+title, key.String()+" refuses them: "+s.Quota.Reason, s.Quote,
			action.Step{Text: fix, Command: action.Kubectl(key, "describe")}))
	}
	return r
}

// refused applies where RBAC still refuses the account: the controller's own, or one that it acts as.
func refused(c *rule.Context, s health.Statement, by Speaker) (r rule.Result) {
	w, access := by.Controller(), rbac.Access{Resource: s.Refusal.Resource, Group: s.Refusal.Group, Namespace: s.Refusal.Namespace}
	if w == nil || workload.Account(w).User() != s.Refusal.User {
		return AccountRefused(c, *s.Refusal, s.Quote)
	}
	rights := rbac.Load(c.Reader, w.Type.Cluster)
	allowed := func(verb string) bool { return rights.Allows(workload.Account(w), access, verb) }
	if !allowed(s.Refusal.Verb) {
		r.AddCause(common.Forbidden(c.Reader, w, access, slices.DeleteFunc(withCompanions(*s.Refusal), allowed)...).WithFirstEvidence(s.Text))
	}
	return r
}

// withCompanions adds to a refused verb those that a client would be refused next.
func withCompanions(refusal report.Refusal) []string {
	switch {
	case refusal.Verb == "list" || refusal.Verb == "watch":
		return []string{"list", "watch"}
	case refusal.Resource == leases && slices.Contains(electing, refusal.Verb):
		return slices.Clone(electing)
	}
	return []string{refusal.Verb}
}

const leases = "leases"

var electing = []string{"get", "create", "update"}

// AccountRefused is for a request that was made for the context's object, under an account of its namespace.
func AccountRefused(c *rule.Context, refusal report.Refusal, quote string) (r rule.Result) {
	o, access := c.Object, rbac.Access{Resource: refusal.Resource, Group: refusal.Group, Namespace: refusal.Namespace}
	account := rbac.Account{Namespace: o.Namespace, Name: refusal.User[strings.LastIndex(refusal.User, ":")+1:]}
	if account.User() != refusal.User || rbac.Load(c.Reader, o.Type.Cluster).Allows(account, access, refusal.Verb) {
		return r
	}
	key := o.Peer(fields.ServiceAccount, account.Namespace, account.Name)
	step, what := common.Grant(c.Reader, key, access, withCompanions(refusal)...), refusal.Verb+" "+strings.TrimSuffix(access.Resource+"."+access.Group, ".")
	step.Text, step.OnlyIf, step.Action.Temporary = "Give "+account.String()+" that right", "it is meant to have it, and to run under that account", false
	r.AddCause(finding.Finding{
		Code: answer.AccountForbidden, Object: c.Ref(key), Discriminator: what, Confidence: answer.Certain, Title: account.String() + " may not " + what, Detail: "may not " + what,
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("The API server refuses %s: %s may not %s in %s.", o, account, what, cmp.Or(access.Namespace, "the whole cluster")),
				Evidence: []string{quote, "No role that is bound to it has such a rule"}, Next: []action.Step{step},
			}
		},
	})
	return r
}

// Recognise adds to a result what a controller's error names, and reports whether that is anything.
func Recognise(c *rule.Context, r *rule.Result, text string) bool {
	named := Follow(c, health.OfError(text, text), ByController(c))
	r.Merge(named)
	return named.Decided()
}
