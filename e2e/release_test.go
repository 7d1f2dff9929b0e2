package e2e

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdup/holdup/e2e/internal/poll"
	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/e2e/internal/terminal"
)

const (
	namePrompt = "Type the name"
	auditLog   = "state/holdup/audit.log"
	backups    = "state/holdup/backups"
)

func release(ref stage.Ref, finalizer string, flags ...string) []string {
	return slices.Concat([]string{"release", "--finalizer", finalizer}, stage.Address(ref), flags)
}

// releaseUnasked is a call that passes the guards on permission and confirmation.
func releaseUnasked(ref stage.Ref, finalizer string, flags ...string) []string {
	return release(ref, finalizer, with(flags, "--allow-writes", "--yes")...)
}

// wantUnchanged runs an action that must not write to the object.
func (b *bench) wantUnchanged(ref stage.Ref, action func()) {
	b.t.Helper()
	before := b.Field(ref, "metadata.resourceVersion")
	action()
	if after := b.Field(ref, "metadata.resourceVersion"); before == "" || after != before {
		b.t.Errorf("%s went from version %q to %q", ref, before, after)
	}
}

// wantRefusal demands that a call fails with the given words, and leaves the object alone.
func (b *bench) wantRefusal(ref stage.Ref, call []string, words ...string) {
	b.t.Helper()
	b.wantUnchanged(ref, func() { wantText(b.t, b.start(call...).exits(exitFailed, exitWrongCall).output(), words...) })
}

// promptToRelease opens release on a terminal, and waits for its question.
func (b *bench) promptToRelease(ref stage.Ref) *screen {
	b.t.Helper()
	prompt := b.open(release(ref, stage.HoldFinalizer, "--allow-writes")...)
	prompt.await(namePrompt, stage.HoldFinalizer, "undone")
	return prompt
}

func TestReleaseRemovesOneFinalizer(t *testing.T) {
	b := sharedBench(t)
	const other = "example.com/other"
	twice := b.Create(stage.ConfigMap.In(b.namespace, "twice"), "metadata: {finalizers: [%s, %s]}", stage.HoldFinalizer, other)
	b.Delete(twice)

	wantText(t, b.run(releaseUnasked(twice, stage.HoldFinalizer)...), other)
	if left := b.Field(twice, "metadata.finalizers"); left != "["+other+"]" {
		t.Fatalf("the finalizers left are %q", left)
	}
	wantText(t, b.run(releaseUnasked(twice, other)...), "gone")
	b.AwaitGone(twice)
	wantText(t, b.read(auditLog), twice.Name, stage.HoldFinalizer, other)
}

func TestReleaseKeepsAPrivateBackupWithoutSecretData(t *testing.T) {
	b := sharedBench(t)
	secret := b.HeldSecret(stage.Secret.In(b.namespace, "login"))
	between := b.throughProxy()
	var savedFirst atomic.Bool
	between.Inject(proxy.Fault(func(writer http.ResponseWriter, request *http.Request, server http.Handler) {
		saved, _ := os.ReadDir(b.path(backups))
		audit, _ := os.ReadFile(b.path(auditLog))
		savedFirst.Store(len(saved) == 1 && len(audit) > 0)
		server.ServeHTTP(writer, request)
	}).When(isWrite))
	wantNoText(t, b.run(releaseUnasked(secret, stage.HoldFinalizer)...), stage.PasswordForms()...)
	b.AwaitGone(secret)
	if !savedFirst.Load() {
		t.Fatal("the write came before the backup or the audit line")
	}

	saved, err := os.ReadDir(b.path(backups))
	must(t, err)
	backup := filepath.Join(backups, saved[0].Name())
	wantText(t, b.read(backup), secret.UID, stage.HoldFinalizer)
	for _, file := range []string{backup, auditLog} {
		wantNoText(t, b.read(file), stage.PasswordForms()...)
		info, err := os.Stat(b.path(file))
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", file, info.Mode())
		}
	}
	wantOnlyMetadataOfSecrets(t, between.Requests())
}

func isWrite(request *http.Request) bool {
	return (request.Method == http.MethodPatch || request.Method == http.MethodPut) && !request.URL.Query().Has("dryRun")
}

func TestReleaseGuards(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(b *bench, held stage.Ref){
		"writes must be allowed": func(b *bench, held stage.Ref) {
			b.wantRefusal(held, release(held, stage.HoldFinalizer, "--yes"), "--allow-writes")
		},
		"without a terminal it needs --yes": func(b *bench, held stage.Ref) {
			b.wantRefusal(held, release(held, stage.HoldFinalizer, "--allow-writes"), "--yes")
		},
		"the finalizer must be there": func(b *bench, held stage.Ref) {
			b.wantRefusal(held, releaseUnasked(held, "example.com/absent"), "example.com/absent")
		},
		"the object must be terminating": func(b *bench, _ stage.Ref) {
			staying := b.Create(stage.ConfigMap.In(b.namespace, "staying"), "metadata: {finalizers: [%s]}", stage.HoldFinalizer)
			b.wantRefusal(staying, releaseUnasked(staying, stage.HoldFinalizer, "--force"))
		},
		"a dry run changes nothing and meets admission": func(b *bench, held stage.Ref) {
			dryRun := releaseUnasked(held, stage.HoldFinalizer, "--dry-run")
			b.wantUnchanged(held, func() { b.run(dryRun...) })
			b.Deny(b.namespace, held, stage.Update, "ask the archivist")
			b.wantRefusal(held, dryRun, "ask the archivist")
		},
		"no backup means no write": func(b *bench, held stage.Ref) {
			b.write(backups, "a file is in the way")
			b.wantRefusal(held, releaseUnasked(held, stage.HoldFinalizer), "backup")
		},
		"no audit line means no write": func(b *bench, held stage.Ref) {
			b.write(auditLog+"/a folder is in the way", "")
			b.wantRefusal(held, releaseUnasked(held, stage.HoldFinalizer), "audit")
		},
		"a webhook's refusal is explained": func(b *bench, held stage.Ref) {
			b.DeadWebhook("gatehouse", held, stage.Update)
			b.wantRefusal(held, releaseUnasked(held, stage.HoldFinalizer), "webhook", "gatehouse")
		},
		"a lack of rights is explained": func(b *bench, held stage.Ref) {
			b.Grant(onlooker, "", readEverything)
			b.connect(b.cluster.As(onlooker))
			b.wantRefusal(held, releaseUnasked(held, stage.HoldFinalizer), "patch")
		},
		"a namespace with content needs --force": func(b *bench, _ stage.Ref) {
			namespace := b.DeleteNamespace(b.namespace, stage.ContentRemaining)
			b.wantRefusal(namespace, releaseUnasked(namespace, "kubernetes"), "--force")
			b.run(releaseUnasked(namespace, "kubernetes", "--force")...)
			b.AwaitGone(namespace)
		},
		"the wrong name is refused": func(b *bench, held stage.Ref) {
			b.wantUnchanged(held, func() {
				prompt := b.promptToRelease(held)
				prompt.press("yes", terminal.Enter)
				prompt.exits(exitFailed)
			})
		},
		"a change after showing is shown again": func(b *bench, held stage.Ref) {
			prompt := b.promptToRelease(held)
			b.Patch(held, "metadata: {labels: {touched: meanwhile}}")
			b.wantUnchanged(held, func() {
				prompt.press(held.Name, terminal.Enter)
				must(b.t, prompt.Await(func(string) error {
					if strings.Count(prompt.Raw(), namePrompt) < 2 {
						return errors.New("it has not asked again")
					}
					return nil
				}))
			})
			prompt.press(held.Name, terminal.Enter)
			prompt.exits(exitDone)
			b.AwaitGone(held)
		},
		"a change after showing is not retried blind": func(b *bench, held stage.Ref) {
			reached, changed := make(chan struct{}), make(chan struct{})
			reach := sync.OnceFunc(func() { close(reached) })
			b.throughProxy().Inject(proxy.Fault(func(writer http.ResponseWriter, request *http.Request, server http.Handler) {
				reach()
				select {
				case <-changed:
					server.ServeHTTP(writer, request)
				case <-request.Context().Done():
				}
			}).When(isWrite))
			releasing := b.start(releaseUnasked(held, stage.HoldFinalizer)...)
			releasing.await(func() error {
				select {
				case <-reached:
					return nil
				default:
					return errors.New("no write was sent")
				}
			})
			b.Patch(held, "metadata: {labels: {touched: meanwhile}}")
			b.wantUnchanged(held, func() {
				close(changed)
				releasing.exits(exitFailed)
			})
		},
		"a namesake is left alone": func(b *bench, held stage.Ref) {
			prompt := b.promptToRelease(held)
			b.SetFinalizers(held)
			b.wantUnchanged(b.held(held.Name), func() {
				prompt.press(held.Name, terminal.Enter)
				prompt.exits(exitFailed)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := sharedBench(t)
			test(b, b.held("ledger"))
		})
	}
}

func TestReleaseNeedsForceWhileTheControllerMakesProgress(t *testing.T) {
	b := sharedBench(t)
	resource, _, finalizer := b.operated(stage.Operator{})
	b.Delete(resource)
	b.run(releaseUnasked(resource, finalizer, "--dry-run")...) // Being young is not progress.

	poll.Past(time.Now()) // The progress has to come after the deletion.
	b.SetStatus(resource, "conditions: [%s]", stage.Condition{Type: "Drained", Status: "True", Reason: "ReplicasRemoved"})
	b.Report(resource, stage.Event{Source: "widget-operator", Reason: "Deleting", Message: "removed 2 of 5 replicas", Normal: true})
	b.wantRefusal(resource, releaseUnasked(resource, finalizer), "--force")
	b.run(releaseUnasked(resource, finalizer, "--force")...)
	b.AwaitGone(resource)
}
