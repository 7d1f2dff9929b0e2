package health

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// This file reads what a kind says of itself, in its CRD and in its other objects.

var kindReads = reads.Optional(reads.Fields(object.CRD,
	"spec.versions.name", "spec.versions.additionalPrinterColumns.name,type,jsonPath,priority",
	"spec.versions.schema.openAPIV3Schema.properties.status.default", "spec.versions.schema.openAPIV3Schema.properties.status.properties.*.default,enum"))

// The reasons of an object without a status.
const (
	// NoStatusYet is for one whose kind is shown to get a status.
	NoStatusYet = "NoStatus"
	// NeverHasStatus is for one that has done all that it ever will once it exists.
	NeverHasStatus = "NeverHasStatus"
)

// withStatus are the built-in kinds whose controllers answer in their status.
var withStatus = []string{
	"APIService", "CertificateSigningRequest", "CronJob", "CustomResourceDefinition", "DaemonSet", "Deployment", "HorizontalPodAutoscaler", "Ingress", "Job", "Namespace", "Node",
	"PersistentVolume", "PersistentVolumeClaim", "Pod", "PodDisruptionBudget", "ReplicaSet", "ReplicationController", "ResourceClaim", "Service", "ServiceCIDR", "StatefulSet", "VolumeAttachment",
}

// HasStatus reports whether a built-in kind can be other than ready.
func HasStatus(kind object.Kind) bool { return slices.Contains(withStatus, kind.Name) }

// definition returns the served version in the CRD of a type. It does not exist where that cannot be read.
func definition(r *query.Reader, t *object.Type) gjson.Result {
	crd, _ := r.GetFull(object.Key{Cluster: t.Cluster, Kind: object.CRD, Name: t.Resource + "." + t.Group})
	if crd == nil {
		return gjson.Result{}
	}
	versions := fields.Get(crd, "spec.versions").Array()
	if len(versions) == 0 {
		return gjson.Result{}
	}
	return versions[max(0, slices.IndexFunc(versions, func(version gjson.Result) bool { return version.Get("name").Str == t.Version }))]
}

// DeclaresStatus reports whether a kind's CRD shows that a controller answers: it prints a field of the status, or has
// conditions by default. The status subresource shows nothing, since generators add it to every kind.
func DeclaresStatus(r *query.Reader, t *object.Type) bool {
	version := definition(r, t)
	status := version.Get("schema.openAPIV3Schema.properties.status")
	return status.Get("default.conditions").Exists() || status.Get("properties.conditions.default").Exists() ||
		slices.ContainsFunc(version.Get("additionalPrinterColumns").Array(), func(column gjson.Result) bool { return strings.HasPrefix(column.Get("jsonPath").Str, ".status") })
}

type statusKey struct{ kind *object.Type }

// getsStatus also goes by the kind's other objects.
func getsStatus(r *query.Reader, t *object.Type) bool {
	return query.Memo(r, statusKey{t}, func(r *query.Reader) bool {
		return DeclaresStatus(r, t) ||
			len(r.Select(object.Key{Cluster: t.Cluster, Kind: t.Kind}, func(o *object.Object) bool { return Of(o).State != answer.HealthUnknown })) > 0
	})
}

// Assess is Of, with what the object's kind and its own past add. The object must have its body.
func Assess(r *query.Reader, o *object.Object) answer.Health {
	h := Of(o)
	switch {
	case h.State == answer.Failing || h.State == answer.Progressing:
		return withPast(r, o, h)
	case h.State != answer.HealthUnknown || h.Message != "":
		return h
	case o.Type.BuiltIn() && HasStatus(o.Type.Kind), !o.Type.BuiltIn() && getsStatus(r, o.Type):
		return answer.Health{State: answer.Progressing, Reason: NoStatusYet, Message: "its controller has not reported on it"}
	}
	return answer.Health{State: answer.HealthUnknown, Reason: NeverHasStatus}
}
