package medik8s_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

const (
	// due is the moment between a match and the controller's pass.
	due = "withheld Unknown"
	// underWay is a lone template's remediation that began at 201.
	underWay = "remediating, times out 2001"
)

func TestTimelines(t *testing.T) {
	for name, play := range map[string]func(*pool){
		"recovery before the deadline": func(p *pool) {
			p.ready("n0", "Unknown", 0)
			p.at(149).expect("n0", "soonMatching, matches 200")
			p.expect("n1", "")
			p.ready("n0", "True", 150)
			p.at(150).expect("n0", "")
		},
		"a match is strictly after the deadline": func(p *pool) {
			p.ready("n0", "Unknown", 0)
			p.at(200).expect("n0", "soonMatching, matches 200")
			p.at(201).expect("n0", due, "due now")
			p.remediate()
			if got := seconds(p.expect("n0", underWay).MatchesAt); got != 200 {
				p.t.Errorf("matches at %d", got)
			}
		},
		"a switch keeps the remediation until recovery": func(p *pool) {
			made := p.remediate()
			p.ready("n0", "False", 250)
			p.at(399).expect("n0", "kept, matches again 550", "neither deleted nor escalated", "no event")
			p.ready("n0", "True", 400)
			p.at(400).expect("n0", "recovering", "yet to delete")
			p.remove(made)
			p.expect("n0", "")
		},
		"a switch before the deadline starts the timer anew": func(p *pool) {
			p.ready("n0", "Unknown", 0)
			p.ready("n0", "False", 150)
			for _, second := range []int{201, 301, 450} {
				p.at(second).expect("n0", "soonMatching, matches 450", "full timer anew")
			}
			p.at(451).expect("n0", due)
		},
		"a node that flaps is never remediated": func(p *pool) {
			for turn := range 8 {
				status, limit := []string{"Unknown", "False"}[turn%2], 200+turn%2*100
				p.at(turn*100).ready("n0", status, turn*100)
				if got := p.at(turn*100+99).expect("n0", fmt.Sprint("soonMatching, matches ", turn*100+limit)); got.Flapping != (turn >= 2) {
					p.t.Errorf("after %d switches: flapping is %t", turn, got.Flapping)
				}
			}
			p.at(800).ready("n0", "True", 800)
			p.at(900).ready("n0", "Unknown", 900)
			if p.expect("n0", "soonMatching, matches 1100").Flapping {
				p.t.Error("a recovery does not end the flapping")
			}
		},
		"a kept remediation matches again": func(p *pool) {
			p.remediate()
			p.ready("n0", "False", 250)
			p.at(550).expect("n0", "kept, matches again 550")
			p.at(551).expect("n0", underWay)
		},
		"a condition of another type keeps the remediation": func(p *pool) {
			p.rules += `, {type: KernelDeadlock, status: "False", duration: 600s}`
			p.check("", majority, single)
			p.remediate()
			p.Put("", node("n0", selected, condition("KernelDeadlock", "False", 320), condition("Ready", "True", 325)))
			p.at(325).expect("n0", "kept, matches again 920", "KernelDeadlock=False")
			p.at(921).expect("n0", underWay)
		},
		"a finalizer delays the recovery": func(p *pool) {
			made := p.put(p.remediate().deletedAt(400))
			p.ready("n0", "True", 400)
			p.at(459).expect("n0", "recovering", "snr-finalizer")
			p.remove(made)
			p.at(460).expect("n0", "")
		},
		"a terminating remediation prevents a new one": func(p *pool) {
			p.put(p.remediate().deletedAt(400))
			p.ready("n0", "Unknown", 410)
			p.at(500).expect("n0", "kept, matches again 610", "still terminating")
			p.at(611).expect("n0", "withheld Unknown", "still terminating")
		},
		"an escalation runs out": func(p *pool) {
			p.check("", majority, escalating)
			first := p.remediate()
			p.at(300).expect("n0", "remediating, escalates 321", "step 1 of 2")
			p.put(first.timedOut(321))
			p.at(321).expect("n0", "remediating, escalates 321", "has timed out")
			second := p.put(remediation{kind: far, node: "n0", created: 321})
			p.expect("n0", "remediating, times out 621", "step 2 of 2")
			p.put(second.timedOut(621))
			if got := p.at(621).expect("n0", "exhausted").Remediations; len(got) != 2 || got[0].Object.Kind != snr || seconds(got[1].TimedOut) != 621 {
				p.t.Errorf("got %+v", got)
			}
		},
		"a failed step escalates at once": func(p *pool) {
			p.check("", majority, escalating)
			first := p.remediate()
			first.status = "conditions: [" + condition("Succeeded", "False", 230) + "]"
			p.put(first)
			p.at(230).expect("n0", "remediating, escalates 230")
		},
		"a switch holds the escalation": func(p *pool) {
			p.check("", majority, escalating)
			first := p.remediate()
			p.ready("n0", "False", 250)
			p.at(321).expect("n0", "kept, matches again 550")
			p.put(first.timedOut(551))
			p.put(remediation{kind: far, node: "n0", created: 551})
			p.at(551).expect("n0", "remediating, times out 851")
		},
		"a lone template times out after half an hour": func(p *pool) {
			made := p.remediate()
			p.at(2000).expect("n0", underWay)
			// One that has succeeded gets no annotation, so only the check's status tells.
			p.check(made.listing("timedOut: @+2002s"), majority, single)
			p.at(2002).expect("n0", "exhausted")
		},
		"nodes that soon match count against minHealthy": func(p *pool) {
			p.ready("n0", "Unknown", 0)
			for i := 1; i <= 4; i++ {
				p.ready(fmt.Sprint("n", i), "Unknown", 100)
			}
			p.at(201).expect("n0", "withheld MinHealthy", "5 of 10", "6 must")
			p.expect("n1", "soonMatching, matches 300", "would get no remediation")
		},
		"maxUnhealthy rounds up": func(p *pool) {
			p.check("", "maxUnhealthy: 25%", single)
			for _, name := range []string{"n0", "n1", "n2"} {
				p.ready(name, "Unknown", 0)
			}
			p.at(201).expect("n0", due)
			p.ready("n3", "Unknown", 0)
			p.expect("n0", "withheld MinHealthy", "7 must")
		},
		"a storm cools down": func(p *pool) {
			storm := func(conditions string) {
				p.check("conditions: ["+conditions+"]", "minHealthy: 4, stormCooldownDuration: 60s", single)
			}
			for _, name := range []string{"n7", "n8", "n9"} {
				p.deleteNode(name)
			}
			made := p.remediate()
			for _, name := range []string{"n1", "n2"} {
				p.ready(name, "Unknown", 0)
				p.put(remediation{kind: snr, node: name, created: 201})
			}
			p.ready("n3", "Unknown", 299)
			storm(condition("StormActive", "True", 500))
			p.at(500).expect("n3", "withheld MinHealthy")
			p.expect("n1", "remediating", "not escalated")
			p.ready("n0", "True", 590)
			p.remove(made)
			p.at(600).expect("n3", "withheld Storm", "yet to begin")
			storm(condition("StormActive", "True", 500) + ", " + condition("StormCooldownActive", "True", 600))
			p.at(660).expect("n3", "withheld Storm", "12:11:00")
			p.at(661).expect("n3", due)
		},
		"healthyDelay counts from its stamp, relapse or not": func(p *pool) {
			p.check("", majority, single, "healthyDelay: 300s")
			made := p.remediate()
			made.annotations = "remediation.medik8s.io/healthy-delay: @+400s"
			p.put(made)
			p.ready("n0", "True", 400)
			p.at(400).expect("n0", "recovering, is released 700")
			p.ready("n0", "Unknown", 500)
			p.at(550).expect("n0", "kept, matches again 700")
			p.ready("n0", "True", 600)
			p.at(600).expect("n0", "recovering, is released 700")
		},
		"a negative healthyDelay waits for a person": func(p *pool) {
			p.check("", majority, single, "healthyDelay: -1s")
			p.remediate()
			p.ready("n0", "True", 400)
			p.at(899).expect("n0", "recovering", "manually-confirmed-healthy")
			p.Put("", node("n0", selected+`, annotations: {remediation.medik8s.io/manually-confirmed-healthy: ""}`, condition("Ready", "True", 400)))
			p.at(900).expect("n0", "recovering", "yet to delete")
		},
		"a pause keeps the remediation of a healthy node": func(p *pool) {
			p.remediate()
			p.check("phase: Paused", majority, single, "pauseRequests: [firmware]")
			p.ready("n0", "True", 400)
			p.at(799).expect("n0", "recovering", "paused (firmware)")
			p.check("", majority, single)
			p.at(800).expect("n0", "recovering", "yet to delete")
		},
		"control-plane nodes go one at a time": func(p *pool) {
			made := p.remediate()
			p.Put("", node("n0", controlPlane, condition("Ready", "Unknown", 0)), node("n1", controlPlane, condition("Ready", "Unknown", 50)))
			p.at(251).expect("n1", "withheld ControlPlane", "n0")
			p.put(made.deletedAt(450))
			p.at(499).expect("n1", "withheld ControlPlane")
			p.remove(made)
			p.at(500).expect("n1", due)
		},
		"a deleted node strands its remediation": func(p *pool) {
			p.put(p.remediate().deletedAt(300))
			p.deleteNode("n0")
			p.at(400).expect("n0", "orphaned", "no longer shows it")
			p.expectCauses("SelfNodeRemediation ops/n0-q7", "PrerequisiteMissing Node n0")
		},
		"a node deleted while recovering stays listed for good": func(p *pool) {
			made := p.put(p.remediate().deletedAt(400))
			p.check(made.listing(""), majority, single)
			p.deleteNode("n0")
			p.at(410).expect("n0", "orphaned", "still lists it")
			p.remove(made)
			p.expect("n0", "orphaned", "still lists both")
			key := object.Key{Kind: object.KindOf("remediation.medik8s.io/v1alpha1", "NodeHealthCheck"), Name: "workers"}
			if items := p.Ask(answer.Question{Preflight: key}).Preflight; len(items) != 1 || items[0].State != answer.WouldBeRefused {
				p.t.Errorf("the preflight is %+v", items)
			}
		},
	} {
		t.Run(name, func(t *testing.T) { play(newPool(t, 10, majority, single)) })
	}
}

const controlPlane = `labels: {pool: a, node-role.kubernetes.io/control-plane: ""}`

func (p *pool) expectCauses(item string, want ...string) {
	p.t.Helper()
	if got := fixture.Causes(p.Ask(answer.Question{Deletions: true, InTime: true}).Deletions, item); !slices.Equal(got, want) {
		p.t.Errorf("%s at %d: got %q, want %q", item, seconds(p.Now), got, want)
	}
}
