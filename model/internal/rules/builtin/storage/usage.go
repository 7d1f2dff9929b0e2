package storage

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/nodes"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// fullShare is the share of bytes or inodes that has to stay free.
const fullShare = 0.05

// usageOf asks the kubelet of one Ready Node on which the claim is mounted.
func usageOf(r *query.Reader, claim *object.Object) (usage object.Usage, whyNot string) {
	whyNot = "no Pod has it mounted on a Node that is Ready"
	r.Aside(func(r *query.Reader) {
		for _, pod := range relation.Referrers(r, claim.Key(), claim.Peer(object.Pod, claim.Namespace, "")) {
			if node, _ := r.GetFull(relation.NodeOf(pod)); node != nil && !nodes.IsDown(node) && !workload.Finished(pod) {
				usage, whyNot = r.Usage(node.Key(), claim.Key())
				return
			}
		}
	})
	return usage, whyNot
}

func describeUsage(u object.Usage) (text string, full bool) {
	size := func(bytes int64) *resource.Quantity { return resource.NewQuantity(bytes>>20<<20, resource.BinarySI) }
	if u.Inodes > 0 && float64(u.InodesFree) < fullShare*float64(u.Inodes) {
		return fmt.Sprintf("%d of its %d inodes are free", u.InodesFree, u.Inodes), true
	}
	return fmt.Sprintf("%s of its %s are free", size(u.BytesFree), size(u.Bytes)), float64(u.BytesFree) < fullShare*float64(u.Bytes)
}

func full(c *rule.Context) (r rule.Result) {
	claim := c.Object
	if !c.ReadsVolumes() {
		return r
	}
	usage, _ := usageOf(c.Reader, claim)
	figures, isFull := describeUsage(usage)
	if isFull {
		r.AddCause(fullClaim(claim, answer.Certain, fmt.Sprintf("%s is full: %s.", claim, figures), "The kubelet of its Node says so"))
	}
	return r
}

func fullClaim(claim *object.Object, confidence answer.Confidence, summary, evidence string) finding.Finding {
	return finding.Finding{
		Code: answer.VolumeFull, Object: answer.RefTo(claim), Confidence: confidence, Title: "Volume of " + claim.Namespace + "/" + claim.Name + " is full", Detail: "is full",
		Text: func() finding.Text {
			return finding.Text{
				Summary: summary, Evidence: []string{evidence},
				Next: []action.Step{action.Edit(claim.Key(), "Request more storage, if its class allows expansion, or remove data that is no longer needed")},
			}
		},
	}
}

var (
	mountPathReads = reads.Optional(reads.Fields(object.Pod, "spec.containers.name", "spec.containers.volumeMounts.name,mountPath"))
	absolutePath   = regexp.MustCompile(`(?:^|[\s"'=(])(/[^\s"':]+)`)
)

// FullByError is for a container that has no room to write a file on a claim, where the claim's usage is not known.
func FullByError(c *rule.Context, pod *object.Object, container, line string) (r rule.Result) {
	if !fields.Mentions(line, "no space left on device") {
		return r
	}
	spec := object.As[corev1.Pod](pod).Spec
	at := slices.IndexFunc(spec.Containers, func(each corev1.Container) bool { return each.Name == container })
	if at < 0 {
		return r
	}
	var deepest corev1.VolumeMount
	for _, m := range absolutePath.FindAllStringSubmatch(line, -1) {
		for _, mount := range spec.Containers[at].VolumeMounts {
			if strings.HasPrefix(m[1]+"/", strings.TrimSuffix(mount.MountPath, "/")+"/") && len(mount.MountPath) > len(deepest.MountPath) {
				deepest = mount
			}
		}
	}
	c.Aside(func(c *rule.Context) {
		for _, volume := range spec.Volumes {
			if claim, _ := c.Get(ClaimOf(pod, volume)); claim != nil && volume.Name == deepest.Name && !isMeasured(c, claim) {
				r.WaitsFor = "room on its volume"
				r.AddCause(fullClaim(claim, answer.Likely, fmt.Sprintf("%s, mounted at %s, seems to be full. The log of %s says: %s", claim, deepest.MountPath, pod.Name, report.Summary(line)), "Its usage was not read"))
			}
		}
	})
	return r
}

func isMeasured(c *rule.Context, claim *object.Object) bool {
	if !c.ReadsVolumes() {
		return false
	}
	_, whyNot := usageOf(c.Reader, claim)
	return whyNot == ""
}

// claimsOf returns the bound claims of a Pod, where their usage may be read.
func claimsOf(c *rule.Context, pod *object.Object) (claims []*object.Object) {
	if pod == nil || !c.ReadsVolumes() {
		return nil
	}
	c.Aside(func(c *rule.Context) {
		c.EnsureBody(pod)
		for _, volume := range object.As[corev1.Pod](pod).Spec.Volumes {
			if claim, _ := c.GetFull(ClaimOf(pod, volume)); claim != nil && Bound(claim) {
				claims = append(claims, claim)
			}
		}
	})
	return claims
}

// FullVolumes waits for the claims of a Pod that are full.
func FullVolumes(c *rule.Context, pod *object.Object) (r rule.Result) {
	for _, claim := range claimsOf(c, pod) {
		if found := full(c.About(claim)); found.Decided() {
			r.WaitFor(claim, "room on its volume")
		}
	}
	return r
}

// TellUsage adds to a trace how full the volumes of a Pod, or a claim's own, are.
func TellUsage(c *rule.Context, trace *rule.Trace, o *object.Object) {
	claims := []*object.Object{o}
	if o == nil || o.Type.Kind != fields.Claim || !c.ReadsVolumes() {
		claims = claimsOf(c, o)
	}
	for _, claim := range claims {
		usage, whyNot := usageOf(c.Reader, claim)
		if figures, _ := describeUsage(usage); whyNot != "" {
			trace.NotChecked = append(trace.NotChecked, "how full "+claim.Name+" is ("+whyNot+")")
		} else if claim == c.Object || usage.BytesFree < usage.Bytes/5 {
			trace.Leads = append(trace.Leads, answer.Lead{Object: answer.RefTo(claim), Text: figures})
		}
	}
}

// TraceClaim is the trace of a claim.
func TraceClaim(c *rule.Context) (trace rule.Trace) {
	TellUsage(c, &trace, c.Object)
	return trace
}
