apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: released}
spec:
  chart: {spec: {chart: fleet/charts/worker, sourceRef: {kind: GitRepository, name: flux-system}}}
  valuesFrom: [{kind: ConfigMap, name: values}]
  postRenderers:
    - kustomize:
        patches:
          - target: {name: released-patched}
            patch: |
              - {op: replace, path: /spec/containers/0/resources/requests/memory, value: 118Mi}
