package main

import (
	"time"

	"github.com/holdup/holdup/e2e/internal/kubelet"
	"github.com/holdup/holdup/e2e/internal/stage"
)

const scenePause = 5 * time.Second

// backdrop are the incidents that stay as they are.
var backdrop = []string{
	"namespace-behind-lost-node", "replicas-on-lost-node", "finished-pod-keeps-claim", "budget-blocks-drain",
	"balancer-without-address", "policy-keeps-records", "webhook-fails-closed",
	"operator-at-zero", "operator-out-of-memory", "operator-reports-error",
	"gardener-waits-for-balancer", "gardener-waits-on-shoot", "kyma-module-needs-its-user",
	"flux-lost-its-kubeconfig", "flux-left-objects", "node-about-to-match",
	"rollout-hangs", "route-to-missing-secret", "drain-waits-for-memory", "probe-kills-container", "request-fits-no-node", "provisioner-fails",
}

// scene is one change during the recording.
type scene func()

// prepare stages what the scenes act on, and lets it age.
func prepare(k *stage.Kit, age time.Duration) []scene {
	pool := k.Pool("gpu", 3)
	unhealthy := pool.Add(stage.Unreachable, 27*time.Minute)
	pool.Remediate(unhealthy)
	relenting := k.LoadBalancer(stage.Service.In("payments", "public-api"))
	k.FailBalancerCleanup(relenting, "the request rate limit was exceeded")
	fresh := k.LoadBalancer(stage.Service.In("storefront", "preview"))
	indexer := k.Pod(stage.Pod.In("search", "indexer-0"), stage.PodOptions{})

	blockCheckout := serveCheckout(k)

	// Deleted this late, the Pod becomes overdue while the recording runs.
	const headStart, beforePolicy = 40 * time.Second, 20 * time.Second
	time.Sleep(beforePolicy)
	blockCheckout()
	time.Sleep(age - headStart)
	k.Delete(indexer)
	time.Sleep(min(age, headStart))

	return []scene{
		func() { k.FailBalancerCleanup(relenting, "the balancer is still draining its targets") },
		func() { k.SetReadiness(unhealthy, stage.NotReady) },
		func() { k.Delete(fresh) },
		func() {
			k.Report(indexer, stage.Event{Source: "kubelet", Reason: "FailedKillPod", Message: "error killing pod: the network plugin timed out"})
		},
		func() { k.FailBalancerCleanup(fresh, "deletion protection is enabled") },
		func() {
			k.Report(unhealthy, stage.Event{Source: "kubelet", Reason: "ContainerGCFailed", Message: "the container runtime does not answer"})
		},
		func() { k.SetFinalizers(relenting) },
		func() {
			k.Report(unhealthy, stage.Event{Source: "kubelet", Reason: "Rebooted", Message: "Node " + unhealthy.Name + " has been rebooted"})
		},
	}
}

// serveCheckout stages a program and its database. With block, a new policy parts them, which only the program's log shows.
func serveCheckout(k *stage.Kit) (block func()) {
	const here = "webshop"
	standIn := k.Kubelet(k.Worker(here+"-1", here, "4"))
	_, db := k.Served(here, "db", "")
	_, checkout := k.Served(here, "checkout", "env: [{name: DATABASE_URL, value: 'http://db'}],")
	k.Run(db, checkout)
	k.Route(here, "checkout")
	return func() {
		standIn.SetLog(here, checkout.Name, kubelet.Log{Current: "ERROR cannot save the order: Post \"http://db/orders\": i/o timeout\n"})
		k.Create(stage.NetworkPolicy.In(here, "lockdown"), "spec: {podSelector: {matchLabels: {app: db}}}")
	}
}
