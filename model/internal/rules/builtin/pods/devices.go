package pods

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

// This file follows the claims of Dynamic Resource Allocation.

var (
	claimTemplate = object.Kind{Group: fields.ResourceClaim.Group, Name: "ResourceClaimTemplate"}
	classPaths    = []string{"spec.devices.requests.deviceClassName", "spec.devices.requests.exactly.deviceClassName"}

	deviceReads = reads.Optional(reads.Fields(object.Pod, "spec.resourceClaims", "status.resourceClaimStatuses"),
		reads.Fields(fields.ResourceClaim, append([]string{"status.reservedFor", "status.allocation.devices.results.device"}, classPaths...)...))
)

func classesOf(claim *object.Object) (names []string) {
	for _, path := range classPaths {
		fields.Each(fields.Get(claim, "spec"), strings.TrimPrefix(path, "spec."), func(name gjson.Result) { names = append(names, name.Str) })
	}
	return names
}

// DeviceClaim is the rule of a ResourceClaim.
func DeviceClaim(c *rule.Context) (r rule.Result) {
	if c.EnsureBody(c.Object); !fields.Get(c.Object, "status.allocation").Exists() {
		for _, class := range classesOf(c.Object) {
			common.Require(c, &r, c.Object.Peer(fields.DeviceClass, "", class), "to get a device", "")
		}
	}
	return r
}

// ownClaims returns the ResourceClaims that the Pod names, or that were made for it.
func (k check) ownClaims() (claims []*object.Object) {
	for _, path := range []string{"spec.resourceClaims.#.resourceClaimName", "status.resourceClaimStatuses.#.resourceClaimName"} {
		for _, name := range fields.Get(k.Object, path).Array() {
			if claim, _ := k.GetFull(k.Object.Peer(fields.ResourceClaim, k.Object.Namespace, name.Str)); claim != nil {
				claims = append(claims, claim)
			}
		}
	}
	return claims
}

// deviceClaims finds what is absent. Until all of it exists, the scheduler does not look at the Pod.
func (k check) deviceClaims() (r rule.Result) {
	for _, claim := range k.pod.Spec.ResourceClaims {
		key := k.Object.Peer(fields.ResourceClaim, k.Object.Namespace, *cmp.Or(claim.ResourceClaimName, claim.ResourceClaimTemplateName, new("")))
		var quote string
		if claim.ResourceClaimName == nil {
			key.Kind = claimTemplate
			if slices.ContainsFunc(k.pod.Status.ResourceClaimStatuses, func(made corev1.PodResourceClaimStatus) bool { return made.Name == claim.Name }) {
				continue
			}
			if warning, found := k.warning("FailedResourceClaimCreation", `"`+key.Name+`"`); found && strings.HasSuffix(warning.Message, "not found") {
				quote = fields.DescribeEvent(warning)
			}
		}
		common.Require(k.Context, &r, key, "to get its devices", quote)
	}
	for _, claim := range k.ownClaims() {
		if claim.Deletion == nil && k.Engine.HasReason(k.Context, claim) {
			r.WaitFor(claim, "its devices")
		}
	}
	return r
}

// withHolders names who has the devices of the classes that the Pod asks for.
func (k check) withHolders(cause finding.Finding) finding.Finding {
	var holders []string
	k.Aside(func(c *rule.Context) {
		for _, own := range k.ownClaims() {
			for _, class := range classesOf(own) {
				for _, other := range c.Indexed(own.Peer(fields.ResourceClaim, "", ""), "classes", class, classesOf) {
					if user := fields.Text(other, "status.reservedFor.0.name"); user != "" {
						holders = append(holders, fmt.Sprintf("%s by Pod %s/%s", fields.Text(other, "status.allocation.devices.results.0.device"), other.Namespace, user))
					}
				}
			}
		}
	})
	return cause.Amend(func(text *finding.Text) {
		if text.Next[0].Text = "Free a device, add a Node that has one, or correct what the claim selects"; len(holders) > 0 {
			text.Summary += " Devices of its class are taken: " + fields.Some(holders, 3) + "."
		}
	})
}
