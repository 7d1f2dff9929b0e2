package gardener

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

const (
	operationAnnotation = "gardener.cloud/operation"
	confirmation        = "confirmation.gardener.cloud/deletion"
)

type lastError struct {
	Description string
	Codes       []string
}

type lastOperation struct {
	Type, State, Description string
	Progress                 int
}

// failed holds for Error, which is retried, and for Failed, which is not.
func (o lastOperation) failed() bool { return o.State == "Error" || o.State == "Failed" }

type operationBody struct {
	Status struct {
		LastOperation lastOperation
		LastErrors    []lastError
		LastError     *lastError
	}
}

// userCodes are the error codes that only the Shoot's owner can fix.
var userCodes = []string{
	"ERR_INFRA_UNAUTHENTICATED", "ERR_INFRA_UNAUTHORIZED", "ERR_INFRA_DEPENDENCIES", "ERR_CONFIGURATION_PROBLEM", "ERR_INFRA_QUOTA_EXCEEDED",
	"ERR_PROBLEMATIC_WEBHOOK", "ERR_CLEANUP_CLUSTER_RESOURCES", "ERR_INFRA_RESOURCES_DEPLETED", "ERR_RETRYABLE_CONFIGURATION_PROBLEM",
}

// lastErrors shows the errors of a Shoot or an extension object, with the actor that their codes imply.
func lastErrors(c *rule.Context) rule.Result {
	return errorsOf(c, func(lastError) bool { return true })
}

func errorsOf(c *rule.Context, keep func(lastError) bool) (r rule.Result) {
	status := object.As[operationBody](c.Object).Status
	operation, errs := status.LastOperation, status.LastErrors
	if status.LastError != nil {
		errs = []lastError{*status.LastError}
	}
	if operation.Type != "" {
		r.Note("Last operation: %s is %s at %d%%: %s", operation.Type, operation.State, operation.Progress, operation.Description)
	}
	if len(errs) == 0 && operation.failed() {
		errs = []lastError{{Description: operation.Description}}
	}
	errs = slices.DeleteFunc(slices.Clone(errs), func(e lastError) bool { return !keep(e) })
	if len(errs) == 0 || c.Simulated() && c.Object.Deletion == nil {
		return r
	}
	var reported []health.Statement
	actor := answer.Operator
	for _, e := range errs {
		quote := strings.TrimSuffix(fmt.Sprintf("%s %v", e.Description, e.Codes), " []")
		one := health.Statement{Report: report.OfError(e.Description), Quote: quote, AboutDeletion: operation.Type == "Delete" || c.Object.Deletion == nil}
		if slices.ContainsFunc(e.Codes, func(code string) bool { return slices.Contains(userCodes, code) }) {
			// The summary quotes the first, which has to be one that the user can fix.
			actor, reported = answer.User, slices.Insert(reported, 0, one)
		} else {
			reported = append(reported, one)
		}
	}
	cause := common.Failing(c, reported...)
	cause.Actor, cause.Title, cause.Detail = actor, c.Object.Type.Name+" fails: "+cause.Discriminator, "reports an error"
	if operation.State == "Failed" && c.Object.Type.Kind == shoot {
		cause = cause.Amend(func(text *finding.Text) {
			retry := action.Annotate(c.Object, operationAnnotation, "retry")
			retry.Trigger = true
			text.Next = []action.Step{{
				Text: "Have Gardener retry; a failed operation is not retried by itself", OnlyIf: "what the error names is fixed",
				Affects: "the " + operation.Type + " flow runs again", Action: retry, Undo: "none needed",
			}}
		})
	}
	r.AddCause(cause)
	return r
}

func failedOperation(c *rule.Context) (r rule.Result) {
	c.EnsureBody(c.Object)
	if object.As[operationBody](c.Object).Status.LastOperation.failed() {
		return lastErrors(c)
	}
	return r
}

func extensionObjects(r *query.Reader, namespace string) (objects []*object.Object) {
	for _, t := range r.Types("") {
		if t.Group == extensionsGroup && slices.Contains(operatedKinds, t.Name) {
			listed, _ := r.List(object.Key{Kind: t.Kind, Namespace: namespace})
			objects = append(objects, listed...)
		}
	}
	return objects
}

// operatedKinds leaves out Cluster and OperatingSystemConfig, whose bodies are large.
var operatedKinds = []string{
	"Infrastructure", "Worker", "ControlPlane", "Network", "DNSRecord", "Bastion", "ContainerRuntime", "BackupBucket", "BackupEntry", "Extension",
}

func unconfirmed(c *rule.Context) (r rule.Result) {
	if truthy(c.Object, confirmation) {
		return r
	}
	r.Refuse(finding.Finding{
		Code: answer.AdmissionDenied, Object: c.Self(), Actor: answer.User, Confidence: answer.Certain,
		Title: "Deletion is not confirmed", Detail: "lacks the confirmation",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  "Gardener refuses to delete " + c.Object.String() + " until its deletion is confirmed.",
				Evidence: []string{"It lacks the annotation " + confirmation},
				Next: []action.Step{{
					Text: "Confirm the deletion", OnlyIf: "it is meant to go, with all that it stands for", Affects: "the next delete is accepted",
					Action: action.Annotate(c.Object, confirmation, "true"),
				}},
			}
		},
	})
	return r
}
