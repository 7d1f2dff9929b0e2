# Plugins for k9s. Save this file as holdup.yaml in the folder "plugins" beside k9s's config.yaml, which `k9s info` names.
# Names reach holdup as arguments, and never as part of the shell's script.
plugins:
  holdup-why:
    shortCut: Shift-W
    description: Why
    scopes: [all]
    command: sh
    args: [-c, &paged 'env "$@" 2>&1 | less -R', sh, KUBECONFIG=$KUBECONFIG, holdup, why,
      --context=$CONTEXT, --namespace=$NAMESPACE, $RESOURCE_NAME.$RESOURCE_GROUP/$NAME]
  holdup-preflight:
    shortCut: Shift-B
    description: Before delete
    scopes: [all]
    command: sh
    args: [-c, *paged, sh, KUBECONFIG=$KUBECONFIG, holdup, preflight,
      --context=$CONTEXT, --namespace=$NAMESPACE, $RESOURCE_NAME.$RESOURCE_GROUP/$NAME]
  holdup-drain:
    shortCut: Shift-D
    description: Before drain
    scopes: [nodes]
    command: sh
    args: [-c, *paged, sh, KUBECONFIG=$KUBECONFIG, holdup, preflight, --drain, --context=$CONTEXT, node/$NAME]
