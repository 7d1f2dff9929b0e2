- finalizers: [resources-finalizer.argocd.argoproj.io]
  kinds: [ApplicationSet.argoproj.io]
  controller: Argo CD's ApplicationSet controller
  workloads: [argocd-applicationset-controller]
  waitsFor: the controller's last pass over its Applications
  ifRemoved: its Applications to the garbage collector, whatever its policy says of keeping them
  checked: name
- finalizers: [resources-finalizer.argocd.argoproj.io]
  kinds: [AppProject.argoproj.io]
  <<: &argocd
    controller: Argo CD's application controller
    workloads: [argocd-application-controller]
    addedByOthers: true
    appliesAs: [argocd-controller]
  waitsFor: the last Application of the project to go
  ifRemoved: its Applications unable to sync or to be deleted
  destroysChecked: true
  usedBy: [{kind: Application.argoproj.io, namedAt: spec.project}]
  checked: name
- finalizers:
    - resources-finalizer.argocd.argoproj.io
    - resources-finalizer.argocd.argoproj.io/foreground
    - resources-finalizer.argocd.argoproj.io/background
  <<: &application
    <<: *argocd
    requires: a destination cluster that it can reach
    pausedBy: [{annotation: argocd.argoproj.io/skip-reconcile, value: "true"}]
    needs: [{kind: AppProject.argoproj.io, namedAt: spec.project, withController: true}]
  waitsFor: the objects that the Application deployed to go
  ifRemoved: all that it deployed running, with nothing to manage it
  destroysChecked: true
  checked: name
- finalizers:
    - pre-delete-finalizer.argocd.argoproj.io
    - pre-delete-finalizer.argocd.argoproj.io/cleanup
    - post-delete-finalizer.argocd.argoproj.io
    - post-delete-finalizer.argocd.argoproj.io/cleanup
  <<: *application
  waitsFor: the delete hooks to run and to be cleared away
  ifRemoved: the hooks' work unfinished, and their objects in place
# Hooks live in the destination cluster, which need not be Argo CD's own.
- finalizers: [argocd.argoproj.io/hook-finalizer]
  <<: *argocd
  runs: anywhere
  waitsFor: the running sync to note how the hook ended
  ifRemoved: a sync that may never learn how the hook ended
