package object

import (
	"slices"
	"strings"
	"time"
)

// Probe names something that is no object, and that a source reads when a diagnosis needs it.
type Probe struct {
	Subject Subject `json:"subject"`
	// Of is the object that it belongs to. For Readiness only its cluster is set.
	Of Key `json:"of,omitzero"`
}

// Subject is a sort of Probe.
type Subject string

// The subjects.
const (
	// Readiness is the API server's /readyz.
	Readiness Subject = "readyz"
)

// Reading is what a source derived from a Probe. It replaces the one before.
type Reading struct {
	Probe
	// Since is when the source first got this result.
	Since time.Time `json:"since,omitzero"`
	// Reason and Message are set where the read failed.
	Reason  Reason `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`

	// FailingChecks are those of /readyz.
	FailingChecks []string `json:"failingChecks,omitempty"`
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
