package e2e

import (
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/poll"
	"github.com/holdup/holdup/e2e/internal/tools"
	"github.com/holdup/holdup/e2e/internal/world"
)

var (
	seeds     = flag.Int("seeds", 6, "how many clusters TestPreflightAgainstTheTruth tries")
	firstSeed = flag.Int("first-seed", 0, "the seed of the first")
)

// state is what a namespace and its volumes hold. An object is "Kind/name", and a Pod has its UID for a name.
type state struct {
	exists, terminating map[string]bool
	// ready counts by app the ready Pods that are not on the drained Node.
	ready, readyAnywhere map[string]int
	failedJobs           int
	// nodeOf has every Pod, also those that have no Node yet.
	nodeOf map[string]string
}

type trial struct {
	*user
	*world.World
	client kubernetes.Interface
}

func (t trial) kubectl(args ...string) *job {
	kubectl, err := tools.Kubernetes("kubectl")
	must(t.t, err)
	return t.spawn(kubectl, append(args, "-n", t.Namespace)...)
}

func (t trial) look() state {
	s := state{exists: map[string]bool{}, terminating: map[string]bool{}, ready: map[string]int{}, readyAnywhere: map[string]int{}, nodeOf: map[string]string{}}
	in := "/namespaces/" + t.Namespace + "/"
	for _, path := range []string{
		"/api/v1" + in + "pods", "/api/v1" + in + "configmaps", "/api/v1" + in + "secrets", "/api/v1" + in + "services", "/api/v1" + in + "persistentvolumeclaims", "/api/v1/persistentvolumes",
		"/apis/apps/v1" + in + "deployments", "/apis/apps/v1" + in + "replicasets", "/apis/apps/v1" + in + "statefulsets", "/apis/batch/v1" + in + "jobs", "/apis/policy/v1" + in + "poddisruptionbudgets",
	} {
		body, err := t.client.Discovery().RESTClient().Get().AbsPath(path).DoRaw(t.t.Context())
		must(t.t, err)
		kind := strings.TrimSuffix(gjson.GetBytes(body, "kind").Str, "List")
		for _, o := range gjson.GetBytes(body, "items").Array() {
			name, app, phase := kind+"/"+o.Get("metadata.uid").Str, o.Get("metadata.labels.app").Str, o.Get("status.phase").Str
			// No plugin deletes a local volume, so one that should be deleted fails instead.
			if kind == "PersistentVolume" && (o.Get("metadata.labels.team").Str != t.Namespace || phase != "Bound" && o.Get("spec.persistentVolumeReclaimPolicy").Str == "Delete") {
				continue
			}
			s.exists[name], s.terminating[name] = true, o.Get("metadata.deletionTimestamp").Exists()
			if s.exists[kind+" "+o.Get("metadata.name").Str] = true; kind == "Pod" && phase == "Running" && !s.terminating[name] {
				if s.readyAnywhere[app]++; "node/"+o.Get("spec.nodeName").Str != t.Target {
					s.ready[app]++
				}
			}
			if kind == "Pod" {
				s.nodeOf[name] = o.Get("spec.nodeName").Str
			}
			if o.Get(`status.conditions.#(type%"Fail*")`).Exists() && kind == "Job" {
				s.failedJobs++
			}
		}
	}
	return s
}

// settled returns the state once controllers have left it alone for a while.
func (t trial) settled(quiet time.Duration) (s state) {
	changed := time.Now()
	must(t.t, poll.Until(func() error {
		if now := t.look(); !reflect.DeepEqual(now, s) {
			s, changed = now, time.Now()
		}
		if time.Since(changed) < quiet {
			return errors.New("the cluster still changes")
		}
		return nil
	}))
	return s
}

func (t trial) build(helm string) {
	t.kubectl("create", "-f", t.write("base.yaml", "---\n"+strings.Join(append(t.Base, "{apiVersion: v1, kind: Namespace, metadata: {name: "+t.Namespace+"}}"), "\n---\n"))).exits(0)
	// Helm takes "{{" for its own, and flow style for JSON.
	var content string
	for _, document := range t.Content {
		var parsed map[string]any
		must(t.t, yaml.Unmarshal([]byte(document), &parsed))
		block, err := yaml.Marshal(parsed)
		must(t.t, err)
		content += "---\n" + string(block)
	}
	if file := t.write("chart/templates/all.yaml", content); t.Kind != world.Uninstall {
		t.kubectl("create", "-f", file).exits(0)
	} else {
		t.write("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n")
		t.spawn(helm, "install", "all", "chart", "-n", t.Namespace).exits(0)
	}
	uids := map[string]types.UID{}
	for _, owned := range t.Owned {
		o := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: owned.Name, Finalizers: owned.Finalizers}}
		for _, owner := range owned.Owners {
			o.OwnerReferences = append(o.OwnerReferences, metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: owner, UID: uids[owner]})
		}
		made, err := t.client.CoreV1().ConfigMaps(t.Namespace).Create(t.t.Context(), o, metav1.CreateOptions{})
		must(t.t, err)
		uids[owned.Name] = made.UID
	}
}

// harm carries the request out. It returns what went wrong, and what was deleted.
func (t trial) harm(helm string, before state) (harms, deleted []string) {
	quiet := 2 * time.Second
	switch t.Kind {
	case world.Drain:
		if code, _ := t.kubectl("drain", t.Target, "--ignore-daemonsets", "--delete-emptydir-data", "--timeout=18s").Wait(); code != 0 {
			return []string{"the drain does not finish"}, nil
		}
	case world.Delete:
		t.kubectl("delete", t.Target, "--wait=false", "--cascade="+t.Cascade).exits(0)
		if strings.HasPrefix(t.Target, "namespace/") {
			quiet = 8 * time.Second // its controller waits 5 s before it begins
		}
	case world.Uninstall:
		t.spawn(helm, "uninstall", "all", "-n", t.Namespace).exits(0)
	}
	after := t.settled(quiet)
	for name := range after.nodeOf {
		if after.terminating[name] { // the stand-in for the kubelets may only be slow
			after = t.settled(8 * time.Second)
			break
		}
	}
	for name := range before.exists {
		if node, isPod := before.nodeOf[name]; isPod && node == "" && t.Kind == world.Drain && !after.exists[name] {
			t.t.Logf("%s came to the Node only after the question", name)
		} else if strings.Contains(name, "/") && (!after.exists[name] || after.terminating[name]) {
			deleted = append(deleted, name)
			if after.terminating[name] || strings.HasPrefix(name, "PersistentVolume/") {
				harms = append(harms, name+" hangs, or its data is lost")
			}
		}
	}
	if after.failedJobs > before.failedJobs {
		harms = append(harms, "a Job fails")
	}
	lacking := func(s state) (apps []string) {
		for app, count := range before.readyAnywhere {
			stays := slices.ContainsFunc([]string{"Deployment ", "StatefulSet ", "Job ", "Service "}, func(kind string) bool { return s.exists[kind+app] })
			if stays && (s.ready[app] < count && t.Kind == world.Drain || s.ready[app] == 0) {
				apps = append(apps, app+" lacks Pods")
			}
		}
		return apps
	}
	// A Job waits 10 s before it replaces a Pod, and the scheduler as long before it tries one again.
	if len(lacking(after)) > 0 {
		after = t.settled(12 * time.Second)
	}
	for app := range before.readyAnywhere {
		needs := slices.ContainsFunc(t.Content, func(document string) bool { return strings.Contains(document, "secretName: "+app+", optional: false") })
		if needs && after.readyAnywhere[app] > 0 && !after.exists["Secret "+app] {
			harms = append(harms, app+" could not start again")
		}
	}
	return append(harms, lacking(after)...), deleted
}

// TestPreflightAgainstTheTruth asks, then really drains, deletes or uninstalls, and compares. "make differential" runs hundreds of seeds.
// It takes a pause of the controllers for their end, so no other test may compete with them for the processor.
func TestPreflightAgainstTheTruth(t *testing.T) {
	plane := privateCluster(t, controlplane.Options{WithScheduler: true})
	config, err := clientcmd.BuildConfigFromFlags("", newUser(t, plane.Admin()).path("kubeconfig"))
	must(t, err)
	config.QPS = -1
	client := kubernetes.NewForConfigOrDie(config)
	go world.RunKubelets(t.Context(), client)

	var mutex sync.Mutex
	var group sync.WaitGroup
	tally, slots := map[string]int{}, make(chan struct{}, 6)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				outcome := trial{newUser(t, plane.Admin()), world.New(seed), client}.compare(fmt.Sprint(3 + seed/6%2))
				mutex.Lock()
				defer mutex.Unlock()
				tally[outcome]++
			})
		})
	}
	group.Wait()
	if t.Log(tally); tally["notSafe, no harm"] > max(1, *seeds*5/100) {
		t.Errorf("too many false alarms: %v", tally)
	}
}

func (t trial) compare(helmVersion string) (outcome string) {
	helm, err := tools.Helm(helmVersion)
	must(t.t, err)
	t.build(helm)
	defer func() {
		t.kubectl("delete", "deployments,statefulsets,jobs,pods,services", "--all", "--wait=false").exits(0, 1)
	}()
	before := t.settled(2 * time.Second)
	args := map[world.Kind][]string{world.Drain: {t.Target, "--drain"}, world.Delete: {t.Target}, world.Uninstall: {"--helm-release", "all", "--read-secrets"}}[t.Kind]
	asked := t.start(with([]string{"preflight", "-n", t.Namespace, "--exit-code", "-o", "json"}, args...)...)
	code, _ := asked.Wait()
	answer := gjson.Parse(asked.exits(exitDone, exitFindings, exitBlind).stdout.String())
	harms, deleted := t.harm(helm, before)
	foretold := map[string]bool{}
	for _, o := range answer.Get("wouldDelete.#.object").Array() {
		foretold[o.Get("kind").Str+"/"+o.Get("uid").Str] = true
	}
	if deleted = slices.DeleteFunc(deleted, func(name string) bool { return foretold[name] }); len(deleted) > 0 {
		t.t.Errorf("%v: not foretold: %v; the Pods were on %v", args, deleted, before.nodeOf)
	}
	outcome = fmt.Sprint(answer.Get("verdict"), map[int]string{exitBlind: " and not checked"}[code], map[bool]string{true: ", harm", false: ", no harm"}[len(harms) > 0])
	if len(harms) > 0 && code == exitDone {
		t.t.Errorf("%v is %s: %v\n%s", args, outcome, harms, strings.Join(t.Content, "\n"))
	} else if outcome == "notSafe, no harm" {
		t.t.Logf("%v is a false alarm: %s", args, answer.Get("items.#.causes.#.summary"))
	}
	return outcome
}
