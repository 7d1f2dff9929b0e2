package relation

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// encoding is a reference of a built-in kind that no path leads to, because it is part of a key or of a value.
type encoding struct {
	to    object.Kind
	paths []string
	find  func(*object.Object) []written
}

var csiSecrets = encoding{object.Secret, []string{"parameters.*-secret-name", "parameters.*-secret-namespace"}, secretParameters}

var encodings = map[object.Kind]encoding{
	fields.StorageClass:  csiSecrets,
	fields.SnapshotClass: csiSecrets,
	object.Service:       {object.Service, []string{"spec.externalName"}, aliasedService},
}

// secretParameters finds the Secrets that a class hands to its CSI driver. Those named by a template differ for each volume.
func secretParameters(class *object.Object) (references []written) {
	parameters := fields.Get(class, "parameters")
	parameters.ForEach(func(key, name gjson.Result) bool {
		namespace := parameters.Get(gjson.Escape(key.Str + "space")).Str
		if strings.HasSuffix(key.Str, "-secret-name") && namespace != "" && !strings.Contains(namespace+name.Str, "${") {
			references = append(references, written{field: "parameters." + key.Str, namespace: namespace, name: name.Str, kind: object.Secret, groupStated: true})
		}
		return true
	})
	return references
}

// aliasedService finds the Service behind an external name of the form NAME.NAMESPACE.svc.DOMAIN.
func aliasedService(alias *object.Object) []written {
	labels := strings.Split(fields.Text(alias, "spec.externalName"), ".")
	if len(labels) < 3 || labels[2] != "svc" {
		return nil
	}
	return []written{{field: "spec.externalName", namespace: labels[1], name: labels[0], kind: object.Service, groupStated: true}}
}

var encodedReads = func() (all reads.Set) {
	for kind, e := range encodings {
		all = append(all, reads.Fields(kind, e.paths...)...)
	}
	return all
}()
