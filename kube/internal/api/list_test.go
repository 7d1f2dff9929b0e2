package api

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	protobufcodec "k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"pgregory.net/rapid"

	"github.com/holdup/holdup/model/object"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

var pods = Query{Type: &object.Type{Kind: object.Pod, Version: "v1", Resource: "pods", Namespaced: true}}

// encodings returns a list as the API server's own encoders write it.
func encodings(names []string) [][]byte {
	list := &metav1.PartialObjectMetadataList{
		TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadataList"}, ListMeta: metav1.ListMeta{ResourceVersion: "42", Continue: "more"},
	}
	for _, name := range names {
		list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			Name: name, Finalizers: []string{"example.com/hold"}[:len(name)%2],
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: name, FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:finalizers":{"v:\"example.com/hold\"":{}}}}`)}},
		}})
	}
	asJSON, _ := json.Marshal(list)
	asProtobuf, _ := runtime.Encode(protobufcodec.NewSerializer(nil, nil), list)
	return [][]byte{asJSON, asProtobuf}
}

func namesIn(reply []byte) (names []string, meta metav1.ListMeta, err error) {
	meta, err = readList(bytes.NewReader(reply), pods, func(o *object.Object) {
		// Whoever added a finalizer has the object's own name, so that losing managedFields loses the name.
		if names = append(names, o.Name); len(o.Finalizers) > 0 {
			names[len(names)-1] = o.Finalizers[0].AddedBy
		}
	})
	return names, meta, err
}

func TestAListIsWholeOrAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.StringMatching(`[a-z]{1,200}`)).Draw(t, "names")
		for _, reply := range encodings(want) {
			if got, meta, err := namesIn(reply); err != nil || !slices.Equal(got, want) || meta.ResourceVersion != "42" || meta.Continue != "more" {
				t.Fatalf("got %v, %v, %v", got, meta, err)
			}
			// A list that is cut short must never pass for a shorter one, or its missing objects would count as gone.
			if got, _, err := namesIn(reply[:rapid.IntRange(0, len(reply)-1).Draw(t, "cut")]); err == nil && !slices.Equal(got, want) {
				t.Fatalf("a cut reply gave %v", got)
			}
		}
	})
}

func FuzzList(f *testing.F) {
	for _, reply := range encodings([]string{"a", "b"}) {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply []byte) {
		if names, _, _ := namesIn(reply); len(names) > len(reply)/2 {
			t.Errorf("%d bytes gave %d objects", len(reply), len(names))
		}
	})
}
