package e2e

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/e2e/internal/terminal"
	"github.com/holdup/holdup/model/answer"
)

func testOnlyReads(b *bench) {
	between := b.throughProxy()
	secret := stage.Secret.In("identity", "ldap-bind")
	for _, command := range [][]string{
		stage.ListStuck, stage.ListProblems, stage.ListRemediations, stage.Why(secret),
		with([]string{"timeline"}, stage.Address(secret)...), {"report", "--older-than", "0s"},
		stage.Preflight(stage.Namespace.Named("team-maps")), {"record", "--once", "saved"},
	} {
		wantNoText(b.t, b.run(command...), stage.PasswordForms()...)
	}
	// No kubelet runs, so this gets as far as asking for the log.
	b.start("logs", "realm/customers", "-n", "accounts").exits(exitFailed)
	b.serve().awaitMetrics("holdup_live 1")

	console := b.open("--older-than", "0s")
	console.awaitHeader(live)
	console.press("2", "3", "4", "1")
	console.find(secret)
	console.press("y")
	console.await("kind: Secret")
	console.press(terminal.Escape, "f", terminal.Escape, "p", terminal.Escape, "l", terminal.Escape, "r", terminal.CtrlC)
	_, err := console.Wait()
	must(b.t, err)
	wantNoText(b.t, console.Raw(), stage.PasswordForms()...)
	wantHarmless(b.t, between.Requests())
}

var secretsPath = regexp.MustCompile(`^/api/v1(/namespaces/[^/]+)?/secrets(/|$)`)

func wantHarmless(t *testing.T, requests []proxy.Request) {
	t.Helper()
	for _, request := range requests {
		review := request.Method == http.MethodPost && strings.HasPrefix(request.URL.Path, "/apis/authorization.k8s.io/")
		if request.Method != http.MethodGet && !review {
			t.Errorf("%s %s is no read", request.Method, &request.URL)
		}
	}
	wantOnlyMetadataOfSecrets(t, requests)
}

func wantOnlyMetadataOfSecrets(t *testing.T, requests []proxy.Request) {
	t.Helper()
	forSecrets := 0
	for _, request := range requests {
		if !secretsPath.MatchString(request.URL.Path) {
			continue
		}
		forSecrets++
		for accepted := range strings.SplitSeq(request.Accept, ",") {
			if !strings.Contains(accepted, "as=PartialObjectMetadata") {
				t.Errorf("%s accepts whole Secrets as %q", &request.URL, accepted)
			}
		}
	}
	if forSecrets == 0 {
		t.Error("no request for Secrets went through the proxy")
	}
}

func testThroughAnAccessProxy(b *bench) {
	listed := func(command []string) (objects []string, blindSpots []answer.BlindSpot) {
		document := ask[answer.Item](b.user, command...)
		for _, item := range document.Items {
			if item.Object.Kind != "Secret" {
				objects = append(objects, item.Object.String())
			}
		}
		return slices.Sorted(slices.Values(objects)), document.BlindSpots
	}
	direct, known := listed(stage.ListStuck)
	between := b.throughProxy()
	between.Inject(proxy.RefuseMetadata())
	proxied, blindSpots := listed(stage.ListStuck)
	if len(direct) < 10 || !slices.Equal(direct, proxied) {
		b.t.Errorf("stuck lists\n%q\nand without the proxy\n%q", proxied, direct)
	}
	if blindSpots = slices.DeleteFunc(blindSpots, func(spot answer.BlindSpot) bool { return slices.Contains(known, spot) }); len(blindSpots) != 1 || blindSpots[0].Resource != "secrets" {
		b.t.Errorf("the new blind spots are %+v", blindSpots)
	}
	wantText(b.t, b.run(stage.ListProblems...), "ImagePullFailing")
	b.run("record", "--once", "saved")
	wantNoText(b.t, b.read("saved"), stage.PasswordForms()...)

	console := b.watch()
	b.held("late")
	console.await("late")
	wantHarmless(b.t, between.Requests())
}
