package live

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdup/holdup/kube/internal/conn"
	"github.com/holdup/holdup/model/object"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "16") // the tests mostly wait
	os.Exit(m.Run())
}

// server stands in for an API server with Leases and Events. The end-to-end tests use a real one.
type server struct {
	*httptest.Server
	// list and watch replace the answers while they are set.
	list, watch atomic.Pointer[http.HandlerFunc]
	names       atomic.Pointer[[]string]
	// events go to the open watch, which an empty one ends.
	events chan string
	mu     sync.Mutex
	lists  []string
}

func lease(name string) string {
	return fmt.Sprintf(`{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","metadata":{"namespace":"a","name":%q,"uid":%[1]q,"resourceVersion":"7"}}`, name)
}

func newServer(t *testing.T) *server {
	s := &server{events: make(chan string)}
	s.names.Store(&[]string{"one", "two"})
	fixed := map[string]string{
		"/version": `{"gitVersion":"v1.34.3"}`,
		"/api":     `{"versions":["v1"]}`,
		"/api/v1":  `{"groupVersion":"v1","resources":[{"name":"events","kind":"Event","namespaced":true,"verbs":["list","watch"]}]}`,
		"/apis":    `{"groups":[{"name":"coordination.k8s.io","versions":[{"groupVersion":"coordination.k8s.io/v1","version":"v1"}]}]}`,

		"/apis/coordination.k8s.io/v1": `{"groupVersion":"coordination.k8s.io/v1","resources":[{"name":"leases","kind":"Lease","namespaced":true,"verbs":["list","watch"]}]}`,
	}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if reply, known := fixed[r.URL.Path]; known {
			_, _ = fmt.Fprint(w, reply)
		} else if r.URL.Query().Has("watch") {
			s.serveWatch(w, r)
		} else {
			s.serveList(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) serveList(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.lists = append(s.lists, r.URL.Path+"?"+r.URL.Query().Get("fieldSelector"))
	s.mu.Unlock()
	if handler := s.list.Load(); handler != nil {
		(*handler)(w, r)
		return
	}
	var items []string
	for _, name := range *s.names.Load() {
		items = append(items, lease(name))
	}
	_, _ = fmt.Fprintf(w, `{"metadata":{"resourceVersion":"7"},"items":[%s]}`, strings.Join(items, ","))
}

func (s *server) serveWatch(w http.ResponseWriter, r *http.Request) {
	if handler := s.watch.Load(); handler != nil {
		(*handler)(w, r)
		return
	}
	for {
		_ = http.NewResponseController(w).Flush()
		select {
		case <-r.Context().Done():
			return
		case event := <-s.events:
			if event == "" {
				return
			}
			_, _ = fmt.Fprintln(w, event)
		}
	}
}

func status(code int, message string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"message":%q}`, code, message)
}

func refuse(code int, message string) *http.HandlerFunc {
	return new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = fmt.Fprint(w, status(code, message))
	}))
}

// follower runs a source, whose home cluster and target are servers of their own.
type follower struct {
	*Source
	t            *testing.T
	home, target *server
	changes      chan object.Change
}

func follow(t *testing.T) *follower {
	t.Parallel()
	f := &follower{t: t, home: newServer(t), target: newServer(t), changes: make(chan object.Change, 1000)}
	flags := &conn.Flags{}
	flags.Kubeconfig, flags.Timeout = filepath.Join(t.TempDir(), "kubeconfig"), "3s"
	err := os.WriteFile(flags.Kubeconfig, fmt.Appendf(nil, `{"current-context":"home",
		"clusters":[{"name":"home","cluster":{"server":%q}},{"name":"far","cluster":{"server":%q}}],
		"contexts":[{"name":"home","context":{"cluster":"home","namespace":"a"}},{"name":"far","context":{"cluster":"far"}}]}`, f.home.URL, f.target.URL), 0o600)
	if err == nil {
		f.Source, err = Connect(t.Context(), flags, []string{"far"}, nil, Mode{Follow: true})
	}
	if err != nil {
		t.Fatal(err)
	}
	go f.Run(t.Context(), func(changes []object.Change) {
		for _, change := range changes {
			select {
			case f.changes <- change:
			case <-t.Context().Done():
			}
		}
	})
	return f
}

func (f *follower) want(scopes ...object.Scope) {
	var needs []object.Need
	for _, scope := range scopes {
		needs = append(needs, object.Need{Scope: scope})
	}
	f.Want(needs)
}

func describe(c object.Change) string {
	switch {
	case c.Put != nil:
		return fmt.Sprint("put ", c.Put.Name, " listed=", c.Listed)
	case c.Gone != nil:
		return fmt.Sprint("gone ", c.Gone.Name, " listed=", c.Listed)
	case c.Coverage != nil:
		return strings.Join(strings.Fields(fmt.Sprint(c.Coverage.State, " ", c.Coverage.Reason, " ", c.Coverage.Cluster, " ", c.Coverage.Namespace, " ", c.Coverage.Name)), " ")
	case c.Discovery != nil:
		return "discovery " + c.Discovery.ServerVersion
	}
	return ""
}

// await passes over changes until each of the wanted has come, in order, and returns the last.
func (f *follower) await(wanted ...string) (change object.Change) {
	f.t.Helper()
	var seen []string
	for deadline := time.After(time.Minute); len(wanted) > 0; {
		select {
		case change = <-f.changes:
			if seen = append(seen, describe(change)); describe(change) == wanted[0] {
				wanted = wanted[1:]
			}
		case <-deadline:
			f.t.Fatalf("%q did not come, after %q", wanted[0], seen)
		}
	}
	return change
}

var leases = object.Scope{Key: object.Key{Kind: object.Lease}}

func TestListWatchAndListAgain(t *testing.T) {
	f := follow(t)
	f.want(leases)
	f.await("discovery v1.34.3", "loading", "put one listed=true", "put two listed=true", "synced")
	f.home.events <- `{"type":"DELETED","object":` + lease("one") + `}`
	f.await("gone one listed=false")

	f.home.names.Store(&[]string{"three"})
	f.home.events <- `{"type":"ERROR","object":` + status(http.StatusGone, "too old") + `}`
	f.await("put three listed=true", "gone two listed=true")
	if lists := f.target.lists; len(lists) > 0 {
		t.Errorf("the target was asked for %v", lists)
	}
}

func TestAWatchThatFailsIsStaleSinceItEnded(t *testing.T) {
	t.Parallel()
	hang := new(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	onlyAnError := new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintln(w, `{"type":"ERROR","object":`+status(http.StatusTooManyRequests, "later")+`}`)
	}))
	for name, c := range map[string]struct {
		watch *http.HandlerFunc
		stale string
	}{
		"throttled":         {refuse(http.StatusTooManyRequests, "later"), "stale Throttled"},
		"broken":            {refuse(http.StatusInternalServerError, "broken"), "stale ListFailed"},
		"never answered":    {hang, "stale Timeout"},
		"ended by an error": {onlyAnError, "stale Timeout"},
	} {
		for _, cluster := range []string{"", "far"} {
			t.Run(name+" "+cluster, func(t *testing.T) {
				f := follow(t)
				s, scope := map[string]*server{"": f.home, "far": f.target}[cluster], leases
				scope.Cluster = cluster
				if f.want(scope); cluster != "" { // a target is discovered first
					f.await("discovery v1.34.3", "discovery v1.34.3")
					f.want(scope)
				}
				f.await(strings.TrimSpace("synced " + cluster))
				s.events <- `{"type":"MODIFIED","object":` + lease("one") + `}`
				time.Sleep(2 * provenAfter)

				s.watch.Store(c.watch)
				s.list.Store(hang)
				ended := time.Now()
				s.events <- ""
				since := f.await(strings.TrimSpace(c.stale + " " + cluster)).Coverage.Since
				if since.Before(ended.Add(-2*provenAfter-time.Second)) || since.After(ended.Add(2*time.Second)) {
					t.Errorf("stale since %s, and the watch ended at %s", since, ended)
				}

				s.watch.Store(nil)
				s.list.Store(nil)
				f.await(strings.TrimSpace("synced " + cluster))
			})
		}
	}
}

func TestOneNamespaceIsTriedWhenTheWideListFails(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		refusal *http.HandlerFunc
		state   string
	}{
		"forbidden":  {refuse(http.StatusForbidden, "no"), "unreadable Forbidden"},
		"conversion": {refuse(http.StatusInternalServerError, "conversion webhook for Lease failed"), "unreadable ListFailed"},
	} {
		t.Run(name, func(t *testing.T) {
			f := follow(t)
			f.home.list.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.URL.Path, "/namespaces/") {
					_, _ = fmt.Fprint(w, `{"items":[]}`)
				} else {
					(*c.refusal)(w, r)
				}
			})))
			f.want(leases)
			f.await(c.state)
			f.want(object.Scope{Key: object.Key{Kind: object.Lease, Namespace: "b"}})
			f.await("synced b")
		})
	}
}

func TestEventsAboutManyObjectsShareOneList(t *testing.T) {
	f := follow(t)
	f.home.names.Store(&[]string{})
	var scopes []object.Scope
	for i := range 50 {
		scopes = append(scopes, object.Scope{Key: object.Key{Kind: object.Event, Namespace: "a", Name: fmt.Sprint("o", i)}, Select: object.About})
	}
	f.want(scopes...)
	for synced := 0; synced < len(scopes); {
		if change := <-f.changes; strings.HasPrefix(describe(change), "synced a o") {
			synced++
		}
	}
	f.home.mu.Lock()
	defer f.home.mu.Unlock()
	if got := fmt.Sprint(slices.DeleteFunc(slices.Clone(f.home.lists), func(path string) bool { return path == "/readyz?" })); got != "[/api/v1/namespaces/a/events?]" {
		t.Errorf("it listed %s", got)
	}
}

func TestWhatWentWhileListsWereRefusedIsReported(t *testing.T) {
	t.Parallel()
	for name, onlyInNamespace := range map[string]bool{"the right comes back": false, "it comes back for one namespace": true} {
		t.Run(name, func(t *testing.T) {
			f := follow(t)
			f.want(leases)
			f.await("put two listed=true", "synced")
			refusal := refuse(http.StatusForbidden, "no")
			f.home.list.Store(refusal)
			f.home.events <- `{"type":"ERROR","object":` + status(http.StatusGone, "too old") + `}`
			f.await("unreadable Forbidden")
			f.home.list.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.URL.Path, "/namespaces/") != onlyInNamespace {
					(*refusal)(w, r)
					return
				}
				_, _ = fmt.Fprintf(w, `{"metadata":{"resourceVersion":"8"},"items":[%s]}`, lease("one"))
			})))
			f.await("gone two listed=true")
		})
	}
}
