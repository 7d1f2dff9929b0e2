package medik8s_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

func warning(message string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {namespace: default, name: e1}, type: Warning, reason: RemediationSkipped, lastTimestamp: @+290s,
		involvedObject: {apiVersion: remediation.medik8s.io/v1alpha1, kind: NodeHealthCheck, name: workers}, message: %q}`, message)
}

func TestWhyANodeThatMatchesGetsNoRemediation(t *testing.T) {
	unhealthy := func(metadata string) string { return node("n0", metadata, condition("Ready", "Unknown", 0)) }
	excluded := func(value string) string {
		return unhealthy(fmt.Sprintf("labels: {pool: a, remediation.medik8s.io/exclude-from-remediation: %q}", value))
	}
	lease := func(holder string, renewed int) string {
		return fmt.Sprintf(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: medik8s-leases, name: node-n0},
			spec: {holderIdentity: %s, leaseDurationSeconds: 60, renewTime: @%+ds}}`, holder, renewed)
	}
	openShift := func(progressing string) string {
		return "{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {conditions: [" + condition("Progressing", progressing, 0) + "]}}"
	}
	reconfiguring := unhealthy(selected + ", annotations: {machineconfiguration.openshift.io/currentConfig: a, machineconfiguration.openshift.io/desiredConfig: b}")
	for name, test := range map[string]struct {
		spec, status string
		documents    []string
		want         answer.WithheldReason
		says         string
	}{
		"disabled":                       {status: "conditions: [" + condition("Disabled", "True", 0) + "]", want: answer.ByDisabled},
		"disabled by its phase":          {status: "phase: Disabled, reason: no template", want: answer.ByDisabled, says: "no template"},
		"disabled comes before paused":   {spec: "pauseRequests: [x]", status: "phase: Disabled", want: answer.ByDisabled},
		"paused":                         {spec: "pauseRequests: [x]", want: answer.ByPause},
		"the cluster upgrades":           {documents: []string{openShift("True")}, want: answer.ByUpgrade},
		"the node upgrades":              {documents: []string{openShift("False"), reconfiguring}, want: answer.ByUpgrade},
		"upgrades count on OpenShift":    {documents: []string{reconfiguring}, want: answer.ByUnknown},
		"excluded":                       {documents: []string{excluded("true")}, want: answer.ByExclusion},
		"not excluded":                   {documents: []string{excluded("false")}, want: answer.ByUnknown},
		"excluded by an older operator":  {documents: []string{excluded("yes"), warning("Remediation skipped on node n0: node has ExcludeFromRemediation label")}, want: answer.ByExclusion},
		"another holds the Lease":        {documents: []string{lease("maintenance", 290)}, want: answer.ByLease, says: "maintenance"},
		"its Lease has run out":          {documents: []string{lease("maintenance", 0)}, want: answer.ByUnknown},
		"the Lease is the check's own":   {documents: []string{lease("NodeHealthCheck-workers", 290)}, want: answer.ByUnknown},
		"a storm flag without a setting": {status: "conditions: [" + condition("StormActive", "True", 0) + "]", want: answer.ByUnknown},
		"etcd's quorum":                  {documents: []string{unhealthy(controlPlane), warning("Skipping remediation of n0 for preventing control plane / etcd quorum loss")}, want: answer.ByControlPlane},
		"another check's control-plane node": {want: answer.ByControlPlane, documents: []string{
			unhealthy(controlPlane), node("m1", `labels: {node-role.kubernetes.io/master: ""}`), remediation{kind: snr, node: "m1", owner: "masters"}.String()}},
		"another check's remediation": {documents: []string{remediation{kind: snr, node: "n0", owner: "all"}.String()}, want: answer.ByUnknown, says: "not this check's"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPool(t, 4, majority, single)
			p.check(test.status, majority, single, test.spec)
			p.Put("", append([]string{unhealthy(selected)}, test.documents...)...)
			p.at(300).expect("n0", "withheld "+string(test.want), test.says)
		})
	}
}

func TestNodesOutOfViewAreCountedByTheController(t *testing.T) {
	p := newPool(t, 1, majority, single)
	p.ready("n0", "Unknown", 0)
	p.Apply(object.Change{Coverage: &object.Coverage{Scope: object.Scope{Key: object.Key{Kind: object.Node}}, State: object.Unreadable, Reason: object.PartialDump}})
	p.check("observedNodes: 9, healthyNodes: 8", majority, single)
	p.at(300).expect("n0", due)
	p.check("observedNodes: 9, healthyNodes: 4", majority, single)
	p.expect("n0", "withheld MinHealthy", "4 of 9")
}

func TestAnUnreadableRemediationIsTakenFromTheStatus(t *testing.T) {
	p := newPool(t, 4, majority, single)
	p.ready("n0", "False", 250)
	p.check(remediation{kind: snr, node: "n0", created: 201}.listing(""), majority, single)
	p.Forbid(groups[snr]+"/v1alpha1", snr, true)
	p.at(300).expect("n0", "kept, matches again 550")
}

func TestADeselectedNodeIsNotCalledHealthy(t *testing.T) {
	p := newPool(t, 4, majority, single)
	p.remediate()
	p.Put("", node("n0", "", condition("Ready", "Unknown", 0)))
	p.at(300).expect("n0", "recovering", "no longer selects")
}

func TestMachineDeletionExpectsTheNodeToGo(t *testing.T) {
	p := newPool(t, 4, majority, "remediationTemplate: "+template(mdr))
	p.put(remediation{kind: mdr, node: "n0", annotations: groups[mdr] + "/machineNameNamespace: machines/m-0",
		status: "conditions: [" + condition("PermanentNodeDeletionExpected", "True", 0) + "]"})
	p.deleteNode("n0")
	if notes := p.expect("n0", "orphaned", "as its remediation intends").Remediations[0].Notes; !slices.Contains(notes, "Deletes Machine machines/m-0") {
		t.Errorf("got %q", notes)
	}
}

func TestWhyOfANodeHasItsRemediation(t *testing.T) {
	p := newPool(t, 4, majority, single)
	p.remediate()
	p.ready("n0", "False", 250)
	got := p.at(300).Ask(answer.Question{Focus: []object.Key{{Kind: object.Node, Name: "n0"}}}).Focus[0].Item.Remediation
	if got == nil || got.State != answer.Kept {
		t.Errorf("got %+v", got)
	}
}

func TestFinalizers(t *testing.T) {
	const (
		item = "SelfNodeRemediation ops/n0-q7"
		// No remediator is staged, so this is what remains where nothing else holds the finalizer.
		nothing = "ControllerMissing " + item
	)
	deleted := remediation{kind: snr, node: "n0", deleted: 10}
	t.Run("the reboot is waited out", func(t *testing.T) {
		p, made := newPool(t, 1, majority, single), deleted
		made.status = "phase: Pre-Reboot-Completed, timeAssumedRebooted: @+300s"
		p.put(made)
		p.at(300).expectCauses(item, "InProgress "+item)
		p.at(301).expectCauses(item, nothing)
	})
	t.Run("then the node's volumes", func(t *testing.T) {
		p, made := newPool(t, 1, majority, single), deleted
		made.status = "phase: Reboot-Completed, timeAssumedRebooted: @+300s"
		p.Put("", made.String(), `{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, spec: {nodeName: n0},
			metadata: {name: disk, deletionTimestamp: @+300s, finalizers: [example.com/hold]}}`)
		p.at(360).expectCauses(item, "InProgress "+item)
		p.at(361).expectCauses(item, "ControllerMissing VolumeAttachment disk")
	})
	t.Run("after a timeout only the fence agent needs the node", func(t *testing.T) {
		p := newPool(t, 1, majority, single)
		p.put(deleted.timedOut(5))
		p.put(remediation{kind: far, node: "n0", deleted: 10}.timedOut(5))
		p.deleteNode("n0")
		p.at(100).expectCauses(item, nothing)
		p.expectCauses("FenceAgentsRemediation ops/n0-q7", "PrerequisiteMissing Node n0")
	})
	t.Run("an excluded node", func(t *testing.T) {
		p := newPool(t, 1, majority, single)
		p.Put("", deleted.String(), node("n0", `labels: {remediation.medik8s.io/exclude-from-remediation: "true"}`))
		p.at(100).expectCauses(item, "Paused "+item)
	})
	t.Run("the configuration", func(t *testing.T) {
		p := newPool(t, 1, majority, single)
		p.put(deleted)
		p.Serve("", groups[snr]+"/v1alpha1", snr+"Config", true)
		p.at(100).expectCauses(item, "PrerequisiteMissing SelfNodeRemediationConfig ops/self-node-remediation-config")
		p.Put("", "{apiVersion: "+groups[snr]+"/v1alpha1, kind: SelfNodeRemediationConfig, metadata: {namespace: operators, name: self-node-remediation-config}}")
		p.expectCauses(item, nothing)
	})
}

func TestNoFencePasswordIsKeptOrShown(t *testing.T) {
	const (
		password   = "s3same"
		parameters = `"agent": "fence_ipmilan", "sharedparameters": {"--password": "s3same"}, "nodeparameters": {"--token": {"n0": "s3same"}}`
		echo       = `fence_ipmilan --password=s3same failed`
	)
	p := newPool(t, 4, majority, "remediationTemplate: "+template(far))
	p.ready("n0", "Unknown", 0)
	p.put(remediation{kind: far, node: "n0", deleted: 250, spec: parameters,
		annotations: `kubectl.kubernetes.io/last-applied-configuration: '{` + parameters + `}'`,
		status:      `conditions: [{type: Succeeded, status: "False", reason: FenceAgentFailed, message: ` + echo + `}]`})
	fenceTemplate := `{"apiVersion": "` + groups[far] + `/v1alpha1", "kind": "FenceAgentsRemediationTemplate",
		"metadata": {"namespace": "ops", "name": "fix"}, "spec": {"template": {"spec": {` + parameters + `}}}}`
	p.Put("", fenceTemplate, warning(echo))

	// The index has every object as it is stored, which is also how it is recorded.
	d := p.at(300).Ask(answer.Question{Deletions: true, Remediations: true, Warnings: true, Index: []object.Kind{}})
	shown, err := json.Marshal([]any{d.Deletions, d.Remediations, d.Warnings, d.Index})
	if err != nil {
		t.Fatal(err)
	}
	exported, err := model.Scrub(object.Kind{Group: groups[far], Name: far + "Template"}, []byte(fenceTemplate))
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{string(shown), string(exported)} {
		if strings.Contains(text, password) || !strings.Contains(text, "fence_ipmilan") {
			t.Errorf("want the agent and no password in %s", text)
		}
	}
}

func TestCostsNothingWhereItIsNotInstalled(t *testing.T) {
	d := fixture.New(t, model.Settings{}, node("n0", "", condition("Ready", "Unknown", -9000))).Diagnose(answer.Question{Remediations: true}, fixture.Epoch)
	if len(d.Remediations)+len(d.Needs)+len(d.BlindSpots) > 0 {
		t.Errorf("got %+v", d)
	}
}
