package crossplane_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

const (
	live     = ""
	deleting = "deletionTimestamp: @-1h"

	secret = `{apiVersion: v1, kind: Secret, metadata: {namespace: providers, name: cloud-key}}`
	xrd    = `{apiVersion: apiextensions.crossplane.io/v1, kind: CompositeResourceDefinition, metadata: {name: xstores.shop.example,
		finalizers: [defined.apiextensions.crossplane.io, offered.apiextensions.crossplane.io], %s},
		spec: {group: shop.example, names: {kind: XStore, plural: xstores}, claimNames: {kind: Store, plural: stores}}}`
	claim = `{apiVersion: shop.example/v1, kind: Store, metadata: {namespace: web, name: images, finalizers: [finalizer.apiextensions.crossplane.io], %s},
		spec: {resourceRef: {apiVersion: shop.example/v1, kind: XStore, name: images-x1}}}`
	pausedComposite = `{apiVersion: shop.example/v1, kind: XStore, metadata: {name: images-x1,
		finalizers: [composite.apiextensions.crossplane.io], annotations: {crossplane.io/paused: "true"}, %s}}`
	config = `{apiVersion: cloud.example/v1, kind: ProviderConfig, metadata: {name: main, finalizers: [in-use.crossplane.io], %s},
		spec: {credentials: {source: Secret, secretRef: {namespace: providers, name: cloud-key}}}}`
	bucket = `{apiVersion: storage.cloud.example/v1, kind: Bucket, metadata: {name: photos, finalizers: [finalizer.managedresource.crossplane.io], %s},
		spec: {providerConfigRef: {name: main}}}`
	configUsage = `{apiVersion: cloud.example/v1, kind: ProviderConfigUsage, metadata: {name: u1, labels: {%s},
		ownerReferences: [{apiVersion: storage.cloud.example/v1, kind: Bucket, name: photos, uid: Bucket-photos}]}, providerConfigRef: {name: main}}`
	usage = `{apiVersion: protection.crossplane.io/v1beta1, kind: ClusterUsage, metadata: {name: order, deletionTimestamp: @-1h,
		finalizers: [usage.apiextensions.crossplane.io], labels: {%s}},
		spec: {by: {apiVersion: storage.cloud.example/v1, kind: Bucket, resourceRef: {name: photos}}}}`
)

var with = fmt.Sprintf

func cluster(t *testing.T, documents ...string) *fixture.Cluster {
	c := fixture.New(t, model.Settings{}, documents...)
	c.Serve("", "cloud.example/v1", "ProviderConfig", false)
	return c
}

func TestChains(t *testing.T) {
	usesMain := with(configUsage, "crossplane.io/provider-config: main")
	// No controller is staged, so ControllerMissing stands for a finalizer that waits for nothing visible.
	for name, test := range map[string]struct {
		documents  []string
		item, want string
	}{
		"a config in use": {
			[]string{with(config, deleting), usesMain, with(bucket, live), secret}, "ProviderConfig main", "InUse Bucket photos"},
		"a config whose user lost its credentials": {
			[]string{with(config, deleting), usesMain, with(bucket, deleting)}, "ProviderConfig main", "PrerequisiteMissing Secret providers/cloud-key"},
		"a usage that outlived its resource": {
			[]string{with(config, deleting), usesMain}, "ProviderConfig main", "InUse ProviderConfigUsage u1"},
		"a usage of another config": {
			[]string{with(config, deleting), with(configUsage, "crossplane.io/provider-config: spare"), with(bucket, live)},
			"ProviderConfig main", "ControllerMissing ProviderConfig main"},
		"a usage of a namesake of another kind": {
			[]string{with(config, deleting), with(configUsage, "crossplane.io/provider-config: main, crossplane.io/provider-config-kind: ClusterProviderConfig")},
			"ProviderConfig main", "ControllerMissing ProviderConfig main"},
		"a resource whose config went first": {
			[]string{with(bucket, deleting)}, "Bucket photos", "PrerequisiteMissing ProviderConfig main"},
		"a resource with all that it needs": {
			[]string{with(bucket, deleting), with(config, deleting), secret}, "Bucket photos", "ControllerMissing Bucket photos"},
		"a claim": {
			[]string{with(claim, deleting), with(pausedComposite, deleting)}, "Store web/images", "Paused XStore images-x1"},
		"a composed Usage": {
			[]string{with(usage, "crossplane.io/composite: images-x1"), with(bucket, live)}, "ClusterUsage order", "InUse Bucket photos"},
		"a Usage made by hand": {
			[]string{with(usage, ""), with(bucket, live)}, "ClusterUsage order", "ControllerMissing ClusterUsage order"},
		"a definition": {
			[]string{with(xrd, deleting), with(claim, deleting), with(pausedComposite, deleting)},
			"CompositeResourceDefinition xstores.shop.example", "Paused XStore images-x1"},
	} {
		t.Run(name, func(t *testing.T) {
			items := cluster(t, test.documents...).Ask(answer.Question{Deletions: true}).Deletions
			if got := strings.Join(fixture.Causes(items, test.item), "; "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestUnreadableCredentialsAreNotMissing(t *testing.T) {
	c := cluster(t, with(bucket, deleting), with(config, live))
	c.Forbid("v1", "Secret", true)
	got := fixture.Causes(c.Ask(answer.Question{Deletions: true}).Deletions, "Bucket photos")
	if !slices.Equal(got, []string{"ControllerMissing Bucket photos"}) {
		t.Errorf("got %q", got)
	}
}

func TestPreflightOfADefinitionReachesItsInstances(t *testing.T) {
	c := cluster(t, with(xrd, live), with(claim, live), with(pausedComposite, live))
	key := object.Key{Kind: object.KindOf("apiextensions.crossplane.io/v1", "CompositeResourceDefinition"), Name: "xstores.shop.example"}
	if got := fixture.Causes(c.Ask(answer.Question{Preflight: key}).Preflight, key.String()); !slices.Equal(got, []string{"Paused XStore images-x1"}) {
		t.Errorf("got %q", got)
	}
}
