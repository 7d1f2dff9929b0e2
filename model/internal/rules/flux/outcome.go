package flux

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

// ending is how the controller's finalizer ends.
type ending int

const (
	cleansUp ending = iota
	// idle has nothing to clean up, skips leaves everything behind, and hangs keeps the finalizer and retries.
	idle
	skips
	hangs
)

type outcome struct {
	ending ending
	cause  finding.Finding
}

// outcome runs the decision table of the owner's kind. The first row that matches wins.
func (o owner) outcome() outcome {
	switch {
	case o.installedNothing():
		return outcome{ending: idle}
	case o.Spec.Suspend:
		return outcome{skips, o.suspended()}
	case o.Object.Type.Kind == kustomization:
		return o.kustomizeTable()
	case o.earlyHelm():
		return o.earlyHelmTable()
	}
	return o.helmTable()
}

func (o owner) installedNothing() bool {
	if o.Object.Type.Kind == kustomization {
		return len(o.Status.Inventory.Entries) == 0
	}
	if o.Spec.Suspend && o.Status.HelmChart != "" { // the chart stays too
		return false
	}
	return o.release().Status == "uninstalled" || o.Status.StorageNamespace == "" && !o.earlyHelm()
}

// earlyHelm reports whether helm-controller is older than 0.37. Where its image does not tell, the status does.
func (o owner) earlyHelm() bool {
	if o.version().Known() {
		return o.before(0, 37)
	}
	return o.Status.LastReleaseRevision > 0 && o.Status.StorageNamespace == ""
}

// before reports whether the controller is known to be older than a version.
func (o owner) before(major, minor uint) bool {
	return o.version().Known() && !o.version().AtLeast(major, minor)
}

func (o owner) version() workload.Release {
	if o.controller == nil {
		return workload.Release{}
	}
	return workload.Version(o.controller)
}

func (o owner) helmTable() outcome {
	const silently = "helm-controller then skips the uninstall with one log line, and no event"
	if cause, lost := o.lostKubeconfig(silently); lost {
		return outcome{skips, cause}
	}
	if o.Spec.KubeConfig == nil {
		if cause, refused := o.lookupRefused("helm-controller then keeps the finalizer, and reports UninstallFailed"); refused {
			return outcome{hangs, cause}
		}
		if cause, lost := o.lostAccount(silently); lost {
			return outcome{skips, cause}
		}
	}
	if len(o.Status.History) == 0 {
		return outcome{ending: idle}
	}
	if cause, lost := o.lostStorage(); lost {
		return outcome{skips, cause}
	}
	return o.unlessForbidden()
}

// earlyHelmTable is helm-controller before 0.37, which hangs on a lost kubeconfig and looks for the account locally.
func (o owner) earlyHelmTable() outcome {
	if !o.before(0, 31) {
		if cause, lost := o.unusableAccount("This helm-controller then skips the uninstall, with a Warning event"); lost {
			return outcome{skips, cause}
		}
	} else if cause, lost := o.lostAccount("This helm-controller does not check for it, and keeps failing to uninstall"); lost && o.Spec.KubeConfig == nil {
		return outcome{hangs, cause}
	}
	if cause, lost := o.lostKubeconfig("This helm-controller then keeps the finalizer, and only logs the error"); lost {
		return outcome{hangs, cause}
	}
	return o.unlessForbidden()
}

func (o owner) kustomizeTable() outcome {
	if intent := o.intent(); intent != "" {
		return outcome{skips, common.KeptOnPurpose(o.Context, intent, nil)}
	}
	if cause, lost := o.unusableAccount(`kustomize-controller then skips the prune, with the Warning event "unable to prune objects"`); lost {
		return outcome{skips, cause}
	}
	if cause, lost := o.lostKubeconfig("kustomize-controller then keeps the finalizer and only logs the error; the object stays Ready"); lost {
		if o.before(0, 20) {
			return outcome{skips, cause}
		}
		return outcome{hangs, cause}
	}
	return o.unlessForbidden()
}

// intent says why a Kustomization is meant to leave its objects. deletionPolicy counts from version 1.5.
func (o owner) intent() string {
	policy := o.Spec.DeletionPolicy
	if o.before(1, 5) {
		policy = ""
	}
	switch {
	case o.Object.Type.Kind != kustomization:
	case policy == "Orphan":
		return "spec.deletionPolicy is Orphan"
	case !o.Spec.Prune && policy != "Delete" && policy != "WaitForTermination":
		return "spec.prune is false"
	}
	return ""
}

func (o owner) suspended() finding.Finding {
	return common.Paused(o.Context, "field spec.suspend", o.Object, func() action.Step {
		return action.Step{
			Text: "Resume it before you delete it", OnlyIf: "its objects are meant to go too",
			Affects: "it is reconciled again, and its deletion then takes all that it applied", Action: action.SetField(o.Object, "spec.suspend", false),
		}
	}).Amend(func(text *finding.Text) {
		text.Summary = o.Object.String() + " is suspended, so its controller drops the finalizer without any cleanup, event or log line."
	})
}

func (o owner) account() (key object.Key, origin string) {
	name, origin := o.Spec.ServiceAccountName, "spec.serviceAccountName"
	if name == "" && o.controller != nil {
		name, _ = workload.Flag(o.controller, "--default-service-account")
		origin = "the controller's --default-service-account"
	}
	return o.Object.Peer(fields.ServiceAccount, o.Object.Namespace, name), origin
}

// lacks also holds of something that was made anew only after the owner had gone.
func (o owner) lacks(key object.Key) bool {
	found, _ := o.Get(key)
	tombstone, gone := tombstoneOf(o.Reader, o.Object.Key())
	return common.Lacks(o.Context, key) || found != nil && gone && tombstone.Last == o.Object && found.Created.After(tombstone.At)
}

func (o owner) lostAccount(consequence string) (finding.Finding, bool) {
	key, origin := o.account()
	if key.Name == "" || !o.lacks(key) {
		return finding.Finding{}, false
	}
	cause := common.Missing(o.Context, key, "to act as")
	where := "The account comes from " + origin + ", and is looked up in this cluster"
	if o.Spec.KubeConfig != nil {
		where += ", although spec.kubeConfig points to another"
	}
	if cause = cause.WithEvidence(where, consequence); !o.WouldDelete(key) && !o.NamespaceTerminating(key) {
		cause = cause.Amend(func(text *finding.Text) {
			step := &text.Next[0]
			step.Text, step.OnlyIf, step.Action = "Create the account again", "its RoleBindings are still there, or are restored too", action.CreateEmpty(key)
		})
	}
	return cause, true
}

func (o owner) lookupRefused(consequence string) (finding.Finding, bool) {
	key, _ := o.account()
	if key.Name == "" || o.controller == nil {
		return finding.Finding{}, false
	}
	access := rbac.Access{Resource: "serviceaccounts", Namespace: key.Namespace, Name: key.Name}
	if policy := rbac.Load(o.Reader, key.Cluster); !policy.Complete || policy.Allows(workload.Account(o.controller), access, "get", "list") {
		return finding.Finding{}, false
	}
	cause := common.Forbidden(o.Reader, o.controller, access, "get", "list", "watch")
	return cause.WithEvidence("Its lookup of "+key.String()+" in this cluster fails", consequence), true
}

// unusableAccount is for controllers that treat any failed lookup as a missing account.
func (o owner) unusableAccount(consequence string) (finding.Finding, bool) {
	if cause, lost := o.lostAccount(consequence); lost {
		return cause, true
	}
	return o.lookupRefused(consequence)
}

func (o owner) lostKubeconfig(consequence string) (finding.Finding, bool) {
	var key object.Key
	switch config := o.Spec.KubeConfig; {
	case config != nil && config.SecretRef != nil:
		key = o.Object.Peer(object.Secret, o.Object.Namespace, config.SecretRef.Name)
	case config != nil && config.ConfigMapRef != nil:
		key = o.Object.Peer(fields.ConfigMap, o.Object.Namespace, config.ConfigMapRef.Name)
	}
	if key.Name == "" || !o.lacks(key) {
		return finding.Finding{}, false
	}
	cause := common.Missing(o.Context, key, "to reach its cluster")
	return cause.WithEvidence(consequence), true
}

func (o owner) lostStorage() (finding.Finding, bool) {
	release := o.release()
	revisions := "sh.helm.release.v1." + release.Name + ".v"
	key := object.Key{Cluster: o.cluster, Kind: object.Secret, Namespace: o.Status.StorageNamespace, Name: revisions + strconv.Itoa(release.Version)}
	if !o.visible || !common.Lacks(o.Context, key) {
		return finding.Finding{}, false
	}
	// Helm uninstalls from the newest revision that it still has.
	secrets, _ := o.List(key)
	if slices.ContainsFunc(secrets, func(s *object.Object) bool {
		return strings.HasPrefix(s.Name, revisions) && s.Labels.Get("name") == release.Name && !o.WouldDelete(s.Key())
	}) {
		return finding.Finding{}, false
	}
	cause := common.Missing(o.Context, key, "to know what Helm installed")
	return cause.WithEvidence("helm-controller then assumes that the release is uninstalled, and reports UninstallSucceeded"), true
}

// unlessForbidden foresees a cleanup that fails because the account exists, and may not delete what was applied.
func (o owner) unlessForbidden() outcome {
	key, _ := o.account()
	if key.Name == "" || o.Spec.KubeConfig != nil {
		return outcome{}
	}
	policy, account := rbac.Load(o.Reader, key.Cluster), rbac.Account{Namespace: key.Namespace, Name: key.Name}
	denied := slices.DeleteFunc(o.toDelete(), func(ref answer.Ref) bool {
		return policy.Allows(account, rbac.Access{Group: ref.Key().Group, Resource: o.Resource(ref.Key()), Namespace: ref.Namespace, Name: ref.Name}, "delete")
	})
	if !policy.Complete || len(denied) == 0 {
		return outcome{}
	}
	return outcome{hangs, finding.Finding{
		Code: answer.ControllerFailing, Object: o.Self(), Confidence: answer.Likely,
		Title: account.String() + " may not delete", Detail: "cannot clean up",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("The cleanup of %s acts as %s, which may not delete what was applied.", o.Object, account),
				Evidence: []string{"No role that would remain lets it delete " + fields.Some(denied, maxNamed)},
				Next: []action.Step{{
					Text: "Give the account its rights back; the controller retries by itself", OnlyIf: "its objects are meant to go", Affects: "they are deleted",
					Command: action.KubectlIn(key, "auth", "can-i", "--list", "--as", account.User()), Undo: "take the rights away again",
				}},
			}
		},
	}}
}

const maxNamed = 12
