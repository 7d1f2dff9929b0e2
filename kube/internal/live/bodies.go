package live

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/holdup/holdup/model/object"
)

const (
	// This many lacking bodies of one kind share a watch of their namespace, or of the cluster, in place of a get each.
	shareInNamespace = 6
	shareInCluster   = 200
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

// fetch needs the cluster's lock.
func (c *cluster) fetch(ctx context.Context, lacking []*object.Object) {
	counts := map[object.Key]int{}
	for _, o := range lacking {
		if counts[o.Peer(o.Type.Kind, o.Namespace, "")]++; o.Namespace != "" && o.Type.Kind != object.Pod {
			counts[o.Peer(o.Type.Kind, "", "")]++
		}
	}
	for key, count := range counts {
		share := count >= shareInNamespace && counts[object.Key{Cluster: c.name, Kind: key.Kind}] < shareInCluster
		if key.Namespace == "" {
			share = count >= shareInCluster || !c.types[key.Kind].Namespaced && count >= shareInNamespace
		}
		if scope := (object.Scope{Key: key, Select: object.BodyOf}); share && c.feeds[scope] == nil {
			c.start(ctx, scope)
		}
	}
	for scope, last := range c.gets {
		if !last.end.IsZero() && time.Since(last.end) > getRetry {
			delete(c.gets, scope)
		}
	}
	for _, o := range lacking {
		if f := c.sharedWatch(o.Key()); f != nil && (c.follow || f.status().State == object.Loading || f.has(o)) {
			continue
		}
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
	o, err := c.client.Get(ctx, t, known.Namespace, known.Name)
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
