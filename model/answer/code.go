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

	Unschedulable          Code = "Unschedulable"
	SchedulingGated        Code = "SchedulingGated"
	ImagePullFailing       Code = "ImagePullFailing"
	ContainerCrashing      Code = "ContainerCrashing"
	OutOfMemory            Code = "OutOfMemory"
	ProbeFailing           Code = "ProbeFailing"
	InitContainerWaiting   Code = "InitContainerWaiting"
	ContainerMisconfigured Code = "ContainerMisconfigured"
	Evicted                Code = "Evicted"
	JobFailed              Code = "JobFailed"
	QuotaExceeded          Code = "QuotaExceeded"
	ProvisioningFailing    Code = "ProvisioningFailing"
	VolumeMountFailing     Code = "VolumeMountFailing"
	SandboxFailing         Code = "SandboxFailing"
	NoEndpoints            Code = "NoEndpoints"

	TrafficBlocked        Code = "TrafficBlocked"
	PortMismatch          Code = "PortMismatch"
	NameNotResolved       Code = "NameNotResolved"
	ScaledToZero          Code = "ScaledToZero"
	DependencyUnreachable Code = "DependencyUnreachable"
	AccountForbidden      Code = "AccountForbidden"
	AlteredAtAdmission    Code = "AlteredAtAdmission"
	AutoscalerFailing     Code = "AutoscalerFailing"
	AutoscalerAtLimit     Code = "AutoscalerAtLimit"
	JobOverdue            Code = "JobOverdue"
	ReleaseFailing        Code = "ReleaseFailing"
	CertificateExpiring   Code = "CertificateExpiring"
	VolumeFull            Code = "VolumeFull"
	ControlPlaneFailing   Code = "ControlPlaneFailing"
)

// CodeInfo is what is known of a code, whatever its object.
type CodeInfo struct {
	Code Code
	// Actor has to act, unless a rule knows better.
	Actor Actor
	// MayLackFix is set where nothing may be able to finish the cleanup, so that removing the finalizer is offered.
	MayLackFix bool
	// ByTimeAlone is set where only the time that has passed speaks for the cause.
	ByTimeAlone bool
}

var codes = []CodeInfo{
	{Code: NodeUnreachable, Actor: Operator},
	{Code: KubeletNotConfirming, Actor: Operator, ByTimeAlone: true},
	{Code: InUse, Actor: User},
	{Code: Cycle, Actor: Operator},
	{Code: ControllerDown, Actor: Operator},
	{Code: ControllerForbidden, Actor: Operator},
	{Code: ControllerMissing, Actor: Operator, MayLackFix: true},
	{Code: ControllerFailing, Actor: Operator},
	{Code: Paused, Actor: Operator},
	{Code: PrerequisiteMissing, Actor: Operator, MayLackFix: true},
	{Code: CleanupNeedsCreate, Actor: Operator, MayLackFix: true},
	{Code: NamespaceGone, Actor: Operator},
	{Code: WebhookUnavailable, Actor: Operator},
	{Code: AdmissionDenied, Actor: Operator},
	{Code: ConversionWebhookUnavailable, Actor: Operator},
	{Code: APIServiceUnavailable, Actor: Operator},
	{Code: LoadBalancerCleanupFailing, Actor: Operator},
	{Code: VolumeDetachFailing, Actor: Operator},
	{Code: DrainBlocked, Actor: User},
	{Code: UserActionRequired, Actor: User},
	{Code: OtherCluster, Actor: Operator},
	{Code: InProgress, Actor: Nobody},
	{Code: Unknown, Actor: Operator, ByTimeAlone: true},
	{Code: LoadBalancerPending, Actor: Operator},
	{Code: ResourcesUnhealthy, Actor: Operator},
	{Code: Orphaned, Actor: User},
	{Code: Unschedulable, Actor: User},
	{Code: SchedulingGated, Actor: User},
	{Code: ImagePullFailing, Actor: User},
	{Code: ContainerCrashing, Actor: User},
	{Code: OutOfMemory, Actor: User},
	{Code: ProbeFailing, Actor: User},
	{Code: InitContainerWaiting, Actor: User},
	{Code: ContainerMisconfigured, Actor: User},
	{Code: Evicted, Actor: User},
	{Code: JobFailed, Actor: User},
	{Code: QuotaExceeded, Actor: User},
	{Code: ProvisioningFailing, Actor: Operator},
	{Code: VolumeMountFailing, Actor: Operator},
	{Code: SandboxFailing, Actor: Operator},
	{Code: NoEndpoints, Actor: User},

	{Code: TrafficBlocked, Actor: User},
	{Code: PortMismatch, Actor: User},
	{Code: NameNotResolved, Actor: User},
	{Code: ScaledToZero, Actor: User},
	{Code: DependencyUnreachable, Actor: User},
	{Code: AccountForbidden, Actor: User},
	{Code: AlteredAtAdmission, Actor: Operator},
	{Code: AutoscalerFailing, Actor: Operator},
	{Code: AutoscalerAtLimit, Actor: Operator},
	{Code: JobOverdue, Actor: User},
	{Code: ReleaseFailing, Actor: User},
	{Code: CertificateExpiring, Actor: Operator},
	{Code: VolumeFull, Actor: User},
	{Code: ControlPlaneFailing, Actor: Operator},
}

// Codes returns every cause code.
func Codes() []Code {
	all := make([]Code, len(codes))
	for i, info := range codes {
		all[i] = info.Code
	}
	return all
}

// Info returns what is known of the code.
func (c Code) Info() CodeInfo {
	for _, info := range codes {
		if info.Code == c {
			return info
		}
	}
	return CodeInfo{Code: c, Actor: Operator}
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

// Certain is a Kubernetes rule, or the controller's own words about this wait.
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
