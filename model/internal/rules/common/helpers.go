package common

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

// Helpers waits for the failing Pods that a controller has made for the context's object. An owner reference cannot
// cross namespaces, so controllers put its UID, or the first part of that, in their names. They are looked for
// beside the object, in kube-system, and in the namespaces that are given.
func Helpers(c *rule.Context, namespaces ...string) (r rule.Result) {
	const shortUID = 8
	o := c.Object
	mark, _, _ := strings.Cut(o.UID, "-")
	if len(mark) != shortUID {
		return r
	}
	c.Aside(func(c *rule.Context) {
		for _, namespace := range slices.Compact(slices.Sorted(slices.Values(append(namespaces, o.Namespace, metav1.NamespaceSystem)))) {
			for _, pod := range workload.TroubledWith(c.Reader, o.Peer(object.Pod, namespace, ""), mark) {
				if top := workload.Top(c.Reader, pod); len(r.Waits) == 0 && c.Engine.HasReason(c, top) {
					r.WaitFor(top, "the Pod that was made for it")
				}
			}
		}
	})
	return r
}
