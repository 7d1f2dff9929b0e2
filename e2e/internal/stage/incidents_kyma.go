package stage

import (
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
)

const (
	kymaGroup = "operator.kyma-project.io"
	kymaHome  = "kcp-system"
)

// Module is one module of one Kyma runtime. Each needs a Kind of its own, since a Manifest waits for all objects of that kind.
type Module struct{ Runtime, Kind string }

// Name is the module's name.
func (m Module) Name() string { return strings.ToLower(m.Kind) }

// Resource is the module's default resource.
func (m Module) Resource() Ref { return m.kind().In("kyma-system", "default") }

func (m Module) kind() Kind { return Kind{kymaGroup + "/v1alpha1", m.Kind} }

// RemoveRuntime deletes a Kyma and its module's Manifest, which waits for the module's resource.
func (k *Kit) RemoveRuntime(module Module) (kyma, manifest Ref) {
	kymaKind, manifestKind := Kind{kymaGroup + "/v1beta2", "Kyma"}, Kind{kymaGroup + "/v1beta2", "Manifest"}
	k.Define(kymaKind, Namespaced)
	k.Define(manifestKind, Namespaced)
	k.Install(Operator{
		Namespace: kymaHome, Name: "klm-controller-manager", Group: kymaGroup, Lease: "893110f7.kyma-project.io",
		Labels: map[string]string{"app.kubernetes.io/name": "lifecycle-manager"},
	})
	k.Create(Secret.In(kymaHome, "access-"+module.Runtime),
		"{metadata: {labels: {%s/kyma-name: %s}}, stringData: {config: %s}}", kymaGroup, module.Runtime, Password)
	kyma = k.Create(kymaKind.In(kymaHome, module.Runtime), `
		metadata: {finalizers: [%s/Kyma]}
		spec: {channel: fast, modules: [{name: %s}]}
		status: {state: Deleting}`, kymaGroup, module.Name())
	resource := module.Resource()
	manifest = k.Create(manifestKind.In(kymaHome, module.Runtime+"-"+module.Name()), `
		metadata:
			finalizers: [resource.kyma-project.io/finalizer]
			labels: {%s/kyma-name: %s, %[1]s/module-name: %[3]s}
			ownerReferences: [%s]
		spec:
			customResourcePolicy: CreateAndDelete
			resource: {apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s}}
		status:
			state: Deleting
			lastOperation:
				operation: "waiting as other finalizers are present: [resource.kyma-project.io/finalizer]"
				lastUpdateTime: %s`,
		kymaGroup, module.Runtime, module.Name(), ownedBy(kyma), resource.APIVersion, resource.Kind, resource.Namespace, resource.Name, ago(0))
	k.Delete(kyma, manifest)
	return kyma, manifest
}

// BlockModule deletes a module's resource, which stays in state Warning until its user has cleaned up.
func (k *Kit) BlockModule(module Module) Ref {
	k.Define(module.kind(), Namespaced)
	resource := k.Create(module.Resource(), "{metadata: {finalizers: [%s.kyma-project.io/deletion-hook]}, status: {state: Warning}}", module.Name())
	k.Delete(resource)
	return resource
}

func kymaModuleNeedsItsUser(k *Kit) []Expectation {
	module := Module{Runtime: "tenant-4f2a", Kind: "Serverless"}
	cause := Cause{answer.UserActionRequired, k.BlockModule(module)}
	kyma, manifest := k.RemoveRuntime(module)
	byActor := func(actor string) []string { return slices.Concat(ListStuck, []string{"--actor", actor}) }
	return []Expectation{
		{Object: manifest, Cause: cause, Actor: answer.User, Says: words("ModuleCRWarning", "Module CR is in Warning state")},
		{Object: kyma, Cause: cause},
		{Command: byActor("user"), Object: manifest},
		{Command: byActor("operator"), Object: manifest, Unlisted: true},
	}
}

// The condition ModuleCR says that the resource was created, even where it keeps the reason Warning.
func kymaModuleOutOfView(k *Kit) []Expectation {
	module := Module{Runtime: "tenant-91bc", Kind: "Eventing"}
	_, manifest := k.RemoveRuntime(module)
	k.SetStatus(manifest, "conditions: [%s]", Condition{"ModuleCR", "True", "Warning", "module CR was created", 72 * time.Hour})
	return []Expectation{{Object: manifest, Cause: Cause{answer.OtherCluster, module.Resource()}, NearMisses: not(answer.UserActionRequired)}}
}
