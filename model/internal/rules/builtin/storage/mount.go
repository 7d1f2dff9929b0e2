package storage

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/provider"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/nodes"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/providers"
	"github.com/holdup/holdup/model/internal/rules/said"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

var (
	volumeName   = regexp.MustCompile(`(?:for volume|unmounted volumes=) ?["\[]([^"\] ]+)`)
	keyNotFound  = regexp.MustCompile(`references non-existent (secret|config) key: (\S+)`)
	unregistered = regexp.MustCompile(`(?:driver name|does not contain driver) ([a-z0-9.-]+[a-z0-9])|/plugins/([a-z0-9.-]+)/[\w.-]+\.sock`)
)

// MountReasons are those of the warnings about a Pod's volumes.
var MountReasons = []string{"FailedMount", "FailedAttachVolume", "FailedMapVolume"}

// Mount explains the warnings, newest first, about the volumes of the context's Pod. W is its workload.
func Mount(c *rule.Context, w *object.Object, warnings []answer.Event) (r rule.Result) {
	seen := map[string]bool{}
	// The kubelet's summary of all volumes says only that it timed out, so it counts last.
	for _, summaries := range []bool{false, true} {
		for _, warning := range warnings {
			if strings.HasPrefix(warning.Message, "Unable to ") != summaries || summaries && len(seen) > 0 {
				continue
			}
			var name string
			if m := volumeName.FindStringSubmatch(warning.Message); m != nil {
				name = m[1]
			}
			if !seen[name] {
				seen[name] = true
				r.Merge(mountFailure(c, w, name, warning))
			}
		}
	}
	return r
}

func mountFailure(c *rule.Context, w *object.Object, name string, warning answer.Event) (r rule.Result) {
	pod, quote := c.Object, fields.DescribeEvent(warning)
	volume, claim := volumeNamed(c, name)
	if s := health.OfWarning(warning); s.Missing != nil && claim == nil {
		if key, _ := said.KeyOf(c, *s.Missing, said.ByKubernetes("")); key.Name != "" {
			return said.Follow(c, s, said.ByKubernetes("as a volume"))
		}
	}
	if m := keyNotFound.FindStringSubmatch(warning.Message); m != nil {
		kind := map[string]object.Kind{"secret": object.Secret, "config": fields.ConfigMap}[m[1]]
		if source := sourceOf(volume, kind); source != "" {
			r.AddCause(common.MissingKey(c, pod.Peer(kind, pod.Namespace, source), m[2], quote))
			return r
		}
	}
	if driver := driverOf(c, claim, warning); driver != "" {
		if plugin := providers.Driver(c, relation.NodeOf(pod), driver); plugin != nil {
			r.WaitsFor = "its volume " + name
			r.AddCause(plugin.WithEvidence(quote))
			return r
		} else if r = backend(c, driver); r.Decided() {
			return r
		}
	}
	cause := finding.Finding{Code: answer.VolumeMountFailing, Object: answer.RefTo(w), Actor: answer.User, Discriminator: name, Confidence: health.OfWarning(warning).Carries(), Detail: "cannot be mounted"}
	if claim != nil {
		if r = heldElsewhere(c, claim, warning); r.Decided() {
			return r
		}
		cause.Object, cause.Actor, cause.Discriminator = answer.RefTo(claim), answer.Operator, ""
	} else if cause.Detail = "cannot mount the volume " + name; strings.HasPrefix(name, "kube-api-access-") || fields.Mentions(warning.Message, "registered csi drivers", "failed to sync") {
		cause.Actor, cause.Discriminator = answer.Operator, ""
	}
	cause.Title = "Volume of " + cause.Object.Namespace + "/" + cause.Object.Name + " cannot be mounted"
	fix := action.Step{Text: "Fix what the error names; the kubelet retries by itself", Command: action.Kubectl(pod.Key(), "describe")}
	if m := unregistered.FindStringSubmatch(warning.Message); m != nil {
		cause.Confidence, fix = answer.Likely, registerDriver(c, m[1]+m[2])
	}
	cause.Text = func() finding.Text {
		return finding.Text{
			Summary:  fmt.Sprintf("%s cannot start on %s: %s", pod, relation.NodeOf(pod), report.Summary(warning.Message)),
			Evidence: []string{quote},
			Next:     []action.Step{fix},
		}
	}
	r.AddCause(cause)
	return r
}

// registerDriver is the step for a driver that the kubelet does not know, and whose Pod is not seen to fail.
func registerDriver(c *rule.Context, driver string) action.Step {
	node := relation.NodeOf(c.Object)
	plugin, at := "the DaemonSet of the driver "+driver, node
	if found := provider.OfDriver(c.Reader, node.Cluster, driver); len(found) == 1 {
		plugin, at = found[0].String(), found[0].Key()
	}
	return action.Step{Text: fmt.Sprintf("Check that %s has a ready Pod on %s, and that it uses the kubelet's directory", plugin, node), Command: action.Kubectl(at, "describe")}
}

// driverOf names the CSI driver whose node plugin has to act. An attachment needs it only to register the Node.
func driverOf(c *rule.Context, claim *object.Object, warning answer.Event) (driver string) {
	if m := unregistered.FindStringSubmatch(warning.Message); m != nil {
		return m[1] + m[2]
	}
	if claim != nil && warning.Reason != "FailedAttachVolume" {
		c.Aside(func(c *rule.Context) {
			if volume, _ := c.GetFull(claim.Peer(fields.Volume, "", fields.Text(claim, "spec.volumeName"))); volume != nil {
				driver = fields.Text(volume, "spec.csi.driver")
			}
		})
	}
	return driver
}

// volumeNamed finds a Pod's volume by its own name, or by that of its PersistentVolume, which most messages use.
func volumeNamed(c *rule.Context, name string) (corev1.Volume, *object.Object) {
	for _, volume := range object.As[corev1.Pod](c.Object).Spec.Volumes {
		var claim *object.Object
		if key := ClaimOf(c.Object, volume); key.Name != "" {
			claim, _ = c.GetFull(key)
		}
		if volume.Name == name || claim != nil && fields.Text(claim, "spec.volumeName") == name {
			return volume, claim
		}
	}
	return corev1.Volume{}, nil
}

// sourceOf names the Secret or ConfigMap of a volume, if it has only one of that kind.
func sourceOf(volume corev1.Volume, kind object.Kind) string {
	var names []string
	switch {
	case volume.Secret != nil:
		return volume.Secret.SecretName
	case volume.ConfigMap != nil:
		return volume.ConfigMap.Name
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil && kind == object.Secret {
				names = append(names, source.Secret.Name)
			} else if source.ConfigMap != nil && kind == fields.ConfigMap {
				names = append(names, source.ConfigMap.Name)
			}
		}
	}
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

// heldElsewhere follows a volume that does not attach to the Pod, the Node or the controller that prevents it.
func heldElsewhere(c *rule.Context, claim *object.Object, warning answer.Event) (r rule.Result) {
	here, volume := relation.NodeOf(c.Object), claim.Peer(fields.Volume, "", fields.Text(claim, "spec.volumeName"))
	if !strings.Contains(warning.Message, "Multi-Attach") {
		if strings.Contains(warning.Message, "attachment is being deleted") {
			for _, attachment := range relation.Referrers(c.Reader, volume, claim.Peer(fields.VolumeAttachment, "", "")) {
				if attachment.Deletion != nil {
					r.WaitFor(attachment, "the earlier attachment of its volume to go")
				}
			}
			return r
		}
		if found, _ := c.GetFull(volume); found != nil && warning.Reason == "FailedAttachVolume" {
			driver := fields.Text(found, "spec.csi.driver")
			if down := sidecarDown(c.About(found), "attacher", driver, "external-attacher-leader-"+LeaseName(driver)); down != nil {
				r.AddCause(*down)
			}
		}
		return r
	}
	for _, holder := range relation.Referrers(c.Reader, claim.Key(), claim.Peer(object.Pod, claim.Namespace, "")) {
		if there := relation.NodeOf(holder); there.Name != "" && there != here && !workload.Finished(holder) && !r.Decided() && !leavesNode(c, &r, holder, there) &&
			object.As[corev1.Pod](holder).Status.Phase != corev1.PodPending {
			r.AddCause(inUse(c, claim, holder, warning))
		}
	}
	if r.Decided() {
		return r
	}
	for _, attachment := range relation.Referrers(c.Reader, volume, claim.Peer(fields.VolumeAttachment, "", "")) {
		if there := attachment.Peer(object.Node, "", fields.Text(attachment, "spec.nodeName")); there != here {
			leavesNode(c, &r, attachment, there)
		}
	}
	return r
}

// leavesNode follows a holder of the volume that is being deleted or is on a dead Node, and reports whether it is.
func leavesNode(c *rule.Context, r *rule.Result, holder *object.Object, at object.Key) bool {
	if holder.Deletion != nil {
		r.WaitFor(holder, "its volume to be released on "+at.String())
	} else if node, _ := c.GetFull(at); nodes.IsDown(node) {
		r.AddCause(nodes.Down(c.Reader, node).WithEvidence(holder.String() + " keeps the volume attached there"))
	}
	return r.Decided()
}

func inUse(c *rule.Context, claim, holder *object.Object, warning answer.Event) finding.Finding {
	pod := c.Object
	return finding.Finding{
		Code: answer.InUse, Object: answer.RefTo(holder), Confidence: answer.Certain, Title: "In use by " + holder.String(), Detail: "holds the volume on " + relation.NodeOf(holder).String(),
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("%s on %s cannot attach %s, which only one Node may have: %s uses it on %s.",
					pod, relation.NodeOf(pod), claim, holder, relation.NodeOf(holder)),
				Evidence: []string{fields.DescribeEvent(warning)},
				Next: []action.Step{{
					Text: "Let only one Pod use the claim at a time: one replica with the strategy Recreate, or a claim for each replica. Else use a ReadWriteMany volume",
				}},
			}
		},
	}
}
