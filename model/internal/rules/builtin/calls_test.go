package builtin_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

// program is a Deployment with one Pod and a Service on port 80. Its container declares port 8080.
type program struct {
	name string
	// container and spec add to the Pod and its template, and only to the Pod alone. Status is the Pod's, or empty for none.
	container, spec, only, status string
}

func (p program) String() string {
	container := "name: app, image: web, ports: [{name: http, containerPort: 8080}], " + p.container
	replicas, ready := 1, 0
	switch p.status {
	case "":
		replicas = 0
	case serving:
		ready = 1
	}
	body := fmt.Sprintf("spec: {replicas: %d, selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{%s}], %s}}}, "+
		"status: {observedGeneration: 1, replicas: %[1]d, updatedReplicas: %[1]d, readyReplicas: %[5]d}", replicas, p.name, container, p.spec, ready)
	text := doc("apps/v1", "Deployment", p.name, "", body) + doc("apps/v1", "ReplicaSet", p.name+"-1", ownedBy("apps/v1", "Deployment", p.name), body) +
		doc("v1", "Service", p.name, "", fmt.Sprintf("spec: {clusterIP: 10.96.0.%d, selector: {app: %s}, ports: [{port: 80, targetPort: 8080}]}", len(p.name), p.name))
	if p.status == "" {
		return text
	}
	return text + doc("v1", "Pod", p.name, "labels: {app: "+p.name+"}, "+ownedBy("apps/v1", "ReplicaSet", p.name+"-1"),
		fmt.Sprintf("spec: {nodeName: n1, containers: [{%s}], %s}, status: {%s}", cmp.Or(p.only, container), p.spec, p.status))
}

func policy(name, spec string) string {
	return doc("networking.k8s.io/v1", "NetworkPolicy", name, "", "spec: {"+spec+"}")
}

func daemon(name, spec, status string) string {
	text := doc("apps/v1", "DaemonSet", name, "", "spec: {template: {spec: {containers: [{name: app, image: "+name+"}], "+spec+"}}}, "+
		"status: {observedGeneration: 1, desiredNumberScheduled: 1, currentNumberScheduled: 1, updatedNumberScheduled: 1, numberReady: "+map[bool]string{true: "1", false: "0"}[status == ""]+"}")
	if status == "" {
		return text
	}
	return text + doc("v1", "Pod", name, ownedBy("apps/v1", "DaemonSet", name), "spec: {nodeName: n1, containers: [{name: app, image: "+name+"}]}, status: {"+status+"}")
}

func hostPath(path string) string { return "volumes: [{name: v, hostPath: {path: " + path + "}}]" }

const (
	callsDB  = "env: [{name: DB_URL, value: 'http://db'}]"
	cart     = " Deployment shop/cart"
	refusal  = "FATAL dial tcp 10.96.0.2:80: connect: connection refused"
	timeout  = "ERROR dial tcp 10.96.0.2:80: i/o timeout"
	noHost   = "FATAL dial tcp: lookup %s on 10.96.0.10:53: no such host"
	onlyCart = "podSelector: {matchLabels: {app: cart}}, policyTypes: [Egress], "
)

var (
	crashes   = program{name: "cart", container: callsDB, status: crashing(1)}.String()
	runs      = program{name: "cart", container: callsDB, status: serving}.String()
	healthyDB = program{name: "db", status: serving}.String()
	deadDB    = program{name: "db", status: crashing(137)}.String()
	sealed    = policy("sealed", "podSelector: {matchLabels: {app: db}}")
	toCart    = doc("networking.k8s.io/v1", "Ingress", "www", "", "spec: {defaultBackend: {service: {name: cart, port: {number: 80}}}}")
)

func clusterOf(t *testing.T, documents, log string) *fixture.Cluster {
	cluster := fixture.New(t, model.Settings{}, n1+documents)
	cluster.Logs = map[string]string{"cart": log}
	return cluster
}

func TestFailuresAreFollowed(t *testing.T) {
	stuck := program{name: "cart", status: creating}.String()
	sandbox := warn("Pod", "cart", "FailedCreatePodSandBox", "1m", "failed to setup network for sandbox: cni plugin not initialized")
	pending := strings.Replace(program{name: "cart", container: "resources: {requests: {acme.com/fpga: 1}}", status: refused("1 Insufficient acme.com/fpga.")}.String(), "nodeName: n1, ", "", 1)
	hook := func(name string) string {
		return "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: " + name + "}, " +
			"webhooks: [{name: a.b.c, failurePolicy: Ignore, rules: [{operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: [pods]}]}]}\n---\n"
	}
	mirrored := program{name: "cart", only: "name: app, image: mirror/web", status: waiting("ErrImagePull", "not found")}.String()
	settings := doc("v1", "ConfigMap", "settings", "", "data: {DB_HOST: db, DB_PORT: '80', other: web}") + doc("v1", "ConfigMap", "later", "", "data: {DB_HOST: elsewhere}")
	configured := func(container string) string {
		return program{name: "cart", container: container, status: crashing(1)}.String() + settings + deadDB
	}
	added := strings.Replace(crashes, "template: {metadata: {labels: {app: cart}}, spec: {containers: [{name: app", "template: {metadata: {labels: {app: cart}}, spec: {containers: [{name: main", 2)
	stores := program{name: "cart", container: "volumeMounts: [{name: v, mountPath: /data}]", spec: "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]", status: crashing(1)}.String() +
		doc("v1", "PersistentVolumeClaim", "data", "", "status: {phase: Bound}")
	const whole, noServers = "envFrom: [{configMapRef: {name: settings}}", "FATAL no reachable servers"
	for name, c := range map[string]struct{ cluster, log, want string }{
		"by a whole ConfigMap":            {configured(whole + "]"), noServers, "likely ContainerCrashing Deployment shop/db"},
		"by a key of a ConfigMap":         {configured("env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: DB_HOST}}}]"), noServers, "likely ContainerCrashing Deployment shop/db"},
		"not by another key":              {configured("env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: other}}}]"), noServers, "likely ContainerCrashing" + cart},
		"not by a key that is set again":  {configured(whole + "], env: [{name: DB_HOST, value: db.example.com}]"), noServers, "likely ContainerCrashing" + cart},
		"not by a key that a later has":   {configured(whole + ", {configMapRef: {name: later}}]"), noServers, "likely ContainerCrashing" + cart},
		"by a key that a prefix keeps":    {configured(whole + ", {prefix: OLD_, configMapRef: {name: later}}]"), noServers, "likely ContainerCrashing Deployment shop/db"},
		"by an answer of 503":             {crashes + deadDB, "FATAL PUT http://db/login: Code: 503", "certain ContainerCrashing Deployment shop/db"},
		"not by its own answer of 503":    {crashes + deadDB, `FATAL "GET /ready HTTP/1.1" 503 Service Unavailable`, "certain ContainerCrashing" + cart},
		"not by a 503 of one that serves": {crashes + healthyDB, "FATAL PUT http://db/login: Code: 503", "likely ContainerCrashing" + cart},
		"past a Service that publishes all": {
			crashes + strings.Replace(deadDB, "spec: {clusterIP", "spec: {publishNotReadyAddresses: true, clusterIP", 1), refusal, "certain ContainerCrashing Deployment shop/db",
		},
		"from an added container to a policy": {added + hook("one") + healthyDB + sealed, timeout, "certain TrafficBlocked NetworkPolicy shop/sealed"},
		"from one to its webhook":             {added + hook("one") + healthyDB, timeout, "likely AlteredAtAdmission MutatingWebhookConfiguration one"},
		"to a claim with no room":             {stores, "FATAL open /data/wal/7: no space left on device", "likely VolumeFull PersistentVolumeClaim shop/data"},
		"not for a file beside it":            {stores, "FATAL open /database/7: no space left on device", "certain ContainerCrashing" + cart},
		"to a dead callee":                    {crashes + deadDB, refusal, "certain ContainerCrashing Deployment shop/db"},
		"by a variable alone":                 {crashes + deadDB, "FATAL no reachable servers", "likely ContainerCrashing Deployment shop/db"},
		"not by a line that is not fatal":     {crashes + deadDB, timeout + "\nFATAL index out of range", "likely ContainerCrashing" + cart},
		"not to a callee that broke later": {
			strings.ReplaceAll(strings.ReplaceAll(crashes, "@-1h", "@-50h"), "@-2h", "@-51h") + deadDB, refusal, "likely ContainerCrashing" + cart,
		},
		"by the tries before it gives up": {crashes + deadDB, timeout + "\nFATAL giving up", "likely ContainerCrashing Deployment shop/db"},
		"not in a circle":                 {crashes + program{name: "db", container: "env: [{name: URL, value: 'http://cart'}]", status: crashing(1)}.String(), refusal, "certain ContainerCrashing Deployment shop/db"},
		"not past a wrong password":       {crashes + healthyDB, "FATAL failed to connect to db:80: wrong password", "likely ContainerCrashing" + cart},
		"to a workload at zero":           {crashes + program{name: "db"}.String(), refusal, "certain ScaledToZero Deployment shop/db"},
		"to nothing that explains it":     {crashes + healthyDB, refusal, "likely DependencyUnreachable" + cart},
		"to the Node's proxy":             {crashes + healthyDB + daemon("kube-proxy", "", crashing(1)), refusal, "likely ControllerDown DaemonSet shop/kube-proxy"},
		"to an absent Service":            {crashes, fmt.Sprintf(noHost, "db"), "certain PrerequisiteMissing Service shop/db"},
		"to the Node's resolver":          {program{name: "cart", spec: "hostNetwork: true", status: crashing(1)}.String() + healthyDB, fmt.Sprintf(noHost, "db"), "certain NameNotResolved" + cart},
		"to the Pod's port":               {crashes + healthyDB, "FATAL dial tcp 10.96.0.2:8080: i/o timeout", "certain PortMismatch" + cart},
		"to a policy":                     {runs + healthyDB + sealed, timeout, "certain TrafficBlocked NetworkPolicy shop/sealed"},
		"to a policy that forgets DNS": {
			crashes + healthyDB + policy("out", onlyCart+"egress: [{ports: [{port: 8080}]}]"), "FATAL lookup db: i/o timeout", "certain TrafficBlocked NetworkPolicy shop/out",
		},
		"not to a policy with no error":        {runs + healthyDB + sealed, "all is well", ""},
		"not to a policy that is not enforced": {runs + healthyDB + sealed + daemon("flannel", hostPath("/etc/cni/net.d"), ""), timeout, ""},
		"not by an old error":                  {runs + healthyDB + sealed, "2030-01-01T10:00:00Z " + timeout, ""},
		"to an account":                        {crashes, `FATAL pods is forbidden: User "system:serviceaccount:shop:default" cannot list resource "pods" in API group "" in the namespace "shop"`, "certain AccountForbidden ServiceAccount shop/default"},
		"to the network plugin":                {stuck + sandbox + daemon("cni", hostPath("/opt/cni/bin"), crashing(1)), "", "certain ControllerDown DaemonSet shop/cni"},
		"to a plugin that avoids the Node":     {stuck + sandbox + daemon("cni", "nodeSelector: {zone: b}, "+hostPath("/opt/cni/bin"), ""), "", "certain ControllerDown DaemonSet shop/cni"},
		"not to a plugin that is well":         {stuck + sandbox + daemon("cni", hostPath("/opt/cni/bin"), ""), "", "certain SandboxFailing Node n1"},
		"to a driver": {
			stuck + warn("Pod", "cart", "FailedMount", "1m", "driver name disks.acme.com not found in the list of registered CSI drivers") + daemon("csi", hostPath("/var/lib/kubelet/plugins/disks.acme.com"), crashing(1)),
			"", "certain ControllerDown DaemonSet shop/csi",
		},
		"to a device plugin":          {pending + daemon("acme-devices", hostPath("/var/lib/kubelet/device-plugins"), crashing(1)), "", "certain ControllerDown DaemonSet shop/acme-devices"},
		"not to another vendor's":     {pending + daemon("other", hostPath("/var/lib/kubelet/device-plugins"), crashing(1)), "", "certain Unschedulable" + cart},
		"to an autoscaler that fails": {pending + warn("Pod", "cart", "FailedScaleUp", "1m", "Node scale up failed: quota"), "", "certain AutoscalerFailing" + cart},
		"to the one webhook":          {mirrored + hook("one"), "", "certain AlteredAtAdmission MutatingWebhookConfiguration one"},
		"to one of two webhooks":      {mirrored + hook("one") + hook("two"), "", "likely AlteredAtAdmission MutatingWebhookConfiguration one"},
		"to no webhook":               {mirrored, "", "likely ImagePullFailing" + cart},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			if item := fixture.Item(clusterOf(t, c.cluster, c.log).Ask(answer.Question{Problems: true, OlderThan: time.Minute}).Problems, "Deployment shop/cart"); item != nil {
				for _, cause := range item.Causes {
					got = append(got, fmt.Sprint(cause.Confidence, " ", cause.Code, " ", cause.Object))
				}
			}
			if strings.Join(got, "; ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

var cartKey = object.Key{Kind: fields.Deployment, Namespace: "shop", Name: "cart"}

func TestReach(t *testing.T) {
	foreign := func(selected string) string {
		return doc("cilium.io/v2", "CiliumNetworkPolicy", "other", "", "spec: {endpointSelector: {matchLabels: {'k8s:app': "+selected+"}}}")
	}
	for name, c := range map[string]struct {
		cluster, host string
		want          answer.Reachability
	}{
		"nothing in the way":        {runs + healthyDB, "db", answer.Open},
		"the caller's own trouble":  {crashes + healthyDB, "db.shop", answer.Open},
		"outside":                   {runs, "example.com", answer.Open},
		"no endpoints":              {runs + deadDB, "db", answer.Blocked},
		"a policy":                  {runs + healthyDB + sealed, "10.96.0.2", answer.Blocked},
		"a name in an address rule": {runs + policy("out", onlyCart+"egress: [{ports: [{port: 53, protocol: UDP}]}, {to: [{ipBlock: {cidr: 192.0.2.0/24}}]}]"), "example.com", answer.MayBeReached},
		"from the host's network":   {program{name: "cart", spec: "hostNetwork: true", status: serving}.String() + healthyDB + sealed, "10.96.0.2", answer.MayBeReached},
		"another plugin's policy":   {runs + healthyDB + foreign("db"), "db", answer.MayBeReached},
		"one about other Pods":      {runs + healthyDB + foreign("mail"), "db", answer.Open},
		"started on demand":         {runs + program{name: "db"}.String() + doc("keda.sh/v1alpha1", "ScaledObject", "db", "", "spec: {scaleTargetRef: {name: db}}"), "db", answer.Open},
	} {
		if got := clusterOf(t, c.cluster, "").Ask(answer.Question{Reach: &answer.Reach{From: cartKey, Host: c.host, Port: 80}}).Reach; got.Verdict != c.want || (len(got.Causes) > 0) != (c.want == answer.Blocked) {
			t.Errorf("%s: got %s with %d causes, want %s: %v", name, got.Verdict, len(got.Causes), c.want, got.Path)
		}
	}
}

func TestTheFixAdmitsOneCallAndNoOther(t *testing.T) {
	cluster := clusterOf(t, runs+healthyDB+program{name: "mailer", status: serving}.String()+policy("deny", "podSelector: {}, policyTypes: [Ingress, Egress]"), "")
	reach := func(from, to string) *answer.Item {
		key := cartKey
		key.Name = from
		return cluster.Ask(answer.Question{Reach: &answer.Reach{From: key, Host: to, Port: 80}}).Reach
	}
	for _, cause := range reach("cart", "db").Causes {
		for _, step := range cause.Next {
			cluster.Put("", string(step.Action.Manifests[0]))
		}
	}
	if got := fmt.Sprint(reach("cart", "db").Verdict, " ", reach("mailer", "db").Verdict, " ", reach("cart", "mailer").Verdict); got != "open blocked blocked" {
		t.Errorf("after the fix, the call and two others are %s", got)
	}
}

func TestPathAndLeads(t *testing.T) {
	ask := func(cluster, log string) answer.Item {
		return clusterOf(t, toCart+cluster, log).Ask(answer.Question{Logs: true, Focus: []object.Key{{Kind: fields.Ingress, Namespace: "shop", Name: "www"}}}).Focus[0].Item
	}
	states := func(item answer.Item) (all []answer.HopState) {
		for _, hop := range item.Path {
			all = append(all, hop.State)
		}
		return all
	}
	if item := ask(runs+healthyDB, ""); fmt.Sprint(states(item), len(item.Causes), len(item.NotChecked) > 0) != "[unknown ok ok] 0 true" {
		t.Errorf("all is well, and it says %+v", item)
	}
	if item := ask(runs+healthyDB+sealed, ""); fmt.Sprint(states(item), len(item.Causes)) != "[unknown ok broken] 0" || !strings.Contains(fmt.Sprint(item.Leads), "DB_URL") {
		t.Errorf("with no error, it says %+v", item)
	}
	if item := ask(runs+healthyDB+strings.Replace(sealed, "@-2h", "@-9m", 1), timeout); len(item.Causes) != 1 || item.Causes[0].Suspect == nil || item.Causes[0].Suspect.Object.Name != "sealed" {
		t.Errorf("with an error, it says %+v", item)
	}
	gone := program{name: "cart", container: "envFrom: [{configMapRef: {name: settings}}]", status: serving}.String() + doc("v1", "ConfigMap", "other", "", "")
	if item := ask(gone, ""); !strings.Contains(fmt.Sprint(item.Leads), "ConfigMap shop/settings, which does not exist") {
		t.Errorf("with a ConfigMap gone, the leads are %v", item.Leads)
	}
}

func TestPreflightTellsOfCalls(t *testing.T) {
	admits := policy("admits", "podSelector: {matchLabels: {app: db}}, ingress: [{}]")
	for key, want := range map[object.Key]string{
		{Kind: fields.NetworkPolicy, Namespace: "shop", Name: "admits"}: "TrafficBlocked NetworkPolicy shop/sealed",
		{Kind: fields.NetworkPolicy, Namespace: "shop", Name: "sealed"}: "",
		{Kind: object.Service, Namespace: "shop", Name: "db"}:           "PrerequisiteMissing Service shop/db",
		{Kind: fields.Deployment, Namespace: "shop", Name: "db"}:        "NoEndpoints Service shop/db",
	} {
		// The caller is in another namespace than all that is deleted.
		caller := strings.ReplaceAll(strings.ReplaceAll(runs+toCart, "namespace: shop", "namespace: front"), "http://db", "http://db.shop")
		items := clusterOf(t, caller+healthyDB+sealed+admits, "").Ask(answer.Question{Preflight: key}).Preflight
		for _, name := range []string{"Deployment front/cart", "Ingress front/www"} {
			if got := strings.Join(fixture.Causes(items, name), "; "); got != want {
				t.Errorf("without %s, %s has %q, want %q", key, name, got, want)
			}
		}
	}
}

func TestAReadyCallerWithItsAddressInAConfigMap(t *testing.T) {
	caller := program{name: "cart", container: "envFrom: [{configMapRef: {name: settings}}]", status: serving}.String() + doc("v1", "ConfigMap", "settings", "", "data: {DB_URL: 'http://db'}")
	item := clusterOf(t, caller+healthyDB+sealed, "").Ask(answer.Question{Logs: true, Focus: []object.Key{cartKey}}).Focus[0].Item
	if !strings.Contains(fmt.Sprint(item.Leads), "DB_URL from ConfigMap settings") {
		t.Errorf("the leads are %v", item.Leads)
	}
	items := clusterOf(t, caller+healthyDB, "").Ask(answer.Question{Preflight: object.Key{Kind: object.Service, Namespace: "shop", Name: "db"}}).Preflight
	if got := fmt.Sprint(fixture.Causes(items, "Deployment shop/cart")); got != "[PrerequisiteMissing Service shop/db]" {
		t.Errorf("without the Service, it has %s", got)
	}
}
