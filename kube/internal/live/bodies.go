package live

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/holdup/holdup/model/object"
)

const (
	// This many lacking bodies of one kind share a watch of their namespace, or of the cluster, in place of a get each.
	shareInNamespace = 6
	shareInCluster   = 200
	// listedPerGet is how many objects of a list cost as much as one get. Fewer bodies share a watch if their kind is small.
	listedPerGet = 25
	// getSpacing keeps an object that changes all the time from being fetched all the time.
	getSpacing = 500 * time.Millisecond
	getRetry   = 10 * time.Second
)

// get is the last fetch of one body. Its end is zero while it runs.
type get struct {
	version string
	end     time.Time
}

// sharedWatch returns the working watch that brings the bodies of a kind in a namespace, and keeps it open.
func (c *cluster) sharedWatch(key object.Key) *feed {
	for _, namespace := range []string{key.Namespace, ""} {
		f := c.feeds[object.Scope{Key: object.Key{Cluster: c.name, Kind: key.Kind, Namespace: namespace}, Select: object.BodyOf}]
		if f == nil {
			continue
		}
		f.wanted = time.Now()
		if state := f.status().State; state == object.Loading || state == object.Synced {
			return f
		}
	}
	return nil
}

// share starts a watch wherever one list costs less than a get for each lacking body. It returns the objects that may
// need a get now, and needs the cluster's lock.
func (c *cluster) share(ctx context.Context, lacking []*object.Object) (rest []*object.Object) {
	byKind := map[object.Kind][]*object.Object{}
	for _, o := range lacking {
		if f := c.sharedWatch(o.Key()); f == nil || !c.follow && f.status().State != object.Loading && !f.has(o) {
			byKind[o.Type.Kind] = append(byKind[o.Type.Kind], o)
		}
	}
	for kind, objects := range byKind {
		rest = append(rest, c.shareKind(ctx, object.Key{Cluster: c.name, Kind: kind}, objects)...)
	}
	return rest
}

func (c *cluster) shareKind(ctx context.Context, kind object.Key, lacking []*object.Object) (rest []*object.Object) {
	if len(lacking) < shareInNamespace {
		return lacking
	}
	shared := func(key object.Key) bool {
		scope := object.Scope{Key: key, Select: object.BodyOf}
		if c.feeds[scope] != nil {
			return false // it has failed, or it has ended without these objects
		}
		c.start(ctx, scope)
		return true
	}
	byNamespace := map[string][]*object.Object{}
	for _, o := range lacking {
		byNamespace[o.Namespace] = append(byNamespace[o.Namespace], o)
	}
	if all := c.feeds[object.Scope{Key: kind}]; all != nil {
		worthAList := len(byNamespace) >= shareInNamespace && (len(lacking) >= shareInCluster || all.size() <= listedPerGet*len(lacking))
		// A list of all Pods keeps only the bodies of those that are troubled or terminating.
		switch state := all.status().State; {
		case state == object.Loading:
			return nil // how many lack a body is not known yet
		case state != object.Synced || !worthAList:
		case kind.Kind != object.Pod:
			if shared(kind) {
				return nil
			}
		case !all.sifts && slices.ContainsFunc(lacking, func(o *object.Object) bool { return o.Deletion != nil }):
			c.startSifting(ctx, all.scope)
			return nil
		}
	}
	for namespace, objects := range byNamespace {
		if kind.Namespace = namespace; len(objects) < shareInNamespace || !shared(kind) {
			rest = append(rest, objects...)
		}
	}
	return rest
}

// fetch needs the cluster's lock.
func (c *cluster) fetch(ctx context.Context, lacking []*object.Object) {
	for scope, last := range c.gets {
		if !last.end.IsZero() && time.Since(last.end) > getRetry {
			delete(c.gets, scope)
		}
	}
	for _, o := range c.share(ctx, lacking) {
		scope := object.Scope{Key: o.Key(), Select: object.BodyOf}
		last := c.gets[scope]
		if last != nil && (last.end.IsZero() || last.version == o.ResourceVersion) {
			continue
		}
		var delay time.Duration
		if last != nil {
			delay = getSpacing - time.Since(last.end)
		}
		c.gets[scope] = &get{version: o.ResourceVersion}
		go c.get(ctx, c.types[o.Type.Kind], o, delay)
	}
}

func (c *cluster) get(ctx context.Context, t *object.Type, known *object.Object, delay time.Duration) {
	sleep(ctx, ctx, delay)
	scope := object.Scope{Key: known.Key(), Select: object.BodyOf}
	o, err := c.client.GetOrList(ctx, t, known.Namespace, known.Name)
	c.mu.Lock()
	c.gets[scope].end = time.Now()
	c.mu.Unlock()
	switch {
	case ctx.Err() != nil:
	case err == nil && o.UID == known.UID:
		c.emit(object.Change{Fetched: o})
	case err == nil:
		c.emit(object.Change{Put: o, Listed: true})
	case isGone(err):
		c.emit(object.Change{Gone: known})
	default:
		reason, message := classify(err)
		c.emit(object.Change{Coverage: &object.Coverage{Scope: scope, State: object.Unreadable, Reason: reason, Message: message}})
	}
}

// isGone tells an object that went from a version that is no longer served, which is a 404 too.
func isGone(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}
