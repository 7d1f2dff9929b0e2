package dump

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/holdup/holdup/model/object"
)

// builtInNames holds what discovery would have said, and a kind's name does not.
var builtInNames = map[string]struct{ short, plural string }{
	"CertificateSigningRequest": {short: "csr"},
	"ComponentStatus":           {short: "cs"},
	"ConfigMap":                 {short: "cm"},
	"CronJob":                   {short: "cj"},
	"CustomResourceDefinition":  {short: "crd crds"},
	"DaemonSet":                 {short: "ds"},
	"Deployment":                {short: "deploy"},
	"Endpoints":                 {short: "ep", plural: "endpoints"},
	"Event":                     {short: "ev"},
	"HorizontalPodAutoscaler":   {short: "hpa"},
	"IPAddress":                 {short: "ip"},
	"Ingress":                   {short: "ing"},
	"LimitRange":                {short: "limits"},
	"Namespace":                 {short: "ns"},
	"NetworkPolicy":             {short: "netpol"},
	"Node":                      {short: "no"},
	"NodeMetrics":               {plural: "nodes"},
	"PersistentVolume":          {short: "pv"},
	"PersistentVolumeClaim":     {short: "pvc"},
	"Pod":                       {short: "po"},
	"PodDisruptionBudget":       {short: "pdb"},
	"PodMetrics":                {plural: "pods"},
	"PriorityClass":             {short: "pc"},
	"ReplicaSet":                {short: "rs"},
	"ReplicationController":     {short: "rc"},
	"ResourceQuota":             {short: "quota"},
	"Service":                   {short: "svc"},
	"ServiceAccount":            {short: "sa"},
	"StatefulSet":               {short: "sts"},
	"StorageClass":              {short: "sc"},
	"VolumeAttributesClass":     {short: "vac"},
}

// builtInKinds are those that client-go knows, those of the other built-in servers, and one that older clusters still have.
var builtInKinds = sync.OnceValue(func() map[object.Kind]bool {
	kinds := map[object.Kind]bool{object.CRD: true, object.APIService: true}
	for _, group := range []string{"policy", "extensions"} {
		kinds[object.Kind{Group: group, Name: "PodSecurityPolicy"}] = true
	}
	for gvk := range scheme.Scheme.AllKnownTypes() {
		kinds[object.Kind{Group: gvk.Group, Name: gvk.Kind}] = true
	}
	return kinds
})

// definition is the part of a CRD that describes a type.
type definition struct {
	Spec struct {
		Group, Scope string
		Names        struct {
			Kind, Plural, Singular string
			ShortNames             []string
		}
		Versions []struct {
			Name    string
			Storage bool
		}
	}
}

// shareTypes gives the objects of each kind one Type, and returns these with the types that CRDs define, in order.
func shareTypes(objects []found) []*object.Type {
	types := map[object.Kind]*object.Type{}
	for _, o := range objects {
		if types[o.Type.Kind] == nil {
			types[o.Type.Kind] = guessType(o.Type.Kind, o.Type.Version)
		}
		o.Type = types[o.Type.Kind]
		o.Type.Namespaced = o.Type.Namespaced || o.Namespace != ""
	}
	for _, o := range objects {
		if o.Type.Kind == object.CRD {
			define(types, object.As[definition](o.Object))
		}
	}
	return slices.SortedFunc(maps.Values(types), func(a, b *object.Type) int {
		return object.Key{Kind: a.Kind}.Compare(object.Key{Kind: b.Kind})
	})
}

func guessType(kind object.Kind, version string) *object.Type {
	plural, singular := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind.Name})
	t := &object.Type{Kind: kind, Version: version, Resource: plural.Resource, Aliases: []string{singular.Resource}}
	if names, listed := builtInNames[kind.Name]; listed && kind.BuiltIn() {
		t.Aliases = append(t.Aliases, strings.Fields(names.short)...)
		if names.plural != "" {
			t.Resource = names.plural
		}
	}
	return t
}

func define(types map[object.Kind]*object.Type, crd *definition) {
	names := crd.Spec.Names
	if names.Kind == "" || names.Plural == "" {
		return
	}
	kind := object.Kind{Group: crd.Spec.Group, Name: names.Kind}
	t := types[kind]
	if t == nil {
		t = &object.Type{Kind: kind}
		types[kind] = t
		for _, version := range crd.Spec.Versions {
			if version.Storage || t.Version == "" {
				t.Version = version.Name
			}
		}
	}
	singular := names.Singular
	if singular == "" {
		singular = strings.ToLower(names.Kind)
	}
	t.Resource, t.Namespaced = names.Plural, crd.Spec.Scope != "Cluster"
	t.Aliases = append([]string{singular}, names.ShortNames...)
}
