package builtin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/object"
)

func clusterWide(document string) string {
	return strings.Replace(document, "namespace: shop, ", "", 1)
}

// Each answer here lies one step beneath an error that looks complete.
func TestWhatLiesBeneathAnError(t *testing.T) {
	injector := "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: mesh}, " +
		"webhooks: [{name: a.b.c, failurePolicy: Ignore, objectSelector: {matchLabels: {app: cart}}, rules: [{operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: [pods]}]}]}\n---\n"
	const altered = "certain AlteredAtAdmission MutatingWebhookConfiguration mesh"
	refusedPods := func(message string) string {
		return doc("apps/v1", "Deployment", "cart", "", "spec: {replicas: 1, template: {metadata: {labels: {app: cart}, annotations: {a: b}}, spec: {containers: [{name: app}]}}}, "+
			fmt.Sprintf("status: {observedGeneration: 1, conditions: [{type: ReplicaFailure, status: 'True', lastTransitionTime: '@-1h', message: %q}]}", `pods "cart-1" is forbidden: `+message))
	}
	insecure := func(containers string) string {
		return refusedPods(`violates PodSecurity "baseline:latest": privileged (` + containers + ` must not set securityContext.privileged=true)`)
	}
	blindScaler := func(container string) string {
		return runs + healthyDB + doc("autoscaling/v2", "HorizontalPodAutoscaler", "cart", "", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: cart}}, status: {conditions: "+
			"[{type: ScalingActive, status: 'False', reason: FailedGetResourceMetric, lastTransitionTime: '@-1h', message: 'missing request for cpu in container "+container+" of Pod cart'}]}")
	}

	const uid = "uid: 0a1b2c3d-0000-4000-8000-000000000000"
	helper := func(name string) string {
		return strings.Replace(doc("v1", "Pod", name, "", "spec: {nodeName: n1, containers: [{name: app, image: tool}]}, status: {"+waiting("ErrImagePull", "not found")+"}"), "namespace: shop", "namespace: kube-system", 1)
	}
	balancer := runs + doc("v1", "Service", "door", uid, "spec: {type: LoadBalancer, selector: {app: cart}, ports: [{port: 8080}]}")
	claim := doc("v1", "PersistentVolumeClaim", "data", uid, "spec: {storageClassName: local}, status: {phase: Pending}") + doc("storage.k8s.io/v1", "StorageClass", "local", "", "provisioner: example.com/local") +
		strings.Replace(warn("PersistentVolumeClaim", "data", "ProvisioningFailed", "1m", "failed to create the volume: timeout after 120 seconds"), "uid: PersistentVolumeClaim-data", uid, 1)

	edge := strings.Replace(program{name: "edge-controller", container: "args: [--controller-class=example.com/edge]", status: serving}.String(), "spec: {clusterIP", "spec: {type: NodePort, clusterIP", 1) +
		clusterWide(doc("networking.k8s.io/v1", "IngressClass", "edge", "", "spec: {controller: example.com/edge}")) + doc("rbac.authorization.k8s.io/v1", "RoleBinding", "other", "", "")
	proxy := edge + runs + healthyDB
	classed := strings.Replace(toCart, "spec: {", "spec: {ingressClassName: edge, ", 1)
	refusedTo := func(resource string) string {
		return fmt.Sprintf(`ERROR %s is forbidden: User "system:serviceaccount:shop:default" cannot get resource %[1]q in API group "coordination.k8s.io" in the namespace "shop"`, resource)
	}

	unready := func(status int) string {
		return program{name: "cart", container: "readinessProbe: {httpGet: {port: 8080}}", status: state("False", "state: {running: {startedAt: '@-1h'}}")}.String() + deadDB +
			warn("Pod", "cart", "Unhealthy", "1m", fmt.Sprint("Readiness probe failed: HTTP probe failed with statuscode: ", status))
	}
	addressed := func(container string) string {
		backend := program{name: "cart", status: serving + ", podIP: 10.1.0.7"}.String()
		return edge + classed + strings.ReplaceAll(backend, "ports: [{name: http, containerPort: 8080}], ", container)
	}
	upstream := func(at, address string) string {
		return strings.Repeat(at+` [error] connect() failed (111: Connection refused) while connecting to upstream, client: 10.9.9.9, upstream: "http://`+address+`:8080/"`+"\n", 2)
	}
	const declares, justNow = "ports: [{containerPort: 8080}], ", "2030/01/01 11:59:00"
	peers := func(spec string) string {
		return strings.Replace(unready(503), "clusterIP: 10.96.0.4", "clusterIP: None"+spec, 1)
	}
	dns := strings.Replace(program{name: "kube-dns", status: serving}.String(), "port: 80, targetPort: 8080", "port: 53, protocol: UDP", 1)
	cached := crashes + healthyDB + strings.ReplaceAll(strings.ReplaceAll(dns, "containerPort: 8080", "containerPort: 53, protocol: UDP")+daemon("node-local-dns", "", ""), "namespace: shop", "namespace: kube-system")
	asksDNS := func(peer string) string {
		return cached + policy("out", onlyCart+"egress: [{to: [{podSelector: {}}]}, {to: ["+peer+"], ports: [{port: 53, protocol: UDP}]}]")
	}
	const noDNS = "FATAL lookup db on 169.254.20.10:53: i/o timeout"
	const noKind = `FATAL no matches for kind "Queue" in version "batch.example.com/v1"`
	otherCRD := clusterWide(doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "others.example.com", "", ""))
	queue := doc("batch.example.com/v1", "Queue", "slow", "", "status: {conditions: [{type: Ready, status: 'False', reason: Failed, message: it has no pool, lastTransitionTime: '@-1h'}]}")
	queued := doc("batch/v1", "Job", "train", "", "spec: {suspend: true}") + doc("batch.example.com/v1", "Ticket", "train", ownedBy("batch/v1", "Job", "train"),
		"status: {conditions: [{type: Ready, status: 'False', reason: Failed, message: Queue slow is inactive, lastTransitionTime: '@-1h'}]}")

	waitsFor := func(taint string) string {
		pending := program{name: "cart", spec: "nodeSelector: {pool: new}", status: refused("1 node(s) had untolerated taint.")}.String()
		return strings.Replace(pending, "nodeName: n1, ", "", 1) + node("n2", "True", "pool: new", "taints: [{key: "+taint+", effect: NoSchedule}]")
	}
	inSystem := func(documents string) string {
		return strings.ReplaceAll(documents, "namespace: shop", "namespace: kube-system")
	}
	const ofCloud = "node.cloudprovider.kubernetes.io/uninitialized"
	agent := strings.Replace(daemon("acme-agent", hostPath("/opt/cni/bin"), crashing(1)), "nodeName: n1", "nodeName: n2", 1)
	in := func(kind object.Kind, name string) object.Key {
		return object.Key{Kind: kind, Namespace: "shop", Name: name}
	}
	www := in(fields.Ingress, "www")
	for name, c := range map[string]struct {
		cluster   string
		of        object.Key
		log, want string
	}{
		"Pod Security refuses an injected container": {insecure(`container "mesh-init"`) + injector, cartKey, "", altered},
		"and one of its own too":                     {insecure(`containers "mesh-init", "app"`) + injector, cartKey, "", "certain AdmissionDenied Namespace shop"},
		"and no webhook matches":                     {insecure(`container "mesh-init"`), cartKey, "", "likely AdmissionDenied Namespace shop"},
		"a quota refuses an injected container": {
			refusedPods("failed quota: all: must specify limits.cpu for: proxy; limits.memory for: proxy") + doc("v1", "ResourceQuota", "all", "", "") + injector, cartKey, "", altered,
		},
		"an injected container has no request": {blindScaler("proxy") + injector, in(fields.Autoscaler, "cart"), "", altered},
		"its own has none":                     {blindScaler("app") + injector, in(fields.Autoscaler, "cart"), "", "certain AutoscalerFailing HorizontalPodAutoscaler shop/cart"},

		"a balancer's Pod fails":   {balancer + helper("lb-door-0a1b2c3d-x"), in(object.Service, "door"), "", "certain ImagePullFailing Pod kube-system/lb-door-0a1b2c3d-x"},
		"another balancer's fails": {balancer + helper("lb-door-ffffffff-x"), in(object.Service, "door"), "", "likely LoadBalancerPending Service shop/door"},
		"a provisioner's Pod":      {claim + helper("make-pvc-0a1b2c3d-0000"), in(fields.Claim, "data"), "", "certain ImagePullFailing Pod kube-system/make-pvc-0a1b2c3d-0000"},
		"a provisioner times out":  {claim, in(fields.Claim, "data"), "", "likely ProvisioningFailing PersistentVolumeClaim shop/data"},

		"an Ingress's controller cannot lead": {proxy + classed, www, refusedTo("leases"), "likely ControllerForbidden Deployment shop/edge-controller"},
		"its balancer has no address":         {strings.Replace(proxy, "NodePort", "LoadBalancer", 1) + classed, www, "", "likely LoadBalancerPending Service shop/edge-controller"},
		"it is refused something else":        {proxy + classed, www, refusedTo("leasecandidates"), ""},
		"it ignores an Ingress with no class": {proxy + toCart, www, `INFO ignoring the ingress shop/www because of an error in its class`, "likely ControllerMissing Ingress shop/www"},
		"it serves one with no class":         {proxy + toCart, www, "INFO synced the ingress shop/www", ""},

		"the proxy is refused at a port that is not declared": {addressed(""), www, upstream(justNow, "10.1.0.7"), "likely PortMismatch Service shop/cart"},
		"at one that is":      {addressed(declares), www, upstream(justNow, "10.1.0.7"), "likely DependencyUnreachable Ingress shop/www"},
		"by another backend":  {addressed(""), www, upstream(justNow, "10.1.0.70"), ""},
		"and that has passed": {addressed(""), www, upstream("2030/01/01 11:40:00", "10.1.0.7"), ""},

		"the server of a metric cannot reach its source": {
			strings.Replace(blindScaler("app"), "missing request", "no metric", 1) + sealed +
				clusterWide(doc("apiregistration.k8s.io/v1", "APIService", "v1beta1.metrics.k8s.io", "", "spec: {service: {namespace: shop, name: cart}}")),
			in(fields.Autoscaler, "cart"), timeout, "likely TrafficBlocked NetworkPolicy shop/sealed",
		},
		"DNS cannot reach its upstream": {cached, cartKey, "FATAL lookup pay.example.com on 10.96.0.8:53: server misbehaving", "likely DependencyUnreachable Deployment kube-system/kube-dns"},

		"a kind is not served": {crashes + otherCRD, cartKey, noKind, "likely PrerequisiteMissing CustomResourceDefinition queues.batch.example.com"},
		"it is served by now":  {crashes + otherCRD + queue, cartKey, noKind, "certain ContainerCrashing" + cart},
		"a Job is queued":      {queued + queue, in(fields.Job, "train"), "", "certain ControllerFailing Queue shop/slow"},

		"the cloud's controller is down": {waitsFor(ofCloud) + inSystem(program{name: "acme-cloud-controller", status: crashing(1)}.String()), cartKey, "", "likely ControllerDown Deployment kube-system/acme-cloud-controller"},
		"another program is":             {waitsFor(ofCloud) + inSystem(deadDB), cartKey, "", "certain Unschedulable" + cart},
		"the taint's agent is down":      {waitsFor("node.acme.io/agent-not-ready") + agent, cartKey, "", "likely ControllerDown DaemonSet shop/acme-agent"},
		"another vendor's is":            {waitsFor("node.other.io/agent-not-ready") + agent, cartKey, "", "certain Unschedulable" + cart},

		"peers have no names":        {peers(""), cartKey, "ERROR lookup cart-0.cart: no such host", "likely NameNotResolved" + cart},
		"they are published":         {peers(", publishNotReadyAddresses: true"), cartKey, "ERROR lookup cart-0.cart: no such host", "likely ProbeFailing" + cart},
		"a policy forgets the cache": {asksDNS("{namespaceSelector: {}}"), cartKey, noDNS, "certain TrafficBlocked NetworkPolicy shop/out"},
		"a policy admits the cache":  {asksDNS("{ipBlock: {cidr: 169.254.0.0/16}}"), cartKey, noDNS, "likely DependencyUnreachable" + cart},

		"a warning, and the program is not well": {unready(503), cartKey, "WARN dial tcp db:80: connection refused", "likely ContainerCrashing Deployment shop/db"},
		"a warning, and the probe is wrong":      {unready(404), cartKey, "WARN dial tcp db:80: connection refused", "likely ProbeFailing" + cart},
		"an error, and the page is gone":         {unready(404), cartKey, "ERROR dial tcp db:80: connection refused", "certain ContainerCrashing Deployment shop/db"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := clusterOf(t, c.cluster, c.log)
			if c.of == www {
				cluster.Logs = map[string]string{"edge-controller": c.log}
			}
			cluster.Logs["kube-dns"] = strings.Repeat("[ERROR] plugin/errors: 2 pay.example.com. A: read udp 10.1.0.9:40112->10.20.0.2:53: i/o timeout\n", 2)
			item := cluster.Ask(answer.Question{Logs: true, Focus: []object.Key{c.of}}).Focus[0].Item
			var got []string
			for _, cause := range item.Causes {
				got = append(got, fmt.Sprint(cause.Confidence, " ", cause.Code, " ", cause.Object))
			}
			if strings.Join(got, "; ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if c.of == www && item.Path[0].State != answer.HopUnknown {
				t.Errorf("an Ingress with no address begins with %+v", item.Path[0])
			}
		})
	}
}

func TestTheWordsThatExplain(t *testing.T) {
	const mountFails = "MountVolume.MountDevice failed for volume \"disk\" : mount failed: exit status 32\nMounting command: mount\n" +
		"Mounting arguments: /dev/sdb /var/lib/kubelet/plugins/kubernetes.io/csi/x\nOutput: mount: wrong fs type"
	run(t, []liveCase{
		{
			name: "the output of mount", cluster: set("replicas: 1") + n1 + pod("nodeName: n1, volumes: [{name: disk}]", creating) + podWarning("FailedMount", mountFails),
			causes: "VolumeMountFailing" + itself, says: `exit status 32: mount: wrong fs type","evidence`,
		},
		{
			name: "the driver that a class was handed over to", item: "PersistentVolumeClaim shop/data", causes: "ProvisioningFailing PersistentVolumeClaim shop/data", says: "the driver disks.example.com is installed",
			cluster: doc("storage.k8s.io/v1", "StorageClass", "old", "", "provisioner: kubernetes.io/disks") +
				doc("v1", "PersistentVolumeClaim", "data", "annotations: {volume.kubernetes.io/storage-provisioner: disks.example.com}", "spec: {storageClassName: old}, status: {phase: Pending}"),
		},
		{
			name: "the condition with the same reason", item: "Machine shop/m", causes: "ControllerFailing Machine shop/m", says: "reports: Failed: cannot start: no such image",
			cluster: doc("example.com/v1", "Machine", "m", "", "status: {conditions: [{type: Ready, status: 'False', reason: Failed, message: 0 of 2 completed, lastTransitionTime: '@-1h'}, "+
				"{type: InstanceReady, status: 'False', reason: Failed, message: 'cannot start: no such image'}]}"),
		},
		{
			name: "the Event behind a vague status", item: "Machine shop/m", causes: "ControllerFailing Machine shop/m", says: "it failed: cannot log in: the key is revoked",
			cluster: doc("example.com/v1", "Machine", "m", "", "status: {conditions: [{type: Ready, status: 'False', reason: Failed, message: it failed, lastTransitionTime: '@-1h'}]}") +
				warn("Machine", "m", "Failed", "1m", "cannot log in: the key is revoked"),
		},
		{
			name: "the provisioner that its image names", item: "PersistentVolumeClaim shop/data", causes: "ControllerDown Deployment shop/files-provisioner",
			cluster: n1 + strings.ReplaceAll(program{name: "files-provisioner", status: crashing(1)}.String(), "image: web", "image: example.com/subdir:4") +
				doc("storage.k8s.io/v1", "StorageClass", "files", "", "provisioner: example.com/subdir") + doc("v1", "PersistentVolumeClaim", "data", "", "spec: {storageClassName: files}, status: {phase: Pending}"),
		},
		{
			name: "the condition that another lists", item: "Machine shop/m", causes: "ControllerFailing Machine shop/m", says: "Joined=False: no kubelet has called",
			cluster: doc("example.com/v1", "Machine", "m", "", "status: {conditions: [{type: Joined, status: 'False', reason: Absent, message: no kubelet has called}, "+
				"{type: Ready, status: 'False', reason: Failed, message: Joined=False, lastTransitionTime: '@-1h'}]}"),
		},
	})
}
