package live

import (
	"context"
	"errors"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/holdup/holdup/model/object"
)

// This file is the two sides of a feed's reflector: where it gets objects, and where it puts them.

const (
	// batchSize is how many listed objects are passed on at once.
	batchSize = 256
	// eventPage spares round trips for Events, the one kind that has no cache in the server and so comes in pages.
	eventPage = 4000
)

var errOnce = errors.New("listed once, as asked")

// watchError hides its cause from the reflector, which would retry some causes for ever without telling anyone.
type watchError struct{ cause error }

func (e watchError) Error() string { return e.cause.Error() }

type lister struct{ *feed }

// IsWatchListSemanticsUnSupported makes the reflector list from the server's cache, which is faster than a streaming
// list and works on every server.
func (lister) IsWatchListSemanticsUnSupported() bool { return true }

func (l lister) List(options metav1.ListOptions) (runtime.Object, error) {
	return l.ListWithContext(context.Background(), options)
}

func (l lister) Watch(options metav1.ListOptions) (watch.Interface, error) {
	return l.WatchWithContext(context.Background(), options)
}

// ListWithContext passes objects on as they are decoded, and leaves the reflector only the list's version.
func (l lister) ListWithContext(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	t, client := l.kind.Load(), l.cluster.client
	if options.Continue == "" {
		l.mu.Lock()
		l.unlisted = maps.Clone(l.known)
		l.mu.Unlock()
	}
	if t.Kind == object.Event {
		options.Limit = eventPage
	}
	var batch []*object.Object
	anyDeleting := false
	flush := func() {
		// The reflector does not wait for a list that it has called off, and may already have begun the next.
		if ctx.Err() == nil {
			l.put(true, batch...)
		}
		batch = batch[:0]
	}
	meta, err := client.List(ctx, l.query(t), options, func(o *object.Object) {
		// The first object that is being deleted makes a row, and does not wait for its batch.
		first := o.Deletion != nil && !anyDeleting
		if batch, anyDeleting = append(batch, o), anyDeleting || first; first || len(batch) == batchSize {
			flush()
		}
	})
	flush()
	// Whoever may get one Namespace need not be allowed to list any. A list comes first, since only that gives a version
	// to watch from, and a server with an older etcd refuses a watch that has none.
	if l.scope.Select == object.ByName && l.scope.Name != "" && apierrors.IsForbidden(err) {
		var o *object.Object
		if o, err = client.Get(ctx, t, l.scope.Namespace, l.scope.Name); err == nil {
			l.put(true, o)
		} else if apierrors.IsNotFound(err) {
			err = nil
		}
	}
	return &metav1.List{ListMeta: meta}, err
}

func (l lister) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if !l.cluster.follow {
		return nil, errOnce
	}
	client := l.cluster.client
	for delay := time.Second; ; delay = min(2*delay, retryLimit) {
		w, err := client.Watch(ctx, l.query(l.kind.Load()), options)
		if err == nil {
			return l.opened(w), nil
		}
		if !apierrors.IsTooManyRequests(err) || ctx.Err() != nil {
			return nil, watchError{err}
		}
		// A server that throttles a watch is not helped by another list.
		reason, message := classify(err)
		l.report(object.Stale, reason, message, client.Now())
		seconds, _ := apierrors.SuggestsClientDelay(err)
		sleep(ctx, ctx, max(delay, time.Duration(seconds)*time.Second))
	}
}

func (f *feed) put(listed bool, objects ...*object.Object) {
	f.mu.Lock()
	defer f.mu.Unlock()
	changes := make([]object.Change, 0, len(objects))
	for _, o := range objects {
		if f.scope.Select != object.Held || o.Deletion != nil {
			changes = append(changes, object.Change{Put: o, Listed: listed})
		}
		// The store keeps Events beyond their expiry, so only those held by a finalizer are tracked here.
		if at := (name{o.Namespace, o.Name}); o.Type.Kind != object.Event || o.Deletion != nil {
			if f.known[at] = o; listed {
				delete(f.unlisted, at)
			}
		}
	}
	f.emit(changes...)
}

type receiver struct{ *feed }

func (r receiver) Add(arrived any) error { return r.Update(arrived) }

func (r receiver) Update(arrived any) error {
	o, err := r.cluster.client.Convert(r.kind.Load(), arrived)
	if err == nil {
		r.put(false, o)
		r.noteAPIChange()
	}
	return err
}

func (r receiver) Delete(arrived any) error {
	o, err := r.cluster.client.Convert(r.kind.Load(), arrived)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if at := (name{o.Namespace, o.Name}); r.known[at] != nil {
		delete(r.known, at)
		r.emit(object.Change{Gone: o})
	}
	r.noteAPIChange()
	return nil
}

// Replace ends a list: what it did not hold has gone in the meantime.
func (r receiver) Replace([]any, string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var gone []object.Change
	for at := range r.unlisted {
		if o := r.known[at]; o != nil {
			delete(r.known, at)
			gone = append(gone, object.Change{Gone: o, Listed: true})
		}
	}
	r.emit(gone...)
	// After a failure, the data is live again only once the watch is open too.
	if !r.loaded || !r.cluster.follow {
		r.reportLocked(object.Synced, "", "", time.Time{})
	} else {
		r.noteAPIChange()
	}
	r.loaded, r.unlisted, r.currentAt = true, nil, r.cluster.client.Now()
	return nil
}

func (receiver) Resync() error { return nil }

func (f *feed) noteAPIChange() {
	if f.scope.Kind == object.CRD || f.scope.Kind == object.APIService {
		f.cluster.rediscover()
	}
}
