apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./fleet/apps
  targetNamespace: flux-system
  postBuild: {substitute: {MEMORY: 115Mi}}
