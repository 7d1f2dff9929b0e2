package scaling

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/builtin/rollout"
	"github.com/holdup/holdup/model/object"
)

// nearlyUsed returns, as "requests.cpu 4 of 4", what a quota has used that share of.
func nearlyUsed(quota *object.Object, share float64) (all []string) {
	status := object.As[corev1.ResourceQuota](quota).Status
	for _, name := range slices.Sorted(maps.Keys(status.Hard)) {
		if hard, used := status.Hard[name], status.Used[name]; !used.IsZero() && used.AsApproximateFloat64() >= share*hard.AsApproximateFloat64() {
			all = append(all, fmt.Sprintf("%s %s of %s", name, &used, &hard))
		}
	}
	return all
}

// Quota is the rule of a ResourceQuota. That it is full is a problem only while it refuses something.
func Quota(c *rule.Context) (r rule.Result) {
	quota := c.Object
	if c.EnsureBody(quota); len(nearlyUsed(quota, 0.5)) == 0 {
		return r
	}
	for _, w := range rollout.Find(c.Reader, quota.Namespace) {
		causes, since := c.Engine.Beneath(c, w)
		for _, cause := range causes {
			if cause.Object == c.Self() && !r.Decided() {
				r.Since = since
				r.AddCause(cause)
			}
		}
	}
	return r
}

// QuotaFigures are the leads of a ResourceQuota.
func QuotaFigures(c *rule.Context) (trace rule.Trace) {
	if used := nearlyUsed(c.Object, 0.9); len(used) > 0 {
		trace.Leads = []answer.Lead{{Object: c.Self(), Text: "it has used " + strings.Join(used, ", ")}}
	}
	return trace
}
