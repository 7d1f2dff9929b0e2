// Package api speaks to one API server, and hands back objects that are already trimmed.
package api

import (
	"context"
	"fmt"
	"io"
	"path"
	"strconv"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/holdup/holdup/kube/internal/conn"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
)

const (
	jsonType = "application/json"
	asMeta   = ";g=meta.k8s.io;v=v1;as=PartialObjectMetadata"
	protobuf = "application/vnd.kubernetes.protobuf"
)

// Client reads one cluster.
type Client struct {
	*conn.Conn
	whole, partial *rest.RESTClient
	intake         *model.Intake
	// version is the last answer to /version.
	version atomic.Pointer[string]
	// wholeOnly is set once a proxy has shown that it passes no list of metadata alone.
	wholeOnly atomic.Bool
}

// New builds the clients. They share one connection.
func New(l *conn.Conn, intake *model.Intake) (*Client, error) {
	whole, err := rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(l.Config), l.Client)
	if err != nil {
		return nil, err
	}
	config := metadata.ConfigFor(l.Config)
	config.GroupVersion = &schema.GroupVersion{}
	partial, err := rest.RESTClientForConfigAndClient(config, l.Client)
	return &Client{Conn: l, whole: whole, partial: partial, intake: intake}, err
}

// Accept is what to ask for when one object comes back. For a Secret, that is its metadata and nothing else.
func Accept(t *object.Type) string {
	if t.Kind == object.Secret {
		return jsonType + asMeta
	}
	return jsonType
}

// At points a request at a kind, in a namespace if there is one.
func At(request *rest.Request, t *object.Type, namespace string) *rest.Request {
	root := "/apis"
	if t.Group == "" {
		root = "/api"
	}
	return request.AbsPath(path.Join(root, t.APIVersion())).NamespaceIfScoped(namespace, namespace != "").Resource(t.Resource)
}

// Document gets one object as JSON.
func (c *Client) Document(ctx context.Context, t *object.Type, namespace, name string) ([]byte, error) {
	return fetch(ctx, At(c.whole.Get(), t, namespace).Name(name).SetHeader("Accept", Accept(t)))
}

// fetch returns a reply as it is. Unlike DoRaw's, its error is the server's own Status.
func fetch(ctx context.Context, request *rest.Request) ([]byte, error) {
	result := request.Do(ctx)
	reply, _ := result.Raw()
	return reply, result.Error()
}

// Documents lists a kind in a namespace as JSON. Without whole, it gets the metadata of the first few objects.
func (c *Client) Documents(ctx context.Context, t *object.Type, namespace, labelSelector string, whole bool) ([]byte, error) {
	const few = 50
	return throughProxy(c, Query{Type: t, Whole: whole && t.Kind != object.Secret}, func(q Query) ([]byte, error) {
		request := At(c.whole.Get(), t, namespace).Param("labelSelector", labelSelector).SetHeader("Accept", jsonType)
		if !whole || !q.Whole {
			request.Param("limit", strconv.Itoa(few))
		}
		if !q.Whole {
			request.SetHeader("Accept", jsonType+asMeta+"List")
		}
		return fetch(ctx, request)
	})
}

// Get gets one object with its body.
func (c *Client) Get(ctx context.Context, t *object.Type, namespace, name string) (*object.Object, error) {
	document, err := c.Document(ctx, t, namespace, name)
	if err != nil {
		return nil, err
	}
	return decodeJSON(Query{Type: t, Whole: true, intake: c.intake}, document)
}

// GetOrList is Get, for which the right to list is enough. A right to get any kind would also open its subresources.
func (c *Client) GetOrList(ctx context.Context, t *object.Type, namespace, name string) (*object.Object, error) {
	o, err := c.Get(ctx, t, namespace, name)
	if !apierrors.IsForbidden(err) {
		return o, err
	}
	q := QueryFor(t, object.Scope{Key: object.Key{Namespace: namespace, Name: name}})
	if _, refused := c.List(ctx, q, metav1.ListOptions{}, func(listed *object.Object) { o = listed }); refused != nil {
		return nil, err
	} else if o == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: t.Group, Resource: t.Resource}, name)
	}
	return o, nil
}

// GetSecret is the one request for a Secret's data. What the intake derives from that is all that is kept.
func (c *Client) GetSecret(ctx context.Context, t *object.Type, namespace, name string) (*object.Object, error) {
	document, err := fetch(ctx, At(c.whole.Get(), t, namespace).Name(name).SetHeader("Accept", jsonType))
	if err != nil {
		return nil, err
	}
	return c.intake.Decode(t, string(document))
}

// Query is a scope as the server takes it.
type Query struct {
	Type      *object.Type
	Namespace string
	Selector  string
	Whole     bool
	// Sift lists whole Pods, and keeps the bodies of only those that are troubled or terminating. A watch keeps every body.
	Sift bool

	intake *model.Intake
}

// QueryFor translates a scope.
func QueryFor(t *object.Type, scope object.Scope) Query {
	q := Query{Type: t, Namespace: scope.Namespace, Whole: t.Kind != object.Secret && (scope.Select != object.ByName || scope.Name != "" || model.WatchedWhole(t.Kind))}
	where := func(field, value string) { q.Selector = fields.OneTermEqualSelector(field, value).String() }
	switch {
	case scope.Select == object.Troubled:
		q.Sift = true
	case scope.Select == object.OnNode:
		where("spec.nodeName", scope.Name)
	case scope.Select == object.Held:
		q.Selector, q.Whole = fields.OneTermNotEqualSelector("type", "Warning").String(), false
	case scope.Select == object.About && scope.Name == "": // the Events of every type about any object
	case scope.Select == object.Normal:
		q.Selector = fields.OneTermNotEqualSelector("type", "Warning").String()
	case scope.Select == object.About:
		where("involvedObject.name", scope.Name)
	case scope.Name != "":
		where("metadata.name", scope.Name)
	case t.Kind == object.Event:
		where("type", "Warning")
	}
	return q
}

func (c *Client) request(q Query, options metav1.ListOptions, suffix string) *rest.Request {
	request := c.whole.Get().SetHeader("Accept", jsonType)
	if q.Sift && !options.Watch {
		request.SetHeader("Accept", protobuf+","+jsonType)
	} else if !q.Whole {
		accept := protobuf + asMeta + suffix + "," + jsonType + asMeta + suffix
		if q.Type.Kind != object.Secret { // some aggregated servers know no other
			accept += "," + jsonType
		}
		request = c.partial.Get().SetHeader("Accept", accept)
	}
	options.FieldSelector = q.Selector
	// The caller retries, because it has to say meanwhile that the kind is not visible.
	return At(request, q.Type, q.Namespace).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).MaxRetries(0)
}

func (q Query) class() conn.Class {
	if q.Type.BuiltIn() {
		return conn.Class{List: true, Bulk: q.Sift && q.Namespace == ""}
	}
	return conn.Class{List: true, Group: q.Type.Group}
}

// List decodes a reply item by item, so that only trimmed objects are ever held.
func (c *Client) List(ctx context.Context, q Query, options metav1.ListOptions, each func(*object.Object)) (metav1.ListMeta, error) {
	body, err := throughProxy(c, q, func(q Query) (io.ReadCloser, error) {
		return c.request(q, options, "List").Stream(conn.As(ctx, q.class()))
	})
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer func() { _ = body.Close() }()
	q.intake = c.intake
	return readList(body, q, each)
}

// Watch opens a watch, whose objects Convert understands.
func (c *Client) Watch(ctx context.Context, q Query, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	class := q.class()
	class.Stream, class.Bulk = true, false
	return throughProxy(c, q, func(q Query) (watch.Interface, error) { return c.request(q, options, "").Watch(conn.As(ctx, class)) })
}

// Convert trims an object from a watch.
func (c *Client) Convert(t *object.Type, arrived any) (*object.Object, error) {
	switch arrived := arrived.(type) {
	case *metav1.PartialObjectMetadata:
		return c.intake.FromMetadata(t, &arrived.ObjectMeta), nil
	case *unstructured.Unstructured:
		document, err := arrived.MarshalJSON()
		if err != nil {
			return nil, err
		}
		return c.intake.Decode(t, string(document))
	}
	return nil, fmt.Errorf("a watch of %s brought a %T", t.Resource, arrived)
}

// LogOptions say how much of a log to read, and how.
type LogOptions struct {
	Lines              int
	Follow, Timestamps bool
}

// Log opens the last lines of a container's log. That of a previous container is never followed.
func (c *Client) Log(ctx context.Context, from object.LogSource, options LogOptions) (io.ReadCloser, error) {
	follow := options.Follow && !from.Previous
	return c.whole.Get().AbsPath("/api/v1").Namespace(from.Pod.Namespace).Resource("pods").Name(from.Pod.Name).SubResource("log").SetHeader("Accept", "*/*").
		Param("container", from.Container).Param("tailLines", strconv.Itoa(options.Lines)).Param("timestamps", strconv.FormatBool(options.Timestamps)).
		Param("previous", strconv.FormatBool(from.Previous)).Param("follow", strconv.FormatBool(follow)).
		MaxRetries(0).Stream(conn.As(ctx, conn.Class{Stream: follow}))
}
