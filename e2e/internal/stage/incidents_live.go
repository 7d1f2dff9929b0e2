package stage

import (
	"time"

	"github.com/holdup/holdup/model/answer"
)

// These incidents are about objects that are not being deleted. They need the scheduler.

var (
	job          = Kind{"batch/v1", "Job"}
	quota        = Kind{"v1", "ResourceQuota"}
	storageClass = Kind{"storage.k8s.io/v1", "StorageClass"}
	ingress      = Kind{"networking.k8s.io/v1", "Ingress"}
)

// listedAndExplained expects the same of the list and of the object alone.
func listedAndExplained(e Expectation) []Expectation {
	alone := e
	e.Command, alone.Command = ListProblems, Why(e.Object)
	return []Expectation{e, alone}
}

// placed stages an App of one Pod on a Worker of its own.
func (k *Kit) placed(namespace, name string, app App) (deployment, pod Ref) {
	k.Worker(namespace+"-1", namespace, "2")
	deployment = k.App(Deployment.In(namespace, name), app)
	return deployment, k.Judged(deployment, 1)[0]
}

func requestFitsNoNode(k *Kit) []Expectation {
	k.Worker("ml-1", "ml", "2")
	k.Worker("ml-2", "ml", "4")
	k.Run(k.Judged(k.App(Deployment.In("ml", "cache"), App{Container: `resources: {requests: {cpu: 2500m}},`}), 1)...)
	app := k.App(Deployment.In("ml", "trainer"), App{Container: `resources: {requests: {cpu: "3"}},`})
	pod := k.Judged(app, 1)[0]
	return append(listedAndExplained(Expectation{
		Object: app, Cause: Cause{answer.Unschedulable, app}, Actor: answer.User, NearMisses: not(answer.SchedulingGated, answer.QuotaExceeded),
		Says: words("requests cpu 3", "ml-2, which has cpu 1500m free", "Insufficient cpu"),
	}), Expectation{Command: ListProblems, Object: pod, Unlisted: true})
}

func gateHoldsPod(k *Kit) []Expectation {
	app, _ := k.placed("simulation", "solver", App{Pod: "schedulingGates: [{name: example.com/budget}],"})
	return listedAndExplained(Expectation{Object: app, Cause: Cause{answer.SchedulingGated, app}, NearMisses: not(answer.Unschedulable), Says: words("example.com/budget")})
}

// HungRollout stages a Deployment whose new image does not exist, while its old Pod serves. It returns the new Pod too.
func (k *Kit) HungRollout(namespace string) (app, stalled Ref) {
	app, old := k.placed(namespace, "web", App{
		Meta:      "labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: " + namespace + "},",
		Container: "env: [{name: API_KEY, value: first}],",
	})
	k.Run(old)
	k.AwaitField(app, "status.readyReplicas", "1")
	k.Patch(app, `spec: {template: {spec: {containers: [{name: app, image: "registry.example.invalid/web:1.9.0", env: [{name: API_KEY, value: %q}]}]}}}`, PasswordForms()[0])
	stalled = k.Judged(app, 1)[0]
	k.Stall(stalled, 23*time.Minute, "ImagePullBackOff", `Back-off pulling image "registry.example.invalid/web:1.9.0"`)
	k.Report(stalled, Event{Source: "kubelet", Reason: "Failed", Count: 6, Message: `Failed to pull image "registry.example.invalid/web:1.9.0": manifest unknown`})
	return app, stalled
}

func rolloutHangs(k *Kit) []Expectation {
	app, _ := k.HungRollout("shop")
	return listedAndExplained(Expectation{
		Object: app, Cause: Cause{answer.ImagePullFailing, app}, NearMisses: not(answer.ContainerCrashing, answer.PrerequisiteMissing), Hides: PasswordForms(),
		Says: words("is not found", "web:1.8.2", "env API_KEY changed", "Revision 1 still serves", "rollout undo", "helm upgrade"),
	})
}

func containerCrashes(k *Kit) []Expectation {
	app, pod := k.placed("invoicing", "mailer", App{})
	k.Crash(pod, 9*time.Minute, "Error", 1)
	return listedAndExplained(Expectation{
		Object: app, Cause: Cause{answer.ContainerCrashing, app}, Actor: answer.User, Says: words("exits with code 1"),
		NearMisses: not(answer.OutOfMemory, answer.ProbeFailing, answer.ImagePullFailing, answer.Evicted, answer.JobFailed),
	})
}

func probeKillsContainer(k *Kit) []Expectation {
	app, pod := k.placed("logins", "store", App{Container: "livenessProbe: {tcpSocket: {port: 9090}},"})
	k.Crash(pod, 3*time.Hour, "Completed", 0)
	k.Report(pod, Event{Source: "kubelet", Reason: "Unhealthy", Count: 90, Message: "Liveness probe failed: connection refused"})
	return listedAndExplained(Expectation{Object: app, Cause: Cause{answer.ProbeFailing, app}, Says: words("port 9090"), NearMisses: not(answer.InitContainerWaiting)})
}

func drainWaitsForMemory(k *Kit) []Expectation {
	nodes := []Ref{k.Worker("queues-1", "queues", "2"), k.Worker("queues-2", "queues", "2")}
	app := k.App(Deployment.In("queues", "broker"), App{Replicas: 2, Container: `resources: {requests: {cpu: 1500m}, limits: {memory: 256Mi}},`})
	for _, pod := range k.Judged(app, 2) {
		if k.Field(pod, "spec.nodeName") == nodes[0].Name {
			k.Run(pod)
		} else {
			k.Crash(pod, 52*time.Minute, "OOMKilled", 137)
		}
	}
	budget := k.Create(disruptionBudget.In("queues", "brokers"), "spec: {minAvailable: 1, selector: {matchLabels: {app: broker}}}")
	k.AwaitField(budget, "status.currentHealthy", "1")
	k.Patch(nodes[0], "spec: {unschedulable: true}")
	return append(listedAndExplained(Expectation{Object: nodes[0], Cause: Cause{answer.OutOfMemory, app}, Says: words("brokers", "256Mi")}),
		Expectation{Command: with(ListProblems, "-n", "queues"), Object: nodes[0]},
		Expectation{Command: with(ListProblems, "-n", "default"), Object: nodes[0], Unlisted: true})
}

func with(command []string, more ...string) []string {
	return append(command[:len(command):len(command)], more...)
}

func routeToMissingSecret(k *Kit) []Expectation {
	app, pod := k.placed("acquiring", "gateway", App{Container: "envFrom: [{secretRef: {name: psp-keys}}],"})
	k.Stall(pod, 6*time.Minute, "CreateContainerConfigError", `secret "psp-keys" not found`)
	k.Create(Service.In("acquiring", "gateway"), "spec: {selector: {app: gateway}, ports: [{port: 80}]}")
	route := k.Create(ingress.In("acquiring", "pay"), "spec: {defaultBackend: {service: {name: gateway, port: {number: 80}}}}")
	return listedAndExplained(Expectation{
		Object: route, Cause: Cause{answer.PrerequisiteMissing, Secret.In("acquiring", "psp-keys")}, Actor: answer.User, Says: words(app.Kind),
		NearMisses: not(answer.NoEndpoints, answer.ContainerMisconfigured),
	})
}

func selectorMisses(k *Kit) []Expectation {
	app, pod := k.placed("reviews", "reviews", App{})
	k.Run(pod)
	k.AwaitField(app, "status.readyReplicas", "1")
	service := k.Create(Service.In("reviews", "api"), "spec: {selector: {app: review}, ports: [{port: 80}]}")
	return append(listedAndExplained(Expectation{Object: service, Cause: Cause{answer.NoEndpoints, service}, Says: words("app=reviews")}),
		Expectation{Command: ListProblems, Object: app, Unlisted: true})
}

func quotaRefusesPods(k *Kit) []Expectation {
	limit := k.Create(quota.In("etl", "team"), `spec: {hard: {pods: "0"}}`)
	k.AwaitField(limit, "status.used.pods", "0")
	app := k.App(Deployment.In("etl", "loader"), App{})
	k.AwaitCondition(app, "ReplicaFailure")
	return listedAndExplained(Expectation{Object: app, Cause: Cause{answer.QuotaExceeded, limit}, Says: words("limited: pods=0")})
}

func provisionerFails(k *Kit) []Expectation {
	k.Create(storageClass.Named("replicated"), "provisioner: blocks.csi.example.com")
	data := k.Create(claim.In("handbook", "pages"), "spec: {storageClassName: replicated, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	k.Report(data, Event{Source: "blocks.csi.example.com", Reason: "ProvisioningFailed", Count: 14, Message: "rpc error: code = ResourceExhausted desc = the pool is full"})
	app, _ := k.placed("handbook", "wiki", App{Pod: "volumes: [{name: pages, persistentVolumeClaim: {claimName: pages}}],"})
	return listedAndExplained(Expectation{
		Object: app, Cause: Cause{answer.ProvisioningFailing, data}, Actor: answer.Operator, Says: words("the pool is full"), NearMisses: not(answer.VolumeMountFailing),
	})
}

func podsDoNotStart(k *Kit) (expected []Expectation) {
	node := k.Worker("edge-1", "sensors", "2")
	stage := func(name string, code answer.Code, app App, fail func(pod Ref)) {
		deployment := k.App(Deployment.In("sensors", name), app)
		fail(k.Judged(deployment, 1)[0])
		root := deployment
		if code == answer.SandboxFailing {
			root = node
		}
		expected = append(expected, Expectation{Command: ListProblems, Object: deployment, Cause: Cause{code, root}})
	}
	warned := func(reason, message string) func(Ref) {
		return func(pod Ref) {
			k.Stall(pod, 26*time.Hour, "ContainerCreating", "")
			k.Report(pod, Event{Source: "kubelet", Reason: reason, Count: 700, Message: message})
		}
	}
	stage("reader", answer.VolumeMountFailing, App{}, warned("FailedMount", `MountVolume.SetUp failed for volume "bus" : hostPath type check failed`))
	expected[0].NearMisses = not(answer.SandboxFailing, answer.ProvisioningFailing)
	stage("relay", answer.SandboxFailing, App{}, warned("FailedCreatePodSandBox", "Failed to create pod sandbox: no IP addresses available in range"))
	stage("admin", answer.ContainerMisconfigured, App{}, func(pod Ref) {
		k.Stall(pod, time.Hour, "CreateContainerConfigError", "container has runAsNonRoot and image will run as root")
	})
	stage("uplink", answer.InitContainerWaiting, App{Pod: "initContainers: [{name: await, image: await}],"}, func(pod Ref) {
		k.Stall(pod, time.Hour, "PodInitializing", "")
		k.SetStatus(pod, `initContainerStatuses: [{name: await, image: await, imageID: "", ready: false, restartCount: 0, state: {running: {startedAt: %s}}}]`, ago(time.Hour))
	})
	evicted := k.Pod(Pod.In("sensors", "scratch"), PodOptions{Node: node})
	k.SetStatus(evicted, `{phase: Failed, reason: Evicted, message: "Usage of EmptyDir volume exceeds the limit 8Mi.", conditions: [%s]}`, Condition{Type: "Ready", Status: "False"})
	return append(expected, Expectation{Command: ListProblems, Object: evicted, Cause: Cause{answer.Evicted, evicted}, Says: words("8Mi")})
}

func jobRunsOutOfTime(k *Kit) []Expectation {
	ref := job.In("backups", "nightly")
	ref = k.Create(ref, "spec: {activeDeadlineSeconds: 1, template: %s}", appTemplate(ref, App{Pod: "restartPolicy: Never,"}))
	k.AwaitCondition(ref, "Failed")
	return listedAndExplained(Expectation{Object: ref, Cause: Cause{answer.JobFailed, ref}, Says: words("DeadlineExceeded")})
}

func rolloutWithinItsTime(k *Kit) []Expectation {
	app, pod := k.placed("docs", "site", App{})
	k.Stall(pod, 0, "ContainerCreating", "")
	return []Expectation{{Command: ListProblems, Object: app, Unlisted: true}, {Command: Why(app), Object: app, Cause: Cause{answer.InProgress, pod}}}
}
