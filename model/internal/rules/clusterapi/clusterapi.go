// Package clusterapi explains the deletion of Cluster API's objects, and of the Machines of OpenShift, which descend from them.
package clusterapi

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/drain"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

const (
	group          = "cluster.x-k8s.io"
	machinePrefix  = "machine." + group + "/"
	hookSuffix     = ".delete.hook." + machinePrefix
	openShiftGroup = "machine.openshift.io"
	skipDrain      = "exclude-node-draining"
	// controlPlaneHook is the kubeadm provider's own, which it removes last, once the etcd member is gone.
	controlPlaneHook = "pre-terminate" + hookSuffix + "kcp-cleanup"
)

var (
	cluster          = object.Kind{Group: group, Name: "Cluster"}
	machine          = object.Kind{Group: group, Name: "Machine"}
	openShiftMachine = object.Kind{Group: openShiftGroup, Name: "Machine"}
)

//go:embed finalizers.yaml
var rows []byte

// System is Cluster API.
var System = rule.System{
	Catalog: rows,
	// These refine the rules, which also run on recordings that lack them.
	Reads: reads.All(reads.Annotations("pre-drain"+hookSuffix+"*", "pre-terminate"+hookSuffix+"*", machinePrefix+"exclude-*", openShiftGroup+"/"+skipDrain),
		reads.Fields(machine, "spec.nodeDrainTimeout,nodeVolumeDetachTimeout,deletion", "status.deletion"), reads.Fields(openShiftMachine, "spec.lifecycleHooks")),
	Finalizers: []rule.Finalizer{
		{Names: []string{"machine." + group}, Check: machineDeletion},
		{Names: []string{"machine." + openShiftGroup}, Check: openShiftDeletion},
	},
}

// machineDeletion follows the controller's order. Each step begins only when the one before it is done.
func machineDeletion(c *rule.Context) (r rule.Result) {
	// The Nodes of a cluster that goes as a whole are not drained, and no pre-drain hook is waited for.
	if owner, _ := c.Get(c.Object.Peer(cluster, c.Object.Namespace, fields.Text(c.Object, "spec.clusterName"))); owner == nil || !c.Deleting(owner) {
		if r = annotatedHooks(c, "pre-drain"); !r.Decided() && !skipped(c, skipDrain, "nodeDrain", "nodeDrainStartTime") {
			r = evictions(c)
		}
		if !r.Decided() && !skipped(c, "exclude-wait-for-node-volume-detach", "nodeVolumeDetach", "waitForNodeVolumeDetachStartTime") {
			r = drain.Detach(c, drain.NodeOf(c.Object))
		}
	}
	if !r.Decided() {
		r = annotatedHooks(c, "pre-terminate")
	}
	if r.Decided() {
		return r
	}
	for _, ref := range relation.References(c.Reader, c.Object) {
		if ref.Field != "spec.infrastructureRef" && ref.Field != "spec.bootstrap.configRef" {
			continue
		}
		if part, _ := c.Get(ref.To); part != nil && part.Deletion != nil {
			r.WaitFor(part, "its "+part.Type.Name)
		}
	}
	return r
}

// skipped reports whether an annotation excludes a step, or its timeout has passed. The two API versions spell timeouts differently.
func skipped(c *rule.Context, annotation, step, startField string) bool {
	timeout, _ := time.ParseDuration(fields.Text(c.Object, "spec."+step+"Timeout"))
	timeout = cmp.Or(timeout, time.Duration(fields.Get(c.Object, "spec.deletion."+step+"TimeoutSeconds").Int())*time.Second)
	started := fields.ParseTime(fields.Text(c.Object, "status.deletion."+startField))
	if started.IsZero() && c.Object.Deletion != nil {
		started = c.Object.Deletion.Requested
	}
	return c.Object.Annotations.Has(machinePrefix+annotation) || timeout > 0 && (started.IsZero() || c.PassedFor(c.Object, started.Add(timeout)))
}

// evictions is the drain. On an unreachable Node it does not wait for Pods that are already terminating.
func evictions(c *rule.Context) (r rule.Result) {
	name := drain.NodeOf(c.Object)
	node, _ := c.GetFull(c.Object.Peer(object.Node, "", name))
	unreachable := node != nil && fields.Condition(node, "Ready").Status == "Unknown"
	for _, pod := range drain.Pods(c.Reader, c.Object.Type.Cluster, name) {
		switch behaviour := pod.Labels.Get(group + "/drain"); {
		case behaviour == "skip", unreachable && pod.Deletion != nil:
		case behaviour == "wait-completed" && pod.Deletion == nil:
			common.UsedBy(c, &r, pod, "runs on its Node and is labelled to be waited for")
		default:
			r.Merge(drain.Evict(c, pod))
		}
	}
	return r
}

func annotatedHooks(c *rule.Context, phase string) (r rule.Result) {
	if c.Object.Deletion == nil { // a hook's owner acts only once the deletion begins
		return r
	}
	var hooks [][2]string
	for _, annotation := range c.Object.Annotations {
		if strings.HasPrefix(annotation[0], phase+hookSuffix) {
			hooks = append(hooks, annotation)
		}
	}
	for _, hook := range hooks {
		key := hook[0]
		cause := hookCause(c, key, hook[1], func() *answer.Action { return action.Unannotate(c.Object, key) })
		if key == controlPlaneHook {
			if len(hooks) > 1 {
				continue
			}
			cause = controlPlaneCause(c, cause)
		}
		r.WaitsFor = "its " + phase + " hooks"
		r.AddCause(cause)
	}
	return r
}

// controlPlaneCause blames the control plane's controller if that is down. Removing its hook by hand would leave an etcd member behind.
func controlPlaneCause(c *rule.Context, hook finding.Finding) finding.Finding {
	for _, owner := range relation.Owners(c.Reader, c.Object) {
		if found := c.Engine.ReconcilerOf(c.About(owner)); found.Fault != nil {
			fault := new(common.ControllerFault(c.Reader, found))
			return fault.WithEvidence("It has to remove the hook " + controlPlaneHook + " from " + c.Object.String())
		}
	}
	hook.Actor = answer.Operator
	return hook.WithSteps(action.Step{Text: "Check the control plane's conditions and its controller's logs; it removes the hook once the etcd member is gone"})
}

func hookCause(c *rule.Context, name, owner string, remove func() *answer.Action) finding.Finding {
	owner = cmp.Or(owner, "the controller that set it")
	return finding.Finding{
		Code: answer.UserActionRequired, Object: c.Self(), Discriminator: name, Confidence: answer.Certain, Title: "Waits for the hook " + name, Detail: "has a deletion hook",
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("The deletion of %s waits until %s removes the hook %s.", c.Object, owner, name), Evidence: []string{c.Object.String() + " has the hook " + name},
				Next: []action.Step{
					{Text: "Find out why " + owner + " has not finished", Command: action.Kubectl(c.Object.Key(), "describe")},
					{Text: "Remove the hook", OnlyIf: "its work is done or no longer needed", Affects: "the deletion goes on, and destroys the instance with its local disks", Action: remove()},
				},
			}
		},
	}
}

func openShiftDeletion(c *rule.Context) (r rule.Result) {
	if r = listedHooks(c, "preDrain"); !r.Decided() && !c.Object.Annotations.Has(openShiftGroup+"/"+skipDrain) {
		r = evictions(c)
	}
	if !r.Decided() {
		r = listedHooks(c, "preTerminate")
	}
	return r
}

func listedHooks(c *rule.Context, phase string) (r rule.Result) {
	if c.Object.Deletion == nil {
		return r
	}
	path := "spec.lifecycleHooks." + phase
	for _, hook := range fields.Get(c.Object, path).Array() {
		r.WaitsFor = "its " + phase + " hooks"
		r.AddCause(hookCause(c, hook.Get("name").Str, hook.Get("owner").Str, func() *answer.Action {
			return action.Patch(c.Self(), answer.Edit{Op: answer.RemoveItem, Path: action.Path(path), Value: []byte(hook.Raw)})
		}))
	}
	return r
}
