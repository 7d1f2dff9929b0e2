package gardener

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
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

var (
	written = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

	awkwardText = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
		"busy", " ", ", ", "]", "[", `"`, "\n", "\n* ", ": ", "(x2 over 3m)", "deletion of", "is still pending", "->", "é",
	}), 1, 6), func(parts []string) string { return strings.Join(parts, "") })
	// Below ten minutes an age is written to the second.
	exactTime = rapid.Map(rapid.IntRange(0, 599), func(seconds int) time.Time { return written.Add(-time.Duration(seconds) * time.Second) })
)

func drawItem(t *rapid.T, apiVersions ...string) reported {
	item := reported{ref: answer.Ref{
		APIVersion: rapid.SampledFrom(apiVersions).Draw(t, "apiVersion"), Kind: rapid.SampledFrom([]string{"Service", "ClusterRole"}).Draw(t, "kind"),
		Namespace: rapid.StringMatching(`[a-z-]{0,5}`).Draw(t, "namespace"), Name: rapid.StringMatching(`[a-z][a-z0-9.:-]{0,8}`).Draw(t, "name"),
	}}
	item.err = rapid.OneOf(rapid.Just(""), rapid.Map(awkwardText, func(text string) string { return "refused " + text })).Draw(t, "error")
	for range rapid.IntRange(0, 3).Draw(t, "warnings") {
		warning := answer.Event{
			Object: item.ref, Source: rapid.SampledFrom([]string{"", "service-controller", "cloud controller"}).Draw(t, "source"),
			Message: awkwardText.Draw(t, "text"), Count: rapid.IntRange(1, 3).Draw(t, "count"), LastSeen: exactTime.Draw(t, "last"),
		}
		if warning.FirstSeen = warning.LastSeen; warning.Count > 1 {
			warning.FirstSeen = exactTime.Draw(t, "first")
		}
		item.warnings = append(item.warnings, warning)
	}
	return item
}

func writeEvents(warnings []answer.Event) string {
	if len(warnings) == 0 {
		return ""
	}
	text := "\n\n-> Events:"
	for _, w := range warnings {
		text += fmt.Sprintf("\n* %s reported %s ago", w.Source, duration.HumanDuration(written.Sub(w.LastSeen)))
		if w.Count > 1 {
			text += fmt.Sprintf(" (x%d over %s)", w.Count, duration.HumanDuration(written.Sub(w.FirstSeen)))
		}
		text += ": " + w.Message
	}
	return text
}

func TestAPendingMessageReadsAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) reported { return drawItem(t, "v1", "net.example/v1beta1") }), 1, 4).Draw(t, "items")
		var parts []string
		for _, item := range want {
			part := fmt.Sprintf(`deletion of old resource "%s/%s/%s/%s" is still pending`, item.ref.APIVersion, item.ref.Kind, item.ref.Namespace, item.ref.Name)
			if item.err != "" {
				part += ": " + item.err
			}
			parts = append(parts, part+writeEvents(item.warnings))
		}
		message := "Could not clean all old resources: 1 error occurred: " + parts[0]
		if len(parts) > 1 {
			message = fmt.Sprintf("Could not clean all old resources: %d errors occurred: [%s]", len(parts), strings.Join(parts, ", "))
		}
		if got, ok := parsePending(message, written); !ok || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q\ngot  %+v\nwant %+v", message, got, want)
		}
	})
}

func TestAHealthMessageReadsAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawItem(t, "")
		want.err = "not ready " + want.err
		wording := rapid.SampledFrom([]string{
			`%s "%s/%s" is unhealthy: `, `Required %[1]s "%[3]s" in namespace "%[2]s" is unhealthy: `, `Error executing health check for %s "%s/%s": `,
		}).Draw(t, "wording")
		message := fmt.Sprintf(wording, want.ref.Kind, want.ref.Namespace, want.ref.Name) + want.err + writeEvents(want.warnings)
		if got, ok := parseUnhealthy(message, written); !ok || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q\ngot  %+v\nwant %+v", message, got, want)
		}
	})
}

func TestAges(t *testing.T) {
	const day = 24 * time.Hour
	for age, want := range map[string]time.Duration{"0s": 0, "179m": 179 * time.Minute, "5h30m": 330 * time.Minute, "3d4h": 76 * time.Hour, "2y10d": 740 * day} {
		if got := written.Sub(before(written, age)); got != want {
			t.Errorf("%s: got %s", age, got)
		}
	}
	for _, age := range []string{"<unknown>", "<invalid>", ""} {
		if got := before(written, age); !got.IsZero() {
			t.Errorf("%q: got %s", age, got)
		}
	}
}

func TestOtherWordsAreNotGuessedAt(t *testing.T) {
	for _, message := range []string{
		"", "The resources are currently being deleted.", "Could not clean all old resources: 1 error occurred: boom",
		`Could not clean all old resources: 1 error occurred: deletion of old resource "Service/web" is still pending`,
		`Could not clean all old resources: 2 errors occurred: [boom, deletion of old resource "v1/Service/a/b" is still pending]`,
	} {
		if got, ok := parsePending(message, written); ok {
			t.Errorf("%q: got %+v", message, got)
		}
	}
}

// checkQuotes fails unless the item names an object, and all its text comes from the message.
func checkQuotes(t *testing.T, message string, item reported) {
	if item.ref.Kind == "" || item.ref.Name == "" || !strings.Contains(message, item.ref.Name) {
		t.Fatalf("%q: got %+v", message, item.ref)
	}
	for _, warning := range item.warnings {
		if !strings.Contains(message, warning.Message) || warning.LastSeen.After(written) || warning.FirstSeen.After(written) {
			t.Fatalf("%q: got %+v", message, warning)
		}
	}
}

func FuzzParsePending(f *testing.F) {
	f.Add("Could not clean all old resources: 1 error occurred: deletion of old resource \"v1/Namespace//a\" is still pending\n-> Events:\n* x reported 1s ago: y")
	f.Add("Could not clean all old resources: 2 errors occurred: [error during deletion of old resource \"apps/v1/Deployment/a/b\": no, " +
		"deletion of old resource \"v1/Service/a/b\" is still pending\n\n-> Events:\n*  reported <unknown> ago (x3 over 9y): [z]]")
	f.Fuzz(func(t *testing.T, message string) {
		items, ok := parsePending(message, written)
		if ok != (len(items) > 0) {
			t.Fatalf("%q: %t with %d items", message, ok, len(items))
		}
		for _, item := range items {
			checkQuotes(t, message, item)
		}
	})
}

func FuzzParseUnhealthy(f *testing.F) {
	f.Add(`Required Secret "a" in namespace "b" is missing.`)
	f.Add("Service \"a/b\" is unhealthy: no address\n\n-> Events:\n* x reported 3m20s ago (x2 over 5h): y")
	f.Fuzz(func(t *testing.T, message string) {
		if item, ok := parseUnhealthy(message, written); ok {
			checkQuotes(t, message, item)
		}
	})
}
