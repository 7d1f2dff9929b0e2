package answer

// Code names a kind of root cause. Scripts and alerts rely on the values.
type Code string

// The cause codes. docs/causes.md explains each.
const (
	NodeUnreachable              Code = "NodeUnreachable"
	KubeletNotConfirming         Code = "KubeletNotConfirming"
	InUse                        Code = "InUse"
	Cycle                        Code = "Cycle"
	ControllerDown               Code = "ControllerDown"
	ControllerForbidden          Code = "ControllerForbidden"
	ControllerMissing            Code = "ControllerMissing"
	ControllerFailing            Code = "ControllerFailing"
	Paused                       Code = "Paused"
	PrerequisiteMissing          Code = "PrerequisiteMissing"
	CleanupNeedsCreate           Code = "CleanupNeedsCreate"
	NamespaceGone                Code = "NamespaceGone"
	WebhookUnavailable           Code = "WebhookUnavailable"
	AdmissionDenied              Code = "AdmissionDenied"
	ConversionWebhookUnavailable Code = "ConversionWebhookUnavailable"
	APIServiceUnavailable        Code = "APIServiceUnavailable"
	LoadBalancerCleanupFailing   Code = "LoadBalancerCleanupFailing"
	VolumeDetachFailing          Code = "VolumeDetachFailing"
	DrainBlocked                 Code = "DrainBlocked"
	UserActionRequired           Code = "UserActionRequired"
	OtherCluster                 Code = "OtherCluster"
	InProgress                   Code = "InProgress"
	Unknown                      Code = "Unknown"
	LoadBalancerPending          Code = "LoadBalancerPending"
	ResourcesUnhealthy           Code = "ResourcesUnhealthy"
	Orphaned                     Code = "Orphaned"
)

// Codes returns every cause code.
func Codes() []Code {
	return []Code{
		NodeUnreachable, KubeletNotConfirming, InUse, Cycle, ControllerDown, ControllerForbidden, ControllerMissing,
		ControllerFailing, Paused, PrerequisiteMissing, CleanupNeedsCreate, NamespaceGone, WebhookUnavailable,
		AdmissionDenied, ConversionWebhookUnavailable, APIServiceUnavailable, LoadBalancerCleanupFailing,
		VolumeDetachFailing, DrainBlocked, UserActionRequired, OtherCluster, InProgress, Unknown,
		LoadBalancerPending, ResourcesUnhealthy, Orphaned,
	}
}

// Actor is who has to act on a cause.
type Actor string

// User owns the workload, and Operator runs the cluster.
const (
	User     Actor = "user"
	Operator Actor = "operator"
	Nobody   Actor = "nobody"
)

// Confidence is how far the evidence carries.
type Confidence string

// Certain is a Kubernetes rule, or the controller's own words about this deletion.
const (
	Certain  Confidence = "certain"
	Likely   Confidence = "likely"
	Possible Confidence = "possible"
)

// AtMost returns the lower of two confidences.
func (c Confidence) AtMost(limit Confidence) Confidence {
	if c == Certain || limit == Possible {
		return limit
	}
	return c
}
