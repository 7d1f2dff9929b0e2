// Package action holds the fixes that rules suggest, as data, and is the one place that renders their commands.
package action

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// Step is something that a person can do about a cause. It has an Action, a Command or neither.
type Step struct {
	Text string
	// OnlyIf completes "Only if …". Affects says what changes, and names whatever is destroyed.
	OnlyIf, Affects string
	Action          *answer.Action
	Command         Command
	// Undo is for a step whose undo is no command.
	Undo string
	Role answer.Role
}

// Command is a command that only reads, or that needs a person at the keyboard.
type Command struct {
	program program
	at      object.Key
	// verb is followed by the object's name. Without a verb, the words stand alone.
	verb  string
	words []string
}

// Kubectl is "kubectl VERB KIND/NAME WORDS".
func Kubectl(on object.Key, verb string, words ...string) Command {
	return Command{at: on, verb: verb, words: words}
}

// KubectlIn is "kubectl WORDS", in the cluster and namespace of a key.
func KubectlIn(at object.Key, words ...string) Command { return Command{at: at, words: words} }

// Holdup is "holdup VERB KIND/NAME WORDS".
func Holdup(on object.Key, verb string, words ...string) Command {
	return Command{program: holdup, at: on, verb: verb, words: words}
}

type program int

const (
	kubectl program = iota
	holdup
	helm
)

// Helm is "helm WORDS", in the cluster and namespace of a key.
func Helm(at object.Key, words ...string) Command {
	return Command{program: helm, at: at, words: words}
}

const editVerb = "edit"

// Edit is the step in which a person changes an object's spec.
func Edit(on object.Key, text string) Step { return Step{Text: text, Command: Kubectl(on, editVerb)} }

// Changed returns the object whose spec or metadata the step changes for good, and whether there is one.
func (s Step) Changed() (object.Key, bool) {
	if a := s.Action; a != nil {
		return a.Object.Key(), len(a.Edits) > 0 && !a.Trigger || a.Rollback != nil
	}
	return s.Command.at, s.Command.verb == editVerb
}

// encode is for values that this program builds, which always have a JSON form.
func encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// Path turns a dotted path into that of an edit.
func Path(dotted string) (path []answer.PathElement) {
	for _, field := range reads.Split(dotted) {
		path = append(path, answer.PathElement{Field: field})
	}
	return path
}

// Patch changes fields of an object.
func Patch(o answer.Ref, edits ...answer.Edit) *answer.Action {
	return &answer.Action{Verb: answer.Patch, Object: o, Edits: edits}
}

// Set is the edit of a field whose previous value is known.
func Set[T any](path []answer.PathElement, value, previous T) answer.Edit {
	return answer.Edit{Op: answer.Set, Path: path, Value: encode(value), Previous: encode(previous)}
}

// SetField sets the field at a dotted path. The undo restores what the object holds there, so the field must be kept whole.
func SetField[T any](o *object.Object, path string, value T) *answer.Action {
	return Patch(answer.RefTo(o), answer.Edit{Op: answer.Set, Path: Path(path), Value: encode(value), Previous: json.RawMessage(fields.Get(o, path).Raw)})
}

// UnsetField removes the field at a dotted path.
func UnsetField(o *object.Object, path string) *answer.Action {
	return Patch(answer.RefTo(o), answer.Edit{Op: answer.Unset, Path: Path(path), Previous: json.RawMessage(fields.Get(o, path).Raw)})
}

const (
	labels      = "labels"
	annotations = "annotations"
)

func editPair(o *object.Object, field string, pairs object.Pairs, key string, value *string) *answer.Action {
	edit := answer.Edit{Op: answer.Unset, Path: []answer.PathElement{{Field: "metadata"}, {Field: field}, {Field: key}}}
	if value != nil {
		edit.Op, edit.Value = answer.Set, encode(value)
	}
	if previous, set := pairs.Lookup(key); set {
		edit.Previous = encode(previous)
	}
	return Patch(answer.RefTo(o), edit)
}

// Unlabel removes a label.
func Unlabel(o *object.Object, key string) *answer.Action {
	return editPair(o, labels, o.Labels, key, nil)
}

// Annotate sets an annotation. It must be declared as read, or the undo cannot restore it.
func Annotate(o *object.Object, key, value string) *answer.Action {
	return editPair(o, annotations, o.Annotations, key, &value)
}

// Unannotate removes an annotation.
func Unannotate(o *object.Object, key string) *answer.Action {
	return editPair(o, annotations, o.Annotations, key, nil)
}

const (
	replicasPath = "spec.replicas"
	taintsPath   = "spec.taints"
)

// Scale sets a workload's replicas.
func Scale(w *object.Object, replicas int) *answer.Action { return SetField(w, replicasPath, replicas) }

// Taint adds a taint to a Node.
func Taint(node *object.Object, taint corev1.Taint) *answer.Action {
	return Patch(answer.RefTo(node), answer.Edit{Op: answer.AddItem, Path: Path(taintsPath), Value: encode(taint)})
}

// Restart replaces a workload's Pods.
func Restart(w *object.Object) *answer.Action {
	return &answer.Action{Verb: answer.Patch, Object: answer.RefTo(w), Restart: true}
}

// Rollback brings back the Pod template of a ReplicaSet or ControllerRevision.
func Rollback(w, source *object.Object, revision int64) *answer.Action {
	return &answer.Action{Verb: answer.Patch, Object: answer.RefTo(w), Rollback: &answer.Rollback{Source: answer.RefTo(source), Revision: revision}}
}

// Release removes a finalizer.
func Release(o *object.Object, finalizer string) *answer.Action {
	return &answer.Action{Verb: answer.Patch, Object: answer.RefTo(o), Finalizer: finalizer}
}

// Delete deletes an object.
func Delete(o answer.Ref) *answer.Action { return &answer.Action{Verb: answer.Delete, Object: o} }

// Temporary marks an action that should be undone once the wait has cleared.
func Temporary(a *answer.Action) *answer.Action {
	a.Temporary = true
	return a
}

// manifest has the fields of every kind that a fix creates.
type manifest struct {
	metav1.TypeMeta
	Metadata struct {
		Namespace string `json:"namespace,omitempty"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Rules    []rbacv1.PolicyRule             `json:"rules,omitempty"`
	RoleRef  rbacv1.RoleRef                  `json:"roleRef,omitzero"`
	Subjects []rbacv1.Subject                `json:"subjects,omitempty"`
	Spec     *networkingv1.NetworkPolicySpec `json:"spec,omitempty"`
}

func manifestOf(key object.Key) (m manifest) {
	m.APIVersion, m.Kind = (&object.Type{Kind: key.Kind, Version: "v1"}).APIVersion(), key.Kind.Name
	m.Metadata.Namespace, m.Metadata.Name = key.Namespace, key.Name
	return m
}

func create(cluster string, manifests ...manifest) *answer.Action {
	first := manifests[0]
	a := &answer.Action{Verb: answer.Create, Object: answer.Ref{
		Cluster: cluster, APIVersion: first.APIVersion, Kind: first.Kind, Namespace: first.Metadata.Namespace, Name: first.Metadata.Name,
	}}
	for _, m := range manifests {
		a.Manifests = append(a.Manifests, encode(m))
	}
	return a
}

// CreateEmpty creates an object that needs only a name: a Namespace or a ServiceAccount.
func CreateEmpty(key object.Key) *answer.Action { return create(key.Cluster, manifestOf(key)) }

// Grant creates a role with one rule, and binds an account to it. With no namespace, both are cluster-wide.
func Grant(cluster, namespace, name string, rule rbacv1.PolicyRule, account object.Key) *answer.Action {
	roleKind, bindingKind := fields.Role, fields.RoleBinding
	if namespace == "" {
		roleKind, bindingKind = fields.ClusterRole, fields.ClusterRoleBinding
	}
	role := manifestOf(object.Key{Kind: roleKind, Namespace: namespace, Name: name})
	role.Rules = []rbacv1.PolicyRule{rule}
	binding := manifestOf(object.Key{Kind: bindingKind, Namespace: namespace, Name: name})
	binding.RoleRef = rbacv1.RoleRef{APIGroup: roleKind.Group, Kind: roleKind.Name, Name: name}
	binding.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}}
	return create(cluster, role, binding)
}

// Allow creates a NetworkPolicy.
func Allow(key object.Key, spec networkingv1.NetworkPolicySpec) *answer.Action {
	policy := manifestOf(key)
	policy.Spec = &spec
	return create(key.Cluster, policy)
}
