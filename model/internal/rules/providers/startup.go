package providers

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/provider"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// cloudTaint is the one that the kubelet leaves to the cloud controller manager.
const cloudTaint = "node.cloudprovider.kubernetes.io/uninitialized"

// Initialiser returns the finding for a workload that fails to take a new Node's taint off, or nil. Such a taint is
// named for its remover, as node.cilium.io/agent-not-ready is.
func Initialiser(c *rule.Context, node *object.Object, taints []corev1.Taint) (found *finding.Finding) {
	c.Aside(func(c *rule.Context) {
		for _, taint := range taints {
			for _, w := range removersOf(c, node, taint.Key) {
				if found == nil && c.Engine.HasReason(c, w) {
					found = new(Down(c, w, "which has to take the taint "+taint.Key+" off "+node.String()).AtMost(answer.Likely))
				}
			}
		}
	})
	return found
}

func removersOf(c *rule.Context, node *object.Object, taint string) (all []*object.Object) {
	if taint == cloudTaint {
		for _, pod := range workload.TroubledIn(c.Reader, node.Peer(object.Pod, metav1.NamespaceSystem, "")) {
			if w := workload.Top(c.Reader, pod); w != c.Object && c.EnsureBody(w) == answer.Found {
				all = append(all, w)
			}
		}
		return slices.Concat(provider.Named(all, "cloud-controller"), provider.Named(all, "cloud-node"), provider.Named(all, "cloud-provider"))
	}
	domain, _, _ := strings.Cut(taint, "/")
	vendor, _, _ := strings.Cut(strings.TrimPrefix(domain, "node."), ".")
	if all = provider.OfDriver(c.Reader, node.Type.Cluster, domain); len(all) == 0 {
		all = provider.Named(provider.Of(c.Reader, node.Type.Cluster, provider.Network), vendor)
	}
	return slices.DeleteFunc(slices.Clone(all), func(w *object.Object) bool { return unreadyOn(c.Reader, w, node.Name) == nil })
}
