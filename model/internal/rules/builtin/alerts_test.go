package builtin_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules"
	"github.com/holdup/holdup/model/object"
)

// TestEveryStandardAlertIsAnswered takes each alert of kubernetes-mixin that needs no metrics from its labels to a cause,
// or to the figures behind it. The end-to-end tests have the four that need /readyz or a kubelet.
func TestEveryStandardAlertIsAnswered(t *testing.T) {
	wide := func(apiVersion, kind, name, body string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, creationTimestamp: '@-2h'}, %s}\n---\n", apiVersion, kind, name, body)
	}
	lapsed := func(program string) string {
		return strings.Replace(doc("coordination.k8s.io/v1", "Lease", program, "", "spec: {leaseDurationSeconds: 15, renewTime: '@-1h'}"), "shop", "kube-system", 1)
	}
	worker := func(name, status string) string {
		return wide("v1", "Node", name, "status: {allocatable: {cpu: 1, memory: 1Gi, pods: 1}, "+status+"}")
	}
	const ready = "{type: Ready, status: 'True', lastTransitionTime: '@-2m'}"
	large := program{name: "cart", container: "resources: {requests: {cpu: 2, memory: 4Gi}}", status: serving}.String()
	job := func(status string) string { return doc("batch/v1", "Job", "run", "", "status: {"+status+"}") }
	scaler := func(condition string) string {
		return runs + doc("autoscaling/v2", "HorizontalPodAutoscaler", "cart", "", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: cart}}, status: {conditions: [{lastTransitionTime: '@-1h', "+condition+"}]}")
	}
	quota := doc("v1", "ResourceQuota", "team", "", "status: {hard: {pods: 1, requests.cpu: 9, requests.memory: 9Gi}, used: {pods: 1}}")
	const figures = ""
	answered := 0
	for _, c := range []struct {
		alerts, labels, cluster string
		want                    answer.Code
	}{
		{"KubePodCrashLooping KubePodNotReady KubeContainerWaiting", "pod=cart", n1 + crashes, answer.ContainerCrashing},
		{"KubeDeploymentReplicasMismatch KubeDeploymentRolloutStuck", "deployment=cart", n1 + crashes, answer.ContainerCrashing},
		{"KubeDeploymentGenerationMismatch", "deployment=cart", doc("apps/v1", "Deployment", "cart", "generation: 2", "status: {observedGeneration: 1}") + lapsed("kube-controller-manager"), answer.ControllerDown},
		{"KubeStatefulSetGenerationMismatch", "statefulset=web", doc("apps/v1", "StatefulSet", "web", "generation: 2", "status: {observedGeneration: 1}") + lapsed("kube-controller-manager"), answer.ControllerDown},
		{"KubeStatefulSetReplicasMismatch", "statefulset=web", web + n1 + pod("nodeName: n1", crashing(1)), answer.ContainerCrashing},
		{"KubeStatefulSetUpdateNotRolledOut", "statefulset=web", doc("apps/v1", "StatefulSet", "web", "", "spec: {updateStrategy: {type: OnDelete}}, status: {replicas: 1, readyReplicas: 1}"), answer.UserActionRequired},
		{"KubeDaemonSetRolloutStuck", "daemonset=agent", n1 + daemon("agent", "", crashing(1)), answer.ContainerCrashing},
		{"KubeDaemonSetNotScheduled", "daemonset=agent", doc("apps/v1", "DaemonSet", "agent", "", "status: {desiredNumberScheduled: 1}") + warn("DaemonSet", "agent", "FailedCreate", "1m", "pods is forbidden: no"), answer.AdmissionDenied},
		{"KubeDaemonSetMisScheduled", "daemonset=agent", n1 + strings.Replace(daemon("agent", "nodeSelector: {zone: b}", serving), "numberReady: 0", "numberReady: 1, numberMisscheduled: 1", 1), answer.ResourcesUnhealthy},
		{"KubeJobNotCompleted", "job_name=run", job("active: 1, startTime: '@-2h'"), answer.JobOverdue},
		{"KubeJobFailed", "job_name=run", job("conditions: [{type: Failed, status: 'True'}]"), answer.JobFailed},
		{"KubeHpaReplicasMismatch", "horizontalpodautoscaler=cart", n1 + scaler("type: AbleToScale, status: 'False', reason: FailedUpdateScale"), answer.AutoscalerFailing},
		{"KubeHpaMaxedOut", "hpa=cart", n1 + scaler("type: ScalingLimited, status: 'True', reason: TooManyReplicas"), answer.AutoscalerAtLimit},
		{
			"KubePdbNotEnoughHealthyPods", "poddisruptionbudget=cart",
			n1 + crashes + doc("policy/v1", "PodDisruptionBudget", "cart", "", "spec: {selector: {matchLabels: {app: cart}}}, status: {desiredHealthy: 1, expectedPods: 1}"), answer.ContainerCrashing,
		},
		{"KubeCPUOvercommit KubeMemoryOvercommit KubeCPUQuotaOvercommit KubeMemoryQuotaOvercommit", "", n1 + large + quota, figures},
		{"KubeQuotaAlmostFull KubeQuotaExceeded", "resource=pods", quota, figures},
		{"KubeQuotaFullyUsed", "resourcequota=team", quota + noPods("exceeded quota: team, limited: pods=1"), answer.QuotaExceeded},
		{"KubePersistentVolumeErrors", "persistentvolume=disk", wide("v1", "PersistentVolume", "disk", "status: {phase: Failed}"), answer.ResourcesUnhealthy},
		{"KubeNodeNotReady KubeNodeUnreachable KubeletInstanceUnreachable KubeletDown", "node=n1", node("n1", "Unknown", "", ""), answer.NodeUnreachable},
		{"KubeNodePressure", "instance=n1:10250", worker("n1", "conditions: ["+ready+", {type: DiskPressure, status: 'True'}]"), answer.ResourcesUnhealthy},
		{
			"KubeNodeReadinessFlapping", "node=n1",
			worker("n1", "conditions: ["+ready+"]") + strings.ReplaceAll(strings.Replace(warn("Node", "n1", "NodeNotReady", "3m", ""), "Node, namespace: shop", "Node", 1), "shop", "default"), answer.ResourcesUnhealthy,
		},
		{"KubeNodeEviction", "node=n1", n1 + podOf("", "cart", "nodeName: n1", "phase: Failed, reason: Evicted"), answer.Evicted},
		{"KubeletTooManyPods", "node=n1", worker("n1", "conditions: ["+ready+"]") + runs, figures},
		{
			"KubeletClientCertificateRenewalErrors KubeletServerCertificateRenewalErrors", "node=n1",
			n1 + wide("certificates.k8s.io/v1", "CertificateSigningRequest", "csr", "spec: {username: 'system:node:n1'}"), answer.UserActionRequired,
		},
		{
			"KubeAggregatedAPIDown KubeAggregatedAPIErrors", "name=v1.example.com",
			wide("apiregistration.k8s.io/v1", "APIService", "v1.example.com", "spec: {service: {namespace: shop, name: api}}, status: {conditions: [{type: Available, status: 'False'}]}"), answer.APIServiceUnavailable,
		},
		{"KubeSchedulerDown KubeSchedulerInstanceUnreachable", "", lapsed("kube-scheduler"), answer.ControllerDown},
		{"KubeControllerManagerDown KubeControllerManagerInstanceUnreachable", "", lapsed("kube-controller-manager"), answer.ControllerDown},
		{"KubeProxyDown KubeProxyInstanceUnreachable", "", n1 + daemon("kube-proxy", "", crashing(1)), answer.ContainerCrashing},
		{"KubeVersionMismatch", "", worker("n1", "nodeInfo: {kubeletVersion: v1.33.1}") + worker("n2", "nodeInfo: {kubeletVersion: v1.34.0}"), figures},
	} {
		for name := range strings.FieldsSeq(c.alerts) {
			// The exporter's labels stand wherever the alert has none of its own.
			alert := answer.Alert{"alertname": name, "namespace": "shop", "job": "kube-state-metrics", "pod": "kube-state-metrics-0", "service": "kube-state-metrics"}
			if label, value, has := strings.Cut(c.labels, "="); has {
				alert[label] = value
			}
			item := fixture.New(t, model.Settings{}, c.cluster).Ask(answer.Question{Alerts: []answer.Alert{alert}, Logs: true}).Focus[0].Item
			got := append(item.Causes, answer.Cause{})[0].Code
			if answered++; got != c.want || item.Unexplained || item.Health == answer.Healthy || got == figures && len(item.Leads) == 0 {
				t.Errorf("%s: got %q for %s, want %q; its leads are %v", name, got, item.Object, c.want, item.Leads)
			}
		}
	}
	if answered != 44 {
		t.Errorf("it tried %d alerts", answered)
	}
}

// silentKinds have no state of their own that can be wrong. A mistake in one shows in what uses it.
const silentKinds = `Binding ClusterRole ClusterRoleBinding ClusterTrustBundle ComponentStatus ConfigMap ControllerRevision CSIDriver CSINode CSIStorageCapacity
	DeviceClass DeviceTaintRule Endpoints EndpointSlice Event FlowSchema IngressClass IPAddress LeaseCandidate LimitRange MutatingAdmissionPolicy
	MutatingAdmissionPolicyBinding NetworkPolicy PodTemplate PriorityClass PriorityLevelConfiguration ResourceClaimTemplate ResourceSlice Role RoleBinding
	RuntimeClass ServiceAccount ServiceCIDR StorageClass ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding VolumeAttributesClass`

// conventionalKinds say in standard conditions how they are, which why shows.
const conventionalKinds = "PodCertificateRequest StorageVersionMigration"

// requestKinds are sent to the API server, and never stored.
var requestKinds = regexp.MustCompile(`Review$|^(?:Eviction|Scale|TokenRequest|RangeAllocation)$`)

func TestEveryKindHasRulesOrNothingToSay(t *testing.T) {
	for kind := range scheme.Scheme.AllKnownTypes() {
		empty, _ := scheme.Scheme.New(kind)
		if _, isObject := empty.(metav1.Object); !isObject || strings.ContainsAny(kind.Version, "ab") || requestKinds.MatchString(kind.Kind) {
			continue
		}
		o := &object.Object{Type: &object.Type{Kind: object.Kind{Group: kind.Group, Name: kind.Kind}}, Namespace: "kube-system", Name: "kube-scheduler", ResourceVersion: "1"}
		// The first system is that of a preflight, which applies to everything.
		hasRules := slices.ContainsFunc(rules.All[1:], func(system rule.System) bool {
			return system.Kinds[o.Type.Kind].Asked != nil || slices.ContainsFunc(system.Live, func(live rule.Live) bool { return live.Applies(o) })
		})
		if silent := slices.Contains(strings.Fields(silentKinds+" "+conventionalKinds), kind.Kind); hasRules == silent {
			t.Errorf("%s: it has rules: %t; it is listed as silent: %t", kind, hasRules, silent)
		}
	}
}

func TestSchedulesAndCertificates(t *testing.T) {
	cronJob := func(spec, last string) string {
		return strings.Replace(doc("batch/v1", "CronJob", "run", "", "spec: {"+spec+"}, status: {lastScheduleTime: '"+last+"'}"), "@-2h", "@-900h", 1)
	}
	certificate := func(from, until string) string {
		return doc("example.com/v1", "Certificate", "run", "", "status: {notBefore: '"+from+"', notAfter: '"+until+"'}")
	}
	const missed, expires = "JobOverdue CronJob shop/run", "CertificateExpiring Certificate shop/run"
	run(t, []liveCase{
		{name: "a missed run", cluster: cronJob("schedule: '0 9 * * *'", "@-27h"), causes: missed, item: "CronJob shop/run"},
		{name: "not due in its zone", cluster: cronJob("schedule: '0 9 * * *', timeZone: America/Chicago", "@-21h")},
		{name: "a controller that is not in UTC", cluster: cronJob("schedule: '0 9 * * *'", "@-21h")},
		{name: "a zone and no schedule", cluster: cronJob("schedule: TZ=UTC", "@-21h")},
		{name: "the last days of a year", cluster: certificate("@-8000h", "2030-01-05T00:00:00Z"), causes: expires, item: "Certificate shop/run"},
		{name: "half of one day", cluster: certificate("@-12h", "2030-01-02T00:00:00Z")},
	})
}
