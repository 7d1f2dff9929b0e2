package e2e

import (
	"errors"
	"fmt"
	"hash/crc32"
	"sync"
	"testing"

	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/stage"
)

// Users without rights. Each belongs to the one test that grants it some.
const (
	tenant      = "tenant"
	onlooker    = "onlooker"
	contractor  = "contractor"
	visitor     = "visitor"
	auditor     = "auditor"
	storekeeper = "storekeeper"
)

const (
	homeContext    = "home"
	readEverything = `[{apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}]`
)

type cluster struct {
	*controlplane.ControlPlane
	*stage.Cluster
}

func startCluster(options controlplane.Options) (*cluster, error) {
	plane, err := controlplane.Start(options)
	if err != nil {
		return nil, err
	}
	staging, err := stage.Connect(plane.Admin())
	if err != nil {
		return nil, errors.Join(err, plane.Stop())
	}
	return &cluster{plane, staging}, nil
}

// privateCluster runs for the length of one test.
func privateCluster(t *testing.T, options controlplane.Options) *cluster {
	t.Helper()
	private, err := startCluster(options)
	must(t, err)
	t.Cleanup(func() { must(t, private.Stop()) })
	return private
}

// sharedCluster runs from when its first test starts until its last one ends.
type sharedCluster struct {
	mutex   sync.Mutex
	tests   int
	running *cluster
}

var shared sharedCluster

// reserve keeps the cluster from being stopped until the test is over.
func (s *sharedCluster) reserve(t *testing.T) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.tests++
	t.Cleanup(func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if s.tests--; s.tests == 0 && s.running != nil {
			last := s.running
			s.running = nil
			must(t, last.Stop())
		}
	})
}

func (s *sharedCluster) get(t *testing.T) *cluster {
	t.Helper()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.running == nil {
		var err error
		s.running, err = startCluster(controlplane.Options{Context: homeContext, Users: []string{tenant, onlooker, contractor, visitor, auditor, storekeeper}})
		must(t, err)
	}
	return s.running
}

// bench is what one test works with: a cluster, a namespace in it, and an administrator who runs holdup.
type bench struct {
	*stage.Kit
	*user
	cluster   *cluster
	namespace string
}

// sharedBench makes the test parallel, and gives it a place in the shared cluster.
func sharedBench(t *testing.T) *bench {
	t.Helper()
	shared.reserve(t)
	t.Parallel()
	return shared.get(t).bench(t)
}

func (c *cluster) bench(t *testing.T) *bench {
	t.Helper()
	kit := c.Kit(func(err error) { t.Fatal(err) })
	namespace := kit.Namespace(fmt.Sprintf("t%08x", crc32.ChecksumIEEE([]byte(t.Name()))))
	return &bench{kit, newUser(t, c.Admin()), c, namespace.Name}
}

// held makes a ConfigMap whose deletion never ends.
func (b *bench) held(name string) stage.Ref { return b.Held(stage.ConfigMap.In(b.namespace, name)) }

// operated makes a live resource of a kind of its own, and that kind's operator, of which the health is given.
func (b *bench) operated(operator stage.Operator) (resource, workload stage.Ref, finalizer string) {
	kind := stage.Kind{APIVersion: b.namespace + ".example.com/v1", Name: "Widget"}
	operator.Namespace, operator.Name, operator.Group = b.namespace+"-system", "widget-operator", kind.Group()
	// The name tells this Widget from those of other groups.
	return b.Managed(kind, b.namespace, "w-"+b.namespace), b.Install(operator), stage.FinalizerOf(kind)
}

// throughProxy sends holdup's requests, and not the kit's, through a proxy.
func (b *bench) throughProxy() *proxy.Proxy {
	b.t.Helper()
	between, err := proxy.Start(b.cluster.Admin())
	must(b.t, err)
	b.t.Cleanup(between.Close)
	b.connect(between.Access())
	return between
}

// watch opens the console on the test's namespace, where every deletion counts as stuck.
func (b *bench) watch() *screen {
	b.t.Helper()
	console := b.open("-n", b.namespace, "--older-than", "0s")
	console.awaitHeader(live)
	return console
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
