package e2e

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/kubelet"
	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/e2e/internal/terminal"
	"github.com/holdup/holdup/model/answer"
)

const (
	prodEU   = "arn:aws:eks:eu-west-1:111122223333:cluster/prod-eu"
	prodUS   = "prod-us"
	prodAsia = "prod-asia"
)

var production = []string{"--contexts", "*prod-*", "--older-than", "0s"}

// site is one cluster of a fleet. All have the same names in them, so that only the cluster tells their objects apart.
type site struct {
	*bench
	stuck, webhook stage.Ref
}

func startSites(t *testing.T, contexts ...string) []site {
	t.Helper()
	clusters, failures := make([]*cluster, len(contexts)), make([]error, len(contexts))
	var starting sync.WaitGroup
	for i, name := range contexts {
		starting.Go(func() {
			if clusters[i], failures[i] = startCluster(controlplane.Options{Context: name, WithoutControllers: true}); failures[i] == nil {
				t.Cleanup(func() { must(t, clusters[i].Stop()) })
			}
		})
	}
	starting.Wait()
	must(t, errors.Join(failures...))
	var sites []site
	for _, c := range clusters {
		s := site{bench: c.bench(t)}
		standIn := kubelet.Start()
		t.Cleanup(standIn.Close)
		node := s.Node("worker", stage.Ready)
		s.SetStatus(node, "{addresses: [{type: InternalIP, address: %s}], daemonEndpoints: {kubeletEndpoint: {Port: %d}}}", standIn.Address().IP, standIn.Address().Port)
		s.Pod(stage.Pod.In(s.namespace, "greeter"), stage.PodOptions{Node: node})
		standIn.SetLog(s.namespace, "greeter", kubelet.Log{Current: "hello from " + c.Admin().Context + "\n"})
		s.stuck = s.held("leftover")
		s.webhook = s.DeadWebhook(s.namespace, s.stuck, stage.Update)
		sites = append(sites, s)
	}
	return sites
}

func TestFleet(t *testing.T) {
	t.Parallel()
	sites := startSites(t, prodEU, prodUS, prodAsia)
	eu, us, asia := sites[0], sites[1], sites[2]
	asia.cluster.StopAPIServer()
	toUS, err := proxy.Start(us.cluster.Admin())
	must(t, err)
	t.Cleanup(toUS.Close)
	// The current context is outside the pattern, and leads to a cluster that a command without --context would change.
	staging := eu.cluster.Admin()
	staging.Context = "staging"
	u := newUser(t, staging, eu.cluster.Admin(), toUS.Access(), asia.cluster.Admin())

	listFleet(t, u, toUS)
	writeInFleet(t, u, eu, us)

	console := u.open(with(production, "-n", "default")...)
	console.awaitHeader(regexp.MustCompile(`2 of 3 live`))
	console.press("1")
	console.await("Nothing is stuck in 2 of 3 clusters. Not known: prod-asia (down).")
	must(t, asia.cluster.StartAPIServer())
	console.awaitHeader(regexp.MustCompile(`3 of 3 live`))
	console.press(":", "ns "+asia.namespace, terminal.Enter, "1")
	console.await("prod-asia,prod-eu")
	eu.cluster.StopAPIServer()
	console.awaitHeader(regexp.MustCompile(`2 of 3 live, prod-eu stale`))
	console.await("stale)")

	console.press("C", prodAsia, terminal.Enter)
	console.awaitHeader(regexp.MustCompile(`holdup  prod-asia .*● live`))
	console.press("C", "*prod", terminal.Enter)
	console.awaitHeader(regexp.MustCompile(`2 of 3 live, prod-eu down`))

	t.Run("a login that never ends", func(t *testing.T) {
		waiting := asia.cluster.Admin()
		waiting.Context, waiting.Plugin = "prod-sso", u.write("plugin", "#!/bin/sh\nwhile kill -0 $PPID; do sleep 0.2; done\n")
		must(t, os.Chmod(waiting.Plugin, 0o700))
		other := newUser(t, waiting, asia.cluster.Admin())
		console := other.open(production...)
		console.await(asia.stuck.Name, "prod-sso")
		console.awaitHeader(regexp.MustCompile(`1 of 2 live`))
		console.press("q")
		console.exits(exitDone)
	})
}

func listFleet(t *testing.T, u *user, toUS *proxy.Proxy) {
	table := u.start(with(production, "stuck", "--exit-code")...).exits(exitFindings)
	if !regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(prodEU+","+prodUS) + ` .*2 ConfigMaps .*WebhookUnavailable`).MatchString(table.stdout.String()) {
		t.Errorf("the webhook of both clusters is not one line:\n%s", table.output())
	}
	wantText(t, table.stderr.String(), "No full answer from 1 of 3 clusters: prod-asia.", "@prod-asia (Unreachable)")
	wantText(t, u.start(with(production, "remediations", "--exit-code")...).exits(exitBlind).stderr.String(), "as far as can be seen")
	wantText(t, u.run(with(production, "timeline")...), "@"+prodEU, "@"+prodUS)
	wantText(t, u.run(with(production, "report")...), "| prod-asia | no full answer |", `leftover \@`+prodUS)
	wantText(t, u.run(with(production, "report", "-o", "wide")...), "### In "+prodUS, "kubectl --context "+prodUS+" ", "kubectl --context "+prodEU+" ")
	u.start("problems", "--contexts", prodAsia).exits(exitFailed)

	stuck := ask[answer.Item](u, with(production, "stuck")...)
	var found []string
	for _, item := range stuck.Items {
		found = append(found, item.Object.Cluster)
		for _, cause := range item.Causes {
			if cause.Object.Cluster != item.Object.Cluster {
				t.Errorf("%s is the cause of %s", cause.Object, item.Object)
			}
			for _, step := range cause.Next {
				if step.Command != "" && !strings.Contains(step.Command, "--context "+item.Object.Cluster+" ") {
					t.Errorf("a command for %s is %s", item.Object, step.Command)
				}
			}
		}
	}
	if slices.Sort(found); !slices.Equal(found, []string{prodEU, prodUS}) || len(stuck.BlindSpots) != 1 || stuck.BlindSpots[0].Cluster != prodAsia {
		t.Errorf("items in %q, and the blind spots %+v", found, stuck.BlindSpots)
	}

	toUS.Inject(proxy.SkewClock(5*time.Hour + time.Minute))
	wide := u.run(with(production, "stuck", "-o", "wide")...)
	if !regexp.MustCompile(`(?m)^prod-us .* 5h `).MatchString(wide) || regexp.MustCompile(`(?m)^arn.* \d+h `).MatchString(wide) {
		t.Errorf("ages are not on each cluster's own clock:\n%s", wide)
	}
	toUS.Inject(nil)
}

// writeInFleet works on the second cluster alone.
func writeInFleet(t *testing.T, u *user, first, second site) {
	console := u.open(with(production, "-n", first.namespace, "--allow-writes")...)
	console.awaitHeader(regexp.MustCompile(`2 of 3 live, prod-asia down`))
	console.await("prod-eu,prod-us", "2 ConfigMaps")
	console.press("1")
	console.press("m")
	console.await("1 marked @prod-eu")
	console.press("/", prodUS, terminal.Enter)
	console.await("leftover @prod-us")
	console.press("m")
	console.await("the marked objects are in prod-eu")
	for key, shows := range map[string]string{"y": second.Field(second.stuck, "metadata.uid"), "d": "Description of", "p": "Preflight"} {
		console.press(key)
		console.await(shows)
		console.awaitHeader(regexp.MustCompile(`holdup  prod-us .*● live`))
		console.press(terminal.Escape)
		console.await("Filter: prod-us")
	}

	before := second.content(second.webhook)
	first.wantUnchanged(first.webhook, func() {
		console.press("X")
		console.await(namePrompt, "+ Ignore", prodUS)
		console.press(second.webhook.Name, terminal.Enter)
		console.await(changeMade)
		wantText(t, second.content(second.webhook), "Ignore")

		console.press(terminal.CtrlP, "greeter prod-us")
		console.await("Find: greeter prod-us", "› Pod "+second.namespace+"/greeter @prod-us")
		console.press(terminal.Enter)
		console.await("[Found]")
		console.press("l")
		console.await("hello from " + prodUS)
	})
	first.wantUnchanged(first.stuck, func() {
		console.press("1")
		console.await("leftover @prod-us")
		console.press("f")
		console.await("If removed")
		console.press("x")
		console.await(namePrompt)
		console.press(second.stuck.Name, terminal.Enter)
		second.AwaitGone(second.stuck)
	})
	console.press("U")
	console.await(second.webhook.Name + " @prod-us")
	console.press(terminal.Enter)
	console.await("Type y")
	console.press("y", terminal.Enter)
	console.await("The fix was undone")
	second.wantContent(second.webhook, before)
	console.press("q")
	console.exits(exitDone)
}
