package common

import (
	"cmp"
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// This file words what is wrong with a controller.

type faultKey struct{ found *controller.Result }

// ControllerFault is the finding for a controller that has a Fault. All that it serves share it.
func ControllerFault(r *query.Reader, found *controller.Result) finding.Finding {
	return query.Memo(r, faultKey{found}, func(r *query.Reader) finding.Finding {
		return faultOf(r, found).AtMost(found.Confidence).WithEvidence(found.Evidence...)
	})
}

func faultOf(r *query.Reader, found *controller.Result) finding.Finding {
	w := found.Fault.Of
	readLogs := action.Step{Text: "Check its logs", Command: action.Holdup(w.Key(), "logs")}
	why, next := "not ready", []action.Step{readLogs}
	switch found.Fault.Trouble {
	case controller.Forbidden:
		return Forbidden(r, w, found.Fault.Access, "update", "patch")
	case controller.NoLeader:
		return NoLeader(w)
	case controller.ScaledToZero:
		why, next[0] = "scaled to zero", ScaleUp(r, w)
	case controller.NotLeading:
		why, next = "not leading: its Lease has expired", append(next, action.Step{
			Text: "Restart it, so that it takes the Lease again", OnlyIf: "its log shows no fault that a restart would repeat",
			Affects: "its Pods are replaced", Action: action.Restart(w), Undo: "none needed",
		})
	case controller.NamespaceGoing:
		why, next[0] = "being deleted along with its own namespace", installElsewhere
	case controller.NoPod:
		why, next[0] = "without a Pod", action.Step{Text: "See why no Pod is created", Command: action.Kubectl(w.Key(), "describe")}
	case controller.PodFails:
		fault, _ := workload.Diagnose(found.Fault.Pod)
		switch describe := action.Kubectl(found.Fault.Pod.Key(), "describe"); fault {
		case workload.OutOfMemory:
			next[0] = action.Edit(w.Key(), "Raise its memory limit")
			next[0].OnlyIf, next[0].Affects, next[0].Undo = "its node has the memory to spare", "its Pods are replaced", "set the limit back"
		case workload.Unschedulable:
			next[0] = action.Step{Text: "Make room for its Pod, or fix the constraint that the scheduler names", Command: describe}
		case workload.ImageMissing:
			next[0] = action.Step{Text: "Fix the image's name or its pull secret", Command: describe}
		case workload.Crashing, workload.NotReady:
		}
		why = string(fault)
	case controller.NotReady:
	}
	return finding.Finding{
		Code: answer.ControllerDown, Object: answer.RefTo(w), Confidence: answer.Certain, Detail: why, Title: fmt.Sprintf("Controller %s/%s is down", w.Namespace, w.Name),
		Text: func() finding.Text {
			return finding.Text{Summary: fmt.Sprintf("Its controller, %s, is %s.", w, why), Next: next}
		},
	}
}

// Leaders are the programs of the control plane that hold a Lease of their name, with what completes "It has no leader, so …".
var Leaders = map[string]string{
	"kube-controller-manager": "no workload gets new Pods, no built-in finalizer is removed, and no namespace is emptied",
	"kube-scheduler":          "no new Pod is placed on a Node",
}

// NoLeader is the finding for one of them whose Lease has expired.
func NoLeader(lease *object.Object) finding.Finding {
	program := lease.Name
	return finding.Finding{
		Code: answer.ControllerDown, Object: answer.RefTo(lease), Confidence: answer.Certain, Title: program + " is down", Detail: "has expired",
		Since: fields.ParseTime(fields.Text(lease, "spec.renewTime")),
		Text: func() finding.Text {
			return finding.Text{
				Summary: program + " has no leader, so " + Leaders[program] + ".",
				Next:    []action.Step{{Text: "Bring " + program + " back, or ask the cluster's provider to", Command: action.KubectlIn(lease.Key(), "get", "pods", "-l", "component="+program)}},
			}
		},
	}
}

// installElsewhere is the step for a workload whose namespace is terminating, and so takes no new Pods.
var installElsewhere = action.Step{
	Text: "Install it in another namespace until the cleanup is done", OnlyIf: "it is the same version, with the same credentials",
	Affects: "every object that it manages", Undo: "uninstall it afterwards",
}

// ScaleUp is the step for a workload that is scaled to zero.
func ScaleUp(r *query.Reader, w *object.Object) action.Step {
	if r.NamespaceTerminating(w.Key()) {
		return installElsewhere
	}
	return action.Step{
		Text: "Scale it back up", OnlyIf: "it was not scaled down on purpose", Affects: "it resumes work on every object that it manages", Action: action.Scale(w, 1),
	}
}

// Forbidden is the finding for a running controller that lacks a right. Another authorizer may allow what RBAC does not,
// so it is never certain.
func Forbidden(r *query.Reader, w *object.Object, access rbac.Access, verbs ...string) finding.Finding {
	account, may := workload.Account(w), strings.Join(verbs, " or ")
	grant := Grant(r, w.Peer(fields.ServiceAccount, account.Namespace, account.Name), access, verbs...)
	return finding.Finding{
		Code: answer.ControllerForbidden, Object: answer.RefTo(w), Discriminator: access.Resource, Confidence: answer.Likely,
		Title: "Controller " + w.Namespace + "/" + w.Name + " may not " + may + " " + access.Resource, Detail: "may not " + may + " " + access.Resource,
		Text: func() finding.Text {
			resource, step := strings.TrimSuffix(access.Resource+"."+access.Group, "."), grant
			step.Text = "Give the controller its right back; restoring its own RBAC is the lasting fix"
			return finding.Text{
				Summary:  fmt.Sprintf("%s runs, but its account may not %s %s.", w, may, resource),
				Evidence: []string{fmt.Sprintf("No role lets %s %s %s in %s", account, may, resource, cmp.Or(access.Namespace, "the cluster"))}, Next: []action.Step{step},
			}
		},
	}
}

// Grant is the step, without its text, that gives an account one right.
func Grant(r *query.Reader, account object.Key, access rbac.Access, verbs ...string) action.Step {
	resource, namespace, may := strings.TrimSuffix(access.Resource+"."+access.Group, "."), access.Namespace, strings.Join(verbs, " or ")
	affects := "it can then " + may + " any of the " + resource + " there"
	// No Role can be created in a terminating namespace.
	if r.NamespaceTerminating(object.Key{Cluster: account.Cluster, Namespace: namespace}) {
		namespace, affects = "", "it can then "+may+" "+resource+" in every namespace, since "+access.Namespace+" is terminating and takes no new Role"
	}
	name := strings.Join([]string{"holdup", account.Namespace, account.Name, strings.ReplaceAll(access.Resource, "/", "-")}, "-")
	grant := action.Grant(account.Cluster, namespace, name, rbacv1.PolicyRule{APIGroups: []string{access.Group}, Resources: []string{access.Resource}, Verbs: verbs}, account)
	return action.Step{OnlyIf: "the right was not taken away on purpose", Affects: affects, Action: action.Temporary(grant)}
}
