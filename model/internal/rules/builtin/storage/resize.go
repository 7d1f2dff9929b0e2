package storage

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/text/report"
)

// resizing finds a bound claim whose volume does not grow. A resize that ends well removes its conditions, and leaves its warnings.
func resizing(c *rule.Context) (r rule.Result) {
	claim := c.Object
	var message, quote string
	for _, condition := range fields.Conditions(claim) {
		switch kind := corev1.PersistentVolumeClaimConditionType(condition.Type); {
		case condition.Status != "True":
		case kind == corev1.PersistentVolumeClaimControllerResizeError, kind == corev1.PersistentVolumeClaimNodeResizeError:
			r.Since, message, quote = condition.Since, condition.Message, fields.Describe(condition)
		case kind == corev1.PersistentVolumeClaimResizing && quote == "":
			// Some drivers answer with an error for as long as they are at work.
			if event, found := fields.FindEvent(c.Warnings(claim), "VolumeResizeFailed"); found && event.LastSeen.Sub(event.FirstSeen) >= provisionTime {
				r.Since, message, quote = event.FirstSeen, event.Message, fields.DescribeEvent(event)
			}
		}
	}
	if quote == "" {
		return r
	}
	r.AddCause(finding.Finding{
		Code: answer.ProvisioningFailing, Object: c.Self(), Confidence: answer.Certain,
		Title: "Claim " + claim.Namespace + "/" + claim.Name + " cannot be resized", Detail: "is not resized",
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("%s keeps its old size, because the resize fails: %s", claim, report.Summary(message)), Evidence: []string{quote},
				Next: []action.Step{{Text: "Fix what the error names; some drivers resize only a volume that no Pod uses", Command: action.Kubectl(claim.Key(), "describe")}},
			}
		},
	})
	return r
}
