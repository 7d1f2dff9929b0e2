package intake

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"k8s.io/apimachinery/pkg/types"

	"github.com/holdup/holdup/model/object"
)

// Decode makes an object from well-formed JSON, with the fields that are declared of its kind.
func (in *Intake) Decode(t *object.Type, document gjson.Result) (*object.Object, error) {
	meta, err := decodeMetadata(document.Get("metadata"))
	if err != nil {
		return nil, fmt.Errorf("%s has unreadable metadata: %w", t.Name, err)
	}
	o := in.Metadata(t, meta)
	newBody := object.PackedBody
	if t.BuiltIn() {
		newBody = object.NewBody // rules read these in every diagnosis
	}
	o.Body = newBody(in.planOf(t.Kind).keep(document, in.mask), o.ResourceVersion)
	return o, nil
}

// decodeMetadata reads in one pass what every object has, and managedFields, which are most of its bytes.
func decodeMetadata(value gjson.Result) (*metav1.ObjectMeta, error) {
	var meta metav1.ObjectMeta
	var rest []byte
	value.ForEach(func(key, member gjson.Result) bool {
		switch text := member.Type == gjson.String; {
		case key.Str == "managedFields":
			member.ForEach(func(_, entry gjson.Result) bool {
				meta.ManagedFields = append(meta.ManagedFields, managedFieldsEntry(entry))
				return true
			})
		case text && key.Str == "name" && utf8.ValidString(member.Str):
			meta.Name = strings.Clone(member.Str)
		case text && key.Str == "namespace" && utf8.ValidString(member.Str):
			meta.Namespace = member.Str
		case member.Type == gjson.Number && key.Str == "generation":
			meta.Generation = member.Int()
		case text && key.Str == "uid":
			meta.UID = types.UID(strings.Clone(member.Str))
		case text && key.Str == "resourceVersion":
			meta.ResourceVersion = strings.Clone(member.Str)
		case text && key.Str == "creationTimestamp" && !member.Time().IsZero():
			meta.CreationTimestamp.Time = member.Time()
		case key.Type == gjson.String:
			rest = append(append(append(append(rest, ','), key.Raw...), ':'), member.Raw...)
		}
		return true
	})
	if len(rest) > 0 {
		rest[0] = '{'
		if err := json.Unmarshal(append(rest, '}'), &meta); err != nil {
			return nil, err
		}
	}
	if meta.Name == "" {
		return nil, errors.New("no name")
	}
	return &meta, nil
}

func managedFieldsEntry(value gjson.Result) (entry metav1.ManagedFieldsEntry) {
	value.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "manager":
			entry.Manager = strings.Clone(value.Str)
		case "operation":
			entry.Operation = metav1.ManagedFieldsOperationType(value.Str)
		case "subresource":
			entry.Subresource = value.Str
		case "time":
			if at := value.Time(); !at.IsZero() {
				entry.Time = &metav1.Time{Time: at}
			}
		case "fieldsV1":
			entry.FieldsV1 = metav1.NewFieldsV1(value.Raw)
		}
		return true
	})
	return entry
}
