package dump

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/holdup/holdup/model/object"
)

// typeIndex finds a type by any of its names. Typed clients write objects with no kind, and name the file after it.
type typeIndex map[string][]*object.Type

var nameNoise = strings.NewReplacer("-", "", "_", "")

// newTypeIndex holds Kubernetes' own kinds, and those that the dump has shown so far.
func newTypeIndex(types []*object.Type) typeIndex {
	types = append(types, guessType(object.CRD, "v1"), guessType(object.Kind{Group: "apiregistration.k8s.io", Name: "APIService"}, "v1"))
	for name := range scheme.Scheme.AllKnownTypes() {
		if empty, _ := scheme.Scheme.New(name); name.Group != "extensions" && name.Group != "events.k8s.io" {
			if _, isObject := empty.(metav1.Object); isObject {
				types = append(types, guessType(object.Kind{Group: name.Group, Name: name.Kind}, name.Version))
			}
		}
	}
	slices.SortStableFunc(types, func(a, b *object.Type) int { return version.CompareKubeAwareVersionStrings(b.Version, a.Version) })
	index := typeIndex{}
	for _, t := range types {
		names := []string{strings.ToLower(t.Name), t.Resource, t.Resource + "." + t.Group}
		for _, alias := range t.Aliases {
			names = append(names, alias, alias+"s")
		}
		for _, name := range names {
			if name = nameNoise.Replace(name); !slices.ContainsFunc(index[name], func(known *object.Type) bool { return known.Kind == t.Kind }) {
				index[name] = append(index[name], t)
			}
		}
	}
	return index
}

// guess completes the type of an object from its selfLink or the path of its file. It stays incomplete where they do not
// name exactly one kind.
func (index typeIndex) guess(is typeMeta, metadata gjson.Result, file string) typeMeta {
	name, namespace := metadata.Get("name").String(), metadata.Get("namespace").String()
	stem := strings.TrimSuffix(file, ".gz")
	steps := strings.Split(cmp.Or(metadata.Get("selfLink").Str, strings.TrimSuffix(stem, path.Ext(stem))), "/")
	for len(steps) > 1 && slices.Contains([]string{name, namespace}, steps[len(steps)-1]) {
		steps = steps[:len(steps)-1]
	}
	hints := steps[max(0, len(steps)-2):]
	if last := steps[len(steps)-1]; strings.HasSuffix(last, "-events") {
		hints = []string{"events"}
	}
	if is.kind != "" {
		hints = []string{is.kind}
	}
	writtenAs := cmp.Or(is.apiVersion, metadata.Get("managedFields.0.apiVersion").Str)
	for _, hint := range slices.Backward(hints) {
		fitting := slices.DeleteFunc(slices.Clone(index[nameNoise.Replace(strings.ToLower(hint))]), func(t *object.Type) bool {
			group, _ := schema.ParseGroupVersion(writtenAs)
			return writtenAs != "" && group.Group != t.Group && t.Kind != object.Event && group.Group != "extensions" ||
				namespace != "" && (t.Kind == object.Namespace || t.Kind == object.Node) || namespace == "" && t.Namespaced && is.kind == ""
		})
		if len(fitting) == 1 {
			return typeMeta{fitting[0].APIVersion(), fitting[0].Name}
		}
	}
	return is
}
