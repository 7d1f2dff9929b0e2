package medik8s_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
)

const (
	snr = "SelfNodeRemediation"
	far = "FenceAgentsRemediation"
	mdr = "MachineDeletionRemediation"

	readyRules = `{type: Ready, status: Unknown, duration: 200s}, {type: Ready, status: "False", duration: 300s}`
	majority   = "minHealthy: 51%"
)

var (
	groups = map[string]string{snr: "self-node-remediation.medik8s.io", far: "fence-agents-remediation.medik8s.io", mdr: "machine-deletion-remediation.medik8s.io"}

	single = "remediationTemplate: " + template(snr)
	// Listed out of order, since only the field counts.
	escalating = fmt.Sprintf("escalatingRemediations: [{order: 2, timeout: 300s, remediationTemplate: %s}, {order: 1, timeout: 120s, remediationTemplate: %s}]", template(far), template(snr))
)

func template(kind string) string {
	return fmt.Sprintf("{apiVersion: %s/v1alpha1, kind: %sTemplate, namespace: ops, name: fix}", groups[kind], kind)
}

// pool is one NodeHealthCheck over the nodes n0, n1 and so on. A test plays the controller. All times are in seconds.
type pool struct {
	*fixture.Cluster
	t     *testing.T
	rules string
}

func newPool(t *testing.T, nodes int, spec ...string) *pool {
	p := &pool{fixture.New(t, model.Settings{}), t, readyRules}
	for i := range nodes {
		p.ready(fmt.Sprint("n", i), "True", -9000)
	}
	p.check("", spec...)
	return p
}

func (p *pool) check(status string, spec ...string) {
	p.Put("", fmt.Sprintf(`{apiVersion: remediation.medik8s.io/v1alpha1, kind: NodeHealthCheck, metadata: {name: workers},
		spec: {selector: {matchLabels: {pool: a}}, unhealthyConditions: [%s], %s}, status: {%s}}`, p.rules, strings.Join(spec, ", "), status))
}

func condition(conditionType, status string, since int) string {
	return fmt.Sprintf("{type: %s, status: %q, lastTransitionTime: @%+ds}", conditionType, status, since)
}

func node(name, metadata string, conditions ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, %s}, status: {conditions: [%s]}}", name, metadata, strings.Join(conditions, ", "))
}

const selected = "labels: {pool: a}"

func (p *pool) ready(name, status string, since int) {
	p.Put("", node(name, selected, condition("Ready", status, since)))
}

func (p *pool) deleteNode(name string) { p.Remove("", node(name, selected)) }

// remediation is an object that the check made for a node.
type remediation struct {
	kind, node                string
	created, deleted          int
	annotations, spec, status string
	// owner is another check.
	owner string
}

func (r remediation) String() string {
	metadata, owner := "", "workers"
	if r.deleted != 0 {
		suffix := map[string]string{snr: "snr-finalizer", far: "far-finalizer"}[r.kind]
		metadata = fmt.Sprintf("deletionTimestamp: @%+ds, finalizers: [%s/%s]", r.deleted, groups[r.kind], suffix)
	}
	if r.owner != "" {
		owner = r.owner
	}
	return fmt.Sprintf(`{apiVersion: %s/v1alpha1, kind: %s, metadata: {namespace: ops, name: %s-q7, creationTimestamp: @%+ds,
		annotations: {remediation.medik8s.io/node-name: %[3]s, %[5]s},
		ownerReferences: [{apiVersion: remediation.medik8s.io/v1alpha1, kind: NodeHealthCheck, name: %[6]s, uid: NodeHealthCheck-%[6]s}], %[7]s},
		spec: {%[8]s}, status: {%[9]s}}`, groups[r.kind], r.kind, r.node, r.created, r.annotations, owner, metadata, r.spec, r.status)
}

func (r remediation) timedOut(at int) remediation {
	r.annotations = fmt.Sprintf("remediation.medik8s.io/nhc-timed-out: @%+ds", at)
	return r
}

func (r remediation) deletedAt(at int) remediation {
	r.deleted = at
	return r
}

// listing is the check's status while it lists the remediation.
func (r remediation) listing(more string) string {
	return fmt.Sprintf(`phase: Remediating, unhealthyNodes: [{name: %s, remediations: [{started: @%+ds,
		resource: {apiVersion: %s/v1alpha1, kind: %s, namespace: ops, name: %[1]s-q7}, %[5]s}]}]`, r.node, r.created, groups[r.kind], r.kind, more)
}

func (p *pool) put(r remediation) remediation {
	p.Put("", r.String())
	return r
}

func (p *pool) remove(r remediation) { p.Remove("", r.String()) }

func seconds(t time.Time) int { return int(t.Sub(fixture.Epoch) / time.Second) }

func (p *pool) at(second int) *pool {
	p.Now = fixture.Epoch.Add(time.Duration(second) * time.Second)
	return p
}

// expect compares a node's answer, summed up as "STATE[ REASON][, NEXT SECOND]", and looks for words in its summary.
// An unlisted node is "".
func (p *pool) expect(name, want string, says ...string) (found answer.Remediation) {
	p.t.Helper()
	for _, item := range p.Ask(answer.Question{Remediations: true}).Remediations {
		if item.Object.Name == name {
			found = item
		}
	}
	got := strings.TrimSpace(string(found.State) + " " + string(found.Reason))
	if !found.NextAt.IsZero() {
		got += fmt.Sprintf(", %s %d", found.Next, seconds(found.NextAt))
	}
	if got != want {
		p.t.Errorf("%s at %d: got %q, want %q: %s", name, seconds(p.Now), got, want, found.Summary)
	}
	for _, words := range says {
		if !strings.Contains(found.Summary, words) {
			p.t.Errorf("%s at %d: %q lacks %q", name, seconds(p.Now), found.Summary, words)
		}
	}
	return found
}

// remediate has n0 unreachable from 0, and remediated from 201.
func (p *pool) remediate() remediation {
	p.ready("n0", "Unknown", 0)
	return p.put(remediation{kind: snr, node: "n0", created: 201})
}
