package stage

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/e2e/internal/kubelet"
	"github.com/holdup/holdup/model/answer"
)

// These incidents end at something other than the workload that fails.

// NetworkPolicy is the kind.
var NetworkPolicy = Kind{"networking.k8s.io/v1", "NetworkPolicy"}

// Served stages an App of one Pod that declares port 8080, with a Service on port 80. Its namespace needs a Worker.
func (k *Kit) Served(namespace, name, container string) (app, pod Ref) {
	app = k.App(Deployment.In(namespace, name), App{Container: "ports: [{containerPort: 8080}], " + container})
	k.Create(Service.In(namespace, name), "spec: {selector: {app: %s}, ports: [{port: 80, targetPort: 8080}]}", name)
	return app, k.Judged(app, 1)[0]
}

// Route makes an Ingress to port 80 of a Service.
func (k *Kit) Route(namespace, service string) Ref {
	return k.Create(ingress.In(namespace, service), "spec: {defaultBackend: {service: {name: %s, port: {number: 80}}}}", service)
}

// Kubelet gives a Node a stand-in for its kubelet's endpoints, which the caller has to close.
func (k *Kit) Kubelet(node Ref) *kubelet.Kubelet {
	standIn := kubelet.Start()
	k.SetStatus(node, "{addresses: [{type: InternalIP, address: %s}], daemonEndpoints: {kubeletEndpoint: {Port: %d}}}", standIn.Address().IP, standIn.Address().Port)
	return standIn
}

// failsWith stages an App that crashes, and leaves its error as the termination message.
func (k *Kit) failsWith(namespace, name, message string) Ref {
	app := k.App(Deployment.In(namespace, name), App{})
	k.reportContainer(k.Judged(app, 1)[0], "Running", false, 20*time.Minute, fmt.Sprintf(`restartCount: 8, state: {waiting: {reason: CrashLoopBackOff}},
		lastState: {terminated: {reason: Error, exitCode: 1, message: %q, startedAt: %s, finishedAt: %s}}`, "FATAL "+message, ago(2*time.Minute), ago(time.Minute)))
	return app
}

func callersOfADeadDatabase(k *Kit) (expected []Expectation) {
	k.Worker("ledger-1", "ledger", "2")
	db, pod := k.Served("ledger", "db", "resources: {limits: {memory: 256Mi}},")
	k.Crash(pod, 25*time.Minute, "OOMKilled", 137)
	for name, message := range map[string]string{
		"books":   "connect ECONNREFUSED db:80",
		"exports": "java.net.ConnectException: Connection to db.ledger.svc.cluster.local:80 refused",
	} {
		expected = append(expected, listedAndExplained(Expectation{
			Object: k.failsWith("ledger", name, message), Cause: Cause{answer.OutOfMemory, db}, Confidence: answer.Certain,
			NearMisses: not(answer.DependencyUnreachable, answer.TrafficBlocked, answer.ScaledToZero, answer.NameNotResolved, answer.PortMismatch, answer.AlteredAtAdmission, answer.AccountForbidden),
		})...)
	}
	return expected
}

func callsThatFail(k *Kit) (expected []Expectation) {
	const here = "tickets"
	k.Worker(here+"-1", here, "2")
	_, pod := k.Served(here, "seats", "")
	k.Run(pod)
	policy := k.Create(NetworkPolicy.In(here, "lockdown"), "spec: {podSelector: {matchLabels: {app: seats}}}")
	k.Create(Service.In("tickets-data", "archive"), "spec: {ports: [{port: 80}]}")
	fails := func(name, message string, code answer.Code, at Ref) {
		app := k.failsWith(here, name, message)
		expected = append(expected, listedAndExplained(Expectation{Object: app, Cause: Cause{code, cmp.Or(at, app)}})...)
	}
	fails("booking", "dial tcp seats:80: i/o timeout", answer.TrafficBlocked, policy)
	fails("history", "getaddrinfo ENOTFOUND archive", answer.NameNotResolved, Ref{})
	fails("billing", "dial tcp pay.example.net:443: i/o timeout", answer.DependencyUnreachable, Ref{})
	fails("status", `pods is forbidden: User "system:serviceaccount:tickets:default" cannot list resource "pods" in API group "" in the namespace "tickets"`,
		answer.AccountForbidden, Kind{"v1", "ServiceAccount"}.In(here, "default"))
	return expected
}

func routesThatFail(k *Kit) []Expectation {
	const here = "blog"
	k.Worker(here+"-1", here, "2")
	_, pod := k.Served(here, "posts", "")
	k.Run(pod)
	k.Patch(Service.In(here, "posts"), "spec: {ports: [{port: 80, targetPort: 3000}]}")
	idle, pod := k.Served(here, "comments", "")
	k.Patch(idle, "spec: {replicas: 0}")
	k.AwaitTerminating(pod)
	k.SetStatus(pod, "phase: Succeeded")
	k.Delete(pod) // One that has finished goes at once.
	k.AwaitField(idle, "status.replicas", "")
	return slices.Concat(
		listedAndExplained(Expectation{Object: k.Route(here, "posts"), Cause: Cause{answer.PortMismatch, Service.In(here, "posts")}, Says: words("3000", "8080")}),
		listedAndExplained(Expectation{Object: k.Route(here, "comments"), Cause: Cause{answer.ScaledToZero, idle}}),
		[]Expectation{{Command: ListProblems, Object: idle, Unlisted: true}})
}

func defaultLimitKills(k *Kit) []Expectation {
	limits := k.Create(Kind{"v1", "LimitRange"}.In("indexes", "defaults"), "spec: {limits: [{type: Container, default: {memory: 128Mi}}]}")
	app, pod := k.placed("indexes", "builder", App{})
	k.Crash(pod, time.Hour, "OOMKilled", 137)
	return listedAndExplained(Expectation{Object: app, Cause: Cause{answer.AlteredAtAdmission, limits}, Says: words("128Mi"), NearMisses: not(answer.VolumeFull)})
}

func noNodeIsAdded(k *Kit) (expected []Expectation) {
	for code, event := range map[answer.Code]Event{
		answer.AutoscalerFailing: {Source: "cluster-autoscaler", Reason: "FailedScaleUp", Message: "Node scale up in zone a failed: out of resources"},
		answer.AutoscalerAtLimit: {Source: "karpenter", Reason: "FailedScheduling", Message: "all available instance types exceed limits for nodepool: batch"},
	} {
		app := k.App(Deployment.In("renders", strings.ToLower(string(code))), App{})
		k.Report(k.Judged(app, 1)[0], event)
		other := map[bool]answer.Code{true: answer.AutoscalerAtLimit, false: answer.AutoscalerFailing}[code == answer.AutoscalerFailing]
		expected = append(expected, listedAndExplained(Expectation{Object: app, Cause: Cause{code, app}, NearMisses: not(other)})...)
	}
	return expected
}

func sidecarKeepsJob(k *Kit) []Expectation {
	k.Worker("migrations-1", "migrations", "2")
	ref := job.In("migrations", "schema")
	ref = k.Create(ref, "spec: {template: %s}", strings.Replace(appTemplate(ref, App{Pod: "restartPolicy: Never,"}), "}]}}", "}, {name: proxy, image: proxy}]}}", 1))
	k.SetStatus(k.Judged(ref, 1)[0], `{phase: Running, conditions: [%s], containerStatuses: [
		{name: app, image: app, imageID: "", ready: false, restartCount: 0, state: {terminated: {exitCode: 0, finishedAt: %s}}},
		{name: proxy, image: proxy, imageID: "", ready: true, restartCount: 0, state: {running: {}}}]}`, Condition{Type: "Ready", Status: "False", Age: time.Hour}, ago(time.Hour))
	return listedAndExplained(Expectation{Object: ref, Cause: Cause{answer.JobOverdue, ref}, Says: words("proxy")})
}

func releaseFails(k *Kit) []Expectation {
	revision := func(name, number, status string) Ref {
		return k.Create(Secret.In("wiki", "sh.helm.release.v1."+name+".v"+number), "metadata: {labels: {owner: helm, name: %s, status: %s}}", name, status)
	}
	revision("pages", "1", "deployed")
	failed, outdone := revision("pages", "2", "failed"), revision("search", "1", "failed")
	revision("search", "2", "deployed")
	return append(listedAndExplained(Expectation{Object: failed, Cause: Cause{answer.ReleaseFailing, failed}, Says: words("helm rollback pages 1"), NearMisses: not(answer.JobOverdue, answer.CertificateExpiring)}),
		Expectation{Command: Why(outdone), Object: outdone, NearMisses: not(answer.ReleaseFailing)})
}

// Certificate returns one in PEM and base64, that was valid for a year until the given time.
func (k *Kit) Certificate(end time.Time) string {
	public, private, err := ed25519.GenerateKey(nil)
	k.must(err)
	template := &x509.Certificate{NotBefore: end.AddDate(-1, 0, 0), NotAfter: end}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	k.must(err)
	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func authorityExpires(k *Kit) []Expectation {
	hook := k.Create(Kind{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"}.Named("signatures"), `webhooks: [{name: signatures.example.com, sideEffects: None,
		admissionReviewVersions: [v1], clientConfig: {url: "https://signatures.example.invalid", caBundle: %s}}]`, k.Certificate(time.Now().Add(-3*time.Hour)))
	return listedAndExplained(Expectation{Object: hook, Cause: Cause{answer.CertificateExpiring, hook}, Says: words("expired at")})
}
