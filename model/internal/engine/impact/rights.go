package impact

import (
	"cmp"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// noteLostRights is for the subjects of bindings, whose use of their rights no API shows.
func (a *Analysis) noteLostRights() {
	if !a.takesAny(rightsKinds...) {
		return
	}
	for _, kind := range []object.Kind{fields.ClusterRoleBinding, fields.RoleBinding} {
		bindings, _ := a.reader.ListFull(object.Key{Cluster: a.cluster(), Kind: kind})
		for _, o := range bindings {
			binding := object.As[rbacv1.RoleBinding](o)
			role := a.reader.Scoped(o.Peer(object.Kind{Group: kind.Group, Name: binding.RoleRef.Kind}, o.Namespace, binding.RoleRef.Name))
			if !a.goes(o.Key()) && !a.goes(role) || a.goes(o.Peer(object.Namespace, "", o.Namespace)) {
				continue
			}
			var subjects []string
			for _, s := range binding.Subjects {
				if s.Kind != rbacv1.ServiceAccountKind || !a.goes(o.Peer(fields.ServiceAccount, cmp.Or(s.Namespace, o.Namespace), s.Name)) {
					subjects = append(subjects, s.Kind+" "+s.Name)
				}
			}
			if len(subjects) > 0 {
				a.note(o, "would no longer give its rights to "+fields.Some(subjects, 3))
			}
		}
	}
}

// lostRights is never certain, since another authorizer may allow what RBAC does not.
func lostRights(o, w *object.Object, verb, evidence string) finding.Finding {
	return finding.Finding{
		Code: answer.ControllerForbidden, Object: answer.RefTo(w), Confidence: answer.Likely,
		Title: "Its controller loses its rights: " + w.String(), Detail: "loses the right to " + verb + " " + o.Type.Resource,
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s, the controller of %s, would lose the right to %s it.", w, o, verb),
				Evidence: []string{evidence},
				Next:     []action.Step{{Text: "Give " + w.String() + " its rights by another role or account first", OnlyIf: "the controller is still needed"}},
			}
		},
	}
}
