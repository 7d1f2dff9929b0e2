package model_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// This file holds the shapes of an outage and of a large drain. Each is measured at N and at 10 N.

const (
	longAgo      = `"2030-01-01T11:00:00Z"`
	readyStatus  = `"phase":"Running","conditions":[{"type":"Ready","status":"True"}]`
	brokenStatus = `"phase":"Running","conditions":[{"type":"Ready","status":"False","lastTransitionTime":` + longAgo + `}],"containerStatuses":[{"name":"app","restartCount":9,` +
		`"state":{"waiting":{"reason":"CrashLoopBackOff"}},"lastState":{"terminated":{"exitCode":1,"finishedAt":` + longAgo + `}}}]`
	pendingStatus = `"phase":"Pending","conditions":[{"type":"PodScheduled","status":"False","message":"0/500 nodes are available: Insufficient cpu.","lastTransitionTime":` + longAgo + `}]`
)

// deployed is a Deployment with its ReplicaSet and Pods. Status and place are those of the Pod with that number.
type deployed struct {
	namespace, name, env string
	// milliCPU is what a Pod requests beyond one core.
	pods, milliCPU int
	status         string
	place          func(int) string
}

func (g *generator) labelled(apiVersion, kind, namespace, name, label, owner, body string) {
	o := g.decode(apiVersion, kind, namespace, name, owner+`,"creationTimestamp":`+longAgo, body)
	o.Labels = object.Pairs{{"app", label}, {"pool", label}}
	g.Apply(object.Change{At: g.Now, Put: o, Listed: true})
}

func (g *generator) app(a deployed) {
	owner := func(kind string) string {
		return fmt.Sprintf(`,"ownerReferences":[{"apiVersion":"apps/v1","kind":%q,"name":%q,"uid":"%[1]s-%[3]s-%[2]s","controller":true}]`, kind, a.name, a.namespace)
	}
	containers, ready := `"containers":[{"name":"app","env":[`+a.env+`],"ports":[{"containerPort":80}],"resources":{"requests":{"cpu":"`+fmt.Sprint(1000+a.milliCPU)+`m"}}}]`, 0
	if a.status == readyStatus {
		ready = a.pods
	}
	body := fmt.Sprintf(`,"spec":{"replicas":%d,"selector":{"matchLabels":{"app":%q}},"template":{"metadata":{"labels":{"app":%[2]q}},"spec":{%s}}},`+
		`"status":{"replicas":%[1]d,"updatedReplicas":%[1]d,"readyReplicas":%[4]d}`, a.pods, a.name, containers, ready)
	g.labelled("apps/v1", "Deployment", a.namespace, a.name, a.name, "", body)
	g.labelled("apps/v1", "ReplicaSet", a.namespace, a.name, a.name, owner("Deployment"), body)
	for i := range a.pods {
		node := "node-0"
		if a.place != nil {
			node = a.place(i)
		}
		g.labelled("v1", "Pod", a.namespace, fmt.Sprint(a.name, "-", i), a.name, owner("ReplicaSet"), fmt.Sprintf(`,"spec":{"nodeName":%q,%s},"status":{%s}`, node, containers, a.status))
	}
}

func (g *generator) service(name string) {
	g.labelled("v1", "Service", "shop", name, name, "", `,"spec":{"selector":{"app":"`+name+`"},"ports":[{"port":80}]}`)
}

// nodes makes n of them, each with 20 Pods and room for so many more. The first fifth are the pool "old".
func (g *generator) nodes(n, room int) {
	g.put("v1", "Namespace", "", "shop", "", "")
	for i := range n {
		g.labelled("v1", "Node", "", fmt.Sprint("node-", i), map[bool]string{true: "old", false: "new"}[i < n/5], "",
			fmt.Sprintf(`,"status":{"allocatable":{"cpu":"%d","pods":"110"},"conditions":[{"type":"Ready","status":"True"}]}`, 20+room))
		g.app(deployed{namespace: "shop", name: fmt.Sprint("filler-", i), pods: 20, status: readyStatus, place: func(pod int) string { return fmt.Sprint("node-", (i+pod)%n) }})
	}
}

func calling(host string) string { return `{"name":"DB_ADDRESS","value":"` + host + `:80"}` }

// policies makes n workloads in one namespace that each call the next, and two policies for every five.
func (g *generator) policies(n int) {
	g.nodes(1, 0)
	for i := range n {
		name, next := fmt.Sprint("app-", i), fmt.Sprint("app-", (i+1)%n)
		g.app(deployed{namespace: "shop", name: name, env: calling(next), pods: 1, status: readyStatus})
		if g.service(name); i%5 < 2 {
			g.put("networking.k8s.io/v1", "NetworkPolicy", "shop", name, "",
				`,"spec":{"podSelector":{"matchLabels":{"app":"`+next+`"}},"ingress":[{"from":[{"podSelector":{"matchLabels":{"app":"`+name+`"}}}]}]}`)
		}
	}
}

var listProblems = answer.Question{Problems: true, OlderThan: time.Minute, Brief: true}

func problemsAtLeast(share float64) func(*answer.Diagnosis, int) bool {
	return func(d *answer.Diagnosis, n int) bool { return len(d.Problems) >= int(share*float64(n)) }
}

var outages = []struct {
	name     string
	n        int
	build    func(g *generator, n int)
	question answer.Question
	right    func(d *answer.Diagnosis, n int) bool
}{
	{"Pending Pods on full Nodes", 500, func(g *generator, n int) {
		g.nodes(n/10, 0)
		for i := range n / 10 {
			g.app(deployed{namespace: "shop", name: fmt.Sprint("new-", i), pods: 10, status: pendingStatus, place: func(int) string { return "" }})
		}
	}, listProblems, problemsAtLeast(0.1)},
	{"Pending Pods of workloads that all differ", 500, func(g *generator, n int) {
		g.nodes(n/10, 0)
		for i := range n / 10 {
			g.app(deployed{namespace: "shop", name: fmt.Sprint("new-", i), pods: 10, milliCPU: i, status: pendingStatus, place: func(int) string { return "" }})
		}
	}, listProblems, problemsAtLeast(0.1)},
	{"Services that select nothing", 100, func(g *generator, n int) {
		g.nodes(n/10, 0)
		for i := range n {
			g.service(fmt.Sprint("lost-", i))
		}
	}, listProblems, problemsAtLeast(1)},
	{"callers of one dead database", 200, func(g *generator, n int) {
		g.nodes(1, 0)
		g.app(deployed{namespace: "shop", name: "db", pods: 1, status: brokenStatus})
		g.service("db")
		for i := range n {
			g.app(deployed{namespace: "shop", name: fmt.Sprint("caller-", i), env: calling("db"), pods: 1, status: brokenStatus})
			g.Logs[fmt.Sprint("caller-", i, "-0")] = "FATAL dial tcp db:80: connect: connection refused"
		}
	}, listProblems, problemsAtLeast(1)},
	{"routes to one workload at zero", 200, func(g *generator, n int) {
		g.nodes(n/10, 0)
		g.app(deployed{namespace: "shop", name: "web", status: readyStatus})
		g.service("web")
		for i := range n {
			g.put("networking.k8s.io/v1", "Ingress", "shop", fmt.Sprint("www-", i), "", `,"spec":{"defaultBackend":{"service":{"name":"web","port":{"number":80}}}}`)
		}
	}, listProblems, problemsAtLeast(1)},
	{"problems among policies", 500, (*generator).policies, listProblems, func(d *answer.Diagnosis, _ int) bool { return len(d.Problems) == 1 }},
	{
		"reach among policies", 500, (*generator).policies,
		answer.Question{Reach: &answer.Reach{From: object.Key{Kind: object.Kind{Group: "apps", Name: "Deployment"}, Namespace: "shop", Name: "app-7"}, Host: "app-1", Port: 80}},
		func(d *answer.Diagnosis, _ int) bool { return d.Reach.Verdict == answer.Blocked },
	},
	{
		"a drain with no room", 50, func(g *generator, n int) { g.nodes(n, 0) },
		answer.Question{Preflight: object.Key{Kind: object.Node, Name: "node-0"}, Drain: true}, func(d *answer.Diagnosis, _ int) bool { return len(d.Preflight) > 0 },
	},
	{
		"a drain of a fifth of the Nodes", 50, func(g *generator, n int) { g.nodes(n, 2) },
		answer.Question{Pool: labels.SelectorFromSet(labels.Set{"pool": "old"}), Drain: true}, func(d *answer.Diagnosis, n int) bool { return len(d.Impact.Nodes) == n/5 },
	},
}

func BenchmarkOutage(b *testing.B) {
	for _, outage := range outages {
		for _, n := range []int{outage.n, 10 * outage.n} {
			b.Run(fmt.Sprintf("%s/%d", outage.name, n), func(b *testing.B) {
				g := newGenerator(b)
				g.Logs = map[string]string{}
				if outage.build(g, n); !outage.right(g.Ask(outage.question), n) {
					b.Fatal("the answer is not the one that is meant to be measured")
				}
				for b.Loop() {
					g.Diagnose(outage.question, g.Now)
				}
			})
		}
	}
}
