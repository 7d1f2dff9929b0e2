package model_test

import (
	"strings"
	"testing"
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

func TestReadyNeedsEvidence(t *testing.T) {
	crd := func(version string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.example.com}, spec: {versions: [{name: v1, subresources: {status: {}}, ` + version + `}]}}`
	}
	queue := func(name, rest string) string {
		return `{apiVersion: example.com/v1, kind: Queue, metadata: {name: ` + name + `, namespace: shop, creationTimestamp: '@-5s'}, ` + rest + `}`
	}
	const (
		service = `{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {selector: {app: web}, ports: [{port: 80}]}}`
		ingress = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: it, namespace: shop}, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}`
		pod     = `{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop, labels: {app: web}, creationTimestamp: '@-5s'}, spec: {nodeName: n1}, status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}`
	)
	unready := strings.Replace(pod, "'True'", "'False'", 1)
	crashing := strings.Replace(unready, "phase: Running", "phase: Running, containerStatuses: [{name: app, state: {waiting: {reason: CrashLoopBackOff}}}]", 1)
	it, route, shop := object.Key{Kind: object.Kind{Group: "example.com", Name: "Queue"}, Namespace: "shop", Name: "it"}, object.Key{Kind: fields.Ingress, Namespace: "shop", Name: "it"}, object.Key{Kind: object.Namespace, Name: "shop"}
	for name, test := range map[string]struct {
		key     object.Key
		objects []string
		health  answer.HealthState
		lacks   string
	}{
		"the subresource alone":  {it, []string{crd(""), queue("it", "")}, answer.HealthUnknown, ""},
		"a printer column":       {it, []string{crd("additionalPrinterColumns: [{name: Ready, jsonPath: .status.ready}]"), queue("it", "")}, answer.Progressing, "has not reported"},
		"a defaulted condition":  {it, []string{crd("schema: {openAPIV3Schema: {properties: {status: {default: {conditions: []}}}}}"), queue("it", "")}, answer.Progressing, "has not reported"},
		"its other objects":      {it, []string{crd(""), queue("it", ""), queue("other", "status: {phase: Ready}")}, answer.Progressing, "has not reported"},
		"an unknown phase":       {it, []string{queue("it", "status: {phase: Marinating}")}, answer.HealthUnknown, "Marinating"},
		"a known phase":          {it, []string{queue("it", "status: {phase: Ready}")}, answer.Healthy, ""},
		"no ready backend":       {route, []string{ingress, service, unready}, answer.Progressing, "no ready endpoint"},
		"a ready backend":        {route, []string{ingress, service, pod}, answer.Healthy, ""},
		"a broken namespace":     {shop, []string{crashing}, answer.Failing, "crashes"},
		"a namespace that waits": {shop, []string{pod, queue("it", "status: {phase: Creating}")}, answer.Progressing, "Queue shop/it"},
		"a namespace that works": {shop, []string{ingress, service, pod}, answer.Healthy, ""},
	} {
		t.Run(name, func(t *testing.T) {
			focus := fixture.New(t, model.Settings{}, test.objects...).Ask(answer.Question{Focus: []object.Key{test.key}, OlderThan: time.Minute}).Focus[0]
			if focus.Item.Health != test.health || !strings.Contains(focus.Lacks, test.lacks) || (focus.Lacks == "") != (test.lacks == "") {
				t.Errorf("it is %s and lacks %q, want %s and %q", focus.Item.Health, focus.Lacks, test.health, test.lacks)
			}
		})
	}
}

func TestAgeCountsFromTheFirstSign(t *testing.T) {
	const warning = `{apiVersion: v1, kind: Event, metadata: {name: e, namespace: shop}, type: Warning, reason: PathMissing, message: no such path, count: 9,
		firstTimestamp: '@-8m', lastTimestamp: '@-5s', involvedObject: {apiVersion: example.com/v1, kind: Sync, namespace: shop, name: app}}`
	sync := func(conditions string) string {
		return `{apiVersion: example.com/v1, kind: Sync, metadata: {name: app, namespace: shop, creationTimestamp: '@-1h'}, status: {conditions: [` + conditions + `]}}`
	}
	failed := sync(`{type: Ready, status: 'False', reason: PathMissing, message: no such path, lastTransitionTime: '@-5s'}`)
	retrying := sync(`{type: Ready, status: Unknown, reason: Progressing, lastTransitionTime: '@-1s'}, {type: Reconciling, status: 'True', reason: ProgressingWithRetry}`)
	for name, test := range map[string]struct {
		objects          []string
		listed, tooYoung int
	}{"new": {[]string{failed}, 0, 1}, "renewed": {[]string{failed, warning}, 1, 0}, "during a retry": {[]string{retrying, warning}, 1, 0}} {
		d := fixture.New(t, model.Settings{}, test.objects...).Ask(answer.Question{Problems: true, OlderThan: time.Minute})
		if len(d.Problems) != test.listed || d.TooYoung != test.tooYoung {
			t.Errorf("%s: %d are listed and %d too young, want %d and %d", name, len(d.Problems), d.TooYoung, test.listed, test.tooYoung)
		}
	}
}
