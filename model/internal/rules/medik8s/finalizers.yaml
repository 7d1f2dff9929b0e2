# medik8s
- finalizers: [self-node-remediation.medik8s.io/snr-finalizer]
  controller: Self Node Remediation
  workloads: [self-node-remediation-controller-manager]
  leases: [547f6cb6.medik8s.io]
  waitsFor: fencing to run to its end and the Node's taints to be taken off
  ifRemoved: the remediation's taints on the Node
  requires: its SelfNodeRemediationConfig, and the Node unless the remediation has timed out
  checked: behaviour
- finalizers: [fence-agents-remediation.medik8s.io/far-finalizer]
  controller: Fence Agents Remediation
  workloads: [fence-agents-remediation-controller-manager]
  leases: [cb305759.medik8s.io]
  waitsFor: the Node's taints to be taken off
  ifRemoved: the remediation's taints on the Node
  requires: the Node to exist
  checked: behaviour
- finalizers: [foregroundDeleteNodeMaintenance]
  controller: the Node Maintenance Operator
  workloads: [node-maintenance-operator-controller-manager]
  waitsFor: the Node to be uncordoned
  ifRemoved: a Node that takes no new Pods
