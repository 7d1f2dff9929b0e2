// Package world makes small clusters from a seed, and stands in for their kubelets, so that what a preflight foretells
// can be compared with what happens.
package world

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Kind is a sort of request.
type Kind int

// The kinds.
const (
	Drain Kind = iota
	Delete
	Uninstall
)

// World is a few Nodes, one namespace, and a request.
type World struct {
	Kind      Kind
	Namespace string
	// Base holds the Nodes and volumes, and Content what is in the namespace. Each is YAML documents.
	Base, Content []string
	// Owned are ConfigMaps to be made once their owners have a UID.
	Owned []Owned
	// Target is "kind/name", and Cascade the policy of a delete.
	Target, Cascade string

	random *rand.Rand
	nodes  int
}

// Owned is a ConfigMap with other ConfigMaps as its owners.
type Owned struct {
	Name               string
	Owners, Finalizers []string
}

func (w *World) sometimes(percent int, text string) string {
	if w.random.IntN(100) < percent {
		return text
	}
	return ""
}

func pick[T any](w *World, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *World) node(i int) string { return fmt.Sprintf("%s-n%d", w.Namespace, i) }

// New returns the same world for the same seed.
func New(seed int) *World {
	w := &World{Namespace: fmt.Sprint("seed-", seed), Kind: []Kind{Drain, Delete, Drain, Uninstall, Drain, Delete}[seed%6], random: rand.New(rand.NewPCG(uint64(seed), 1))}
	w.nodes = 2 + w.random.IntN(3)
	for i := range w.nodes {
		w.Base = append(w.Base, fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {team: %s, kubernetes.io/hostname: %[1]s, zone: z%[3]d, disk: %s}},
			spec: {taints: [%s]}, status: {capacity: {cpu: %[6]q, memory: 16Gi, pods: "20"}, allocatable: {cpu: %[6]q, memory: 16Gi, pods: "20"}, conditions: [{type: Ready, status: "True"}]}}`,
			w.node(i), w.Namespace, i%2, pick(w, "fast", "slow"), w.sometimes(20*min(i, 1), "{key: reserved, effect: NoSchedule}"), pick(w, "2", "4", "4")))
	}
	targets := []string{"namespace/" + w.Namespace}
	for i := range 2 + w.random.IntN(3) {
		targets = append(targets, w.workload(fmt.Sprint("app", i))...)
	}
	for i := range 4 {
		owned := Owned{Name: fmt.Sprint("part", i), Finalizers: strings.Fields(w.sometimes(20, "orphan ") + w.sometimes(10, "example.com/hold"))}
		for owner := range i {
			owned.Owners = append(owned.Owners, strings.Fields(w.sometimes(50, fmt.Sprint("part", owner)))...)
		}
		if w.Kind == Delete {
			w.Owned, targets = append(w.Owned, owned), append(targets, "configmap/"+owned.Name)
		}
	}
	if w.Target, w.Cascade = pick(w, targets...), pick(w, "background", "foreground"); w.Kind == Drain {
		w.Target = "node/" + w.node(0)
	}
	return w
}

func (w *World) add(apiVersion, kind, name, body string) {
	var keep string
	if w.Kind == Uninstall {
		keep = w.sometimes(15, ", annotations: {helm.sh/resource-policy: keep}")
	}
	w.Content = append(w.Content, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, labels: {app: %[3]s}%s}, %s}", apiVersion, kind, name, keep, body))
}

// placement returns the fields of a Pod's spec that the scheduler reads.
func (w *World) placement(name string) string {
	term := func(app string) string {
		return fmt.Sprintf("{requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s, labelSelector: {matchLabels: {app: %s}}}]}", pick(w, "kubernetes.io/hostname", "zone"), app)
	}
	return "nodeSelector: {team: " + w.Namespace + w.sometimes(15, ", disk: fast") + "}, " + w.sometimes(30, "tolerations: [{key: reserved, operator: Exists}], ") +
		w.sometimes(30, "affinity: {"+pick(w, "podAntiAffinity: "+term(name), "podAntiAffinity: "+term("app0"), "podAffinity: "+term("app0"))+"}, ") +
		w.sometimes(15, fmt.Sprintf("topologySpreadConstraints: [{maxSkew: 1, topologyKey: %s, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: %s}}}], ", pick(w, "kubernetes.io/hostname", "zone"), name)) +
		w.sometimes(3, "nodeName: "+w.node(0)+", ")
}

// workload adds one, with what it uses, and returns what a delete may name.
func (w *World) workload(name string) (targets []string) {
	kind, replicas, volumes := pick(w, "Deployment", "Deployment", "Deployment", "Deployment", "StatefulSet", "StatefulSet", "Job", "Pod"), 1+w.random.IntN(3), w.sometimes(15, "{name: scratch, emptyDir: {}}, ")
	if w.sometimes(40, "secret") != "" {
		w.add("v1", "Secret", name, "data: {}")
		volumes, targets = volumes+fmt.Sprintf("{name: secret, secret: {secretName: %s, optional: %t}}, ", name, w.random.IntN(4) == 0), append(targets, "secret/"+name)
	}
	if volume := w.Namespace + "-" + name; w.sometimes(20, "claim") != "" {
		w.Base = append(w.Base, fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s, labels: {team: %s}}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany],
			persistentVolumeReclaimPolicy: %s, local: {path: /nonexistent}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [%s]}]}}}}`, volume, w.Namespace, pick(w, "Retain", "Delete"),
			pick(w, "{key: zone, operator: In, values: [z0]}", "{key: kubernetes.io/hostname, operator: In, values: ["+w.node(w.random.IntN(2))+"]}")))
		w.add("v1", "PersistentVolumeClaim", name, fmt.Sprintf(`spec: {volumeName: %s, storageClassName: "", accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}`, volume))
		volumes, targets = volumes+"{name: data, persistentVolumeClaim: {claimName: "+name+"}}", append(targets, "persistentvolumeclaim/"+name)
	}
	spec := fmt.Sprintf("%s terminationGracePeriodSeconds: 1, volumes: [%s], containers: [{name: app, image: example.invalid/app, %s resources: {requests: {cpu: %s}}}]",
		w.placement(name), volumes, w.sometimes(10, "ports: [{containerPort: 80, hostPort: 8080}],"), pick(w, "100m", "250m", "500m", "1"))
	template := "template: {metadata: {labels: {app: " + name + "}}, spec: {" + spec
	switch kind {
	case "Pod":
		w.add("v1", kind, name, "spec: {"+spec+"}")
	case "Job":
		w.add("batch/v1", kind, name, fmt.Sprintf("spec: {backoffLimit: %d, %s, restartPolicy: Never}}}", pick(w, 0, 2), template))
	default:
		w.add("apps/v1", kind, name, fmt.Sprintf("spec: {replicas: %d, selector: {matchLabels: {app: %s}}, %s}}}", replicas, name, template))
		if w.sometimes(30, "budget") != "" {
			w.add("policy/v1", "PodDisruptionBudget", name, fmt.Sprintf("spec: {%s, selector: {matchLabels: {app: %s}}}", pick(w, "minAvailable: 1", "maxUnavailable: 1"), name))
		}
		if w.sometimes(30, "service") != "" {
			w.add("v1", "Service", name, "spec: {ports: [{port: 80}], selector: {app: "+name+"}}")
		}
	}
	return append(targets, strings.ToLower(kind)+"/"+name)
}
