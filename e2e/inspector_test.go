package e2e

import (
	"testing"

	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/e2e/internal/terminal"
)

const ctrlT = "\x14"

// inspect opens the console, and in it the release of the only stuck object's first finalizer.
func (b *bench) inspect(ref stage.Ref, finalizer string, flags ...string) *screen {
	b.t.Helper()
	console := b.open(with(flags, "-n", b.namespace, "--older-than", "0s")...)
	console.awaitHeader(live)
	console.find(ref)
	console.press("f")
	console.await("If removed", finalizer)
	console.press("x")
	return console
}

func TestInspectorIsReadOnlyByDefault(t *testing.T) {
	b := sharedBench(t)
	held := b.held("guarded-" + b.namespace)
	b.wantUnchanged(held, func() { b.inspect(held, stage.HoldFinalizer).await("--allow-writes") })
}

func TestInspectorReleasesWhatItShows(t *testing.T) {
	b := sharedBench(t)
	held := b.held("leftover-" + b.namespace)
	console := b.inspect(held, stage.HoldFinalizer, "--allow-writes")
	console.await(namePrompt, "undone")
	b.wantUnchanged(held, func() {
		console.press("another", terminal.Enter)
		console.await("type exactly")
		console.press(ctrlT)
		console.await("the server would accept it", namePrompt)
	})

	console.press(held.Name)
	b.Patch(held, "metadata: {labels: {touched: meanwhile}}")
	console.await("has changed", namePrompt, "resourceVersion "+b.Field(held, "metadata.resourceVersion"))
	b.wantUnchanged(held, func() {
		console.press(terminal.Enter)
		console.await("type exactly")
	})

	console.press(held.Name, terminal.Enter)
	console.await("Backup:", "is gone")
	b.AwaitGone(held)
	wantText(t, b.read(auditLog), held.Name)
}

func TestInspectorNeedsForceForANamespaceWithContent(t *testing.T) {
	b := sharedBench(t)
	b.held("content")
	namespace := b.Namespace(b.namespace)
	b.Delete(namespace)
	console := b.open("-n", b.namespace, "--older-than", "0s", "--allow-writes")
	console.await(namespace.String())
	console.press("/", namespace.String(), terminal.Enter, "f")
	console.await("Finalizers of "+namespace.String(), "If removed")
	console.press("x")
	console.await("Needs force", "--force to confirm")
	console.press(namespace.Name, terminal.Enter)
	console.await("type exactly " + namespace.Name + " --force")
	wantText(t, b.Field(namespace, "spec.finalizers"), "kubernetes")
}
