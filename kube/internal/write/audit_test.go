package write

import (
	"fmt"
	"slices"
	"testing"
)

func TestAnAuditLogOfVersion1OpensWhole(t *testing.T) {
	lines, err := Outcomes("../../testdata/state-v1", "https://127.0.0.1:58901")
	var got []string
	for _, line := range lines {
		got = append(got, fmt.Sprint(line.Event, " ", line.Object, ": ", line.Finalizer, line.Step))
	}
	if want := []string{
		"released ConfigMap stored/settings: example.com/keep",
		"fixed ValidatingWebhookConfiguration guard: Let the webhook fail open",
		"fixed APIService v1.retired.example.com: Remove the APIService, after saving it",
	}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v)", got, err)
	}
}
