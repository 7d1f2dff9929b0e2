package relation

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

const referenceFields = "apiVersion,apiGroup,group,kind,namespace,name,key,optional"

var conventionReads = reads.FieldsOf(reads.CustomKinds,
	"spec.**.*Ref."+referenceFields, "spec.**.*Refs."+referenceFields, "spec.**.*Reference."+referenceFields, "spec.**.*Name", "spec.**.*Namespace",
	// A plain value under such a name may be the secret itself, and is not kept.
	"spec.**.*Secret.name,namespace,optional", "spec.**.secret.name,namespace,optional",
	"spec.**.serviceAccount.name,namespace", "spec.**.configMap.name,namespace,optional", "spec.*.apiVersion,apiGroup,group,kind,namespace,name,optional",
	"spec.**.service.kind,namespace,name", "spec.**.services.kind,namespace,name")

// looseFields hold an object of the kind that they spell, unless they state another.
var looseFields = map[string]object.Kind{"serviceAccount": fields.ServiceAccount, "configMap": fields.ConfigMap, "service": object.Service, "services": object.Service}

// byConvention finds the fields of a custom resource's spec that are named …Ref, …Refs, …Reference, …Name or …Secret, at any depth.
// An object under another name that spells or states a kind is a loose reference.
func byConvention(o *object.Object) (references []written) {
	var search func(path string, parent gjson.Result)
	search = func(path string, parent gjson.Result) {
		parent.ForEach(func(name, value gjson.Result) bool {
			field := path + "." + name.Str
			stem, named := stemOf(name.Str)
			fields.Each(value, "", func(member gjson.Result) {
				w := written{field: field, name: member.Str, namespace: parent.Get(stem + "Namespace").Str}
				if member.IsObject() {
					w.name, w.namespace = member.Get("name").Str, member.Get("namespace").Str
					w.optional = member.Get("optional").Bool()
					w.kind, w.groupStated = statedKind(member)
					search(field, member)
				}
				if before, after, qualified := strings.Cut(strings.Replace(w.name, ":", "/", 1), "/"); qualified && w.namespace == "" && !member.IsObject() {
					w.namespace, w.name = before, after
				}
				spelled, isLoose := looseFields[name.Str]
				if w.loose = !named; isLoose && w.kind.Name == "" {
					w.kind, w.groupStated = spelled, true
				}
				// No cleanup needs the Service to which an object sent traffic.
				w.optional = w.optional || spelled == object.Service
				mayName := named || member.IsObject() && (isLoose || path == "spec" && w.kind.Name != "" && !value.IsArray())
				// Anything else, such as a template or a cloud's identifier, is no object's name.
				if mayName && len(validation.IsDNS1123Subdomain(strings.ReplaceAll(w.name, ":", "-"))) == 0 {
					references = append(references, w)
				}
			})
			return true
		})
	}
	search("spec", fields.Get(o, "spec"))
	return references
}

// stemOf returns the words of a field's name that may spell a kind: "secret" for secretKeyRef.
func stemOf(field string) (stem string, isReference bool) {
	for _, suffix := range []string{"KeyRef", "Refs", "Ref", "Reference", "Name"} {
		if stem, found := strings.CutSuffix(field, suffix); found {
			return stem, true
		}
	}
	return field, field == "secret" || strings.HasSuffix(field, "Secret")
}

type kindKey struct {
	stated, plainName bool
	from              *object.Type
	name              string
}

// resolveKind completes a reference's kind from those that the cluster serves.
func resolveKind(r *query.Reader, from *object.Object, w written) (object.Kind, bool) {
	if w.groupStated && w.kind.Name != "" {
		return w.kind, true
	}
	stem, _ := stemOf(w.field[strings.LastIndex(w.field, ".")+1:])
	name := cmp.Or(w.kind.Name, stem)
	plainName := strings.HasSuffix(w.field, "Name")
	kind := query.Memo(r, kindKey{w.kind.Name != "", plainName, from.Type, name}, func(r *query.Reader) object.Kind {
		// The last words of a name are the kind: "tlsSecret" is a Secret.
		for at, letter := range name {
			if at == 0 || unicode.IsUpper(letter) && w.kind.Name == "" {
				if kind, found := nearestKind(r.Types(from.Type.Cluster), from.Type.Group, name[at:]); found {
					return kind
				}
			}
		}
		if w.kind == object.Service { // stated, unlike in serviceName, which is often no object's name
			return object.Service
		}
		if w.kind.Name != "" || plainName || name == "" {
			return object.Kind{}
		}
		return kindEndingIn(r.Types(from.Type.Cluster), from.Type, name)
	})
	return kind, kind.Name != ""
}

// kindEndingIn finds the one kind of the referrer's group whose name ends so: a StorageBucket for bucketRef.
func kindEndingIn(types []*object.Type, from *object.Type, stem string) (found object.Kind) {
	for _, t := range types {
		if t.Group == from.Group && t.Kind != from.Kind && strings.HasSuffix(t.Name, strings.ToUpper(stem[:1])+stem[1:]) {
			if found.Name != "" {
				return object.Kind{}
			}
			found = t.Kind
		}
	}
	return found
}

// NamedInError returns the references whose kind only an error tells: it gives their name, and the word Secret or ConfigMap.
func NamedInError(r *query.Reader, o *object.Object, text string) (references []Reference) {
	for _, w := range writtenIn(o) {
		if _, known := resolveKind(r, o, w); known || w.loose || !strings.Contains(text, w.name) {
			continue
		}
		for _, kind := range []object.Kind{object.Secret, fields.ConfigMap} {
			if namespace := cmp.Or(w.namespace, o.Namespace); namespace != "" && fields.Mentions(text, strings.ToLower(kind.Name)) {
				references = append(references, Reference{From: o, To: o.Peer(kind, namespace, w.name), Field: w.field, Optional: w.optional})
			}
		}
	}
	return references
}

// commonTargets are the built-in kinds that a field's name alone is taken to mean. Others, such as Role, Node, Job and
// Namespace, are also plain words for things outside the cluster.
var commonTargets = []object.Kind{object.Secret, fields.ConfigMap, fields.ServiceAccount, fields.StorageClass, fields.Claim, fields.PriorityClass, fields.IngressClass}

// nearestKind finds a kind by its name: in the referrer's own group, in another of the same maker, or else built in.
func nearestKind(types []*object.Type, group, name string) (object.Kind, bool) {
	var best []object.Kind
	bestShared := 2 // labels, as in "example.com"
	for _, t := range types {
		if !strings.EqualFold(t.Name, name) || t.BuiltIn() {
			continue
		}
		if t.Group == group {
			return t.Kind, true
		}
		if shared := sharedLabels(t.Group, group); shared > bestShared {
			best, bestShared = []object.Kind{t.Kind}, shared
		} else if shared == bestShared {
			best = append(best, t.Kind)
		}
	}
	if at := slices.IndexFunc(commonTargets, func(kind object.Kind) bool { return strings.EqualFold(kind.Name, name) }); at >= 0 {
		return commonTargets[at], true
	}
	if len(best) != 1 {
		return object.Kind{}, false
	}
	return best[0], true
}

type vendorKey struct{ cluster, finalizer string }

// KindsOfVendor returns the custom kinds whose group has the same last two labels as a finalizer's domain.
func KindsOfVendor(r *query.Reader, cluster, finalizer string) []*object.Type {
	domain, _, _ := strings.Cut(finalizer, "/")
	return query.Memo(r, vendorKey{cluster, domain}, func(r *query.Reader) []*object.Type {
		return slices.DeleteFunc(slices.Clone(r.Types(cluster)), func(t *object.Type) bool {
			needed := 2
			if strings.HasSuffix(domain, "k8s.io") { // many projects share these domains
				needed++
			}
			return t.BuiltIn() || sharedLabels(t.Group, domain) < needed
		})
	})
}

// sharedLabels counts the DNS labels that two groups share at their ends.
func sharedLabels(a, b string) (shared int) {
	first, second := strings.Split(a, "."), strings.Split(b, ".")
	for shared < min(len(first), len(second)) && first[len(first)-1-shared] == second[len(second)-1-shared] {
		shared++
	}
	return shared
}

// PointsBack reports whether the reference names who uses the object. That one waits for this, and not the other way.
func (r Reference) PointsBack() bool {
	return slices.Contains([]string{"claimref", "consumerref", "ownerref", "compositeref"}, strings.ToLower(r.Field[strings.LastIndex(r.Field, ".")+1:]))
}

// IsOutput reports whether the field's name says that the controller creates the object, and does not read it.
func (r Reference) IsOutput() bool {
	return fields.Mentions(r.Field, "output", "write", "privatekey", "connection", "generated", "destination", "result", "resourceref", "target.")
}
