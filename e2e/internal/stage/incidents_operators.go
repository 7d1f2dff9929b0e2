package stage

import (
	"time"

	"github.com/holdup/holdup/model/answer"
)

// abandoned deletes a resource whose operator is in the given health.
func abandoned(k *Kit, system, kindName, namespace, name string, health Health) (resource, operator Ref) {
	kind := Kind{system + ".example.com/v1", kindName}
	operator = k.Install(Operator{Namespace: system + "-system", Name: system + "-operator", Group: kind.Group(), Health: health})
	resource = k.Managed(kind, namespace, name)
	k.Delete(resource)
	return resource, operator
}

func operatorAtZero(k *Kit) []Expectation {
	cache, operator := abandoned(k, "redis", "RedisCluster", "sessions", "login-cache", ScaledToZero)
	return []Expectation{{
		Object: cache, Cause: Cause{answer.ControllerDown, operator}, Actor: answer.Operator,
		Controller: answer.Down, NearMisses: not(answer.ControllerMissing), Says: words("scale"),
	}}
}

func operatorOutOfMemory(k *Kit) []Expectation {
	topic, operator := abandoned(k, "kafka", "Topic", "clickstream", "page-views", Crashing)
	namespace := k.DeleteNamespace(topic.Namespace, ContentRemaining)
	return []Expectation{
		{Object: topic, Cause: Cause{answer.ControllerDown, operator}, Says: words("OOMKilled")},
		{Object: namespace, Cause: Cause{answer.ControllerDown, operator}},
	}
}

func operatorNotLeading(k *Kit) []Expectation {
	tunnel, operator := abandoned(k, "vpn", "Tunnel", "branches", "lisbon", LeaseRunOut)
	return []Expectation{{Object: tunnel, Cause: Cause{answer.ControllerDown, operator}, Says: words("Lease")}}
}

func operatorMayOnlyRead(k *Kit) []Expectation {
	board, operator := abandoned(k, "charts", "Dashboard", "observability", "latency", ReadOnly)
	return []Expectation{{Object: board, Cause: Cause{answer.ControllerForbidden, operator}, NearMisses: not(answer.ControllerDown)}}
}

// A workload with rights over everything, and a name that resembles the kind's, is not its controller.
func operatorRemoved(k *Kit) []Expectation {
	kind := Kind{"queues.example.com/v1", "Queue"}
	k.Install(Operator{Namespace: "inventory", Name: "queues-exporter", Group: "*", Lease: "exporter"})
	queue := k.Managed(kind, "fulfilment", "shipments")
	defined := k.Define(kind, Namespaced)
	k.Delete(defined)
	k.AwaitTerminating(queue)
	return []Expectation{
		{Object: queue, Cause: Cause{answer.ControllerMissing, queue}, Controller: answer.Missing},
		{Object: defined, Cause: Cause{answer.ControllerMissing, queue}},
	}
}

func operatorReportsError(k *Kit) []Expectation {
	const message = "cannot drop the database: 3 sessions are still connected"
	database, _ := abandoned(k, "postgres", "Database", "reporting", "warehouse", Healthy)
	k.FailCleanup(database, message)
	return []Expectation{{
		Object: database, Cause: Cause{answer.ControllerFailing, database}, Controller: answer.Running,
		NearMisses: not(answer.Unknown, answer.CleanupNeedsCreate), Says: words(message),
	}}
}

func operatorSaysNothing(k *Kit) []Expectation {
	realm, operator := abandoned(k, "sso", "Realm", "accounts", "customers", Healthy)
	k.SetStatus(realm, "conditions: [%s]", Condition{Type: "Ready", Status: "True", Reason: "Reconciled", Age: time.Hour})
	return []Expectation{
		{
			Object: realm, Cause: Cause{answer.Unknown, realm}, Controller: answer.Running, Says: words(operator.Name, "holdup logs"),
			NearMisses: not(answer.ControllerDown, answer.ControllerForbidden, answer.ControllerFailing),
		},
		{
			Command: []string{"stuck", "--all", "--older-than", "24h"}, Object: realm,
			State: answer.Terminating, Cause: Cause{answer.InProgress, realm},
		},
	}
}

// Deleting the namespace would stop the operator before its resource is asked to go.
func operatorInDoomedHome(k *Kit) []Expectation {
	kind := Kind{"runners.example.com/v1", "RunnerPool"}
	k.Install(Operator{Namespace: "ci", Name: "runner-controller", Group: kind.Group()})
	inside, outside := k.Managed(kind, "ci", "linux"), k.Managed(kind, "ci-guests", "arm")
	return []Expectation{
		{Command: Preflight(k.Namespace("ci")), Object: inside, State: answer.WouldHang, Cause: Cause{answer.ControllerMissing, inside}},
		{Command: Preflight(k.Namespace("ci-guests")), Object: outside, Unlisted: true},
	}
}

// CloudBucket deletes a Crossplane resource whose provider runs, and whose pause annotation has the given value.
func (k *Kit) CloudBucket(name, paused string) Ref {
	kind := Kind{"storage.cloud.example.com/v1beta1", "Bucket"}
	k.Define(kind, ClusterWide)
	k.Install(Operator{
		Namespace: "crossplane-system", Name: "provider-storage", Group: kind.Group(),
		Labels: map[string]string{"pkg.crossplane.io/revision": "provider-storage-7c1d"},
	})
	bucket := k.Create(kind.Named(name), "metadata: {annotations: {crossplane.io/paused: %q}}", paused)
	k.SetFinalizers(bucket, "finalizer.managedresource.crossplane.io")
	k.Delete(bucket)
	return bucket
}

func reconciliationPaused(k *Kit) []Expectation {
	paused, resumed := k.CloudBucket("audit-logs", "true"), k.CloudBucket("thumbnails", "false")
	return []Expectation{
		{Object: paused, Cause: Cause{answer.Paused, paused}},
		{Object: resumed, NearMisses: not(answer.Paused)},
	}
}

func cleanupJobCannotBeMade(k *Kit) []Expectation {
	kind := Kind{"ray.io/v1", "RayCluster"}
	k.Define(kind, Namespaced)
	k.Install(Operator{Namespace: "ray-system", Name: "kuberay-operator", Group: kind.Group()})
	cluster := func(namespace string) Ref {
		ref := k.Create(kind.In(namespace, "trainer"), "{}")
		k.SetFinalizers(ref, "ray.io/gcs-ft-redis-cleanup-finalizer")
		k.Delete(ref)
		return ref
	}
	trapped, free := cluster("ml-training"), cluster("ml-serving")
	namespace := k.DeleteNamespace(trapped.Namespace, ContentRemaining)

	backup, _ := abandoned(k, "vault", "Archive", "contracts", "signed", Healthy)
	home := k.DeleteNamespace(backup.Namespace, ContentRemaining)
	k.FailCleanup(backup, `jobs.batch "final-export" is forbidden: unable to create new content in namespace contracts because it is being terminated`)
	return []Expectation{
		{Object: trapped, Cause: Cause{answer.CleanupNeedsCreate, namespace}},
		{Object: backup, Cause: Cause{answer.CleanupNeedsCreate, home}},
		{Object: free, NearMisses: not(answer.CleanupNeedsCreate)},
	}
}
