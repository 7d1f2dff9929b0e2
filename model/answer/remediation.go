package answer

import "time"

// RemediationState is what a NodeHealthCheck is doing about a node.
type RemediationState string

// The states of a node. docs/operators.md explains each.
const (
	SoonMatching RemediationState = "soonMatching"
	Kept         RemediationState = "kept"
	Withheld     RemediationState = "withheld"
	Remediating  RemediationState = "remediating"
	Exhausted    RemediationState = "exhausted"
	Recovering   RemediationState = "recovering"
	NodeGone     RemediationState = "orphaned"
)

// WithheldReason says why a node that matches gets no remediation.
type WithheldReason string

// The reasons for which a remediation is withheld.
const (
	ByMinHealthy   WithheldReason = "MinHealthy"
	ByPause        WithheldReason = "Paused"
	ByUpgrade      WithheldReason = "Upgrade"
	ByExclusion    WithheldReason = "Excluded"
	ByControlPlane WithheldReason = "ControlPlane"
	ByStorm        WithheldReason = "Storm"
	ByDisabled     WithheldReason = "Disabled"
	ByLease        WithheldReason = "Lease"
	ByUnknown      WithheldReason = "Unknown"
)

// Remediation is the answer about one node under one NodeHealthCheck.
type Remediation struct {
	Object       Ref              `json:"object"`
	Check        Ref              `json:"check"`
	State        RemediationState `json:"state"`
	Reason       WithheldReason   `json:"reason,omitempty"`
	Summary      string           `json:"summary"`
	MatchesAt    time.Time        `json:"matchesAt,omitzero"`
	Remediations List[Attempt]    `json:"remediations"`
	// Condition is the type of the node's condition that MatchesAt is counted from.
	Condition string `json:"condition,omitempty"`
	// Flapping marks a node that changes between unhealthy conditions before any duration runs out.
	Flapping bool `json:"flapping,omitempty"`
	// NextAt is when the next thing is due to happen, and Next says what.
	NextAt time.Time    `json:"nextAt,omitzero"`
	Next   string       `json:"next,omitempty"`
	Taints List[string] `json:"taints"`
}

// Attempt is one remediation object.
type Attempt struct {
	Object   Ref       `json:"object"`
	Started  time.Time `json:"started,omitzero"`
	TimedOut time.Time `json:"timedOut,omitzero"`
	Template Ref       `json:"template,omitzero"`
	// Step counts from 1 to Steps along the escalation. It is 0 if the check no longer names the template.
	Step       int             `json:"step,omitempty"`
	Steps      int             `json:"steps,omitempty"`
	TimesOutAt time.Time       `json:"timesOutAt,omitzero"`
	Phase      string          `json:"phase,omitempty"`
	Deleting   bool            `json:"deleting,omitempty"`
	Conditions List[Condition] `json:"conditions"`
	Finalizers List[string]    `json:"finalizers"`
	Notes      List[string]    `json:"notes"`
}
