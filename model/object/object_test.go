package object_test

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/holdup/holdup/model/object"
)

func TestWrongTypeCostsOneField(t *testing.T) {
	type body struct{ Size, Count int }
	o := &object.Object{Body: object.NewBody(`{"size":"big","count":2}`, "")}
	if got := object.As[body](o); *got != (body{Count: 2}) || got != object.As[body](o) {
		t.Errorf("got %+v, or decoded it twice", got)
	}
}

func TestBuiltInGroups(t *testing.T) {
	for apiVersion, want := range map[string]bool{
		"v1": true, "apps/v1": true, "storage.k8s.io/v1": true, "rbac.authorization.k8s.io/v1": true,
		"snapshot.storage.k8s.io/v1": false, "cluster.x-k8s.io/v1": false, "example.com/v1": false,
		"autoscaling.k8s.io/v1": false, "metrics.k8s.io/v1beta1": false, "app.k8s.io/v1beta1": false,
	} {
		if object.KindOf(apiVersion, "Any").BuiltIn() != want {
			t.Errorf("built-in is %t for %s", !want, apiVersion)
		}
	}
}

func TestAPackedBodyReadsTheSameAfterACollection(t *testing.T) {
	document := `{"size":"` + strings.Repeat("big", 2000) + `"}`
	o := &object.Object{Body: object.PackedBody(document, "7")}
	type sized struct{ Size string }
	kept := object.Summary[sized](o)
	runtime.GC()
	var again object.Body
	stored, err := json.Marshal(o.Body)
	if err != nil || json.Unmarshal(stored, &again) != nil || again.JSON() != document || again.ResourceVersion != "7" {
		t.Errorf("it is stored as %.100s (%v)", stored, err)
	}
	if got := object.As[sized](o); len(got.Size) != 6000 || *got != *kept || object.Summary[sized](o) != kept {
		t.Errorf("it reads %.100s", got.Size)
	}
}
