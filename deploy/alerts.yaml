# Prometheus alert rules. Only what an operator must mend pages; what a workload's owner must mend becomes a ticket.
groups:
  - name: holdup
    rules:
      - alert: DeletionStuck
        expr: sum without (kind, namespace) (holdup_stuck_deletions{actor="operator"}) > 0
        for: 15m
        labels: {severity: page}
        annotations:
          summary: "{{ $value }} deletions are stuck on {{ $labels.cause }}"
          description: "Run: holdup stuck --actor operator --cause {{ $labels.cause }}"
      - alert: DeletionWaitsForOwner
        expr: sum without (kind) (holdup_stuck_deletions{actor="user"}) > 0
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $value }} deletions wait for their owner on {{ $labels.cause }}"
      - alert: ClusterProblem
        expr: sum without (kind, namespace) (holdup_problems{actor="operator"}) > 0
        for: 15m
        labels: {severity: page}
        annotations:
          summary: "{{ $value }} objects have the problem {{ $labels.cause }}"
          description: "Run: holdup problems --cause {{ $labels.cause }}"
      - alert: NodeNotRemediated
        expr: holdup_remediations{state=~"withheld|exhausted"} > 0
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "{{ $value }} unhealthy nodes are in state {{ $labels.state }}"
          description: "Run: holdup remediations -o wide"
      - alert: HoldupNotLive
        expr: holdup_live == 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: holdup has lost its cluster, so its other alerts are out of date
