package answer

import "time"

// HealthState is an object's health in one word.
type HealthState string

// The states of health. An object with no status is HealthUnknown, not Failing.
const (
	HealthUnknown HealthState = "unknown"
	Healthy       HealthState = "healthy"
	Progressing   HealthState = "progressing"
	Failing       HealthState = "failing"
	Suspended     HealthState = "suspended"
)

// Health is what an object's own status says of it.
type Health struct {
	State HealthState
	// Reason and Message are the controller's own words.
	Reason, Message string
	// Since is when the state began. It is zero where the object does not tell.
	Since time.Time
}
