# A file as the first release reads it. Every later one has to.
olderThan: 5m
teamLabel: example.com/team
ascii: true
keys:
  find: ctrl+f
  quit: [Q, ctrl+c]
finalizers:
  - finalizers: [example.com/backup]
    controller: the backup agent
    workloads: [backup/agent]
    waitsFor: a last backup
    ifRemoved: data with no backup
    pausedBy: [{annotation: example.com/paused}]
