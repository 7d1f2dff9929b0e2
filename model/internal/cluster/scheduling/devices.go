package scheduling

import (
	"strings"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// This file knows where Dynamic Resource Allocation has devices. Which of them suit a claim is decided by CEL, and is not worked out.

var deviceReads = reads.Optional(reads.Fields(object.Pod, "spec.resourceClaims"), reads.Fields(fields.DeviceClass, "spec.extendedResourceName"), reads.Fields(fields.ResourceSlice, "spec.nodeName"))

// needsDevice reports whether the Pod claims a device. A resource that a DeviceClass stands for is no longer asked of the Node.
func (p *placement) needsDevice() bool {
	needs := len(p.pod.Spec.ResourceClaims) > 0
	for name := range p.requests {
		within := p.object.Peer(fields.DeviceClass, "", "")
		if strings.Contains(string(name), "/") && p.Serves(within.Cluster, within.Kind) && len(p.Naming(within, "spec.extendedResourceName", string(name))) > 0 {
			delete(p.requests, name)
			needs = true
		}
	}
	return needs
}

func (p *placement) devices() {
	within := p.object.Peer(fields.ResourceSlice, "", "")
	// A slice that names no Node may serve any.
	if p.withDevice = p.needsDevice() || p.withDevice; !p.withDevice || !p.Serves(within.Cluster, within.Kind) || len(p.Naming(within, "spec.nodeName", "")) > 0 {
		return
	}
	p.keep(Device, func(n node) bool { return len(p.Naming(within, "spec.nodeName", n.Name)) > 0 }, func(stopped []node) (short, reason, nearest string) {
		return "no Node has a device", "it claims a device, and " + usable(stopped) + " offers none", ""
	})
}
