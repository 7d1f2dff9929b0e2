package answer

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/object"
)

// Hop is one step on the way of a request.
type Hop struct {
	Object Ref      `json:"object"`
	State  HopState `json:"state"`
	Text   string   `json:"text"`
}

// HopState is what the objects show of a hop.
type HopState string

// The states of a hop.
const (
	HopOK      HopState = "ok"
	HopBroken  HopState = "broken"
	HopUnknown HopState = "unknown"
)

// Lead is a fact that may matter, and proves nothing.
type Lead struct {
	Object Ref       `json:"object"`
	Text   string    `json:"text"`
	At     time.Time `json:"at,omitzero"`
}

// Suspect is the change that came last before a failure began. It is a fact about time, and no cause.
type Suspect struct {
	Object Ref       `json:"object"`
	At     time.Time `json:"at"`
	By     string    `json:"by"`
	Text   string    `json:"text"`
}

// Reachability is the verdict on a call.
type Reachability string

// The verdicts. Open speaks for the cluster alone.
const (
	Open         Reachability = "open"
	Blocked      Reachability = "blocked"
	MayBeReached Reachability = "unknown"
)

// Reach asks whether a workload or a Pod can reach an object, or else a host. A port of zero is left to holdup.
type Reach struct {
	From, To object.Key
	Host     string
	Port     int
	Protocol corev1.Protocol
}

// Alert is the labels of an alert that fires.
type Alert map[string]string

// Name is the alert's, which may be empty.
func (a Alert) Name() string { return a["alertname"] }
