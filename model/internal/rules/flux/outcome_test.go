package flux_test

import (
	"testing"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

const (
	goesWell        = ""
	skipsForAccount = "wouldOrphan: PrerequisiteMissing ServiceAccount shop/robot"
	skipsForSecret  = "wouldOrphan: PrerequisiteMissing Secret shop/edge"
	hangsForSecret  = "wouldHang: PrerequisiteMissing Secret shop/edge"
)

type row struct {
	spec, status string
	documents    []string
	want, says   string
}

func runTable(t *testing.T, tool string, rows map[string]row) {
	for name, r := range rows {
		t.Run(name, func(t *testing.T) {
			o := owner{tool: tool, spec: r.spec, status: r.status}
			expect(t, preflight(stage(t, o, r.documents...), o.key()), o.key().String(), r.want, r.says)
		})
	}
}

func with(documents ...string) []string { return documents }

// withoutLookup lets a controller work on its own kind, and not read accounts.
func withoutLookup(tool string) string {
	return controllerRights(tool, `{apiGroups: [`+kinds[tool].Group+`], resources: ["*"], verbs: ["*"]}`)
}

func TestHelmReleaseTable(t *testing.T) {
	const early = "lastReleaseRevision: 2"
	v36, v30 := controller(helm, "v0.36.2", ""), controller(helm, "v0.30.0", "")
	runTable(t, helm, map[string]row{
		"no account named":           {want: goesWell},
		"rights over what it made":   {spec: asAccount, documents: with(account, accountRights), want: goesWell},
		"suspended":                  {spec: "suspend: true, " + asAccount, want: "wouldOrphan: Paused HelmRelease shop/cart", says: leftover},
		"never installed":            {spec: asAccount, status: "history: []", want: goesWell},
		"uninstalled already":        {status: "storageNamespace: shop, history: [{name: cart, version: 3, status: uninstalled}]", want: goesWell},
		"no history":                 {status: "storageNamespace: shop", want: goesWell},
		"kubeconfig Secret gone":     {spec: remote, want: skipsForSecret, says: "no event"},
		"kubeconfig ConfigMap gone":  {spec: "kubeConfig: {configMapRef: {name: edge}}", want: "wouldOrphan: PrerequisiteMissing ConfigMap shop/edge"},
		"account gone":               {spec: asAccount, want: skipsForAccount, says: "Left behind: " + leftover + "\n"},
		"default account gone":       {documents: with(controller(helm, "v1.6.0", "--default-service-account, robot")), want: skipsForAccount, says: "--default-service-account"},
		"account lookup fails":       {spec: asAccount, documents: with(account, withoutLookup(helm)), want: "wouldHang: ControllerForbidden Deployment flux/helm-controller"},
		"no lookup with kubeconfig":  {spec: asAccount + ", " + remote, documents: with(kubeconfig), want: goesWell},
		"account without rights":     {spec: asAccount, documents: with(account), want: "wouldHang: ControllerFailing HelmRelease shop/cart", says: leftover},
		"no rights over a kept one":  {spec: asAccount, documents: with(account, accountRights, keptVolume), want: goesWell},
		"storage gone":               {status: "storageNamespace: vault, history: [{name: cart, version: 2}]", want: "wouldOrphan: PrerequisiteMissing Secret vault/sh.helm.release.v1.cart.v2"},
		"an older revision is left":  {status: "storageNamespace: shop, history: [{name: cart, version: 3}]", want: goesWell},
		"another shard's controller": {documents: with(controller(helm, "v1.6.0", "--watch-label-selector=shard=b")), want: "wouldHang: ControllerMissing HelmRelease shop/cart"},
		"another namespace's":        {documents: with(controller(helm, "v1.6.0", "--watch-all-namespaces=false")), want: "wouldHang: ControllerMissing HelmRelease shop/cart"},

		"0.36: account gone, with kubeconfig": {spec: asAccount + ", " + remote, status: early, documents: with(v36, kubeconfig), want: skipsForAccount, says: "in this cluster, although"},
		"0.36: account lookup fails":          {spec: asAccount, status: early, documents: with(v36, account, withoutLookup(helm)), want: "wouldOrphan: ControllerForbidden Deployment flux/helm-controller"},
		"0.36: kubeconfig gone":               {spec: remote, status: early, documents: with(v36), want: hangsForSecret},
		"0.30: account gone":                  {spec: asAccount, status: early, documents: with(v30), want: "wouldHang: PrerequisiteMissing ServiceAccount shop/robot"},
		"an early status under any tag":       {spec: remote, status: early, documents: with(controller(helm, "stable", "")), want: hangsForSecret},
	})
}

var keptVolume = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: carts, annotations: {helm.sh/resource-policy: keep}, labels: {" + labels(helm, "cart") + "}}}"

func TestKustomizationTable(t *testing.T) {
	const byIntent = "wouldOrphan: Orphaned Kustomization shop/cart"
	runTable(t, kustomize, map[string]row{
		"prunes":                         {spec: asAccount, documents: with(account, accountRights), want: goesWell},
		"suspended, whatever the policy": {spec: "suspend: true, deletionPolicy: Delete", want: "wouldOrphan: Paused Kustomization shop/cart"},
		"suspended and empty":            {spec: "suspend: true", status: "inventory: {}", want: goesWell},
		"empty":                          {spec: asAccount, status: "inventory: {}", want: goesWell},
		"Orphan":                         {spec: "deletionPolicy: Orphan, " + asAccount, want: byIntent, says: leftover},
		"no prune":                       {spec: "prune: false", want: byIntent},
		"Delete overrides prune":         {spec: "prune: false, deletionPolicy: Delete", want: goesWell},
		"1.4 knows no policy":            {spec: "prune: false, deletionPolicy: Delete", documents: with(controller(kustomize, "v1.4.0", "")), want: byIntent},
		"account gone":                   {spec: asAccount, want: skipsForAccount, says: "unable to prune objects"},
		"account gone, with kubeconfig":  {spec: asAccount + ", " + remote, want: skipsForAccount, says: "in this cluster, although"},
		"account lookup fails":           {spec: asAccount, documents: with(account, withoutLookup(kustomize)), want: "wouldOrphan: ControllerForbidden Deployment flux/kustomize-controller"},
		"kubeconfig gone":                {spec: remote, want: hangsForSecret, says: "stays Ready"},
		"0.19: kubeconfig gone":          {spec: remote, documents: with(controller(kustomize, "v0.19.1", "")), want: skipsForSecret},
		"account without rights":         {spec: asAccount, documents: with(account), want: "wouldHang: ControllerFailing Kustomization shop/cart"},
	})
}

func TestASkipIsNamedBehindAMissingController(t *testing.T) {
	o := owner{tool: kustomize, spec: asAccount}
	c := stage(t, o, controller(kustomize, "v1.9.0", "--watch-label-selector=shard=b"))
	expect(t, preflight(c, o.key()), o.key().String(), "wouldHang: ControllerMissing "+o.key().String(), "ServiceAccount shop/robot")
}

func TestAnUnreadableAccountIsNotMissing(t *testing.T) {
	o := owner{tool: helm, spec: asAccount}
	c := stage(t, o, accountRights)
	c.Forbid("v1", "ServiceAccount", true)
	expect(t, preflight(c, o.key()), o.key().String(), goesWell)
}

func TestTheAccountGoesInTheSameDeletion(t *testing.T) {
	release := owner{tool: helm, spec: asAccount}
	parent := func(entry string) string {
		return `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: flux, name: tenants, finalizers: [finalizers.fluxcd.io]},
			spec: {prune: true}, status: {inventory: {entries: [{id: shop_cart_helm.toolkit.fluxcd.io_HelmRelease, v: v2}, {id: ` + entry + `, v: v1}]}}}`
	}
	parentKey := object.Key{Kind: kinds[kustomize], Namespace: "flux", Name: "tenants"}
	accountWith := func(metadata string) string {
		return "{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: robot, " + metadata + "}}"
	}
	for name, test := range map[string]struct {
		root       object.Key
		documents  []string
		want, says string
	}{
		"of its namespace":          {root: object.Key{Kind: object.Namespace, Name: "shop"}, want: skipsForAccount, says: "may go first"},
		"of its parent":             {parentKey, with(parent("shop_robot__ServiceAccount")), skipsForAccount, "may go first"},
		"only its binding does":     {parentKey, with(parent("shop_robot_rbac.authorization.k8s.io_RoleBinding")), "wouldHang: ControllerFailing HelmRelease shop/cart", "may not delete"},
		"unless it is never pruned": {parentKey, with(parent("shop_robot__ServiceAccount"), accountWith("annotations: {kustomize.toolkit.fluxcd.io/prune: Disabled}")), goesWell, ""},
		"unless it has moved":       {parentKey, with(parent("shop_robot__ServiceAccount"), accountWith("labels: {"+labels(kustomize, "accounts")+"}")), goesWell, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c := stage(t, release, append(with(account, accountRights), test.documents...)...)
			expect(t, preflight(c, test.root), release.key().String(), test.want, test.says)
		})
	}
}

const held = deleting + ", finalizers: [example.com/hold]"

func TestADeletionThatWaits(t *testing.T) {
	const followed = "stuck: ControllerMissing " + leftover
	for name, test := range map[string]struct {
		owner
		want string
	}{
		"Helm within its timeout":      {owner{helm, deleting, "uninstall: {timeout: 2h}, " + asAccount, ""}, "terminating: InProgress HelmRelease shop/cart"},
		"Helm past its timeout":        {owner{helm, deleting, "", ""}, followed},
		"Helm told not to wait":        {owner{helm, deleting, "uninstall: {disableWait: true}", ""}, "stuck: Unknown HelmRelease shop/cart"},
		"a prune within its timeout":   {owner{kustomize, deleting, "deletionPolicy: WaitForTermination, timeout: 2h", ""}, "terminating: InProgress Kustomization shop/cart"},
		"a prune past its timeout":     {owner{kustomize, deleting, "deletionPolicy: WaitForTermination", ""}, followed},
		"a prune that does not wait":   {owner{kustomize, deleting, "", ""}, "stuck: Unknown Kustomization shop/cart"},
		"a prune without a kubeconfig": {owner{kustomize, deleting, remote, ""}, "stuck: PrerequisiteMissing Secret shop/edge"},
		"a failing hook": {owner{helm, deleting, "", installed + `, conditions: [{type: Released, status: "False", reason: UninstallFailed,
			message: "Helm uninstall failed: job backup failed", lastTransitionTime: @-1m}]`}, "stuck: ControllerFailing HelmRelease shop/cart"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, deletions(stage(t, test.owner, account, accountRights, member(test.tool, held))), test.key().String(), test.want)
		})
	}
}

func TestAChainIntoATarget(t *testing.T) {
	o := owner{kustomize, deleting, "deletionPolicy: WaitForTermination, " + remote, ""}
	name := o.key().String()
	expect(t, deletions(stage(t, o, kubeconfig, member(kustomize, held))), name, "stuck: OtherCluster "+leftover)
	for _, spelling := range []string{"shop/cart", "cart", "shop", ""} {
		c := fixture.New(t, model.Settings{Targets: map[string]string{spelling: "far"}}, o.String(), kubeconfig)
		c.Put("far", member(kustomize, held))
		expect(t, deletions(c), name, "stuck: ControllerMissing "+leftover+" @far")
	}
}
