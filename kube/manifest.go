package kube

import (
	"encoding/json"
	"errors"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdup/holdup/kube/internal/dump"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
)

// manifest writes what was kept of an object in the shape that Kubernetes gives it.
func manifest(o *object.Object) ([]byte, error) {
	meta := metav1.ObjectMeta{
		Namespace: o.Namespace, Name: o.Name, UID: types.UID(o.UID), ResourceVersion: o.ResourceVersion, Generation: o.Generation,
		CreationTimestamp: metav1.NewTime(o.Created), Labels: asMap(o.Labels), Annotations: asMap(o.Annotations),
	}
	for _, f := range o.Finalizers {
		meta.Finalizers = append(meta.Finalizers, f.Name)
	}
	for _, owner := range o.Owners {
		meta.OwnerReferences = append(meta.OwnerReferences, metav1.OwnerReference{
			APIVersion: owner.Group, Kind: owner.Kind.Name, Name: owner.Name, UID: types.UID(owner.UID), BlockOwnerDeletion: &owner.Blocks,
		})
	}
	if o.Deletion != nil {
		meta.DeletionTimestamp = new(metav1.NewTime(o.Deletion.Deadline))
	}
	document := map[string]any{}
	if o.Body != nil {
		if err := json.Unmarshal([]byte(o.Body.JSON()), &document); err != nil {
			return nil, err
		}
		delete(document, model.Derived)
	}
	document["apiVersion"], document["kind"], document["metadata"] = o.Type.APIVersion(), o.Type.Name, meta
	return json.Marshal(document)
}

func asMap(pairs object.Pairs) map[string]string {
	all := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		all[pair[0]] = pair[1]
	}
	return all
}

// Text decodes a file as people save it: UTF-8, or UTF-16 with a byte order mark.
func Text(r io.Reader) io.Reader { return dump.Text(r) }

// ObjectsIn names the objects of manifest files or folders. The path "-" is stdin.
func ObjectsIn(paths []string, stdin io.Reader) (keys []object.Key, err error) {
	inputs := make([]dump.Input, len(paths))
	for i, path := range paths {
		if inputs[i].Path = path; path == "-" {
			inputs[i].Reader = stdin
		}
	}
	d, err := dump.Read(inputs, dump.Options{Complete: true})
	if err != nil {
		return nil, err
	}
	// A gate that left a document out would pass without it.
	for _, failed := range d.Changes[0].Discovery.Failed {
		if failed.Reason == object.BrokenDocument {
			return nil, errors.New(failed.Message)
		}
	}
	for _, change := range d.Changes {
		if change.Put != nil {
			keys = append(keys, change.Put.Key())
		}
	}
	return keys, nil
}
