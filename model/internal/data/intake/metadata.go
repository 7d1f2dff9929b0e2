package intake

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/internal/data/memo"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// maxAnnotation drops a declared annotation that holds a whole document.
const maxAnnotation = 2048

// KeepsAnnotation reports whether an annotation is declared, and of a size that is kept.
func (in *Intake) KeepsAnnotation(key, value string) bool {
	return len(value) <= maxAnnotation && reads.MatchAnnotation(in.annotations, key)
}

// Metadata makes an object with no body.
func (in *Intake) Metadata(t *object.Type, meta *metav1.ObjectMeta) *object.Object {
	o := &object.Object{
		Type: t, Namespace: intern(meta.Namespace), Name: meta.Name, UID: string(meta.UID),
		ResourceVersion: meta.ResourceVersion, Generation: meta.Generation, Created: meta.CreationTimestamp.UTC(),
		Labels:      in.pairs(meta.Labels, func(string, string) bool { return true }),
		Annotations: in.pairs(meta.Annotations, in.KeepsAnnotation),
		Writes:      writes(t.Kind, meta),
	}
	for _, owner := range meta.OwnerReferences {
		o.Owners = append(o.Owners, object.Owner{
			Kind: object.KindOf(intern(owner.APIVersion), intern(owner.Kind)), Name: intern(owner.Name), UID: intern(string(owner.UID)),
			Blocks: owner.BlockOwnerDeletion != nil && *owner.BlockOwnerDeletion, Secondary: owner.Controller == nil || !*owner.Controller,
		})
	}
	for _, pair := range o.Annotations {
		if key := pair[0] + reads.SetBy; slices.Contains(in.annotations, key) {
			o.Annotations = append(o.Annotations, [2]string{key, managersOf(pair[0], meta.ManagedFields)})
		}
	}
	for _, name := range meta.Finalizers {
		o.Finalizers = append(o.Finalizers, finalizer(name, meta.ManagedFields))
	}
	if meta.DeletionTimestamp != nil {
		// The timestamp is the end of the grace period, not the request.
		var grace time.Duration
		if meta.DeletionGracePeriodSeconds != nil {
			grace = time.Duration(*meta.DeletionGracePeriodSeconds) * time.Second
		}
		deadline := meta.DeletionTimestamp.UTC()
		o.Deletion = &object.Deletion{Requested: deadline.Add(-grace), Deadline: deadline, Graceful: grace > 0}
	}
	return o
}

func managersOf(annotation string, managed []metav1.ManagedFieldsEntry) string {
	var managers []string
	for _, entry := range managed {
		if entry.FieldsV1 != nil && gjson.GetBytes(entry.FieldsV1.GetRawBytes(), "f:metadata.f:annotations."+gjson.Escape("f:"+annotation)).Exists() {
			managers = append(managers, entry.Manager)
		}
	}
	return strings.Join(managers, ", ")
}

func finalizer(name string, managed []metav1.ManagedFieldsEntry) object.Finalizer {
	found := object.Finalizer{Name: intern(name)}
	member := "v:" + strconv.Quote(name)
	for _, entry := range managed {
		if entry.FieldsV1 == nil {
			continue
		}
		raw := entry.FieldsV1.GetRawBytes()
		if !bytes.Contains(raw, []byte(name)) {
			continue
		}
		gjson.GetBytes(raw, "f:metadata.f:finalizers").ForEach(func(key, _ gjson.Result) bool {
			if key.Str == member {
				found.AddedBy = intern(entry.Manager)
				if entry.Time != nil {
					found.AddedBefore = entry.Time.UTC()
				}
			}
			return found.AddedBy == ""
		})
	}
	return found
}

func (in *Intake) pairs(all map[string]string, keep func(key, value string) bool) object.Pairs {
	var kept object.Pairs
	for key, value := range all {
		if keep(key, value) {
			if kept == nil {
				kept = make(object.Pairs, 0, len(all))
			}
			kept = append(kept, [2]string{intern(key), in.maskAndIntern(value)})
		}
	}
	slices.SortFunc(kept, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	return kept
}

// intern shares the strings that thousands of objects repeat.
var intern = memo.Of(func(text string) string { return unique.Make(text).Value() })
