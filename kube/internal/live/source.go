// Package live is the source for running clusters. It fetches what diagnoses ask for, and follows it from then on.
package live

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"github.com/holdup/holdup/kube/internal/api"
	"github.com/holdup/holdup/kube/internal/conn"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
)

// silence keeps client-go's log off the screen. Every failure that matters becomes a blind spot instead.
var silence = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

// Source is the home cluster and its targets.
type Source struct {
	Config   conn.Config
	clusters map[string]*cluster
	configs  map[string]conn.Config
	first    map[string]*object.Discovery
}

// Mode says how to connect. Its fields are those of kube.Options.
type Mode struct{ Follow, Unattended bool }

// Connect logs in to every cluster and discovers its kinds. Only the home cluster has to answer.
func Connect(ctx context.Context, flags *conn.Flags, targets []string, intake *model.Intake, mode Mode) (*Source, error) {
	silence()
	s := &Source{clusters: map[string]*cluster{}, configs: map[string]conn.Config{}, first: map[string]*object.Discovery{}}
	for _, name := range slices.Concat([]string{""}, targets) {
		config, err := conn.Load(flags, name)
		if err != nil {
			return nil, err
		}
		if s.configs[name] = config; name == "" {
			s.Config = config
		}
		l, err := conn.Open(config.REST)
		if err != nil {
			return nil, err
		}
		if mode.Unattended {
			l.Unattended()
		}
		client, err := api.New(l, intake)
		if err != nil {
			return nil, err
		}
		s.clusters[name] = newCluster(name, client, config.Namespace, mode.Follow)
		// A target is asked only once a chain leads there, unless its login may have to prompt.
		if name == "" || config.REST.ExecProvider != nil {
			if s.first[name], err = client.Discover(ctx, name); name == "" && err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

// Run sends changes until the context ends.
func (s *Source) Run(ctx context.Context, send func([]object.Change)) {
	for name, c := range s.clusters {
		c.send = send
		go func() {
			first := s.first[name]
			if first == nil {
				first = c.discoverOnDemand(ctx)
			}
			if first != nil {
				c.run(ctx, first)
			}
		}()
	}
	<-ctx.Done()
}

func (c *cluster) discoverOnDemand(ctx context.Context) *object.Discovery {
	for needed := false; !needed; {
		select {
		case <-ctx.Done():
			return nil
		case needs := <-c.needs:
			needed = len(needs) > 0
		}
	}
	discovery, err := c.client.Discover(ctx, c.name)
	if err != nil {
		outage := c.client.Explain(err)
		return &object.Discovery{Cluster: c.name, Failed: []object.Coverage{{
			Scope: object.Scope{Key: object.Key{Cluster: c.name}}, State: object.Unreadable, Reason: outage.Reason,
			Message: fmt.Sprintf("target %s: %s", c.name, outage.Message),
		}}}
	}
	return discovery
}

// Want says what the last diagnosis rests on.
func (s *Source) Want(needs []object.Need) {
	for name, c := range s.clusters {
		c.want(slices.DeleteFunc(slices.Clone(needs), func(need object.Need) bool { return need.Cluster != name }))
	}
}

// Now is the home cluster's time.
func (s *Source) Now() time.Time { return s.clusters[""].client.Now() }

// Unattended keeps credential plugins away from the terminal.
func (s *Source) Unattended() {
	for _, c := range s.clusters {
		c.client.Unattended()
	}
}

// Names returns the home cluster's name, which is empty, and then those of the targets.
func (s *Source) Names() []string { return slices.Sorted(maps.Keys(s.clusters)) }

// Has reports whether a name is among Names.
func (s *Source) Has(name string) bool { return s.clusters[name] != nil }

// Cluster returns the client and the configuration of one of Names.
func (s *Source) Cluster(name string) (*api.Client, conn.Config) {
	return s.clusters[name].client, s.configs[name]
}

// Types returns the kinds that one of Names is known to serve.
func (s *Source) Types(name string) []*object.Type {
	c := s.clusters[name]
	c.mu.Lock()
	defer c.mu.Unlock()
	if discovery := cmp.Or(c.discovery, s.first[name]); discovery != nil {
		return discovery.Types
	}
	return nil
}

// Document gets the whole object as JSON, without anything secret.
func (s *Source) Document(ctx context.Context, o *object.Object) ([]byte, error) {
	c := s.clusters[o.Type.Cluster]
	t := cmp.Or(c.typeOf(o.Type.Kind), o.Type)
	document, err := c.client.Document(ctx, t, o.Namespace, o.Name)
	if err != nil {
		return nil, err
	}
	return model.Scrub(t.Kind, document)
}

// Log opens a log, and reports whether it is the previous container's, which the kubelet may have dropped.
func (s *Source) Log(ctx context.Context, from object.LogSource, options api.LogOptions) (body io.ReadCloser, previous bool, err error) {
	client := s.clusters[from.Pod.Cluster].client
	if body, err = client.Log(ctx, from, options); from.Previous && (apierrors.IsBadRequest(err) || apierrors.IsNotFound(err)) {
		from.Previous = false
		body, err = client.Log(ctx, from, options)
	}
	return body, from.Previous, err
}

// GetSecret reads a Secret with its data.
func (s *Source) GetSecret(ctx context.Context, key object.Key) (*object.Object, error) {
	c := s.clusters[key.Cluster]
	return c.client.GetSecret(ctx, c.typeOf(key.Kind), key.Namespace, key.Name)
}
