package live

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/holdup/holdup/kube/internal/api"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
)

const (
	// syncTimeout is how long loading may stand still before the kinds that are left count as blind spots.
	syncTimeout = 10 * time.Second
	// idleWatchTTL keeps a watch that no diagnosis needs open for a while, since the cursor may come back.
	idleWatchTTL = 30 * time.Second
	tick         = 2 * time.Second
	// waveGap lies between the waves in which the first feeds start.
	waveGap = 20 * time.Millisecond
)

// cluster fetches what diagnoses ask of one cluster.
type cluster struct {
	name   string
	client *api.Client
	follow bool
	// namespace is where to look when a kind may not be listed at large.
	namespace string
	send      func([]object.Change)

	needs    chan []object.Need
	requeued chan struct{}
	changed  chan struct{}

	mu        sync.Mutex
	discovery *object.Discovery
	types     map[object.Kind]*object.Type
	feeds     map[object.Scope]*feed
	// servedBy has the scopes whose objects come with a wider feed.
	servedBy map[object.Scope]*feed
	gets     map[object.Scope]*get
	// firstStart is when the first feed started.
	firstStart time.Time
}

func newCluster(name string, client *api.Client, namespace string, follow bool) *cluster {
	return &cluster{
		name: name, client: client, follow: follow, namespace: namespace,
		needs: make(chan []object.Need, 1), requeued: make(chan struct{}, 1), changed: make(chan struct{}, 1),
		feeds: map[object.Scope]*feed{}, servedBy: map[object.Scope]*feed{}, gets: map[object.Scope]*get{},
	}
}

func (c *cluster) emit(changes ...object.Change) {
	now := c.client.Now()
	for i := range changes {
		changes[i].At = now
	}
	c.send(changes)
}

func signal(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// requeue serves the last needs again.
func (c *cluster) requeue() { signal(c.requeued) }

// want replaces needs that have not been looked at yet. It never blocks, since its caller also drains the changes.
func (c *cluster) want(needs []object.Need) {
	select {
	case <-c.needs:
	default:
	}
	c.needs <- needs
}

func (c *cluster) run(ctx context.Context, first *object.Discovery) {
	c.applyDiscovery(first)
	if c.name == "" {
		go c.followReadiness(ctx)
	}
	if c.follow {
		go c.client.Monitor(ctx)
		go c.followDiscovery(ctx)
	}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var needs []object.Need
	for {
		select {
		case <-ctx.Done():
			return
		case needs = <-c.needs:
		case <-c.requeued:
		case <-ticker.C:
		}
		c.serve(ctx, needs)
		c.prune()
	}
}

func (c *cluster) serve(ctx context.Context, needs []object.Need) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var streams []object.Scope
	var bodies []*object.Object
	whole := map[object.Scope]bool{}
	for _, need := range needs {
		switch f := cmp.Or(c.feeds[need.Scope], c.servedBy[need.Scope]); {
		case c.types[need.Kind] == nil:
		case need.Lacking != nil:
			bodies = append(bodies, need.Lacking)
		case need.Select == object.BodyOf:
			c.sharedWatch(need.Key)
		case f != nil:
			f.wanted = time.Now()
		default:
			streams, whole[need.Scope] = append(streams, need.Scope), need.Bodies
		}
	}
	slices.SortFunc(streams, func(a, b object.Scope) int {
		return cmp.Or(len(a.Namespace+a.Name)-len(b.Namespace+b.Name), listPriority(a.Kind)-listPriority(b.Kind), a.Compare(b.Key))
	})
	start := func(scopes []object.Scope) {
		for _, scope := range scopes {
			wide := c.feeds[object.Scope{Key: object.Key{Cluster: c.name, Kind: scope.Kind}}]
			if wide == nil || scope.Select != object.ByName || failsAtLarge(wide.status()) {
				c.launch(ctx, &feed{scope: scope, whole: whole[scope], known: map[name]*object.Object{}})
			}
		}
	}
	// A list of whole Pods is the largest of all, and must not take a slot before the small ones.
	late := func(scope object.Scope) bool { return scope.Kind == object.Pod || scope.Kind == object.Event }
	start(slices.DeleteFunc(slices.Clone(streams), late))
	start(c.shareEvents(ctx, c.siftPods(ctx, slices.DeleteFunc(streams, func(scope object.Scope) bool { return !late(scope) }))))
	c.fetch(ctx, bodies)
}

// failsAtLarge reports failures that one namespace may not share: a lack of rights, and objects that cannot be converted.
func failsAtLarge(wide object.Coverage) bool {
	return wide.Reason == object.Forbidden || strings.Contains(wide.Message, "conversion webhook")
}

// listPriority orders the first lists. Custom kinds are small and hold most of what is stuck; the bulky kinds come last, so
// that they do not keep the first rows waiting.
func listPriority(kind object.Kind) int {
	switch {
	case kind == object.Namespace:
		return 0
	case !kind.BuiltIn():
		return 1
	case kind.Group == "" && slices.Contains([]string{"Pod", "ConfigMap", "Secret", "Event"}, kind.Name):
		return 4
	case model.WatchedWhole(kind):
		return 2
	}
	return 3
}

// start needs the cluster's lock.
func (c *cluster) start(ctx context.Context, scope object.Scope) {
	c.launch(ctx, &feed{scope: scope, known: map[name]*object.Object{}})
}

// launch needs the cluster's lock.
func (c *cluster) launch(ctx context.Context, f *feed) {
	scope := f.scope
	f.cluster, f.started, f.wanted = c, time.Now(), time.Now()
	f.kind.Store(c.types[scope.Kind])
	// A feed that stands in for a refused one has to tell which of that one's objects have gone.
	if wide := c.feeds[object.Scope{Key: object.Key{Cluster: c.name, Kind: scope.Kind}}]; wide != nil && scope.Select == object.ByName {
		wide.mu.Lock()
		for at, o := range wide.known {
			if at.namespace == scope.Namespace && (scope.Name == "" || scope.Name == at.name) {
				f.known[at] = o
			}
		}
		wide.mu.Unlock()
	}
	ctx, f.stop = context.WithCancel(ctx)
	delay := c.startDelay()
	c.feeds[scope] = f
	f.report(object.Loading, "", "", time.Time{})
	time.AfterFunc(delay, func() { f.run(ctx) })
}

// startDelay lets the first feeds start in waves of 2, 4, 8 and so on. The first rows then need not share the server
// with every other list, and the order of listPriority holds. It needs the cluster's lock.
func (c *cluster) startDelay() time.Duration {
	if !c.follow {
		return 0 // a command shows nothing before the last list has ended
	}
	c.firstStart = cmp.Or(c.firstStart, time.Now())
	wave := bits.Len(uint(len(c.feeds)/2+1)) - 1
	return time.Until(c.firstStart.Add(time.Duration(wave) * waveGap))
}

// fallBack tries the context's namespace for a kind that may not be listed at large.
func (c *cluster) fallBack(ctx context.Context, refused object.Scope, sift bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	scope := object.Scope{Key: object.Key{Cluster: c.name, Kind: refused.Kind}}
	t := c.types[scope.Kind]
	if scope != refused || t == nil {
		return
	}
	if scope.Kind == object.Namespace {
		scope.Name = c.namespace
	} else if t.Namespaced {
		scope.Namespace = c.namespace
	}
	if sift {
		c.startSifting(ctx, scope)
	} else if c.feeds[scope] == nil {
		c.start(ctx, scope)
	}
}

func (c *cluster) prune() {
	c.mu.Lock()
	defer c.mu.Unlock()
	timeout := cmp.Or(c.client.Timeout, syncTimeout)
	for scope, f := range c.feeds {
		if c.client.Idle() > timeout {
			f.markTimedOut(timeout)
		}
		if c.follow {
			f.markUnwatched(timeout)
		}
		if scope.Select != object.ByName && time.Since(f.wanted) > idleWatchTTL {
			f.report(object.Loading, "", "", time.Time{})
			c.remove(f)
		}
	}
}

// remove needs the cluster's lock.
func (c *cluster) remove(f *feed) {
	f.end()
	delete(c.feeds, f.scope)
	for _, scope := range f.serves {
		delete(c.servedBy, scope)
	}
}

func (c *cluster) typeOf(kind object.Kind) *object.Type {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.types[kind]
}
