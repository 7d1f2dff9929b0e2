// Package providers words what is wrong with a workload that supplies something to others.
package providers

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/provider"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/scheduling"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// IsDown reports whether a workload is shown to have no ready Pod.
func IsDown(c *rule.Context, w *object.Object) bool {
	if c.EnsureBody(w) != answer.Found {
		return false
	}
	progress := workload.ProgressOf(w)
	return progress.Ready == 0 && (fields.Text(w, "spec.replicas") == "0" || c.Engine.HasReason(c, w))
}

// Down is the finding for a provider that fails. Role reads "the cluster's DNS". It tells of the provider's own cause.
func Down(c *rule.Context, w *object.Object, role string) finding.Finding {
	causes, since := c.Engine.Beneath(c, w)
	// What a dead Node or another provider does to it is theirs.
	own := slices.IndexFunc(causes, func(f finding.Finding) bool {
		return f.Code != answer.NodeUnreachable && f.Code != answer.ControllerDown
	})
	if own < 0 && len(causes) > 0 {
		return causes[0]
	}
	down := finding.Finding{
		Code: answer.ControllerDown, Object: answer.RefTo(w), Confidence: answer.Certain, Since: cmp.Or(since, fields.LastEdit(w)),
		Title: fmt.Sprintf("Controller %s/%s is down", w.Namespace, w.Name), Detail: "is scaled to zero",
	}
	if own < 0 {
		step := common.ScaleUp(c.Reader, w)
		down.Text = func() finding.Text {
			return finding.Text{Summary: fmt.Sprintf("%s, %s, is scaled to zero.", w, role), Evidence: []string{"spec.replicas is 0"}, Next: []action.Step{step}}
		}
		return down
	}
	cause := causes[own]
	down.Confidence, down.Detail, down.Log = cause.Confidence, cause.Detail, cause.Log
	down.Text = func() finding.Text {
		text := cause.Text()
		text.Summary = fmt.Sprintf("%s, %s, is down. %s", w, role, text.Summary)
		return text
	}
	return down
}

type onNodeKey struct{ daemonSet *object.Object }

// unreadyOn returns the Pod that a DaemonSet has, or means to have, on a Node, if that is not ready.
func unreadyOn(r *query.Reader, daemonSet *object.Object, node string) *object.Object {
	return query.Memo(r, onNodeKey{daemonSet}, func(r *query.Reader) map[string]*object.Object {
		byNode := map[string]*object.Object{}
		for _, pod := range workload.TroubledOf(r, daemonSet) {
			if !workload.Ready(pod) {
				const pinned = "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.0.matchFields.0.values.0"
				byNode[cmp.Or(relation.NodeOf(pod).Name, fields.Text(pod, pinned))] = pod
			}
		}
		return byNode
	})[node]
}

// Failing returns the finding for a DaemonSet with that supply whose Pod on the Node fails, or nil.
func Failing(c *rule.Context, supply provider.Supply, node object.Key) *finding.Finding {
	return failing(c, provider.Of(c.Reader, node.Cluster, supply), string(supply), node)
}

func failing(c *rule.Context, daemonSets []*object.Object, supply string, node object.Key) (found *finding.Finding) {
	c.Aside(func(c *rule.Context) {
		for _, w := range daemonSets {
			if pod := unreadyOn(c.Reader, w, node.Name); found == nil && pod != nil && c.Engine.HasReason(c, w) {
				_, evidence := workload.Diagnose(pod)
				role := "which provides " + supply + " on " + node.String()
				if earlier := waitedFor(c, w, node); earlier != nil {
					w, role = earlier, "which "+w.Name+" waits for before it provides "+supply+" on "+node.String()
					found = new(Down(c, w, role).AtMost(answer.Likely).WithFirstEvidence(evidence))
				} else {
					found = new(Down(c, w, role).WithFirstEvidence(evidence))
				}
			}
		}
	})
	return found
}

// waitedFor is for a DaemonSet that only waits in an init container. An operator starts its DaemonSets one after the
// other, so it returns another of the same owner that has a fault of its own on that Node.
func waitedFor(c *rule.Context, w *object.Object, node object.Key) *object.Object {
	waits := func(o *object.Object) bool {
		causes, _ := c.Engine.Beneath(c, o)
		return len(causes) == 0 || causes[0].Code == answer.InitContainerWaiting
	}
	if len(w.Owners) == 0 || !waits(w) {
		return nil
	}
	for _, sibling := range c.Store().Dependents(w.Owners[0].UID) {
		if sibling.Type == w.Type && unreadyOn(c.Reader, sibling, node.Name) != nil && !waits(sibling) {
			return sibling
		}
	}
	return nil
}

// OnNode is Failing, and also finds that none of the DaemonSets has a Pod on the Node.
func OnNode(c *rule.Context, daemonSets []*object.Object, supply string, key object.Key) (found *finding.Finding) {
	if found = failing(c, daemonSets, supply, key); found != nil || len(daemonSets) == 0 {
		return found
	}
	c.Aside(func(c *rule.Context) {
		node, _ := c.GetFull(key)
		if node == nil {
			return
		}
		meant := slices.DeleteFunc(slices.Clone(daemonSets), func(w *object.Object) bool { return scheduling.KeepsOff(c.Reader, w, node) != "" })
		if len(meant) == 0 {
			// Of the variants for several systems, the one with the most Pods is the one that was meant.
			w := slices.MaxFunc(daemonSets, func(a, b *object.Object) int { return workload.ProgressOf(a).Wanted - workload.ProgressOf(b).Wanted })
			found = new(absent(w, node, supply, scheduling.KeepsOff(c.Reader, w, node)))
		} else if w := meant[0]; len(meant) == 1 && workload.ProgressOf(w).Short() && c.Engine.HasReason(c, w) {
			found = new(Down(c, w, "which provides "+supply+" on "+node.String()).AtMost(answer.Likely))
		}
	})
	return found
}

func absent(w, node *object.Object, supply, why string) finding.Finding {
	return finding.Finding{
		Code: answer.ControllerDown, Object: answer.RefTo(w), Discriminator: why, Confidence: answer.Certain,
		Title: fmt.Sprintf("%s/%s is absent from a Node: %s", w.Namespace, w.Name, why), Detail: "has no Pod on " + node.String(),
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s provides %s, and has no Pod on %s: %s.", w, supply, node, why),
				Evidence: []string{fmt.Sprintf("It runs on %d Nodes", workload.ProgressOf(w).Wanted)},
				Next:     []action.Step{action.Edit(w.Key(), "Let it run on that Node, with a toleration or a wider selector, or keep the Pods that need it off the Node")},
			}
		},
	}
}

var pluginType = regexp.MustCompile(`plugin type="([a-z0-9]+)`)

// Network is OnNode for the Pod network. The message is the runtime's, and may name the plugin.
func Network(c *rule.Context, node object.Key, message string) *finding.Finding {
	if !fields.Mentions(message, "network", "cni") {
		return nil
	}
	all := provider.Of(c.Reader, node.Cluster, provider.Network)
	if m := pluginType.FindStringSubmatch(message); m != nil && len(provider.Named(all, m[1])) > 0 {
		if found := OnNode(c, provider.Named(all, m[1]), string(provider.Network), node); found != nil {
			return found
		}
	}
	return OnNode(c, all, string(provider.Network), node)
}

// Driver is OnNode for the node plugin of a CSI driver.
func Driver(c *rule.Context, node object.Key, name string) *finding.Finding {
	return OnNode(c, provider.OfDriver(c.Reader, node.Cluster, name), "the volumes of "+name, node)
}

// Resource finds why none of the Nodes offers an extended resource, where the cluster has a device plugin for it.
func Resource(c *rule.Context, name string, nodes []*object.Object) *finding.Finding {
	plugins := provider.OfResource(c.Reader, c.Object.Type.Cluster, name)
	if len(plugins) == 0 {
		return nil
	}
	for _, node := range nodes {
		if found := failing(c, plugins, name, node.Key()); found != nil {
			return found
		}
	}
	// Most Nodes have no such device, and need no plugin.
	for _, node := range nodes {
		if fields.Mentions(fmt.Sprint(node.Labels, fields.Text(node, "spec.taints")), path.Base(name), "accelerator") {
			if found := OnNode(c, plugins, name, node.Key()); found != nil {
				return new(found.AtMost(answer.Likely))
			}
		}
	}
	return offersNothing(c, plugins[0], name)
}

// offersNothing is for a device plugin that runs, and whose log ends with an error.
func offersNothing(c *rule.Context, w *object.Object, name string) (found *finding.Finding) {
	c.Aside(func(c *rule.Context) {
		all := workload.Owned(c.Reader, w)
		if len(all) == 0 || c.EnsureBody(all[0]) != answer.Found {
			return
		}
		source := workload.LogOf(all[0], "")
		log := c.About(w).ReadLog(source, true)
		if log == nil || len(log.Fatal) == 0 && !log.Last.Error {
			return
		}
		line := append(slices.Clip(log.Fatal), log.Last)[0].Text
		found = &finding.Finding{
			Code: answer.ControllerDown, Object: answer.RefTo(w), Confidence: answer.Likely, Log: source, Title: "No Node offers " + name, Detail: "offers no " + name,
			Text: func() finding.Text {
				return finding.Text{
					Summary:  fmt.Sprintf("The device plugin %s runs, and no Node offers %s. Its log says: %s", w, name, report.Summary(line)),
					Evidence: []string{"A Node offers only the devices that its plugin finds"},
					Next:     []action.Step{{Text: "Fix what its log names; often that is the driver or the container runtime on the Node", Command: action.Holdup(all[0].Key(), "logs")}},
				}
			},
		}
	})
	return found
}
