package impact

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/storage"
	"github.com/holdup/holdup/model/object"
)

const claimTemplates = "spec.volumeClaimTemplates.spec.storageClassName"

var classReads = reads.All(reads.Fields(fields.StatefulSet, claimTemplates), reads.Fields(fields.Claim, "status.phase"))

// place is a kind in one namespace, or in all.
type place = object.Key

// lostPlaces returns the kinds and namespaces of what is lost, leaving out the namespaces that go.
func (a *Analysis) lostPlaces() []place {
	places := map[place]bool{}
	for _, m := range a.members {
		if m.Type.Cluster == a.cluster() && !a.goes(m.Peer(object.Namespace, "", m.Namespace)) {
			places[m.Peer(m.Type.Kind, m.Namespace, "")] = true
		}
	}
	for key := range a.emptied {
		key.Name = ""
		places[key] = true
	}
	return slices.SortedFunc(maps.Keys(places), place.Compare)
}

// userKinds are the built-in kinds that stop working without what they name. Webhooks and APIs are judged as backends.
var userKinds = []object.Kind{
	object.Pod, fields.Deployment, fields.StatefulSet, fields.DaemonSet, fields.ReplicaSet, fields.Job, fields.CronJob, fields.Autoscaler, fields.Ingress, fields.Claim,
	fields.ServiceAccount,
}

// distantUsers are, for a kind, the built-in kinds that can name it from outside its namespace.
var distantUsers = map[object.Kind][]object.Kind{
	object.Secret:  {fields.Volume, fields.StorageClass, fields.SnapshotClass},
	object.Service: {object.Service},
}

// findLostReferences looks for built-in objects that name something which goes. It fetches only the bodies of kinds
// that can name it, and only where they can.
func (a *Analysis) findLostReferences() {
	searched := map[place]bool{}
	search := func(kind object.Kind, namespace string) {
		within := place{Cluster: a.cluster(), Kind: kind, Namespace: namespace}
		// A dump may lack a kind that every cluster has, and that is a gap.
		if searched[within] || !a.reader.Serves(within.Cluster, kind) && (a.reader.Origin() == object.Live || !kind.BuiltIn()) {
			return
		}
		searched[within] = true
		all, _ := a.reader.List(within)
		users := a.reader.WithBodies(slices.DeleteFunc(slices.Clone(all), func(o *object.Object) bool { return !a.speaksForItself(o, namespace) }))
		if len(users) > 0 {
			a.reader.Keeps(declaredBy[kind], users[0])
		}
		for _, user := range users {
			a.checkReferences(user)
		}
	}
	for _, lost := range a.lostPlaces() {
		for _, kind := range userKinds {
			if mayName(kind, lost) {
				search(kind, lost.Namespace)
			}
		}
	}
	for _, m := range a.members {
		if m.Type.Cluster == a.cluster() {
			for _, kind := range distantUsers[m.Type.Kind] {
				search(kind, "")
			}
		}
	}
}

// declaredBy holds the fields in which each kind of user names a Secret, a ConfigMap or a Service.
var declaredBy = func() map[object.Kind]reads.Set {
	declared := map[object.Kind]reads.Set{}
	for _, kind := range slices.Concat(userKinds, distantUsers[object.Secret], distantUsers[object.Service]) {
		declared[kind] = reads.All(relation.ReadsBetween(kind, object.Secret), relation.ReadsBetween(kind, fields.ConfigMap), relation.ReadsBetween(kind, object.Service))
	}
	return declared
}()

func mayName(user object.Kind, lost place) bool {
	switch user {
	case fields.Autoscaler: // its reference may state any kind
		return lost.Namespace != "" && (!lost.BuiltIn() || workload.HasPods(lost.Kind))
	case fields.Claim:
		return slices.Contains([]object.Kind{fields.StorageClass, fields.Volume, fields.Snapshot, fields.Claim}, lost.Kind)
	}
	return user == fields.StatefulSet && lost.Kind == fields.StorageClass || len(relation.ReadsBetween(user, lost.Kind)) > 0
}

// speaksForItself leaves out what goes, and what its workload's template stands for. Within one namespace Pods are
// read too, since they name the claims of a StatefulSet and what a webhook has added.
func (a *Analysis) speaksForItself(o *object.Object, namespace string) bool {
	madeByWorkload := slices.ContainsFunc(o.Owners, func(owner object.Owner) bool { return workload.MakesPods(owner.Kind) })
	return !a.goes(o.Key()) && o.Deletion == nil && (!madeByWorkload || o.Type.Kind == fields.Claim || o.Type.Kind == object.Pod && namespace != "")
}

func finished(o *object.Object) bool {
	if o.Type.Kind == object.Pod {
		return workload.Finished(o)
	}
	return o.Type.Kind == fields.Job && (fields.Condition(o, "Complete").Status == "True" || fields.Condition(o, "Failed").Status == "True")
}

func (a *Analysis) checkReferences(user *object.Object) {
	if finished(user) {
		return
	}
	references := relation.References(a.reader, user)
	if user.Type.Kind == fields.StatefulSet {
		fields.Each(fields.Get(user, "spec"), strings.TrimPrefix(claimTemplates, "spec."), func(class gjson.Result) {
			references = append(references, relation.Reference{From: user, To: user.Peer(fields.StorageClass, "", class.Str), Field: claimTemplates})
		})
	}
	for _, reference := range references {
		if !a.goes(reference.To) && !a.emptied[reference.To] {
			continue
		}
		owner := user
		if user.Type.Kind != fields.Claim {
			owner = workload.Top(a.reader, user)
		}
		pulls := strings.Contains(reference.Field, "imagePullSecrets")
		switch {
		case user.Type.Kind == fields.Claim && reference.To.Kind != fields.Volume && storage.Bound(user):
			a.note(user, "is bound, and keeps working without "+reference.To.String())
		case user.Type.Kind == fields.Volume && reference.To.Kind != object.Secret: // the rules of storage judge its claim and its class
		case reference.Field == "spec.serviceName":
			if a.goes(reference.To) {
				a.lose(a.after.Context(owner), reference, answer.Likely, "Its Pods would lose the DNS names by which they find each other.")
			}
		case reference.Optional && !pulls:
			a.note(owner, "names "+reference.To.String()+" as optional, and would run without it")
		case pulls:
			a.lose(a.after.Context(owner), reference, answer.Likely, "Images could no longer be pulled, unless they are public or the Node has credentials.")
		default:
			a.lose(a.after.Context(owner), reference, answer.Certain, consequenceFor(user.Type.Kind, reference.To.Kind))
		}
	}
}

func consequenceFor(user, lost object.Kind) string {
	switch {
	case user == fields.Ingress && lost == object.Service:
		return "Requests routed to it would fail."
	case user == object.Service:
		return "Its name would no longer resolve."
	case user == fields.Volume:
		return "It would stay mounted where it is, but no new Pod could mount it."
	case user == fields.StorageClass, user == fields.SnapshotClass:
		return "Its driver would lack the credentials to create, delete or attach what is of this class."
	case user == fields.Ingress, user == fields.Autoscaler, user == fields.Claim:
		return ""
	case lost == fields.ServiceAccount:
		return "The tokens of its running Pods would stop working, and no new Pod could be created."
	case lost == fields.StorageClass:
		return "A new replica would get no volume."
	}
	return "Its Pods would keep running, but no new one could start."
}

// remade returns who creates an object again, if that is known.
func (a *Analysis) remade(key object.Key) string {
	if a.goes(object.Key{Cluster: key.Cluster, Kind: object.Namespace, Name: key.Namespace}) {
		return ""
	}
	if key.InEveryNamespace() {
		return "Kubernetes"
	}
	for _, maker := range a.now.Context(nil).Engine.Relations().MakersOf(a.reader, key) {
		if !a.goes(maker.Key()) {
			return maker.String()
		}
	}
	return ""
}

// lose records that the context's object loses what a reference names.
func (a *Analysis) lose(c *rule.Context, reference relation.Reference, confidence answer.Confidence, consequence string) {
	key, user := reference.To, c.Object
	if a.emptied[key] {
		service, _ := c.Get(key)
		a.add(c, answer.WouldBreak, noEndpoints(service, nil))
		return
	}
	if maker := a.remade(key); maker != "" {
		a.note(user, "needs "+key.String()+", which "+maker+" creates again")
		return
	}
	var evidence []string
	if reference.Field != "" {
		evidence = []string{reference.From.String() + " names it in " + reference.Field}
	}
	if lost := a.byKey[key].Object; a.replaced(lost) {
		confidence, evidence = confidence.AtMost(answer.Likely), append(evidence, "It has an owner that stays, and that may create it again")
	}
	a.add(c, answer.WouldBreak, finding.Finding{
		Code: answer.PrerequisiteMissing, Object: c.Ref(key), Actor: answer.User, Confidence: confidence, Title: "Loses " + key.String(), Detail: "would be deleted",
		Text: func() finding.Text {
			return finding.Text{
				Summary: strings.TrimSpace(fmt.Sprintf("%s needs %s, which would be deleted. %s", user, key, consequence)), Evidence: evidence,
				Next: []action.Step{{Text: "Change what names " + key.String() + ", so that it no longer needs it", Command: action.Kubectl(user.Key(), "describe")}},
			}
		},
	})
}

// findLostParameters looks for policy bindings that deny every request once their parameter is gone.
func (a *Analysis) findLostParameters() {
	if !a.reader.Serves(a.cluster(), fields.PolicyBinding) {
		return
	}
	for _, o := range a.staying(fields.PolicyBinding) {
		c, binding := a.after.Context(o), object.As[admissionv1.ValidatingAdmissionPolicyBinding](o).Spec
		ref := binding.ParamRef
		if ref == nil || ref.Name == "" || !slices.Contains(binding.ValidationActions, admissionv1.Deny) {
			continue
		}
		policy, _ := c.GetFull(o.Peer(fields.Policy, "", binding.PolicyName))
		if policy == nil || a.goes(policy.Key()) {
			continue
		}
		kind := object.KindOf(fields.Text(policy, "spec.paramKind.apiVersion"), fields.Text(policy, "spec.paramKind.kind"))
		consequence := "The policy would deny every request that it matches."
		if fields.Text(o, "spec.paramRef.parameterNotFoundAction") == string(admissionv1.AllowAction) || fields.Text(policy, "spec.failurePolicy") == string(admissionv1.Ignore) {
			consequence = "Every request that the policy matches would pass unchecked."
		}
		if key := c.Scoped(o.Peer(kind, ref.Namespace, ref.Name)); a.goes(key) {
			a.lose(c, relation.Reference{From: o, To: key, Field: "spec.paramRef"}, answer.Certain, consequence)
		}
	}
}
