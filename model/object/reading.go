package object

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Probe names something that is no object, and that a source reads when a diagnosis needs it.
type Probe struct {
	Subject Subject `json:"subject"`
	// Of is the object that it belongs to. For Readiness only its cluster is set.
	Of Key `json:"of,omitzero"`
	// Container is that of a Log. About is set where only the lines about that object are wanted.
	Container string `json:"container,omitempty"`
	About     Key    `json:"about,omitzero"`
}

// Subject is a sort of Probe.
type Subject string

// The subjects.
const (
	// Readiness is the API server's /readyz.
	Readiness Subject = "readyz"
	// Log is the end of a container's log.
	Log Subject = "log"
	// SecretData is what an intake derives from a Secret.
	SecretData Subject = "secret"
	// Volumes is the usage of the claims that a Node has mounted.
	Volumes Subject = "volumes"
)

// Request is a Probe with what a source needs to carry it out.
type Request struct {
	Probe
	// Version tells what is read from what came before it under the same name, such as an earlier run of a container.
	Version string
	From    LogSource
}

// LogSource is a container's log.
type LogSource struct {
	Pod       Key
	Container string
	// Previous is set where the container has crashed, so that the log before this one has the error.
	Previous bool
	// Failed is set where the container is not running, and last ended with an error.
	Failed bool
}

// ShowsFailure reports whether the log that was read, the previous one or not, is that of a run which ended with an error.
func (s LogSource) ShowsFailure(previous bool) bool {
	return s.Failed && !previous || s.Previous && previous
}

// LogReport is what is kept of a log. Each list but Fatal has the newest line first.
type LogReport struct {
	// Fatal is the line that says best why the container ended, and then what led to it. Marked is set where that line shows by itself that it is fatal.
	Fatal  []LogLine `json:"fatal,omitempty"`
	Marked bool      `json:"marked,omitempty"`
	// Failures are the calls that failed and the requests that were refused, each once.
	Failures []LogLine `json:"failures,omitempty"`
	// Errors are the last few others.
	Errors []LogLine `json:"errors,omitempty"`
	About  []LogLine `json:"about,omitempty"`
	Last   LogLine   `json:"last,omitzero"`
}

// LogLine is one statement of a log. At is zero where the line has no time.
type LogLine struct {
	Text  string    `json:"text"`
	At    time.Time `json:"at,omitzero"`
	Error bool      `json:"error,omitempty"`
	// Mild is set for an Error that the program itself calls only a warning.
	Mild bool `json:"mild,omitempty"`
	// Repeats counts, among Failures, the earlier lines that tell of the same. First is the time of the earliest.
	Repeats int       `json:"repeats,omitempty"`
	First   time.Time `json:"first,omitzero"`
}

// Reading is what a source derived from a Probe. It replaces the one before.
type Reading struct {
	Probe
	// Since is when the source first got this result.
	Since time.Time `json:"since,omitzero"`
	// Reason and Message are set where the read failed.
	Reason  Reason `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`

	// FailingChecks are those of /readyz.
	FailingChecks []string   `json:"failingChecks,omitempty"`
	Log           *LogReport `json:"log,omitempty"`
	Usage         []Usage    `json:"usage,omitempty"`
	// Derived is the JSON of any other subject.
	Derived json.RawMessage `json:"derived,omitempty"`
}

// StoreFails reports whether a reading of /readyz shows that the API server cannot reach etcd. It then answers from
// its cache, or not at all.
func (r *Reading) StoreFails() bool {
	return r != nil && slices.ContainsFunc(r.FailingChecks, func(check string) bool { return strings.HasPrefix(check, "etcd") })
}

// DescribeChecks words the failing checks of /readyz.
func (r *Reading) DescribeChecks() string {
	return "the API server's /readyz fails its check " + strings.Join(r.FailingChecks, ", ")
}

// Usage is how full a claim's volume is.
type Usage struct {
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	Bytes      int64  `json:"bytes"`
	BytesFree  int64  `json:"bytesFree"`
	Inodes     int64  `json:"inodes"`
	InodesFree int64  `json:"inodesFree"`
}
