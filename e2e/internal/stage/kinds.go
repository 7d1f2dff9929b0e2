package stage

import (
	"fmt"
	"net/http"
	"strings"
)

// Kind is a kind at one version.
type Kind struct{ APIVersion, Name string }

// The built-in kinds that are staged.
var (
	Namespace          = Kind{"v1", "Namespace"}
	Node               = Kind{"v1", "Node"}
	Pod                = Kind{"v1", "Pod"}
	Service            = Kind{"v1", "Service"}
	ConfigMap          = Kind{"v1", "ConfigMap"}
	Secret             = Kind{"v1", "Secret"}
	ServiceAccount     = Kind{"v1", "ServiceAccount"}
	Deployment         = Kind{"apps/v1", "Deployment"}
	event              = Kind{"v1", "Event"}
	claim              = Kind{"v1", "PersistentVolumeClaim"}
	volume             = Kind{"v1", "PersistentVolume"}
	attachment         = Kind{"storage.k8s.io/v1", "VolumeAttachment"}
	disruptionBudget   = Kind{"policy/v1", "PodDisruptionBudget"}
	lease              = Kind{"coordination.k8s.io/v1", "Lease"}
	Role               = Kind{"rbac.authorization.k8s.io/v1", "Role"}
	roleBinding        = Kind{"rbac.authorization.k8s.io/v1", "RoleBinding"}
	clusterRole        = Kind{"rbac.authorization.k8s.io/v1", "ClusterRole"}
	clusterRoleBinding = Kind{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding"}
	webhooks           = Kind{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"}
	policy             = Kind{"admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy"}
	policyBinding      = Kind{"admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding"}
	definition         = Kind{"apiextensions.k8s.io/v1", "CustomResourceDefinition"}
	apiService         = Kind{"apiregistration.k8s.io/v1", "APIService"}
)

// Named refers to a cluster-scoped object.
func (k Kind) Named(name string) Ref { return k.In("", name) }

// In refers to a namespaced object.
func (k Kind) In(namespace, name string) Ref {
	return Ref{APIVersion: k.APIVersion, Kind: k.Name, Namespace: namespace, Name: name}
}

// Group is the API group.
func (k Kind) Group() string { return resourceOf(k.APIVersion, k.Name).Group }

// Scope says whether a kind's objects live in namespaces.
type Scope string

// The scopes.
const (
	Namespaced  Scope = "Namespaced"
	ClusterWide Scope = "Cluster"
)

// Define installs a CRD that accepts any fields, unless it was installed before, and waits until it is served.
// Objects are stored in the kind's own version.
func (k *Kit) Define(kind Kind, scope Scope, otherVersions ...string) Ref {
	resource := resourceOf(kind.APIVersion, kind.Name)
	ref := definition.Named(resource.GroupResource().String())
	k.once(ref.String(), func() {
		versions := []string{definedVersion(resource.Version, true, true)}
		for _, version := range otherVersions {
			versions = append(versions, definedVersion(version, true, false))
		}
		k.Create(ref, "spec: {group: %s, scope: %s, names: {kind: %s, plural: %s}, versions: [%s]}",
			resource.Group, scope, kind.Name, resource.Resource, strings.Join(versions, ", "))
		k.awaitServed(kind)
	})
	return ref
}

// ReplaceVersion stops serving a defined kind at its version, and serves it at another.
func (k *Kit) ReplaceVersion(kind Kind, version string) Kind {
	resource := resourceOf(kind.APIVersion, kind.Name)
	k.Patch(definition.Named(resource.GroupResource().String()), "spec: {versions: [%s, %s]}",
		definedVersion(resource.Version, false, false), definedVersion(version, true, true))
	kind.APIVersion = resource.Group + "/" + version
	k.awaitServed(kind)
	return kind
}

func (k *Kit) awaitServed(kind Kind) {
	k.Await(kind.Name+" to be served", func() bool {
		_, err := send(k.request(http.MethodGet, kind.Named("")), nil)
		return err == nil
	})
}

func definedVersion(name string, served, stored bool) string {
	return fmt.Sprintf(`{name: %s, served: %t, storage: %t, subresources: {status: {}},
		schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`, name, served, stored)
}
