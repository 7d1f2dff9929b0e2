package reads

import (
	"slices"
	"testing"

	"github.com/holdup/holdup/model/object"
)

func TestDropped(t *testing.T) {
	widget := object.Kind{Group: "example.com", Name: "Widget"}
	kept := All(FieldsOf(CustomKinds, "spec.**.*Ref.name", "spec.*Name"), Fields(widget, "status"), Fields(object.Pod, "spec.size"), Annotations("a.io/*")).Kept()
	for path, held := range map[string]bool{
		"status.a.b": true, "spec.poolName": true, "spec.a.b.secretRef.name": true, "spec.**.*Ref.name": true,
		"spec": false, "spec.size": false, "spec.a.poolName": false, "spec.secretRef": false, "spec.**.*Name": false,
	} {
		if dropped := Fields(widget, path).Dropped(kept, widget); (len(dropped) == 0) != held {
			t.Errorf("%s: dropped %q", path, dropped)
		}
	}
	if dropped := Annotations("a.io/x", "b.io/x").Dropped(kept, widget); !slices.Equal(dropped, []string{"the annotation b.io/x"}) {
		t.Errorf("dropped %q", dropped)
	}
}

func TestLiteral(t *testing.T) {
	for path, want := range map[string]string{
		"spec.maintenance": "spec.maintenance", "spec.items.0.name": "spec.items", `spec.labels.a\.io/b`: `spec.labels.a\.io/b`, `spec.list.#(on==true).name`: "spec.list",
	} {
		if got := Literal(path); got != want {
			t.Errorf("%s keeps %s, want %s", path, got, want)
		}
	}
}
