package cli

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

// troubles are small clusters, each with one thing wrong.
var troubles = []string{
	`- {apiVersion: v1, kind: ConfigMap, metadata: {name: held, namespace: shop, uid: a, deletionTimestamp: 2030-01-01T08:00:00Z, finalizers: [example.com/keep]}}`,
	`- {apiVersion: v1, kind: Node, metadata: {name: n1, uid: b, creationTimestamp: 2030-01-01T08:00:00Z}, status: {conditions: [{type: Ready, status: Unknown}]}}`,
	`- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop, uid: c, creationTimestamp: 2030-01-01T08:00:00Z}, spec: {}, status: {phase: Pending}}`,
	`- {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: shop, uid: d, generation: 1, creationTimestamp: 2030-01-01T08:00:00Z}, spec: {replicas: 1}, status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1}}
- {apiVersion: v1, kind: Pod, metadata: {name: db-0, namespace: shop, uid: e, creationTimestamp: 2030-01-01T08:00:00Z, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: d}]},
   spec: {nodeName: n2, containers: [{name: db}]}, status: {phase: Running, containerStatuses: [{name: db, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}}]}}`,
	`- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.example.com, uid: f},
   spec: {group: example.com, names: {kind: Queue, plural: queues}, versions: [{name: v1, additionalPrinterColumns: [{name: State, jsonPath: .status.state}]}]}}
- {apiVersion: example.com/v1, kind: Queue, metadata: {name: mail, namespace: shop, uid: g, creationTimestamp: 2030-01-01T08:00:00Z}, status: {state: Failed}}`,
}

type manifest map[string]json.RawMessage

// allClear reports whether stuck and problems both exit with 0.
func allClear(file []byte, flags ...string) bool {
	return !slices.ContainsFunc([]string{"stuck", "problems"}, func(command string) bool {
		args := append([]string{"holdup", command, "--exit-code", "--from", "-", "--at", "2030-01-01T12:00:00Z"}, flags...)
		return Run(context.Background(), args, Streams{In: bytes.NewReader(file), Out: io.Discard, Err: io.Discard}) != exitDone
	})
}

func asList(objects []manifest) []byte {
	list, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	return list
}

func asKubectlYAML(objects []manifest) []byte {
	list, _ := yaml.JSONToYAML(asList(objects))
	return list
}

func asTar(objects []manifest) []byte {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for i := range objects {
		content := asList(objects[i : i+1])
		_ = writer.WriteHeader(&tar.Header{Name: fmt.Sprint(i, ".json"), Size: int64(len(content))})
		_, _ = writer.Write(content)
	}
	_ = writer.Close()
	return archive.Bytes()
}

func TestLessEvidenceIsNeverAnAllClear(t *testing.T) {
	const well = `- {apiVersion: v1, kind: Namespace, metadata: {name: shop, uid: z}}` + "\n"
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	parse := func(text string) (objects []manifest) {
		if err := yaml.Unmarshal([]byte(text), &objects); err != nil {
			t.Fatal(err)
		}
		return objects
	}
	if !allClear(asList(parse(well)), "--complete") {
		t.Fatal("a healthy cluster gets no all-clear")
	}
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		objects := parse(well + rapid.SampledFrom(troubles).Draw(t, "trouble"))
		switch rapid.SampledFrom([]string{"status", "kind", "spelling", "end"}).Draw(t, "loss") {
		case "status":
			for _, o := range objects {
				if rapid.Bool().Draw(t, "dropped") {
					delete(o, "status")
				}
			}
			if allClear(asList(objects), "--complete") {
				t.Fatalf("an all-clear for %s", asList(objects))
			}
		case "kind":
			if at := rapid.IntRange(0, len(objects)-1).Draw(t, "dropped"); allClear(asList(slices.Delete(objects, at, at+1))) {
				t.Fatal("an all-clear for a partial dump")
			}
		case "spelling":
			last := objects[len(objects)-1]
			if last["kind"] = bytes.ToLower(last["kind"]); allClear(asList(objects), "--complete") {
				t.Fatalf("an all-clear for %s", asList(objects))
			}
		case "end":
			file := rapid.SampledFrom([]func([]manifest) []byte{asList, asKubectlYAML, asTar}).Draw(t, "format")(objects)
			// A file most often ends where a line or a block does.
			var ends []int
			for at := 1; at < len(file); at++ {
				if at%512 == 0 || file[at-1] == '\n' || file[at-1] == '}' {
					ends = append(ends, at)
				}
			}
			if end := rapid.SampledFrom(ends).Draw(t, "end"); allClear(file[:end], "--complete") {
				t.Fatalf("an all-clear for %q", file[:end])
			}
		}
	})
}

func TestTimesWithASpaceGiveTheSameAnswer(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	answerTo := func(file string) string {
		var out bytes.Buffer
		Run(t.Context(), []string{"holdup", "problems", "-o", "json", "--complete", "--from", "-", "--at", "2030-01-01T12:00:00Z"},
			Streams{In: strings.NewReader(file), Out: &out, Err: &out})
		return out.String()
	}
	clean := "apiVersion: v1\nkind: List\nitems:\n" + strings.Join(troubles, "\n")
	for _, spelling := range []string{"2030-01-01 08:00:00+00:00", "'2030-01-01 09:00:00+01:00'", "2030-01-01 08:00:00"} {
		if got, want := answerTo(strings.ReplaceAll(clean, "2030-01-01T08:00:00Z", spelling)), answerTo(clean); got != want || !strings.Contains(want, "ContainerCrashing") {
			t.Errorf("with %s:\n%s\nwant\n%s", spelling, got, want)
		}
	}
}

func TestABareExitCodeSaysWhatItLeavesOut(t *testing.T) {
	if code, stdout, stderr := run(t, "holdup", "--demo -n webshop --exit-code"); code != exitDone || !strings.Contains(stdout, "TrafficBlocked") || !strings.Contains(stderr, "problems --exit-code") {
		t.Errorf("exit %d\n%s%s", code, stdout, stderr)
	}
}

func TestAMissedRunNeedsAClockThatHoldsForItsCronJob(t *testing.T) {
	const later = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: b, name: c, creationTimestamp: '2030-06-01T00:00:00Z'}}\n"
	for _, c := range []struct {
		status, flags string
		missed        bool
	}{
		{"lastScheduleTime: '2030-01-01T00:00:00Z'", "", false},
		{"lastScheduleTime: '2030-01-01T00:00:00Z'", "--complete", true},
		{"lastScheduleTime: '2030-01-01T00:00:00Z'", "--at 2030-06-01T00:00:00Z", true},
		{"active: []", "--at 2030-06-01T00:00:00Z", false},
	} {
		path := filepath.Join(t.TempDir(), "dump.yaml")
		if err := os.WriteFile(path, []byte("{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: a, name: run}, spec: {schedule: '0 * * * *'}, status: {"+c.status+"}}\n"+later), 0o600); err != nil {
			t.Fatal(err)
		}
		if code, stdout, stderr := run(t, "holdup", "problems --from "+path+" "+c.flags); code != exitDone || strings.Contains(stdout, "CronJob/run") != c.missed {
			t.Errorf("%+v: exit %d\n%s%s", c, code, stdout, stderr)
		}
	}
}
