package intake

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/object"
)

const (
	// maxPaths bounds the field paths of one write, maxPathDepth their parts, and maxWrites the writes of one object.
	maxPaths     = 8
	maxPathDepth = 12
	maxWrites    = 32
	// creationLag is how far the time of the creator's entry may lie from creationTimestamp. The two are read separately.
	creationLag = time.Second
)

// writes digests managedFields. Most entries are the creator's or a status report, whose fields need not be read.
func writes(kind object.Kind, meta *metav1.ObjectMeta) []object.Write {
	entries := meta.ManagedFields[:min(len(meta.ManagedFields), maxWrites)]
	if len(entries) == 0 || kind == object.Event || kind == object.Lease {
		return nil
	}
	creator, reporters := -1, 0
	for i := range entries {
		if e := &entries[i]; e.Subresource == "status" {
			reporters++
		} else if mayHaveCreated(e, meta.CreationTimestamp.Time) && (creator < 0 || size(e) > size(&entries[creator])) {
			creator = i
		}
	}
	all := make([]object.Write, len(entries))
	for i := range entries {
		e, at, role, paths := &entries[i], time.Time{}, object.StatusReport, []string(nil)
		if e.Time != nil {
			at = e.Time.Time
		}
		switch {
		case i == creator:
			role = object.Creation
		case e.Subresource == "scale":
			role = object.Scaling
		case e.Subresource != "status":
			// A kind with no status subresource has its status written like any other field.
			if paths = ownedPaths(e.FieldsV1.GetRawString()); len(paths) > 0 && !isHeartbeat(kind, paths) {
				role = object.Edit
			} else {
				paths = conditionTypes(e.FieldsV1.GetRawBytes())
			}
		case reporters > 1:
			paths = conditionTypes(e.FieldsV1.GetRawBytes())
		}
		if all[i] = object.NewWrite(at, e.Manager, role, paths); e.Operation == metav1.ManagedFieldsOperationApply {
			all[i] = all[i].AsApplied()
		}
	}
	return all
}

func size(e *metav1.ManagedFieldsEntry) int { return len(e.FieldsV1.GetRawBytes()) }

// editors are kubectl's managers that only ever change an object which exists.
var editors = []string{"kubectl-edit", "kubectl-patch", "kubectl-label", "kubectl-annotate", "kubectl-set", "kubectl-rollout", "kubectl-taint", "kubectl-replace"}

func mayHaveCreated(e *metav1.ManagedFieldsEntry, created time.Time) bool {
	return e.Subresource == "" && e.Time != nil && e.Time.Sub(created).Abs() <= creationLag && !slices.Contains(editors, e.Manager)
}

// isHeartbeat recognises the ConfigMaps and Endpoints that programs use as a lock or as a status page.
func isHeartbeat(kind object.Kind, paths []string) bool {
	beats := func(path string) bool {
		key, annotation := strings.CutPrefix(strings.ToLower(path), "metadata.annotations.")
		return annotation && slices.ContainsFunc([]string{"leader", "heartbeat", "renew", "last-updated"}, func(word string) bool { return strings.Contains(key, word) })
	}
	if kind.Name == "ConfigMap" {
		return slices.ContainsFunc(paths, beats)
	}
	return !slices.ContainsFunc(paths, func(path string) bool { return !beats(path) })
}

// conditionTypes returns the conditions whose status a manager owns.
func conditionTypes(fields []byte) (types []string) {
	for {
		_, rest, found := bytes.Cut(fields, []byte(`"k:{\"type\":\"`))
		name, rest, closed := bytes.Cut(rest, []byte(`\"}":{`))
		if !found || !closed || len(types) == maxWrites {
			return types
		}
		if own, _, _ := bytes.Cut(rest, []byte("}}")); bytes.Contains(own, []byte(`"f:status"`)) {
			types = append(types, string(name))
		}
		fields = rest
	}
}

// bookkeeping are the fields whose changes are no edits. Finalizers have transitions of their own.
var bookkeeping = []string{
	"status", "metadata.finalizers", "metadata.ownerReferences", "metadata.generateName",
	"metadata.annotations.kubectl.kubernetes.io/last-applied-configuration", "metadata.annotations.deployment.kubernetes.io/revision",
	"metadata.annotations.node.alpha.kubernetes.io/ttl", "metadata.annotations.pv.kubernetes.io/bind-completed",
	"metadata.annotations.pv.kubernetes.io/bound-by-controller",
}

// fieldSet is a part of a FieldsV1 document.
type fieldSet struct {
	path  string
	value gjson.Result
	final bool
}

// ownedPaths goes down a FieldsV1 document level by level, for as long as the paths stay few.
func ownedPaths(fields string) []string {
	sets, _ := fieldSet{value: gjson.Parse(fields)}.children(maxPaths)
	for range maxPathDepth {
		var next []fieldSet
		for i, set := range sets {
			if !set.final {
				if children, fit := set.children(maxPaths - len(next) - (len(sets) - i - 1)); fit {
					next = append(next, children...)
					continue
				}
			}
			set.final = true
			next = append(next, set)
		}
		if sets = next; !slices.ContainsFunc(sets, func(set fieldSet) bool { return !set.final }) {
			break
		}
	}
	paths := make([]string, len(sets))
	for i, set := range sets {
		paths[i] = strings.ReplaceAll(set.path, "\n", " ")
	}
	return paths
}

// children returns what lies one level down, and false if that is nothing, or more than so many.
func (s fieldSet) children(most int) (children []fieldSet, fit bool) {
	skipped, tooMany := false, false
	s.value.ForEach(func(key, value gjson.Result) bool {
		var path string
		switch marker, name, _ := strings.Cut(key.Str, ":"); marker {
		case "f":
			path = strings.TrimPrefix(s.path+"."+name, ".")
		case "k":
			path = s.path + "[" + cmp.Or(gjson.Get(name, "name").String(), gjson.Get(name, "*").String()) + "]"
		default: // the set itself, or a member of a list, which is named by its value
			return true
		}
		if slices.Contains(bookkeeping, path) {
			skipped = true
		} else if tooMany = len(children) == most; !tooMany {
			// A manager that owns a member of a list itself added the whole of it.
			children = append(children, fieldSet{path, value, key.Str[0] == 'k' && value.Get(`\.`).Exists()})
		}
		return !tooMany
	})
	return children, !tooMany && (len(children) > 0 || skipped)
}
