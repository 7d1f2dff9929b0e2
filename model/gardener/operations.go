package gardener

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/object"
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

// userCodes are the error codes that only the Shoot's owner can mend.
var userCodes = []string{
	"ERR_INFRA_UNAUTHENTICATED", "ERR_INFRA_UNAUTHORIZED", "ERR_INFRA_DEPENDENCIES", "ERR_CONFIGURATION_PROBLEM", "ERR_INFRA_QUOTA_EXCEEDED",
	"ERR_PROBLEMATIC_WEBHOOK", "ERR_CLEANUP_CLUSTER_RESOURCES", "ERR_INFRA_RESOURCES_DEPLETED", "ERR_RETRYABLE_CONFIGURATION_PROBLEM",
}

// lastErrors shows the errors of a Shoot or an extension object, with the actor that their codes imply.
func lastErrors(c *engine.Case) {
	status := object.As[operationBody](c.Object).Status
	operation, errs := status.LastOperation, status.LastErrors
	if status.LastError != nil {
		errs = []lastError{*status.LastError}
	}
	if operation.Type != "" {
		c.Note("Last operation: %s is %s at %d%%: %s", operation.Type, operation.State, operation.Progress, operation.Description)
	}
	if len(errs) == 0 && operation.failed() {
		errs = []lastError{{Description: operation.Description}}
	}
	if len(errs) == 0 || c.Imagined() && c.Object.Deletion == nil {
		return
	}
	var complaints []engine.Complaint
	actor := answer.Operator
	for _, e := range errs {
		quote := strings.TrimSuffix(fmt.Sprintf("%s %v", e.Description, e.Codes), " []")
		complaint := engine.Complaint{Text: e.Description, Quote: quote, AboutDeletion: operation.Type == "Delete" || c.Object.Deletion == nil}
		if slices.ContainsFunc(e.Codes, func(code string) bool { return slices.Contains(userCodes, code) }) {
			// The summary quotes the first, which has to be one that the user can mend.
			actor, complaints = answer.User, slices.Insert(complaints, 0, complaint)
		} else {
			complaints = append(complaints, complaint)
		}
	}
	cause := c.Failing(complaints...)
	cause.Actor, cause.Title, cause.Detail = actor, fmt.Sprintf("%s reports an error for the %s", c.Object.Type.Name, actor), "reports an error"
	if operation.State == "Failed" && c.Object.Type.Kind == shoot {
		cause.Next = []answer.Step{{
			Text: "Have Gardener retry; a failed operation is not retried by itself", OnlyIf: "what the error names is mended",
			Affects: "the " + operation.Type + " flow runs again", Command: c.Commands.On(c.Object.Key(), "annotate", "gardener.cloud/operation=retry"), Undo: "none needed",
		}}
	}
	c.Blame(cause)
}

func failedOperation(c *engine.Case) {
	c.Fill(c.Object)
	if object.As[operationBody](c.Object).Status.LastOperation.failed() {
		lastErrors(c)
	}
}

func extensionObjects(r *look.Reader) (objects []*object.Object) {
	for _, t := range r.Types("") {
		if t.Group == extensionsGroup && slices.Contains(operatedKinds, t.Name) {
			listed, _ := r.List(object.Key{Kind: t.Kind})
			objects = append(objects, listed...)
		}
	}
	return objects
}

// operatedKinds leaves out Cluster and OperatingSystemConfig, whose bodies are large.
var operatedKinds = []string{
	"Infrastructure", "Worker", "ControlPlane", "Network", "DNSRecord", "Bastion", "ContainerRuntime", "BackupBucket", "BackupEntry", "Extension",
}

func unconfirmed(c *engine.Case) {
	const confirmation = "confirmation.gardener.cloud/deletion"
	if truthy(c.Object, confirmation) {
		return
	}
	c.Refuse(answer.Cause{
		Code: answer.AdmissionDenied, Object: c.Self(), Actor: answer.User, Confidence: answer.Certain, Title: "Deletion is not confirmed", Detail: "lacks the confirmation",
		Summary: "Gardener refuses to delete " + c.Object.String() + " until its deletion is confirmed.", Evidence: []string{"It lacks the annotation " + confirmation},
		Next: []answer.Step{{
			Text: "Confirm the deletion", OnlyIf: "it is meant to go, with all that it stands for", Affects: "the next delete is accepted",
			Command: c.Commands.On(c.Object.Key(), "annotate", confirmation+"=true"), Undo: c.Commands.On(c.Object.Key(), "annotate", confirmation+"-"),
		}},
	})
}
