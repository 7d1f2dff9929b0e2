// Package object is what a source hands to the model: trimmed Kubernetes objects, and the changes that carry them.
package object

import (
	"cmp"
	"strings"
)

// Kind is a kind within its API group. Versions do not matter to identity.
type Kind struct {
	Group string `json:"group,omitempty"`
	Name  string `json:"kind"`
}

// The kinds that both sources and rules treat specially.
var (
	APIService = Kind{"apiregistration.k8s.io", "APIService"}
	CRD        = Kind{"apiextensions.k8s.io", "CustomResourceDefinition"}
	Event      = Kind{"", "Event"}
	Lease      = Kind{"coordination.k8s.io", "Lease"}
	Namespace  = Kind{"", "Namespace"}
	Node       = Kind{"", "Node"}
	Pod        = Kind{"", "Pod"}
	Secret     = Kind{"", "Secret"}
	Service    = Kind{"", "Service"}
)

// KindOf reads the apiVersion and kind of a reference.
func KindOf(apiVersion, kind string) Kind {
	group, _, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		group = ""
	}
	return Kind{group, kind}
}

// BuiltIn reports whether Kubernetes itself serves the kind.
func (k Kind) BuiltIn() bool {
	area, ours := strings.CutSuffix(k.Group, ".k8s.io")
	switch area {
	case "", "apps", "batch", "autoscaling", "policy", "extensions":
		return !ours
	case "admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization", "certificates", "coordination",
		"discovery", "events", "flowcontrol.apiserver", "internal.apiserver", "networking", "node", "rbac.authorization", "resource",
		"scheduling", "storage", "storagemigration":
		return ours
	}
	return false
}

// Type is a kind as one cluster serves it.
type Type struct {
	Cluster string `json:"cluster,omitempty"`
	Kind
	Version    string   `json:"version"`
	Resource   string   `json:"resource"`
	Namespaced bool     `json:"namespaced,omitempty"`
	Aliases    []string `json:"aliases,omitempty"`
}

// APIVersion is the type's group and version, as manifests spell it.
func (t *Type) APIVersion() string {
	if t.Group == "" {
		return t.Version
	}
	return t.Group + "/" + t.Version
}

// Key names an object. Cluster is empty for the home cluster, and else the name of a target context.
type Key struct {
	Cluster string `json:"cluster,omitempty"`
	Kind
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// Compare orders keys by kind, namespace and name.
func (k Key) Compare(other Key) int {
	if k.Kind != other.Kind {
		return cmp.Or(strings.Compare(k.Kind.Name, other.Kind.Name), strings.Compare(k.Group, other.Group))
	}
	return cmp.Or(strings.Compare(k.Namespace, other.Namespace), strings.Compare(k.Name, other.Name), strings.Compare(k.Cluster, other.Cluster))
}

// InEveryNamespace reports whether Kubernetes itself creates an object of this kind and name in each namespace.
func (k Key) InEveryNamespace() bool {
	return k.Group == "" && (k.Kind.Name == "ServiceAccount" && k.Name == "default" || k.Kind.Name == "ConfigMap" && k.Name == "kube-root-ca.crt")
}

// String reads "Pod orders/db-0", followed by the cluster where that is not the home cluster.
func (k Key) String() string {
	text := k.Kind.Name + " " + k.Name
	if k.Namespace != "" {
		text = k.Kind.Name + " " + k.Namespace + "/" + k.Name
	}
	if k.Cluster != "" {
		text += " @" + k.Cluster
	}
	return text
}

// CRD names the definition that the type has, if it is custom.
func (t *Type) CRD() Key { return Key{Cluster: t.Cluster, Kind: CRD, Name: t.Resource + "." + t.Group} }
