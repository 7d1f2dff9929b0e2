// Package anew says what would fail if it started anew. It applies only to a cluster as it would be after a request,
// where running Pods no longer hide that something which they need has gone.
package anew

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

const claimTemplates = "spec.volumeClaimTemplates.spec.storageClassName"

// System has the one rule.
var System = rule.System{
	Reads: reads.All(reads.Fields(fields.StatefulSet, claimTemplates), reads.Fields(fields.Claim, "status.phase")),
	Live:  []rule.Live{{Find: users, Applies: func(*object.Object) bool { return true }, Check: Check}},
}

// userKinds are the built-in kinds that stop working without what they name.
var userKinds = []object.Kind{
	object.Pod, fields.Deployment, fields.StatefulSet, fields.DaemonSet, fields.ReplicaSet, fields.Job, fields.CronJob, fields.Autoscaler, fields.Ingress, fields.Claim, fields.ServiceAccount,
}

// classKinds are the cluster-scoped kinds that objects of any namespace name.
var classKinds = []object.Kind{fields.StorageClass, fields.PriorityClass, fields.RuntimeClass, fields.IngressClass, fields.AttributesClass, fields.Volume}

// users lists what could name something that was removed.
func users(r *query.Reader, namespace string) (found []*object.Object) {
	s := r.Store()
	if !r.Hypothetical() {
		return nil
	}
	everywhere := slices.ContainsFunc(classKinds, s.Lost)
	add := func(kind object.Kind, matters func(*object.Object) bool) {
		if r.Serves("", kind) || kind.BuiltIn() && r.Origin() != object.Live {
			all, _ := r.List(object.Key{Kind: kind, Namespace: namespace})
			found = append(found, r.WithBodies(slices.DeleteFunc(slices.Clone(all), func(o *object.Object) bool { return !matters(o) }))...)
		}
	}
	for _, kind := range userKinds {
		add(kind, func(o *object.Object) bool {
			return (everywhere || s.LostIn(o.Namespace)) && (kind != fields.ServiceAccount || s.Lost(object.Secret)) && (kind == fields.Claim || workload.Top(r, o) == o)
		})
	}
	for _, t := range r.Types("") {
		if !t.BuiltIn() || t.Kind == fields.PolicyBinding || s.Lost(object.Secret) && (t.Kind == fields.Volume || t.Kind == fields.StorageClass) {
			add(t.Kind, func(*object.Object) bool { return true })
		}
	}
	return found
}

// Finished reports whether a Pod or a Job will not start again.
func Finished(o *object.Object) bool {
	if o.Type.Kind == object.Pod {
		return workload.Finished(o)
	}
	return o.Type.Kind == fields.Job && (fields.Condition(o, "Complete").Status == "True" || fields.Condition(o, "Failed").Status == "True")
}

type checkKey struct{ of *object.Object }

// Check finds what an object needs, and that was removed or does not work.
func Check(c *rule.Context) rule.Result {
	if !c.Hypothetical() {
		return rule.Result{}
	}
	return query.Memo(c.Reader, checkKey{c.Object}, func(reader *query.Reader) (r rule.Result) {
		c := &rule.Context{Reader: reader, Engine: c.Engine, Object: c.Object}
		if c.EnsureBody(c.Object) != answer.Found || Finished(c.Object) {
			return r
		}
		for _, reference := range needed(c) {
			if key := c.Scoped(reference.To); c.Removed(key) {
				r.AddCause(lost(c, key, reference))
			} else if service := c.Store().Get(key); service != nil && key.Kind == object.Service && !reference.Optional && c.Engine.HasReason(c, service) {
				r.WaitFor(service, "its Service")
			}
		}
		return r
	})
}

// Stops reports whether no new Pod of a workload could start.
func Stops(c *rule.Context, w *object.Object) bool {
	return c.Hypothetical() && slices.ContainsFunc(Check(c.About(w)).Causes, func(f finding.Finding) bool { return f.Object.Key().Kind != object.Service })
}

func needed(c *rule.Context) (references []relation.Reference) {
	o := c.Object
	if !o.Type.BuiltIn() && o.Type.Kind != fields.SnapshotClass {
		for _, key := range c.Engine.Needs(c) {
			references = append(references, relation.Reference{From: o, To: key})
		}
		return references
	}
	switch references = relation.References(c.Reader, o); o.Type.Kind {
	case fields.PolicyBinding:
		return parameterOf(c)
	case fields.MutatingWebhooks, fields.ValidatingWebhooks, object.APIService, object.CRD, fields.VolumeAttachment: // these have causes of their own
		return nil
	case fields.StatefulSet:
		fields.Each(fields.Get(o, "spec"), strings.TrimPrefix(claimTemplates, "spec."), func(class gjson.Result) {
			references = append(references, relation.Reference{From: o, To: o.Peer(fields.StorageClass, "", class.Str), Field: claimTemplates})
		})
	}
	// Only Pods name the claims of a StatefulSet, and what a webhook has added.
	if workload.HasPods(o.Type.Kind) && c.Store().LostIn(o.Namespace) {
		for _, pod := range slices.DeleteFunc(c.WithBodies(workload.Owned(c.Reader, o)), workload.Finished) {
			references = append(references, relation.References(c.Reader, pod)...)
		}
	}
	return slices.DeleteFunc(references, func(reference relation.Reference) bool {
		bound := o.Type.Kind == fields.Claim && reference.To.Kind != fields.Volume && fields.Text(o, "status.phase") == string(corev1.ClaimBound)
		return bound || o.Type.Kind == fields.Volume && reference.To.Kind != object.Secret ||
			reference.Optional && reference.Field != "spec.serviceName" && !strings.Contains(reference.Field, "imagePullSecrets")
	})
}

// parameterOf returns the object without which a binding's policy cannot be evaluated.
func parameterOf(c *rule.Context) []relation.Reference {
	o, binding := c.Object, object.As[admissionv1.ValidatingAdmissionPolicyBinding](c.Object).Spec
	ref := binding.ParamRef
	if ref == nil || ref.Name == "" || !slices.Contains(binding.ValidationActions, admissionv1.Deny) {
		return nil
	}
	policy, _ := c.GetFull(o.Peer(fields.Policy, "", binding.PolicyName))
	if policy == nil {
		return nil
	}
	kind := object.KindOf(fields.Text(policy, "spec.paramKind.apiVersion"), fields.Text(policy, "spec.paramKind.kind"))
	return []relation.Reference{{From: o, To: o.Peer(kind, ref.Namespace, ref.Name), Field: "spec.paramRef"}}
}

func lost(c *rule.Context, key object.Key, reference relation.Reference) finding.Finding {
	cause := common.Missing(c, key, "")
	if reference.Optional || reference.Field == "" {
		cause.Confidence = answer.Likely
	}
	if removed, _ := c.Store().Removed(key); removed != nil && len(relation.Owners(c.Reader, removed)) > 0 {
		cause = cause.AtMost(answer.Likely).WithEvidence("It has an owner that stays, and that may create it again")
	}
	return cause.Amend(func(text *finding.Text) {
		text.Summary = strings.TrimSpace(text.Summary + " " + consequence(reference))
		if reference.Field != "" {
			text.Evidence[0] = reference.From.String() + " names it in " + reference.Field
		}
	})
}

func consequence(reference relation.Reference) string {
	switch user, lost := reference.From.Type.Kind, reference.To.Kind; {
	case reference.Field == "spec.serviceName":
		return "Its Pods would lose the DNS names by which they find each other."
	case strings.Contains(reference.Field, "imagePullSecrets"):
		return "Images could no longer be pulled, unless they are public or the Node has credentials."
	case user == fields.PolicyBinding && fields.Text(reference.From, "spec.paramRef.parameterNotFoundAction") == string(admissionv1.AllowAction):
		return "Every request that the policy matches would pass unchecked."
	case user == fields.PolicyBinding:
		return "The policy would deny every request that it matches, or with failurePolicy Ignore check none."
	case user == fields.Ingress && lost == object.Service:
		return "Requests routed to it would fail."
	case user == object.Service:
		return "Its name would no longer resolve."
	case user == fields.Volume:
		return "It would stay mounted where it is, but no new Pod could mount it."
	case user == fields.StorageClass, user == fields.SnapshotClass:
		return "Its driver would lack the credentials to create, delete or attach what is of this class."
	case user != object.Pod && !workload.MakesPods(user):
		return ""
	case lost == fields.ServiceAccount:
		return "The tokens of its running Pods would stop working, and no new Pod could be created."
	case lost == fields.StorageClass:
		return "A new replica would get no volume."
	}
	return "Its Pods would keep running, but no new one could start."
}
