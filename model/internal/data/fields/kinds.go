package fields

import "github.com/holdup/holdup/model/object"

const (
	admissionGroup = "admissionregistration.k8s.io"
	rbacGroup      = "rbac.authorization.k8s.io"
	snapshotGroup  = "snapshot.storage.k8s.io"
)

// GatewayGroup is that of the Gateway API.
const GatewayGroup = "gateway.networking.k8s.io"

// The parent of a route, and its class.
var (
	Gateway      = object.Kind{Group: GatewayGroup, Name: "Gateway"}
	GatewayClass = object.Kind{Group: GatewayGroup, Name: "GatewayClass"}
)

// The built-in kinds that only rules read.
var (
	AttributesClass       = object.Kind{Group: "storage.k8s.io", Name: "VolumeAttributesClass"}
	Autoscaler            = object.Kind{Group: "autoscaling", Name: "HorizontalPodAutoscaler"}
	Budget                = object.Kind{Group: "policy", Name: "PodDisruptionBudget"}
	Claim                 = object.Kind{Name: "PersistentVolumeClaim"}
	ClusterRole           = object.Kind{Group: rbacGroup, Name: "ClusterRole"}
	ClusterRoleBinding    = object.Kind{Group: rbacGroup, Name: "ClusterRoleBinding"}
	ConfigMap             = object.Kind{Name: "ConfigMap"}
	ControllerRevision    = object.Kind{Group: "apps", Name: "ControllerRevision"}
	CronJob               = object.Kind{Group: "batch", Name: "CronJob"}
	DaemonSet             = object.Kind{Group: "apps", Name: "DaemonSet"}
	Deployment            = object.Kind{Group: "apps", Name: "Deployment"}
	EndpointSlice         = object.Kind{Group: "discovery.k8s.io", Name: "EndpointSlice"}
	DeviceClass           = object.Kind{Group: "resource.k8s.io", Name: "DeviceClass"}
	ResourceSlice         = object.Kind{Group: "resource.k8s.io", Name: "ResourceSlice"}
	Endpoints             = object.Kind{Name: "Endpoints"}
	IPAddress             = object.Kind{Group: "networking.k8s.io", Name: "IPAddress"}
	Ingress               = object.Kind{Group: "networking.k8s.io", Name: "Ingress"}
	HTTPRoute             = object.Kind{Group: GatewayGroup, Name: "HTTPRoute"}
	GRPCRoute             = object.Kind{Group: GatewayGroup, Name: "GRPCRoute"}
	IngressClass          = object.Kind{Group: "networking.k8s.io", Name: "IngressClass"}
	Job                   = object.Kind{Group: "batch", Name: "Job"}
	LimitRange            = object.Kind{Name: "LimitRange"}
	MutatingWebhooks      = object.Kind{Group: admissionGroup, Name: "MutatingWebhookConfiguration"}
	NetworkPolicy         = object.Kind{Group: "networking.k8s.io", Name: "NetworkPolicy"}
	PodGroup              = object.Kind{Group: "scheduling.k8s.io", Name: "PodGroup"}
	Policy                = object.Kind{Group: admissionGroup, Name: "ValidatingAdmissionPolicy"}
	PolicyBinding         = object.Kind{Group: admissionGroup, Name: "ValidatingAdmissionPolicyBinding"}
	PriorityClass         = object.Kind{Group: "scheduling.k8s.io", Name: "PriorityClass"}
	Quota                 = object.Kind{Name: "ResourceQuota"}
	ReplicaSet            = object.Kind{Group: "apps", Name: "ReplicaSet"}
	ReplicationController = object.Kind{Name: "ReplicationController"}
	ResourceClaim         = object.Kind{Group: "resource.k8s.io", Name: "ResourceClaim"}
	Role                  = object.Kind{Group: rbacGroup, Name: "Role"}
	RoleBinding           = object.Kind{Group: rbacGroup, Name: "RoleBinding"}
	RuntimeClass          = object.Kind{Group: "node.k8s.io", Name: "RuntimeClass"}
	ServiceAccount        = object.Kind{Name: "ServiceAccount"}
	ServiceCIDR           = object.Kind{Group: "networking.k8s.io", Name: "ServiceCIDR"}
	Snapshot              = object.Kind{Group: snapshotGroup, Name: "VolumeSnapshot"}
	SnapshotClass         = object.Kind{Group: snapshotGroup, Name: "VolumeSnapshotClass"}
	SnapshotContent       = object.Kind{Group: snapshotGroup, Name: "VolumeSnapshotContent"}
	StatefulSet           = object.Kind{Group: "apps", Name: "StatefulSet"}
	StorageClass          = object.Kind{Group: "storage.k8s.io", Name: "StorageClass"}
	ValidatingWebhooks    = object.Kind{Group: admissionGroup, Name: "ValidatingWebhookConfiguration"}
	Volume                = object.Kind{Name: "PersistentVolume"}
	VolumeAttachment      = object.Kind{Group: "storage.k8s.io", Name: "VolumeAttachment"}
)

// APIServer is the Service that stands for the control plane, and for the cluster as a whole.
var APIServer = object.Key{Kind: object.Service, Namespace: "default", Name: "kubernetes"}
