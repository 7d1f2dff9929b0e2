package engine

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/object"
)

// Complaint is an error that a controller wrote into a condition, a status field or an event.
type Complaint struct {
	// Text is the error, and Quote adds where it was found.
	Text, Quote string
	At          time.Time
	// AboutDeletion is set where the words themselves speak of deleting.
	AboutDeletion bool
}

// Gist is the start of the error, for a summary.
func (c Complaint) Gist() string {
	const most = 300
	line, _, _ := strings.Cut(c.Text, "\n")
	if len(line) > most {
		return strings.ToValidUTF8(line[:most], "") + "..."
	}
	return line
}

// complaintLead lets an error count that was written just before the deletion: events are batched and clocks differ.
const complaintLead = time.Minute

type statusBody struct {
	Status struct {
		State, Phase, Message, ErrorMessage, FailureMessage string
		// These two are a string in some kinds, and an object in others.
		Error, LastError errorField
	}
}

type errorField string

func (e *errorField) UnmarshalJSON(data []byte) error {
	value := gjson.ParseBytes(data)
	*e = errorField(cmp.Or(value.Str, value.Get("message").Str, value.Get("description").Str))
	return nil
}

func speaksOfDeletion(text string) bool {
	return fields.Mentions(text, "delet", "finaliz", "clean", "uninstall", "prun", "remov", "teardown", "tear down", "destroy", "deprovision", "detach")
}

// isError tells a failure from the ordinary Ready=False of something that is on its way out.
func isError(c answer.Condition) bool {
	if fields.Mentions(c.Type, "error", "fail", "degraded", "stalled", "blocked") {
		return c.Status == "True"
	}
	return (c.Status != "True" || speaksOfDeletion(c.Type)) && fields.Mentions(c.Reason+" "+c.Message,
		"error", "fail", "denied", "forbidden", "refus", "cannot", "could not", "unable", "timeout", "timed out", "blocked", "invalid", "not found", "unauthorized")
}

// Complaints returns the errors that concern the object's deletion, those that speak of it first, then the newest.
func (c *Case) Complaints() []Complaint {
	o := c.Object
	var found []Complaint
	consider := func(reason, text, quote string, at time.Time, current bool) {
		about := speaksOfDeletion(reason + " " + text)
		recent := current || !at.Before(o.Deletion.Requested.Add(-complaintLead))
		// Many controllers report on built-in kinds, so there only the words tie an error to this finalizer.
		if about || recent && (!o.Type.BuiltIn() || c.Entry.Balancer || fields.Mentions(text, "webhook", "admissionpolicy", "being terminated")) {
			found = append(found, Complaint{cmp.Or(text, reason), quote, at, about && recent})
		} else if len(c.notes) < maxNotes {
			c.Note("Not about this deletion: %s", quote)
		}
	}
	if o.Type.Kind != object.Namespace && o.Type.Kind != object.Pod { // their conditions have other authors
		for _, condition := range fields.Conditions(o) {
			if isError(condition) {
				// Deleting raises the generation, so a condition of that generation was written since.
				consider(condition.Reason, condition.Message, fields.Describe(condition), condition.Since, o.Generation > 1 && condition.ObservedGeneration == o.Generation)
			}
		}
	}
	status := object.As[statusBody](o).Status
	text := cmp.Or(string(status.Error), string(status.LastError), status.ErrorMessage, status.FailureMessage)
	if state := cmp.Or(status.State, status.Phase); text == "" && !o.Type.BuiltIn() && fields.Mentions(state, "error", "fail") {
		text = strings.TrimSuffix(state+": "+status.Message, ": ")
	}
	if text != "" {
		consider("", text, "Its status says: "+text, o.Deletion.Requested, true)
	}
	for _, warning := range c.Warnings(o) {
		if warning.Source != "kubelet" {
			consider(warning.Reason, warning.Message, Reported(warning), warning.LastSeen, false)
		}
	}
	slices.SortStableFunc(found, func(a, b Complaint) int {
		if a.AboutDeletion != b.AboutDeletion {
			if a.AboutDeletion {
				return -1
			}
			return 1
		}
		return b.At.Compare(a.At)
	})
	return found
}

// Reported quotes an event as evidence.
func Reported(e answer.Event) string {
	return cmp.Or(e.Source, "An event") + " reported " + e.Reason + " at " + fields.Stamp(e.LastSeen) + ": " + e.Message
}

var (
	createRefused = regexp.MustCompile(`unable to create new content in namespace (\S+) because it is being terminated`)
	notFound      = regexp.MustCompile(`(?i)\b(secret|serviceaccount|configmap)s? \\?"([a-z0-9.-]+)\\?" not found`)
	notFoundKinds = map[string]object.Kind{"secret": object.Secret, "serviceaccount": fields.ServiceAccount, "configmap": fields.ConfigMap}
)

// Recognise blames what an error names, if that is something known, and reports whether it did.
func (c *Case) Recognise(text string) bool {
	causes := c.Gate().Recorded(c.Object.Type.Cluster, text)
	if m := createRefused.FindStringSubmatch(text); m != nil {
		causes = append(causes, c.cannotCreate(m[1], text))
	}
	if m := notFound.FindStringSubmatch(text); m != nil && c.Object.Namespace != "" {
		if key := c.Object.Peer(notFoundKinds[strings.ToLower(m[1])], c.Object.Namespace, m[2]); c.Lacks(key) {
			cause := c.Missing(key, "(its controller says so)")
			// The error does not give the namespace.
			cause.Confidence, cause.Evidence = answer.Likely, append(cause.Evidence, text)
			causes = append(causes, cause)
		}
	}
	for _, cause := range causes {
		c.causes = appendOnce(c.causes, cause)
	}
	return len(causes) > 0
}
