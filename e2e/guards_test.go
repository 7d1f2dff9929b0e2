package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/stage"
)

func TestEveryReleaseHasTheSameGuards(t *testing.T) {
	b := sharedBench(t)
	claim, _ := b.BoundClaim(b.namespace, "data")
	b.Pod(stage.Pod.In(b.namespace, "db"), stage.PodOptions{Claim: claim})
	b.Delete(claim)
	flags := []string{"--finalizer", "kubernetes.io/pvc-protection", "-n", b.namespace, "--allow-writes", "--yes"}
	one, all := with([]string{"release", "pvc/data"}, flags...), with([]string{"release", "pvc", "--all"}, flags...)
	for _, command := range [][]string{one, all} {
		wantText(t, b.start(command...).exits(exitFailed).output(), "in use by Pod")
	}
	b.Grant(storekeeper, b.namespace, `[{apiGroups: [""], resources: [persistentvolumeclaims, events], verbs: [get, list, watch, patch]}]`)
	b.connect(b.cluster.As(storekeeper))
	for _, command := range [][]string{one, all} {
		wantText(t, b.start(command...).exits(exitFailed).output(), "cannot read pods")
	}
	b.run(with(one, "--force")...)
	b.AwaitGone(claim)
}

func TestUndoKnowsItsCluster(t *testing.T) {
	t.Parallel()
	b := privateCluster(t, controlplane.Options{Context: homeContext}).bench(t)
	api, _ := b.DeadAPIService()
	fixed := b.run(fix(api, "--yes", "--force", "--timeout", "0s")...)
	id := strings.Fields(undoLine.FindStringSubmatch(fixed)[1])[2]
	undo, file := []string{"undo", id, "--allow-writes", "--yes"}, "state/holdup/fixes/"+id+".json"
	record := b.read(file)

	// The address and the context's name stay, as behind a tunnel.
	uid := b.Field(stage.Namespace.Named("kube-system"), "metadata.uid")
	b.write(file, strings.ReplaceAll(record, uid, "another"))
	wantText(t, b.start(with(undo, "--force")...).exits(exitFailed).output(), "another cluster", "--context "+homeContext)

	// A released record has no UID of its cluster, and the deleted object cannot tell.
	b.write(file, strings.NewReplacer(`"clusterUID"`, `"unknown"`, `"witnesses"`, `"unknown2"`).Replace(record))
	wantText(t, b.start(undo...).exits(exitFailed).output(), "--force", "nothing but its address")
	wantText(t, b.run("undo"), id)
	wantText(t, b.run(with(undo, "--force")...), "The fix was undone.")
}

func TestSecretsReachNoOutputAndNoFile(t *testing.T) {
	const (
		canary  = "canary7"
		message = "login failed: password=canary7 DB_PASSWORD=canary7 dsn shop:canary7@tcp(db:3306) Authorization: Bearer canary7"
	)
	b := sharedBench(t)
	resource, _, finalizer := b.operated(stage.Operator{})
	b.Patch(resource, "{spec: {clientSecret: canary7, args: [--db-password, canary7, --token=canary7], size: large}}")
	b.Delete(resource)
	b.FailCleanup(resource, message)
	b.Report(resource, stage.Event{Source: "widget-operator", Reason: "CleanupFailed", Message: message})
	b.write("state/holdup/audit.log", `{"at":"half a li`)

	b.run("record", b.path("night.holdup"), "--once", "-n", b.namespace)
	var all strings.Builder
	for _, command := range [][]string{{"stuck", "-o", "json"}, {"stuck", "-o", "wide"}, {"report"}, {"timeline", "-o", "json"}, stage.Why(resource)} {
		all.WriteString(b.run(with(command, "-n", b.namespace, "--older-than", "0s")...))
	}
	wantText(t, all.String(), "login failed")
	released := b.run(with([]string{"release", "--finalizer", finalizer, "--allow-writes", "--yes", "--force"}, stage.Address(resource)...)...)
	prompt, _, _ := strings.Cut(released, "Removed ")
	wantText(t, prompt, "it lacks spec.args[1], spec.args[2], spec.clientSecret")
	must(t, filepath.WalkDir(b.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if all.Write(content); strings.Contains(path, "backups") {
			wantText(t, string(content), "# INCOMPLETE", "spec.clientSecret", "size: large")
			wantNoText(t, string(content), "[redacted]")
		}
		return err
	}))
	wantNoText(t, all.String()+released, canary)
	for _, line := range strings.Split(strings.TrimSpace(b.read("state/holdup/audit.log")), "\n")[1:] {
		if !json.Valid([]byte(line)) {
			t.Errorf("the audit line %s is no JSON", line)
		}
	}
	wantText(t, b.read("state/holdup/audit.log"), "half a li\n{")
}

// The folder was written by the release that first had fix records, on a cluster that no longer exists.
func TestTheStateOfTheFirstFormatsStaysUsable(t *testing.T) {
	t.Parallel()
	b := privateCluster(t, controlplane.Options{Context: "lab"}).bench(t)
	must(t, os.CopyFS(b.path("state/holdup"), os.DirFS("../kube/testdata/state-v1")))
	audit := b.read("state/holdup/audit.log")
	wantText(t, b.run("undo"), "7sfllp3f", "Let the webhook fail open", "5kqyr25e", "v1.retired.example.com")

	b.Namespace("stored")
	b.shell("kubectl create -f state/holdup/backups/*configmap* && kubectl create -f state/holdup/backups/*webhook*").exits(0)
	if mode := b.Field(stage.ConfigMap.In("stored", "settings"), "data.mode"); mode != "fast" {
		t.Errorf("the backup restores the mode %q", mode)
	}
	wantText(t, b.run("undo", "5kqyr25e", "--allow-writes", "--yes", "--force"), "The fix was undone.")
	wantText(t, b.shell("kubectl get apiservice v1.retired.example.com").exits(0).output(), "stored/retired")
	b.run("undo", "7sfllp3f", "--dismiss")
	if added, kept := strings.CutPrefix(b.read("state/holdup/audit.log"), audit); !kept || !strings.Contains(added, `"event":"undone"`) {
		t.Errorf("the audit log became\n%s", added)
	}
}
