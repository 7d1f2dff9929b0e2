package stage

import "github.com/holdup/holdup/model/answer"

// An earlier Service of the same name has left a warning behind.
func cloudKeepsBalancer(k *Kit) []Expectation {
	earlier := k.Create(Service.In("payments", "public-api"), "spec: {ports: [{port: 80}]}")
	k.Report(earlier, Event{Source: "endpoint-controller", Reason: "FailedToUpdateEndpoint", Message: "the endpoints were modified"})
	k.Delete(earlier)
	service := k.LoadBalancer(earlier)
	k.FailBalancerCleanup(service, "deletion protection is enabled")
	return []Expectation{{
		Object: service, Cause: Cause{answer.LoadBalancerCleanupFailing, service}, Actor: answer.Operator,
		Controller: answer.External, Says: words("deletion protection is enabled"), Hides: words("the endpoints were modified"),
	}}
}

func cloudSaysNothing(k *Kit) []Expectation {
	quiet, released := k.LoadBalancer(Service.In("telephony", "sip")), k.LoadBalancer(Service.In("telephony", "rtp"))
	k.SetFinalizers(released, HoldFinalizer)
	k.Delete(quiet, released)
	return []Expectation{
		{Object: quiet, Cause: Cause{answer.LoadBalancerCleanupFailing, quiet}, Confidence: answer.Possible},
		{Object: released, NearMisses: not(answer.LoadBalancerCleanupFailing)},
	}
}

func balancerWithoutAddress(k *Kit) []Expectation {
	waiting, served := k.balancerOverQuota(Service.In("partners", "sftp")), k.LoadBalancer(Service.In("partners", "portal"))
	k.SetStatus(served, "loadBalancer: {ingress: [{hostname: portal.example.invalid}]}")
	return []Expectation{
		{Command: ListProblems, Object: waiting, Cause: Cause{answer.LoadBalancerPending, waiting}, Says: words("address quota")},
		{Command: ListProblems, Object: served, Unlisted: true, NearMisses: not(answer.LoadBalancerPending)},
		{Object: waiting, Unlisted: true},
	}
}

func (k *Kit) balancerOverQuota(ref Ref) Ref {
	service := k.LoadBalancer(ref)
	k.Report(service, Event{
		Source: "service-controller", Reason: "SyncLoadBalancerFailed", Count: 9,
		Message: "Error syncing load balancer: failed to ensure load balancer: the address quota is used up",
	})
	return service
}
