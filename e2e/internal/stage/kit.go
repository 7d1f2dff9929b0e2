// Package stage sets up incidents on a control plane, and knows what holdup must say of each.
//
// Objects are written as YAML with the verbs of fmt, and are passed around as the references that holdup prints.
package stage

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/poll"
	"github.com/holdup/holdup/model/answer"
)

// Ref names an object.
type Ref = answer.Ref

// Cluster is a control plane on which things are staged. It remembers what incidents share.
type Cluster struct {
	client   *rest.RESTClient
	prepared sync.Map
}

// Connect prepares to stage with the given access.
func Connect(access controlplane.Access) (*Cluster, error) {
	client, err := access.Client()
	return &Cluster{client: client}, err
}

// Kit writes to a cluster. Its methods return no errors, so that an incident reads as a plain list of steps.
type Kit struct {
	cluster *Cluster
	abort   func(error)
}

// Kit returns a kit that hands any failure to abort, which must not return.
func (c *Cluster) Kit(abort func(error)) *Kit { return &Kit{c, abort} }

func (k *Kit) must(err error) {
	if err != nil {
		k.abort(err)
	}
}

// once runs a preparation that several incidents share, and holds the others until it is done.
func (k *Kit) once(name string, prepare func()) {
	entry, _ := k.cluster.prepared.LoadOrStore(name, new(sync.Once))
	entry.(*sync.Once).Do(prepare)
}

// Create makes an object, along with its namespace and its status, and returns its reference with the UID.
func (k *Kit) Create(ref Ref, format string, args ...any) Ref {
	if ref.Namespace != "" {
		k.Namespace(ref.Namespace)
	}
	object := unstructured.Unstructured{Object: k.parse(format, args...)}
	object.SetAPIVersion(ref.APIVersion)
	object.SetKind(ref.Kind)
	object.SetName(ref.Name)
	created, err := send(k.cluster.client.Post().AbsPath(collection(ref)), object.Object)
	k.must(about(ref, err))
	if status, has := object.Object["status"]; has {
		k.SetStatus(ref, "%s", inline(status))
	}
	ref.UID = string(created.GetUID())
	return ref
}

// Namespace makes a namespace, unless this cluster's kits have made it before.
func (k *Kit) Namespace(name string) Ref {
	ref := Namespace.Named(name)
	k.once(ref.String(), func() {
		if k.Get(ref) == nil {
			k.Create(ref, "{}")
		}
	})
	return ref
}

// Get returns an object, or nil if it is absent.
func (k *Kit) Get(ref Ref) *unstructured.Unstructured {
	object, err := send(k.request(http.MethodGet, ref), nil)
	if apierrors.IsNotFound(err) {
		return nil
	}
	k.must(about(ref, err))
	return object
}

// Field returns one field of an object as text, which is empty if the object or the field is absent.
func (k *Kit) Field(ref Ref, dotted string) string {
	object := k.Get(ref)
	if object == nil {
		return ""
	}
	value, found, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(dotted, ".")...)
	if !found {
		return ""
	}
	return fmt.Sprint(value)
}

// Patch merges fields into an object.
func (k *Kit) Patch(ref Ref, format string, args ...any) {
	k.patch(ref, "", "kubectl-patch", k.parse(format, args...))
}

// SetStatus merges fields into an object's status.
func (k *Kit) SetStatus(ref Ref, format string, args ...any) {
	k.patch(ref, "status", "manager", map[string]any{"status": k.parse(format, args...)})
}

// SetFinalizers replaces an object's finalizers, under the field manager of a typical operator.
func (k *Kit) SetFinalizers(ref Ref, finalizers ...string) {
	k.patch(ref, "", "manager", k.parse("metadata: {finalizers: %s}", inline(finalizers)))
}

// Delete asks for the deletion of objects.
func (k *Kit) Delete(refs ...Ref) {
	for _, ref := range refs {
		k.delete(ref, metav1.DeletePropagationBackground)
	}
}

// DeleteInForeground asks for the deletion of an object after that of its dependents.
func (k *Kit) DeleteInForeground(ref Ref) { k.delete(ref, metav1.DeletePropagationForeground) }

// Await waits until a condition holds.
func (k *Kit) Await(what string, holds func() bool) {
	k.must(poll.Until(func() error {
		if holds() {
			return nil
		}
		return errors.New("waiting for " + what)
	}))
}

// AwaitField waits until a field of an object has a value.
func (k *Kit) AwaitField(ref Ref, dotted, value string) {
	k.Await(fmt.Sprintf("%s=%s on %s", dotted, value, ref), func() bool { return k.Field(ref, dotted) == value })
}

// AwaitTerminating waits until a controller has asked for an object's deletion.
func (k *Kit) AwaitTerminating(ref Ref) {
	k.Await("the deletion of "+ref.String(), func() bool { return k.Field(ref, "metadata.deletionTimestamp") != "" })
}

// AwaitGone waits until an object is absent.
func (k *Kit) AwaitGone(ref Ref) {
	k.Await(ref.String()+" to go", func() bool { return k.Get(ref) == nil })
}

// AwaitCondition waits until an object has a condition that is True.
func (k *Kit) AwaitCondition(ref Ref, conditionType string) {
	k.Await(conditionType+" on "+ref.String(), func() bool {
		var status struct{ Conditions []metav1.Condition }
		k.readStatus(ref, &status)
		return meta.IsStatusConditionTrue(status.Conditions, conditionType)
	})
}

func (k *Kit) readStatus(ref Ref, into any) {
	if object := k.Get(ref); object != nil {
		k.must(json.Unmarshal([]byte(inline(object.Object["status"])), into))
	}
}

// awaitRefusal waits until admission refuses a dry run of the request, since new rules take a moment to apply.
func (k *Kit) awaitRefusal(method string, ref Ref) {
	k.Await("admission to refuse "+ref.String(), func() bool {
		request := k.request(method, ref).Param("dryRun", metav1.DryRunAll)
		var body any
		if method == http.MethodPatch {
			body = map[string]any{}
		}
		_, err := send(request, body)
		return err != nil && !apierrors.IsNotFound(err)
	})
}

// letControllersCatchUp returns once the controller manager's caches hold what was written so far. The API does not
// show that, so it adds a Pod and a ConfigMap without their owner, and waits until the garbage collector has seen them.
func (k *Kit) letControllersCatchUp() {
	const orphan = "metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: absent, uid: absent}]}"
	name := "marker-" + strings.ToLower(rand.Text())
	for _, marker := range []Ref{k.Pod(Pod.In("default", name), PodOptions{Finished: true}), k.Create(ConfigMap.In("default", name), "{}")} {
		k.Patch(marker, orphan)
		k.AwaitGone(marker)
	}
}

func (k *Kit) patch(ref Ref, subresource, manager string, change map[string]any) {
	_, err := send(k.request(http.MethodPatch, ref, subresource).Param("fieldManager", manager), change)
	k.must(about(ref, err))
}

func (k *Kit) delete(ref Ref, policy metav1.DeletionPropagation) {
	_, err := send(k.request(http.MethodDelete, ref).Param("propagationPolicy", string(policy)), nil)
	k.must(about(ref, err))
}

func (k *Kit) request(method string, ref Ref, subresource ...string) *rest.Request {
	request := k.cluster.client.Verb(method).AbsPath(append([]string{collection(ref), ref.Name}, subresource...)...)
	if method == http.MethodPatch {
		request.SetHeader("Content-Type", string(types.MergePatchType))
	}
	return request
}

func (k *Kit) parse(format string, args ...any) map[string]any {
	// Go source indents with tabs, which YAML forbids.
	text := strings.ReplaceAll(fmt.Sprintf(format, args...), "\t", "  ")
	fields := map[string]any{}
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		k.abort(fmt.Errorf("%w in:\n%s", err, text))
	}
	return fields
}

func send(request *rest.Request, body any) (*unstructured.Unstructured, error) {
	if body != nil {
		request.Body([]byte(inline(body)))
	}
	result := request.Do(context.Background())
	if err := result.Error(); err != nil {
		return nil, err
	}
	data, _ := result.Raw()
	var object unstructured.Unstructured
	return &object, json.Unmarshal(data, &object.Object)
}

func about(ref Ref, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", ref, err)
	}
	return nil
}

func collection(ref Ref) string {
	root, scope := "/api", ""
	if strings.Contains(ref.APIVersion, "/") {
		root = "/apis"
	}
	if ref.Namespace != "" {
		scope = "namespaces/" + ref.Namespace
	}
	return path.Join(root, ref.APIVersion, scope, resourceOf(ref.APIVersion, ref.Kind).Resource)
}

func resourceOf(apiVersion, kind string) schema.GroupVersionResource {
	plural, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(apiVersion, kind))
	return plural
}
