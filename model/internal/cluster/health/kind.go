package health

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/text/words"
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

// Definition returns the served version in the CRD of a type. It does not exist where that cannot be read.
func Definition(r *query.Reader, t *object.Type) gjson.Result {
	crd, _ := r.GetFull(t.CRD())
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
	version := Definition(r, t)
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

// description is what a kind's CRD says of its status.
type description struct {
	// conditions are the types whose status it prints.
	conditions []string
	// states are the fields that it prints, or whose values it lists, with those values.
	states map[string][]string
}

var printedCondition = regexp.MustCompile(`^\.status\.conditions\[\?\(@\.type ?== ?["']([^"']+)["']\)\]\.status$`)

type descriptionKey struct{ kind *object.Type }

func describe(r *query.Reader, t *object.Type) description {
	return query.Memo(r, descriptionKey{t}, func(r *query.Reader) description {
		version, d := Definition(r, t), description{states: map[string][]string{}}
		for _, column := range version.Get("additionalPrinterColumns").Array() {
			path, named := column.Get("jsonPath").Str, words.OfLabel(column.Get("name").Str)
			if m := printedCondition.FindStringSubmatch(path); m != nil && column.Get("priority").Int() == 0 {
				d.conditions = append(d.conditions, m[1])
			} else if field, own := strings.CutPrefix(path, ".status."); own && named.Have(words.StateField|words.Goal) {
				d.states[field] = nil
			}
		}
		version.Get("schema.openAPIV3Schema.properties.status.properties").ForEach(func(name, schema gjson.Result) bool {
			if _, printed := d.states[name.Str]; printed || words.OfLabel(name.Str).Have(words.StateField) {
				fields.Each(schema, "enum", func(value gjson.Result) { d.states[name.Str] = append(d.states[name.Str], value.Str) })
			}
			return true
		})
		return d
	})
}

// otherThanGoal judges a state that no word explains by the others that its schema lists: if one is good, this one is not.
func (s *status) otherThanGoal() answer.Health {
	for _, f := range fieldsOf(s.object) {
		values := s.kind.states[f.Path]
		if good := slices.IndexFunc(values, func(value string) bool { return words.OfLabel(value).Have(words.Ready) }); good >= 0 {
			return answer.Health{State: answer.Progressing, Reason: f.Value, Message: cmp.Or(f.Message, "its kind also has the state "+values[good])}
		}
	}
	return answer.Health{}
}

type usualKey struct{ kind *object.Type }

// unlikeOthers judges a state that no word explains by the kind's other objects: where nearly all are in one state that is good, this one is not.
func unlikeOthers(r *query.Reader, o *object.Object) answer.Health {
	const fewest, share = 3, 0.75
	states := statesOf(o)
	if len(states) == 0 || !states[0].primary {
		return answer.Health{}
	}
	usual := query.Memo(r, usualKey{kind: o.Type}, func(r *query.Reader) string {
		counts := map[string]float64{}
		all := r.Select(o.Peer(o.Type.Kind, "", ""), func(*object.Object) bool { return true })
		for _, other := range all {
			if h := Of(other); h.State == answer.Healthy {
				if counts[h.Reason]++; counts[h.Reason] >= max(fewest, share*float64(len(all))) {
					return h.Reason
				}
			}
		}
		return ""
	})
	if usual == "" {
		return answer.Health{}
	}
	return answer.Health{State: answer.Progressing, Reason: states[0].text, Message: cmp.Or(states[0].message, "nearly all others of its kind are "+usual)}
}

// ByKind is Of, with what the object's kind adds where the conventions do not decide. The object must have its body.
func ByKind(r *query.Reader, o *object.Object) answer.Health {
	h := Of(o)
	if h.State == answer.HealthUnknown && !o.Type.BuiltIn() && (h.Message != "" || len(fieldsOf(o)) > 0) {
		r.Aside(func(r *query.Reader) {
			if h = byConvention(o, describe(r, o.Type)); h.State == answer.HealthUnknown {
				h = cmp.Or(unlikeOthers(r, o), h)
			}
		})
	}
	return h
}

// Assess is ByKind, with what the object's own past adds, and with what it means to have no status.
func Assess(r *query.Reader, o *object.Object) answer.Health {
	h := ByKind(r, o)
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
