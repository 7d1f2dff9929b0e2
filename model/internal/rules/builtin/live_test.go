package builtin_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
)

func doc(apiVersion, kind, name, meta, body string) string {
	namespace := "namespace: shop, "
	if slices.Contains([]string{"Node", "StorageClass", "PersistentVolume", "VolumeAttachment"}, kind) {
		namespace = ""
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%sname: %s, creationTimestamp: '@-2h', %s}, %s}\n---\n", apiVersion, kind, namespace, name, meta, body)
}

func ownedBy(apiVersion, kind, name string) string {
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %[2]s-%[3]s}]", apiVersion, kind, name)
}

func node(name, ready, labels, spec string) string {
	return doc("v1", "Node", name, "labels: {kubernetes.io/hostname: "+name+", "+labels+"}", "spec: {"+spec+"}, status: {allocatable: {cpu: 2, memory: 4Gi, pods: 9}, "+
		"conditions: [{type: Ready, status: '"+ready+"', lastTransitionTime: '@-1h'}]}")
}

var (
	n1 = node("n1", "True", "zone: a", "")
	n2 = node("n2", "True", "zone: b", "")
	// web is a StatefulSet that lacks one ready Pod.
	web     = set("replicas: 1")
	service = doc("v1", "Service", "web", "", "spec: {selector: {app: web}, ports: [{port: 80}]}")
)

func set(status string) string {
	return doc("apps/v1", "StatefulSet", "web", "", "spec: {replicas: 1, template: {metadata: {labels: {app: web}}}}, status: {observedGeneration: 1, updatedReplicas: 1, "+status+"}")
}

func podOf(owner, name, spec, status string) string {
	if !strings.Contains(spec, "containers:") {
		spec = "containers: [{name: app, image: 'example.com/web:1'}], " + spec
	}
	return doc("v1", "Pod", name, "labels: {app: web}, "+owner, "spec: {"+spec+"}, status: {"+status+"}")
}

func pod(spec, status string) string {
	return podOf(ownedBy("apps/v1", "StatefulSet", "web"), "web-0", spec, status)
}

func state(ready, container string) string {
	return "phase: Running, conditions: [{type: Ready, status: '" + ready + "', lastTransitionTime: '@-1h'}], containerStatuses: [{name: app, ready: " + strings.ToLower(ready) + ", " + container + "}]"
}

func waiting(reason, message string) string {
	return state("False", fmt.Sprintf("state: {waiting: {reason: %s, message: %q}}", reason, message))
}

func crashing(code int) string {
	return state("False", fmt.Sprintf("restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: Error, exitCode: %d, startedAt: '@-3m', finishedAt: '@-2m'}}", code))
}

var (
	serving  = state("True", "state: {running: {startedAt: '@-1h'}}")
	creating = waiting("ContainerCreating", "")
)

func refused(message string) string {
	return fmt.Sprintf("phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: %q, lastTransitionTime: '@-1h'}]", message)
}

func warn(kind, name, reason, ago, message string) string {
	return doc("v1", "Event", strings.ToLower(name+reason+ago), "", fmt.Sprintf(
		"involvedObject: {kind: %s, namespace: shop, name: %s}, type: Warning, reason: %s, message: %q, count: 9, firstTimestamp: '@-1h', lastTimestamp: '@-%s'", kind, name, reason, message, ago))
}

func podWarning(reason, message string) string { return warn("Pod", "web-0", reason, "2m", message) }

func noPods(message string) string {
	return set("replicas: 0") + warn("StatefulSet", "web", "FailedCreate", "2m", "create Pod web-0 in StatefulSet web failed error: "+message)
}

func pulling(message string) string {
	return web + n1 + pod("nodeName: n1", waiting("ImagePullBackOff", `Back-off pulling image "example.com/web:1"`)) + podWarning("Failed", `Failed to pull image "example.com/web:1": `+message)
}

const (
	mounts     = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
	itself     = " StatefulSet shop/web"
	theSet     = "StatefulSet shop/web"
	mountFails = "VolumeMountFailing PersistentVolumeClaim shop/data"
)

func bound(volume string) string {
	return doc("v1", "PersistentVolumeClaim", "data", "", "spec: {volumeName: pv-1}, status: {phase: Bound}") + doc("v1", "PersistentVolume", "pv-1", "", "spec: {"+volume+"}")
}

func attachment(meta, on string) string {
	return doc("storage.k8s.io/v1", "VolumeAttachment", "csi-1", meta, "spec: {attacher: disks, nodeName: "+on+", source: {persistentVolumeName: pv-1}}, status: {detachError: {message: busy}}")
}

type liveCase struct {
	name, cluster string
	// causes are those of the listed item, or empty where nothing at all is listed. The item is the StatefulSet by default.
	causes, says, item string
}

func run(t *testing.T, cases []liveCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			cluster := fixture.New(t, model.Settings{}, c.cluster)
			cluster.Serve("", "v1", "Pod", true)
			cluster.Serve("", "v1", "Secret", true)
			cluster.Serve("", "v1", "Service", true)
			problems := cluster.Ask(answer.Question{Problems: true, OlderThan: time.Minute}).Problems
			text, _ := json.Marshal(problems)
			if c.item == "" {
				c.item = theSet
			}
			if got := strings.Join(fixture.Causes(problems, c.item), "; "); got != c.causes || c.causes == "" && len(problems) > 0 || !strings.Contains(string(text), c.says) {
				t.Errorf("got %q, want %q with %q, in %s", got, c.causes, c.says, text)
			}
		})
	}
}

// The messages are those that users quote in public issue threads. The answers are model-labelled.
func TestReportedMessages(t *testing.T) {
	const image, unplaced = "ImagePullFailing" + itself, "Unschedulable" + itself
	const held = "deletionTimestamp: '@-1h', finalizers: [external-attacher/disks]"
	inZone := func(zone string) string {
		return bound("nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [" + zone + "]}]}]}}")
	}
	run(t, []liveCase{
		{name: "no route", cluster: pulling(`failed to resolve reference "example.com/web:1": failed to do request: Head https://example.com/v2/web/manifests/1: dial tcp 192.0.2.8:443: connect: no route to host`), causes: image, says: "unreachable"},
		{name: "ping times out", cluster: pulling("pinging docker registry returned: Get http://example.com/v2/: dial tcp 192.0.2.8:80: i/o timeout"), causes: image, says: "unreachable"},
		{name: "deadline", cluster: pulling("rpc error: code = 4 desc = context deadline exceeded"), causes: image, says: "unreachable"},
		{name: "denied", cluster: pulling("Error reading manifest 1 in example.com/web: errors:\ndenied: requested access to the resource is denied\nunauthorized: authentication required"), causes: image, says: "not allowed"},
		{name: "no tag", cluster: pulling("image pull failed for example.com/web:1, this may be because there are no credentials on this request.  details: (Tag 1 not found in repository example.com/web)"), causes: image, says: "is not found"},
		{name: "no reason", cluster: pulling("image pull failed for unknown error"), causes: image, says: "unknown error"},
		{name: "only the timeout", cluster: web + n1 + bound("") + pod("nodeName: n1, "+mounts, creating) +
			podWarning("FailedMount", "Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[config data]: timed out waiting for the condition"), causes: mountFails},
		{name: "the old timeout", cluster: web + n1 + bound("") + pod("nodeName: n1, "+mounts, creating) +
			podWarning("FailedMount", `Unable to mount volumes for pod "web-0_shop(1)": timeout expired waiting for volumes to attach/mount for pod "web-0"/"shop". list of unattached/unmounted volumes=[data]`), causes: mountFails},
		{name: "attachment is being deleted", cluster: web + n1 + bound("") + attachment(held, "n1") + pod("nodeName: n1, "+mounts, creating) +
			podWarning("FailedMount", `MountVolume.WaitForAttach failed for volume "pv-1" : volume attachment is being deleted`), causes: "VolumeDetachFailing VolumeAttachment csi-1"},
		{name: "the kubelet's cache, in a volume", cluster: web + n1 + pod("nodeName: n1, volumes: [{name: tls, secret: {secretName: tls}}]", creating) +
			podWarning("FailedMount", `MountVolume.SetUp failed for volume "tls" : failed to sync secret cache: timed out waiting for the condition`), causes: "VolumeMountFailing" + itself, says: `"actor":"operator"`},
		{name: "the kubelet's cache, in the environment", cluster: web + n1 + pod("nodeName: n1", waiting("CreateContainerConfigError", "failed to sync secret cache: timed out waiting for the condition")),
			causes: "SandboxFailing Node n1", says: "failed to sync"},
		{name: "secrets in the plural", cluster: web + n1 + pod("nodeName: n1", waiting("CreateContainerConfigError", `secrets "login" not found`)), causes: "PrerequisiteMissing Secret shop/login"},
		{name: "the Secret came later", cluster: web + n1 + doc("v1", "Secret", "login", "", "") + pod("nodeName: n1", waiting("CreateContainerConfigError", `secrets "login" not found`)),
			causes: "KubeletNotConfirming Node n1", says: "exists"},
		{name: "the Pod's name is taken", cluster: noPods("The POST operation against Pod could not be completed at this time, please try again.") + n1 + doc("v1", "Pod", "web-0", "", "spec: {nodeName: n1}, status: {"+serving+"}"),
			causes: "InUse Pod shop/web-0"},
		{name: "a built-in plugin refuses", cluster: noPods(`pods "web-0" is forbidden: SecurityContext.FSGroup is forbidden`), causes: "AdmissionDenied" + itself, says: "FSGroup"},
		{name: "volume count", cluster: web + n1 + n2 + pod("nodeSelector: {zone: a}", refused("0/2 nodes are available: 1 node(s) exceed max volume count, 1 node(s) didn't match Pod's node affinity.")),
			causes: unplaced, says: "exceed max volume count"},
		{name: "volume on a tainted Node", cluster: web + n1 + node("n2", "True", "zone: b", "taints: [{key: node-role.kubernetes.io/master, effect: NoSchedule}]") + inZone("b") +
			pod(mounts, refused("0/2 nodes are available: 1 node(s) had taint {node-role.kubernetes.io/master: }, that the pod didn't tolerate, 1 node(s) had volume node affinity conflict.")), causes: unplaced, says: "n2, which has the taint"},
		{name: "volume in an empty zone", cluster: web + n1 + inZone("c") + pod(mounts, refused("0/1 nodes are available: 1 node(s) had volume node affinity conflict.")), causes: unplaced, says: "needs a Node with zone=c"},
	})
}

func TestPodsThatDoNotRun(t *testing.T) {
	const crash, unplaced = "ContainerCrashing" + itself, "Unschedulable" + itself
	const multiAttach = `Multi-Attach error for volume "pv-1" Volume is already exclusively attached to one node and can't be attached to another`
	const liveness = "nodeName: n1, containers: [{name: app, livenessProbe: {tcpSocket: {port: 9090}}}]"
	const apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: web}}}]}}"
	const spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]"
	const port = "containers: [{name: app, ports: [{hostPort: 80}]}]"
	restarted := func(started string) string {
		return state("True", "restartCount: 7, state: {running: {startedAt: '@-"+started+"'}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137, startedAt: '@-21m', finishedAt: '@-20m'}}")
	}
	ready, no := set("replicas: 1, readyReplicas: 1"), refused("0/2 nodes are available.")
	run(t, []liveCase{
		{name: "ready between two kills", cluster: ready + n1 + pod("nodeName: n1, containers: [{name: app, resources: {limits: {memory: 32Mi}}}]", restarted("10s")), causes: "OutOfMemory" + itself, says: "32Mi"},
		{name: "recovered", cluster: ready + n1 + pod("nodeName: n1", restarted("15m")) + podWarning("BackOff", "Back-off restarting failed container app in pod web-0")},
		{name: "an old warning", cluster: ready + n1 + service + pod("nodeName: n1", serving) + podWarning("FailedMount", "it failed")},
		{name: "a segmentation fault", cluster: web + n1 + pod("nodeName: n1", crashing(139)), causes: crash, says: "SIGSEGV"},
		{name: "killed by its probe", cluster: web + n1 + pod(liveness, crashing(137)) + podWarning("Unhealthy", "Liveness probe failed: refused"), causes: "ProbeFailing" + itself, says: "9090"},
		{name: "a crash fails its probe too", cluster: web + n1 + pod(liveness, crashing(1)) + podWarning("Unhealthy", "Liveness probe failed: refused"), causes: crash},
		{name: "within its startup probe", cluster: web + n1 + pod("nodeName: n1, containers: [{name: app, startupProbe: {periodSeconds: 10, failureThreshold: 90}}]", state("False", "state: {running: {startedAt: '@-9m'}}"))},
		{name: "a readiness gate", cluster: web + n1 + pod("nodeName: n1, readinessGates: [{conditionType: example.com/lb}]", strings.Replace(serving, "'True'", "'False'", 1)), causes: "ProbeFailing" + itself, says: "example.com/lb"},
		{name: "a number in an image's name", cluster: pulling(`failed to resolve reference "example.com/denied:429": example.com/denied:429: not found`), causes: "ImagePullFailing" + itself, says: "is not found"},
		{name: "a key of a volume", cluster: web + n1 + doc("v1", "Secret", "tls", "", "") + pod("nodeName: n1, volumes: [{name: certs, secret: {secretName: tls}}]", creating) +
			podWarning("FailedMount", `MountVolume.SetUp failed for volume "certs" : references non-existent secret key: ca.crt`), causes: "PrerequisiteMissing Secret shop/tls", says: "key ca.crt"},
		{name: "events have expired", cluster: web + n1 + pod("nodeName: n1, volumes: [{name: certs, secret: {secretName: tls}}]", creating), causes: "PrerequisiteMissing Secret shop/tls"},
		{name: "the Secret has a maker", cluster: web + n1 + pod("nodeName: n1, volumes: [{name: certs, secret: {secretName: tls}}]", creating) + doc("cert-manager.io/v1", "Certificate", "www", "",
			"spec: {secretName: tls}, status: {conditions: [{type: Ready, status: 'False', reason: Failed, message: no zone, lastTransitionTime: '@-1h'}]}"), causes: "ControllerFailing Certificate shop/www"},
		{name: "held by a Pod", cluster: web + n1 + n2 + bound("") + pod("nodeName: n1, "+mounts, creating) + podOf("", "old", "nodeName: n2, "+mounts, serving) + podWarning("FailedAttachVolume", multiAttach), causes: "InUse Pod shop/old"},
		{name: "attached to a dead Node", cluster: web + n1 + node("n2", "Unknown", "", "") + bound("") + attachment("", "n2") + pod("nodeName: n1, "+mounts, creating) + podWarning("FailedAttachVolume", multiAttach), causes: "NodeUnreachable Node n2"},
		{name: "a dead Node hides a crash", cluster: web + node("n1", "Unknown", "", "") + pod("nodeName: n1", crashing(1)), causes: "NodeUnreachable Node n1"},
		{name: "a Node that joins", cluster: web + strings.NewReplacer("@-2h", "@-3m", "@-1h", "@-3m").Replace(node("n1", "False", "", "")) + pod("nodeName: n1", creating)},
		{name: "a LimitRange", cluster: noPods(`pods "web-0" is forbidden: maximum cpu usage per Container is 500m, but limit is 2`) +
			doc("v1", "LimitRange", "a", "", "spec: {limits: [{max: {cpu: 4}}]}") + doc("v1", "LimitRange", "b", "", "spec: {limits: [{max: {cpu: 500m}}]}"), causes: "QuotaExceeded LimitRange shop/b"},
		{name: "a cordon", cluster: web + node("n1", "True", "", "unschedulable: true") + pod("", no), causes: unplaced, says: "cordoned"},
		{name: "no GPU", cluster: web + n1 + pod("containers: [{name: app, resources: {requests: {nvidia.com/gpu: 1}}}]", refused("1 Insufficient nvidia.com/gpu.")), causes: unplaced, says: "install the device plugin"},
		{name: "a host port", cluster: web + n1 + pod(port, no) + podOf("", "old", "nodeName: n1, "+port, serving), causes: unplaced, says: "Pod shop/old has the port"},
		{name: "the free zone is down", cluster: web + n1 + node("n2", "Unknown", "zone: b", "") + pod(apart, no) + podOf("", "old", "nodeName: n1", serving), causes: "NodeUnreachable Node n2"},
		{name: "spread counts a tainted zone", cluster: web + n1 + node("n2", "True", "zone: b", "taints: [{key: x, effect: NoSchedule}]") + pod(spread, no) + podOf("", "old", "nodeName: n1", serving), causes: unplaced, says: "has to go to b"},
	})
}

func TestJobs(t *testing.T) {
	cron := doc("batch/v1", "CronJob", "sync", "", "spec: {}")
	job := func(name, created, condition string) string {
		return strings.Replace(doc("batch/v1", "Job", name, ownedBy("batch/v1", "CronJob", "sync"),
			"status: {conditions: [{type: "+condition+", status: 'True', reason: BackoffLimitExceeded, lastTransitionTime: '@-10m'}]}"), "@-2h", "@-"+created, 1)
	}
	try := podOf(ownedBy("batch/v1", "Job", "b"), "b-x", "nodeName: n1, restartPolicy: Never", "phase: Failed, containerStatuses: [{name: app, state: {terminated: {exitCode: 3}}}]")
	const item = "CronJob shop/sync"
	run(t, []liveCase{
		{name: "the last run failed", cluster: cron + job("a", "2h", "Complete") + job("b", "1h", "Failed"), causes: "JobFailed Job shop/b", item: item},
		{name: "its Pod says more", cluster: n1 + cron + job("b", "1h", "Failed") + try, causes: "ContainerCrashing " + item, says: "code 3", item: item},
		{name: "a later run succeeded", cluster: n1 + cron + job("b", "2h", "Failed") + try + job("c", "1h", "Complete")},
	})
}

func TestTrafficAndNodes(t *testing.T) {
	up := set("replicas: 1, readyReplicas: 1") + n1 + pod("nodeName: n1", serving)
	ingress := func(port string) string {
		return doc("networking.k8s.io/v1", "Ingress", "www", "", "spec: {rules: [{http: {paths: [{backend: {service: {name: web, port: {"+port+"}}}}]}}]}")
	}
	route := doc("gateway.networking.k8s.io/v1", "HTTPRoute", "www", "", "spec: {rules: [{backendRefs: [{name: web, port: 80}]}]}")
	budget := func(status string) string {
		return doc("policy/v1", "PodDisruptionBudget", "web", "", "spec: {selector: {matchLabels: {app: web}}}, status: {"+status+"}")
	}
	cordoned := strings.Replace(up, n1, node("n1", "True", "", "unschedulable: true"), 1)
	run(t, []liveCase{
		{name: "all is well", cluster: up + service + ingress("number: 80") + route},
		{name: "scaled to zero", cluster: strings.Replace(set(""), "replicas: 1", "replicas: 0", 1) + service + ingress("number: 80"), causes: "ScaledToZero" + itself, item: "Ingress shop/www"},
		{name: "scaled to zero, and needed by nothing", cluster: strings.Replace(set(""), "replicas: 1", "replicas: 0", 1) + service},
		{name: "a route to a crash", cluster: web + n1 + pod("nodeName: n1", crashing(1)) + service + route, causes: "ContainerCrashing" + itself, item: "HTTPRoute shop/www"},
		{name: "a route to nothing", cluster: route, causes: "PrerequisiteMissing Service shop/web", item: "HTTPRoute shop/www"},
		{name: "a wrong port", cluster: up + service + ingress("name: http"), causes: "PrerequisiteMissing Service shop/web", says: "no port http", item: "Ingress shop/www"},
		{name: "an annotation for a backend", cluster: ingress("name: use-annotation")},
		{name: "a wrong key", cluster: up + strings.Replace(service, "{app: web}", "{name: web}", 1), causes: "NoEndpoints Service shop/web", says: "which has app=web", item: "Service shop/web"},
		{name: "a cordon alone", cluster: cordoned + budget("disruptionsAllowed: 1, currentHealthy: 1, expectedPods: 1")},
		{name: "a budget that allows nothing", cluster: cordoned + budget("currentHealthy: 1, desiredHealthy: 1, expectedPods: 1"), causes: "DrainBlocked PodDisruptionBudget shop/web", item: "Node n1"},
		{name: "pressure", cluster: strings.Replace(n1, "conditions: [", "conditions: [{type: DiskPressure, status: 'True'}, ", 1), causes: "ResourcesUnhealthy Node n1", says: "disk space", item: "Node n1"},
	})
}

func TestAnObjectIsFoldedIntoItsListedOwner(t *testing.T) {
	owner := func(ready string) string {
		return doc("example.com/v1", "Shop", "main", "", "status: {conditions: [{type: Ready, status: '"+ready+"', reason: Failed, lastTransitionTime: '@-1h'}]}")
	}
	owned := strings.Replace(web, "name: web,", "name: web, "+ownedBy("example.com/v1", "Shop", "main")+",", 1) + n1 + pod("nodeName: n1", crashing(1))
	for ready, want := range map[string]string{"False": "Shop shop/main", "True": theSet} {
		problems := fixture.New(t, model.Settings{}, owner(ready)+owned).Ask(answer.Question{Problems: true}).Problems
		if len(problems) != 1 || strings.Join(fixture.Causes(problems, want), ";") != "ContainerCrashing"+itself {
			t.Errorf("with Ready=%s, want only %s, got %+v", ready, want, problems)
		}
	}
}

func TestAFlappingContainerKeepsItsRow(t *testing.T) {
	const last = "{exitCode: 1, reason: Error, startedAt: '@-70s', finishedAt: '@-60s'}"
	backOff := podWarning("BackOff", "Back-off restarting failed container app in pod web-0")
	rows := map[string]bool{}
	for _, status := range []string{
		state("False", "restartCount: 7, state: {terminated: "+last+"}"),
		state("False", "restartCount: 7, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: "+last+"}"),
		state("False", "restartCount: 7, state: {waiting: {reason: CrashLoopBackOff}}"),
		state("True", "restartCount: 8, state: {running: {startedAt: '@-2s'}}, lastState: {terminated: "+last+"}"),
	} {
		status = strings.Replace(status, "@-1h", "@-2s", 1)
		for _, item := range fixture.New(t, model.Settings{}, web+n1+backOff+pod("nodeName: n1", status)).Ask(answer.Question{Problems: true, OlderThan: time.Minute}).Problems {
			rows[fmt.Sprint(item.Since, item.Causes[0].ID(), item.Causes[0].Title)] = true
			status = ""
		}
		if status != "" {
			t.Errorf("not listed with %s", status)
		}
	}
	if len(rows) != 1 {
		t.Errorf("the rows differ: %v", rows)
	}
}
