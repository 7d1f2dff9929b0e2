package model

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/internal/rules"
	"github.com/holdup/holdup/model/internal/text/mask"
	"github.com/holdup/holdup/model/object"
)

// Redact hides the secrets in a line of text.
func Redact(text string) string { return mask.Text(text) }

// RedactJSON is Redact for each string of a document.
func RedactJSON(document []byte) []byte { return mask.JSON(document) }

// Scrub makes a whole object, given as JSON, fit to show: it has no Secret data and no managedFields, and a placeholder for each secret.
func Scrub(kind object.Kind, document []byte) ([]byte, error) {
	shown, _, err := scrub(kind, document, mask.Replace)
	return shown, err
}

// Backup is Scrub for a file that may be applied again. It leaves each secret out, and returns the paths of what it lacks.
func Backup(kind object.Kind, document []byte) (saved []byte, lacks []string, err error) {
	return scrub(kind, document, mask.Omit)
}

func scrub(kind object.Kind, document []byte, mode mask.Mode) (_ []byte, hidden []string, err error) {
	var tree map[string]any
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return nil, nil, err
	}
	var secretFields []string
	for _, system := range rules.All {
		secretFields = append(secretFields, system.SecretFields...)
	}
	if kind == object.Secret {
		tree, hidden = map[string]any{"apiVersion": "v1", "kind": kind.Name, "metadata": tree["metadata"]}, []string{"data", "type"}
	}
	meta, _ := tree["metadata"].(map[string]any)
	if delete(meta, "managedFields"); mode == mask.Omit {
		delete(meta, "resourceVersion") // with it, kubectl apply refuses the file once the object has changed
	}
	annotations, _ := meta["annotations"].(map[string]any)
	delete(annotations, corev1.LastAppliedConfigAnnotation) // it repeats the object, a Secret's data included
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		text, _ := annotations[key].(string)
		mayLeak := kind == object.Secret || slices.ContainsFunc(secretFields, func(name string) bool { return strings.Contains(text, name) })
		if mayLeak && !defaultIntake.trimmer().KeepsAnnotation(key, text) {
			delete(annotations, key)
			hidden = append(hidden, "metadata.annotations."+key)
		}
	}
	hidden = append(hidden, mask.Document(tree, secretFields, mode)...)
	scrubbed, err := json.Marshal(tree)
	// Applying a file sets no status.
	return scrubbed, slices.DeleteFunc(hidden, func(path string) bool { return strings.HasPrefix(path, "status.") }), err
}
