package pods

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/storage"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/providers"
	"github.com/holdup/holdup/model/internal/rules/said"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

const (
	// initTime is how long an init container may run.
	initTime = 5 * time.Minute
	// startTime is how long a kubelet may take to set a Pod up and pull its images, while it reports no error.
	startTime = 10 * time.Minute
)

// configFault is for a container that the kubelet or the runtime refuses to create.
func (k check) configFault(c container) (r rule.Result) {
	pod, waiting := k.Object, c.State.Waiting
	quote := fmt.Sprintf("%s of %s is in %s: %s", upperFirst(c.String()), pod, waiting.Reason, waiting.Message)
	s, kubelet := health.OfError(waiting.Message, quote), said.ByKubernetes("for its environment")
	if named, _ := said.KeyOf(k.Context, *cmp.Or(s.Missing, &report.Name{}), kubelet); named.Name != "" {
		// The kubelet names only the first that it misses.
		r = said.Follow(k.Context, s, kubelet)
		if r.Merge(k.absentSources(named)); !r.Decided() {
			return k.unnoticed(named, quote)
		}
	} else if strings.Contains(waiting.Message, "failed to sync") { // the kubelet cannot read from the API server
		r.AddCause(k.sandboxFails(waiting.Message, quote))

	} else if cause, found := k.runtimeFault(waiting.Message, quote); found {
		r.AddCause(cause)
	} else {
		r.AddCause(k.blame(answer.ContainerMisconfigured, c.Name, "has settings that the kubelet refuses", func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s of %s cannot be created: %s", upperFirst(c.String()), pod, report.Summary(waiting.Message)),
				Evidence: []string{quote}, Next: []action.Step{action.Edit(k.Workload.Key(), "Correct the setting that the error names")},
			}
		}))
	}
	r.Since = k.unreadySince()
	return r
}

// unnoticed is for a Secret or ConfigMap that was created after the kubelet missed it.
func (k check) unnoticed(key object.Key, quote string) rule.Result {
	source, _ := k.Get(key)
	if since := fields.Latest(source.Created, k.unreadySince()); k.PassedFor(k.Object, since.Add(initTime)) {
		return ending(since, k.kubeletLags(fmt.Sprintf("still misses %s for %s, although it exists", key, k.Object), quote))
	}
	return k.progress("waits for the kubelet to see " + key.String() + ", which exists now")
}

// absentSources finds the Secrets and ConfigMaps that the Pod cannot start without.
func (k check) absentSources(except object.Key) (r rule.Result) {
	seen, c := map[object.Key]bool{except: true}, k.About(k.Object)
	c.Reader = k.Fork() // a kind that cannot be read here takes nothing from what the kubelet reports
	for _, reference := range relation.References(c.Reader, k.Object) {
		if to := reference.To; !reference.Optional && !seen[to] && (to.Kind == object.Secret || to.Kind == fields.ConfigMap) {
			seen[to] = true
			common.Require(c, &r, to, "to start", "")
		}
	}
	k.Pending = k.Pending || c.Pending
	return r
}

// starting is for a Pod that is not ready, and none of whose containers shows a fault.
func (k check) starting() (r rule.Result) {
	containers, running := k.containers(), false
	for _, c := range containers {
		if c.State.Running == nil {
			continue
		}
		if running = true; c.init {
			return k.initRuns(c)
		}
		// A Job's Pods take no traffic, so their readiness holds nothing up.
		if !c.Ready && cmp.Or(k.pod.Spec.RestartPolicy, corev1.RestartPolicyAlways) == corev1.RestartPolicyAlways {
			if r = k.unready(c); r.Decided() {
				return r
			}
		}
	}
	waiting := slices.ContainsFunc(containers, func(c container) bool { return c.State.Waiting != nil })
	switch {
	case !waiting && len(containers) > 0:
		return k.closedGate()
	case len(containers) == 0 && k.pod.Status.Phase == corev1.PodRunning:
		return r
	case !running:
		if r = k.setUp(len(containers) > 0); r.Decided() {
			r.Since = k.unreadySince()
			return r
		}
	}
	since := cmp.Or(fields.Condition(k.Object, "PodScheduled").Since, k.Object.Created)
	if since = fields.Latest(fields.Latest(since, k.Object.Created), k.unreadySince()); !k.Lasted(k.Object, since, max(k.Patience, startTime)) {
		return k.progress("is being started")
	}
	return ending(since, k.silent(len(containers) > 0))
}

func (k check) initRuns(c container) rule.Result {
	started := c.State.Running.StartedAt.UTC()
	if !k.Lasted(k.Object, started, max(k.Patience, initTime)) {
		return k.progress("runs its " + c.String())
	}
	cause := k.blame(answer.InitContainerWaiting, c.Name, "waits in its "+c.String(), func() finding.Text {
		return finding.Text{
			Summary:  fmt.Sprintf("%s of %s runs and does not end, so the other containers do not start.", upperFirst(c.String()), k.Object),
			Evidence: []string{"It runs since " + fields.Stamp(started)}, Next: []action.Step{k.logStep("Check its logs for what it waits for", c)},
		}
	})
	// What it waits for is still to be explained.
	cause.Confidence, cause.Log = answer.Likely, answer.LogSource{Pod: k.Object.Key(), Container: c.Name}
	return ending(started, cause)
}

var sandboxReasons = []string{"FailedCreatePodSandBox", "NetworkNotReady", "FailedCreatePodContainer"}

// setUp explains a Pod that has no container yet. Volumes come first, then the sandbox, then the images, and only the
// events say where it stands: the newest of them decides.
func (k check) setUp(seenByKubelet bool) (r rule.Result) {
	var mounts []answer.Event
	warnings := k.Warnings(k.Object)
	for _, warning := range warnings {
		if slices.Contains(storage.MountReasons, warning.Reason) {
			mounts = append(mounts, warning)
		}
	}
	newest, found := fields.FindEvent(warnings, slices.Concat(sandboxReasons, storage.MountReasons)...)
	if !found {
		if seenByKubelet {
			return k.absentSources(object.Key{})
		}
		return r
	}
	events := k.Events(k.Object)
	if pull, _ := fields.FindEvent(events, "Pulling", "Pulled"); pull.LastSeen.After(newest.LastSeen) {
		return r
	}
	if slices.Contains(sandboxReasons, newest.Reason) {
		if cause, found := k.limitTooLow(newest.Message, fields.DescribeEvent(newest)); found {
			r.AddCause(cause)
			return r
		}
		r.WaitsFor = "its sandbox"
		if plugin := providers.Network(k.Context, relation.NodeOf(k.Object), newest.Message); plugin != nil {
			r.AddCause(plugin.WithEvidence(fields.DescribeEvent(newest)))
		} else {
			r.AddCause(k.sandboxFails(newest.Message, fields.DescribeEvent(newest)))
		}
		return r
	}
	attached, _ := fields.FindEvent(events, "SuccessfulAttachVolume")
	mounts = slices.DeleteFunc(mounts, func(e answer.Event) bool {
		// A kubelet that is slow to fill its cache reports that once, and then goes on.
		passing := strings.Contains(e.Message, "failed to sync") && (e.Count == 1 || e.LastSeen.Before(newest.LastSeen))
		return passing || e.Reason == "FailedAttachVolume" && attached.LastSeen.After(e.LastSeen)
	})
	return storage.Mount(k.Context, k.Workload, mounts)
}

var sandboxID = regexp.MustCompile(`^.*?failed to (setup network for|create pod network) sandbox \S+:? `)

func (k check) sandboxFails(message, quote string) finding.Finding {
	node := relation.NodeOf(k.Object)
	words := sandboxID.ReplaceAllString(message, "")
	return finding.Finding{
		Code: answer.SandboxFailing, Object: k.Ref(node), Confidence: report.OfError(message).Carries(), Title: "Node " + node.Name + " cannot set Pods up", Detail: "cannot set the Pod up",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s cannot set %s up: %s", node, k.Object, report.Summary(words)),
				Evidence: []string{quote},
				Next:     []action.Step{{Text: "Fix what the error names on the node; the kubelet retries by itself", Command: action.Kubectl(node, "describe")}},
			}
		},
	}
}

// silent is for a Pod that is overdue, and of which nothing says why.
func (k check) silent(seenByKubelet bool) finding.Finding {
	node := relation.NodeOf(k.Object)
	if !seenByKubelet {
		return k.kubeletLags("has reported nothing of "+k.Object.String(), "The Pod has no container status")
	}
	pull, _ := fields.FindEvent(k.Events(k.Object), "Pulling", "Pulled")
	if pull.Reason == "Pulling" {
		return k.blame(answer.ImagePullFailing, "", "is still pulling its image", func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("%s began a pull that has neither ended nor failed: %s", k.Object, report.Summary(pull.Message)), Evidence: []string{fields.DescribeEvent(pull)},
				Next: []action.Step{k.describeStep("Check the image's size and the Node's connection to the registry; a kubelet pulls one image at a time by default")},
			}
		}).AtMost(answer.Likely)
	}
	return k.blame(answer.Unknown, "", "does not start", func() finding.Text {
		return finding.Text{
			Summary:  fmt.Sprintf("%s has not started on %s, and nothing says why.", k.Object, node),
			Evidence: []string{"No container reports an error, and no warning about its volumes or its sandbox is current"},
			Next:     []action.Step{k.describeStep("Read the kubelet's journal on the node")},
		}
	}).AtMost(answer.Possible)
}

func (k check) kubeletLags(what, evidence string) finding.Finding {
	node := relation.NodeOf(k.Object)
	return finding.Finding{
		Code: answer.KubeletNotConfirming, Object: k.Ref(node), Discriminator: "start", Confidence: answer.Likely,
		Title: "Kubelet of " + node.Name + " does not start Pods", Detail: "does not start the Pod",
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("The kubelet of %s %s.", node, what), Evidence: []string{evidence},
				Next: []action.Step{{Text: "Read the kubelet's journal on the node", Command: action.Kubectl(node, "describe")}},
			}
		},
	}
}
