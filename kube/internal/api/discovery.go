package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/ptr"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
)

// versionGrace is how long discovery waits for /version, which it asked for at the same time.
const versionGrace = 500 * time.Millisecond

// readVersion asks for the server's version. A failure leaves the last known one.
func (c *Client) readVersion(ctx context.Context) {
	var info version.Info
	if reply, err := c.whole.Get().AbsPath("/version").MaxRetries(0).DoRaw(ctx); err == nil && json.Unmarshal(reply, &info) == nil {
		c.version.Store(&info.GitVersion)
	}
}

// Discover returns every kind that can be listed and watched. A dead group is named in the result, and is no error.
func (c *Client) Discover(ctx context.Context, cluster string) (*object.Discovery, error) {
	client, err := discovery.NewDiscoveryClientForConfigAndClient(c.Config, c.Client)
	if err != nil {
		return nil, err
	}
	// Asked before there is a connection, the version would open a second one.
	versionRead := make(chan struct{})
	askVersion := sync.OnceFunc(func() {
		go func() {
			defer close(versionRead)
			c.readVersion(ctx)
		}()
	})
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { askVersion() }}
	groups, lists, err := client.ServerGroupsAndResourcesWithContext(httptrace.WithClientTrace(ctx, trace))
	partial, isPartial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err)
	switch {
	case apierrors.IsUnauthorized(err):
		return nil, c.Rejected()
	case err != nil && !isPartial:
		return nil, c.Explain(err)
	case len(groups) == 0:
		return nil, c.Explain(errors.New("it serves no Kubernetes API"))
	}
	result := &object.Discovery{Cluster: cluster, HasReadiness: cluster == ""}
	select {
	case <-versionRead:
	case <-time.After(versionGrace):
	}
	result.ServerVersion = ptr.Deref(c.version.Load(), "")
	if isPartial {
		for version, cause := range partial.Groups {
			result.Failed = append(result.Failed, object.Coverage{
				Scope: object.Scope{Key: object.Key{Cluster: cluster, Kind: object.Kind{Group: version.Group}}},
				State: object.Unreadable, Reason: object.DiscoveryFailed, Message: version.String() + " does not answer discovery: " + model.Redact(cause.Error()),
			})
		}
		slices.SortFunc(result.Failed, func(a, b object.Coverage) int { return strings.Compare(a.Message, b.Message) })
	}
	preferred := map[string]bool{}
	for _, group := range groups {
		preferred[group.PreferredVersion.GroupVersion] = true
	}
	found := map[object.Kind]*object.Type{}
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		// One store serves both groups of Events.
		if err != nil || version.Group == "events.k8s.io" {
			continue
		}
		for _, resource := range list.APIResources {
			kind := object.Kind{Group: version.Group, Name: resource.Kind}
			if strings.Contains(resource.Name, "/") || !slices.Contains(resource.Verbs, "list") || !slices.Contains(resource.Verbs, "watch") ||
				found[kind] != nil && !preferred[list.GroupVersion] {
				continue
			}
			found[kind] = &object.Type{
				Cluster: cluster, Kind: kind, Version: version.Version, Resource: resource.Name, Namespaced: resource.Namespaced,
				Aliases: slices.DeleteFunc(append(slices.Clone(resource.ShortNames), resource.SingularName), func(alias string) bool {
					return alias == "" || strings.EqualFold(alias, resource.Kind)
				}),
			}
		}
	}
	for _, t := range found {
		result.Types = append(result.Types, t)
	}
	slices.SortFunc(result.Types, func(a, b *object.Type) int { return object.Key{Kind: a.Kind}.Compare(object.Key{Kind: b.Kind}) })
	return result, nil
}

// ClusterUID returns the UID of kube-system, or nothing where that cannot be read. It asks each time, since a tunnel may have been pointed elsewhere.
func (c *Client) ClusterUID(ctx context.Context) string {
	document, _ := c.Document(ctx, &object.Type{Kind: object.Namespace, Version: "v1", Resource: "namespaces"}, "", metav1.NamespaceSystem)
	return gjson.GetBytes(document, "metadata.uid").Str
}
