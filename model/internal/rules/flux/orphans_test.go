package flux_test

import (
	"strings"
	"testing"
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

// finalize deletes the owner while holdup watches.
func finalize(c *fixture.Cluster, o owner) {
	o.metadata = "deletionTimestamp: @+0s"
	c.Put("", o.String())
	c.Remove("", o.String())
	c.Now = c.Now.Add(time.Minute)
}

func TestASkipSeenWhileWatching(t *testing.T) {
	for _, tool := range []string{helm, kustomize} {
		t.Run(tool, func(t *testing.T) {
			o := owner{tool: tool, spec: asAccount}
			c := stage(t, o)
			finalize(c, o)
			check := func() {
				t.Helper()
				expect(t, problems(c), o.key().String(), "gone: PrerequisiteMissing ServiceAccount shop/robot", "without its cleanup", "Left behind: "+leftover+"\n")
				expect(t, problems(c), leftover, "live: Orphaned "+o.key().String(), "ServiceAccount shop/robot")
			}
			check()
			// An account that is made anew does not change what happened.
			c.Put("", "{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: robot, creationTimestamp: @+30s}}")
			check()
			c.Remove("", member(tool, ""))
			expect(t, problems(c), o.key().String(), "")
		})
	}
}

// The leftovers are not visible, so the last conditions have to tell a skip from a Secret that went afterwards.
func TestASkipInAnotherCluster(t *testing.T) {
	for reason, want := range map[string]string{"InstallSucceeded": "gone: PrerequisiteMissing Secret shop/edge", "UninstallSucceeded": ""} {
		o := owner{tool: helm, spec: remote, status: installed + ", conditions: [{type: Released, reason: " + reason + "}]"}
		c := stage(t, o)
		finalize(c, o)
		expect(t, problems(c), o.key().String(), want)
	}
}

func TestASuspendedReleaseLeavesItsChartToo(t *testing.T) {
	o := owner{tool: helm, spec: "suspend: true"}
	c := stage(t, o)
	finalize(c, o)
	expect(t, problems(c), o.key().String(), "gone: Paused HelmRelease shop/cart")
	expect(t, problems(c), "HelmChart shop/shop-cart", "live: Orphaned HelmRelease shop/cart", "is suspended")
}

func TestAFinalizerRemovedByHandIsNoSkip(t *testing.T) {
	o := owner{tool: kustomize, spec: asAccount}
	c := stage(t, o, account)
	finalize(c, o)
	expect(t, problems(c), o.key().String(), "")
	expect(t, problems(c), leftover, "live: Orphaned Kustomization shop/cart", "removed by hand")
}

func TestWhatWasMeantToStayIsNoProblem(t *testing.T) {
	for _, spec := range []string{"prune: false", "deletionPolicy: Orphan", "prune: false, suspend: true"} {
		o := owner{tool: kustomize, spec: spec}
		c := stage(t, o)
		finalize(c, o)
		if got := problems(c); len(got) > 0 {
			t.Errorf("%s: got %+v", spec, got)
		}
	}
}

func TestOrphansOfEarlierSkips(t *testing.T) {
	mark := func(tool, annotation string) string { return member(tool, "annotations: {"+annotation+"}") }
	for name, test := range map[string]struct{ document, want string }{
		"of a release":       {member(helm, ""), "live: Orphaned HelmRelease shop/cart"},
		"of a Kustomization": {member(kustomize, ""), "live: Orphaned Kustomization shop/cart"},
		"the other's mark":   {mark(kustomize, "helm.sh/resource-policy: keep"), "live: Orphaned Kustomization shop/cart"},
		"kept by Helm":       {document: mark(helm, "helm.sh/resource-policy: keep")},
		"a hook":             {document: mark(helm, "helm.sh/hook: pre-install")},
		"never pruned":       {document: mark(kustomize, "kustomize.toolkit.fluxcd.io/prune: Disabled")},
		"not reconciled":     {document: mark(kustomize, "kustomize.toolkit.fluxcd.io/reconcile: disabled")},
		"ignored":            {document: mark(kustomize, "kustomize.toolkit.fluxcd.io/ssa: Ignore")},
		"on its way out":     {document: member(helm, held)},
		"a dependent":        {document: member(helm, "ownerReferences: [{apiVersion: v1, kind: Service, name: cart, uid: u1}]")},
		"half the labels":    {document: strings.Replace(member(helm, ""), "/namespace", "/zone", 1)},
		"with a second owner": {document: strings.Replace(member(helm, ""), "labels: {", "labels: {"+labels(kustomize, "cart")+", ", 1) +
			"\n---\n" + owner{tool: kustomize}.String()},
	} {
		t.Run(name, func(t *testing.T) {
			c := fixture.New(t, model.Settings{}, test.document)
			for _, kind := range kinds {
				c.Serve("", kind.Group+"/v1", kind.Name, true)
			}
			expect(t, problems(c), leftover, test.want)
		})
	}
}

func TestAnUnreadableOwnerIsNotGone(t *testing.T) {
	c := fixture.New(t, model.Settings{}, member(helm, ""))
	c.Forbid(kinds[helm].Group+"/v2", kinds[helm].Name, true)
	expect(t, problems(c), leftover, "")
}

// A dump lists no kind of which it has no object, so only an event shows that the owner lived in this cluster.
func TestOrphansInADump(t *testing.T) {
	c := fixture.New(t, model.Settings{})
	types := []*object.Type{c.Serve("", "v1", "ConfigMap", true), c.Serve("", "v1", "Event", true), c.Serve("", "v1", "Namespace", false)}
	c.Apply(object.Change{Discovery: &object.Discovery{Origin: object.Dump, Types: types}})
	c.Put("", member(kustomize, ""))
	expect(t, problems(c), leftover, "")
	c.Put("", `{apiVersion: v1, kind: Event, metadata: {namespace: shop, name: e1}, type: Warning, lastTimestamp: @-5m, message: "unable to prune objects: ",
		involvedObject: {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, namespace: shop, name: cart, uid: u1}}`)
	expect(t, problems(c), leftover, "live: Orphaned Kustomization shop/cart", "could not find the account")
}

// Such a cluster may be the target of a Flux elsewhere.
func TestCostsNothingWhereItIsNotInstalled(t *testing.T) {
	d := fixture.New(t, model.Settings{}, member(helm, "")).Diagnose(answer.Question{Problems: true}, fixture.Epoch)
	if len(d.Problems)+len(d.Needs)+len(d.BlindSpots) > 0 {
		t.Errorf("got %+v", d)
	}
}
