package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/model/answer"
)

func TestChainsAcrossClusters(t *testing.T) {
	const target = "runtime"
	b := sharedBench(t)
	far := privateCluster(t, controlplane.Options{Context: target, WithoutControllers: true}).bench(t)
	between := far.throughProxy()
	b.connect(b.cluster.Admin(), between.Access())
	overThere := func(code answer.Code, ref stage.Ref) stage.Cause {
		ref.Cluster = target
		return stage.Cause{Code: code, Object: ref}
	}

	service := far.LoadBalancer(stage.Service.In("kube-system", "vpn-gateway"))
	resource := b.PendingResource("shoot--retail--prod", "vpn", service)
	far.MarkOrigin(service, resource)
	far.FailBalancerCleanup(service, "the subnet is locked")
	b.Delete(resource)
	module := stage.Module{Runtime: "tenant-77e0", Kind: "Keda"}
	blocked := far.BlockModule(module)
	kyma, manifest := b.RemoveRuntime(module)

	shoot := with(stage.Why(resource), "--target-context", resource.Namespace+"="+target)
	b.expect(
		stage.Expectation{Command: shoot, Object: resource, Cause: overThere(answer.LoadBalancerCleanupFailing, service), Says: []string{"the subnet is locked"}},
		stage.Expectation{Command: stage.Why(resource), Object: resource, Cause: stage.Cause{Code: answer.OtherCluster, Object: service}},
		stage.Expectation{
			Command: with(stage.Why(kyma), "--target-context", kyma.Name+"="+target), Object: kyma,
			Cause: overThere(answer.UserActionRequired, blocked), Actor: answer.User,
		},
		stage.Expectation{
			Command: with(stage.Why(manifest), "--target-context", target), Object: manifest,
			Cause: overThere(answer.UserActionRequired, blocked), Says: []string{"ModuleCRWarning"},
		},
	)
	for _, request := range between.Requests() {
		if request.Method != http.MethodGet || strings.HasSuffix(request.URL.Path, "/configmaps") {
			t.Errorf("no chain needs %s %s", request.Method, &request.URL)
		}
	}

	between.Inject(proxy.Drop())
	cutOff := ask[answer.Item](b.user, shoot...)
	if !slices.ContainsFunc(cutOff.BlindSpots, func(spot answer.BlindSpot) bool { return spot.Cluster == target }) {
		t.Errorf("the unreachable target is no blind spot: %+v", cutOff.BlindSpots)
	}
	if len(cutOff.Items) != 1 || len(cutOff.Items[0].Causes) != 1 || cutOff.Items[0].Causes[0].Code != answer.OtherCluster {
		t.Errorf("want the chain to end in %s, got %+v", answer.OtherCluster, cutOff.Items)
	}
}
