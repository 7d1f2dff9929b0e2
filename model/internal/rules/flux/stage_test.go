package flux_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

const (
	helm      = "helm"
	kustomize = "kustomize"

	deleting   = "deletionTimestamp: @-1h"
	asAccount  = "serviceAccountName: robot"
	remote     = "kubeConfig: {secretRef: {name: edge}}"
	account    = `{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: robot}}`
	kubeconfig = `{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: edge}}`
	everything = `{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}`

	installed = `storageNamespace: shop, helmChart: shop/shop-cart, history: [{name: cart, namespace: shop, version: 1}, {name: cart, namespace: shop, version: 2}]`
	inventory = `inventory: {entries: [{id: shop_cart-settings__ConfigMap, v: v1}]}`
)

var (
	kinds = map[string]object.Kind{
		helm:      {Group: "helm.toolkit.fluxcd.io", Name: "HelmRelease"},
		kustomize: {Group: "kustomize.toolkit.fluxcd.io", Name: "Kustomization"},
	}
	// accountRights end at the namespace and the core group, as a tenant's do.
	accountRights = binding("RoleBinding", "namespace: shop, name: robot", "shop", "robot", `{apiGroups: [""], resources: ["*"], verbs: ["*"]}`)
)

func binding(kind, metadata, namespace, account, rules string) string {
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[4]s}, rules: [%[5]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: %[1]s, metadata: {%[2]s}, roleRef: {kind: ClusterRole, name: %[4]s},
	subjects: [{kind: ServiceAccount, namespace: %[3]s, name: %[4]s}]}`, kind, metadata, namespace, account, rules)
}

func controllerRights(tool, rules string) string {
	return binding("ClusterRoleBinding", "name: "+tool, "flux", tool, rules)
}

func controller(tool, version, flags string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: flux, name: %[1]s-controller}, spec: {selector: {matchLabels: {app: %[1]s}},
	template: {spec: {serviceAccountName: %[1]s, containers: [{name: manager, image: "%[1]s-controller:%[2]s", args: [%[3]s]}]}}}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: flux, name: %[1]s-0, labels: {app: %[1]s}}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`,
		tool, version, flags)
}

// owner is the HelmRelease or Kustomization shop/cart. By default it is installed, and prunes.
type owner struct{ tool, metadata, spec, status string }

func (o owner) key() object.Key {
	return object.Key{Kind: kinds[o.tool], Namespace: "shop", Name: "cart"}
}

func (o owner) String() string {
	if o.status == "" {
		o.status = map[string]string{helm: installed, kustomize: inventory}[o.tool]
	}
	if !strings.Contains(o.spec, "prune:") {
		o.spec = "prune: true, " + o.spec
	}
	return fmt.Sprintf(`{apiVersion: %s/v1, kind: %s, metadata: {namespace: shop, name: cart, finalizers: [finalizers.fluxcd.io], %s},
		spec: {interval: 10m, %s}, status: {%s}}`, kinds[o.tool].Group, kinds[o.tool].Name, o.metadata, o.spec, o.status)
}

func labels(tool, name string) string {
	return fmt.Sprintf("%s/namespace: shop, %[1]s/name: %s", kinds[tool].Group, name)
}

const leftover = "ConfigMap shop/cart-settings"

func member(tool, metadata string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: cart-settings, labels: {" + labels(tool, "cart") + "}, " + metadata + "}}"
}

func storage(revision int) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: sh.helm.release.v1.cart.v%d, labels: {owner: helm, name: cart}}}", revision)
}

var chart = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {namespace: shop, name: shop-cart, labels: {" + labels(helm, "cart") + "}}}"

// stage has current controllers, the owner and what it installed. The documents come last, and so replace those.
func stage(t *testing.T, o owner, documents ...string) *fixture.Cluster {
	c := fixture.New(t, model.Settings{}, controller(helm, "v1.6.0", ""), controller(kustomize, "v1.9.0", ""),
		controllerRights(helm, everything), controllerRights(kustomize, everything), o.String(), member(o.tool, ""))
	if o.tool == helm {
		c.Put("", storage(2), chart)
	}
	c.Put("", documents...)
	return c
}

// expect compares an item, summed up as "STATE: CAUSES" or "" if it is not listed, and looks for words in its causes.
func expect(t *testing.T, items []answer.Item, name, want string, says ...string) {
	t.Helper()
	var got, text string
	if item := fixture.Item(items, name); item != nil {
		got = string(item.State) + ": " + strings.Join(fixture.Causes(items, name), "; ")
		for _, cause := range item.Causes {
			text += cause.Summary + "\n" + strings.Join(cause.Evidence, "\n")
		}
	}
	if got != want {
		t.Errorf("%s: got %q, want %q\n%s", name, got, want, text)
	}
	for _, words := range says {
		if !strings.Contains(text, words) {
			t.Errorf("%s: %q lacks %q", name, text, words)
		}
	}
}

func preflight(c *fixture.Cluster, key object.Key) []answer.Item {
	return c.Ask(answer.Question{Preflight: key}).Preflight
}

func deletions(c *fixture.Cluster) []answer.Item {
	return c.Ask(answer.Question{Deletions: true, InTime: true}).Deletions
}

func problems(c *fixture.Cluster) []answer.Item {
	return c.Ask(answer.Question{Problems: true}).Problems
}
