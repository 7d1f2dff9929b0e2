package flux

import (
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/holdup/holdup/model/answer"
)

// TestMain seeds the property tests. The flag -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "4"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func idOf(ref answer.Ref) string {
	return strings.Join([]string{ref.Namespace, strings.ReplaceAll(ref.Name, ":", "__"), ref.Key().Group, ref.Kind}, "_")
}

func TestAnEntryReadsAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		version := rapid.SampledFrom([]string{"v1", "v2beta1"}).Draw(t, "version")
		want := answer.Ref{
			APIVersion: rapid.SampledFrom([]string{"", "apps/", "rbac.authorization.k8s.io/"}).Draw(t, "group") + version,
			Kind:       rapid.StringMatching(`[A-Z][A-Za-z]{0,8}`).Draw(t, "kind"),
			Namespace:  rapid.StringMatching(`[a-z0-9-]{0,8}`).Draw(t, "namespace"),
			Name:       rapid.StringMatching(`[a-z0-9]{1,4}([-.:_][a-z0-9]{1,4}){0,4}`).Draw(t, "name"),
		}
		if got, ok := parseEntry(idOf(want), version); !ok || got != want {
			t.Fatalf("%q: got %+v", idOf(want), got)
		}
	})
}

func FuzzParseEntry(f *testing.F) {
	for _, seed := range []string{"web_settings__ConfigMap", "_team__view_rbac.authorization.k8s.io_ClusterRole", "___", "a_b", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, id string) {
		ref, ok := parseEntry(id, "v1")
		if !ok {
			return
		}
		if ref.Name == "" || ref.Kind == "" || !strings.HasPrefix(id, ref.Namespace+"_") || !strings.HasSuffix(id, "_"+ref.Kind) {
			t.Fatalf("%q: got %+v", id, ref)
		}
	})
}
