- finalizers: [karpenter.sh/termination]
  <<: &karpenter {controller: Karpenter, runs: anywhere, workloads: [karpenter], leases: [karpenter-leader-election]}
  waitsFor: the node to be drained, its volumes detached and its instance shut down
  ifRemoved: an instance that still runs and was never drained
  destroysChecked: true
  destroys: its instance, with the local disks
  checked: behaviour
- finalizers: [karpenter.k8s.aws/termination]
  <<: *karpenter
  waitsFor: the NodeClaims of this class to go, and then its instance profile
  ifRemoved: an instance profile and launch templates in AWS
  usedBy: [{kind: NodeClaim.karpenter.sh, namedAt: spec.nodeClassRef.name}]
