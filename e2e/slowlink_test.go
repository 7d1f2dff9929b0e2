package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/holdup/holdup/e2e/internal/child"
	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/loopback"
	"github.com/holdup/holdup/e2e/internal/poll"
	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/stage"
)

const roundTrip = 150 * time.Millisecond

// slowLink is a control plane of its own behind a proxy that delays every request.
type slowLink struct {
	*stage.Kit
	*testing.B
	between    *proxy.Proxy
	kubeconfig string
}

func newSlowLink(b *testing.B, options controlplane.Options) *slowLink {
	options.Context = homeContext
	link := &slowLink{B: b, kubeconfig: filepath.Join(b.TempDir(), "kubeconfig")}
	plane, err := startCluster(options)
	link.check(err)
	b.Cleanup(func() { link.check(plane.Stop()) })
	link.Kit = plane.Kit(link.check)
	link.between, err = proxy.Start(plane.Admin())
	link.check(err)
	b.Cleanup(link.between.Close)
	link.between.Inject(proxy.Delay(roundTrip))
	link.check(controlplane.WriteKubeconfig(link.kubeconfig, link.between.Access()))
	return link
}

func (l *slowLink) check(err error) {
	if err != nil {
		l.Fatal(err)
	}
}

func (l *slowLink) holdup(args ...string) *exec.Cmd {
	return exec.Command(binary, append(args, "--kubeconfig", l.kubeconfig)...)
}

// measure times a command, whose output must hold the text that often.
func (l *slowLink) measure(text string, count int, args ...string) {
	for l.Loop() {
		output, err := l.holdup(args...).Output()
		if l.check(err); bytes.Count(output, []byte(text)) != count {
			l.Fatalf("want %q %d times in %.2000s", text, count, output)
		}
	}
	l.ReportMetric(float64(len(l.between.Requests()))/float64(l.N), "requests/op")
}

func BenchmarkSlowLinkStuckPods(b *testing.B) {
	const pods, namespaces = 1000, 250
	link := newSlowLink(b, controlplane.Options{WithoutControllers: true})
	dead := link.Node("dead", stage.Unreachable)
	for i := range pods {
		link.Delete(link.Pod(stage.Pod.In("team-"+strconv.Itoa(i%namespaces), "web-"+strconv.Itoa(i)), stage.PodOptions{Node: dead}))
	}
	poll.Past(time.Now().Add(time.Second)) // the last grace period
	link.measure("NodeUnreachable", pods, "stuck", "--older-than", "0s")
}

// BenchmarkSlowLinkWhy also reports the time in round trips, an upper bound for those that follow one another.
func BenchmarkSlowLinkWhy(b *testing.B) {
	link := newSlowLink(b, controlplane.Options{})
	app := link.Install(stage.Operator{Namespace: "shop", Name: "web", Group: "example.com", Health: stage.Crashing})
	link.measure(`"code": "OutOfMemory"`, 1, "why", "deployment/"+app.Name, "-n", app.Namespace, "--older-than", "0s", "-o", "json")
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(roundTrip), "round-trips/op")
}

func BenchmarkSlowLinkManyKinds(b *testing.B) {
	const customKinds, groups = 640, 16
	link := newSlowLink(b, controlplane.Options{WithoutControllers: true})
	for i := range customKinds {
		link.Create(stage.Kind{APIVersion: "apiextensions.k8s.io/v1", Name: "CustomResourceDefinition"}.Named(fmt.Sprintf("thing%ds.g%d.example.com", i, i%groups)), `
			spec: {group: g%d.example.com, scope: Namespaced, names: {kind: Thing%d, plural: thing%[2]ds},
			  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}`, i%groups, i)
	}
	link.Define(stage.Kind{APIVersion: "last.example.com/v1", Name: "Thing"}, stage.Namespaced)
	serve := func() {
		address, err := loopback.FreeAddress()
		link.check(err)
		server, err := child.Start(link.holdup("serve", "--listen", address))
		link.check(err)
		defer server.Kill()
		link.check(poll.Until(func() error {
			response, err := http.Get("http://" + address + "/readyz")
			if err == nil {
				if err = response.Body.Close(); response.StatusCode != http.StatusOK {
					err = fmt.Errorf("/readyz answers %s", response.Status)
				}
			}
			return err
		}))
	}
	serve() // the server builds each kind's cache on its first request
	before := len(link.between.Requests())
	for b.Loop() {
		serve()
	}
	b.ReportMetric(float64(len(link.between.Requests())-before)/float64(b.N), "requests/op")
}
