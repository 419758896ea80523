resources: [../base]
components: [../component]
configMapGenerator: [{name: sizes, envs: [sizes.env]}]
replacements: [{path: replacement.yaml}]
transformers: [transformer.yaml]
patches:
  - path: patch.yaml
  - target: {name: inline}
    patch: |
      - {op: replace, path: /spec/containers/0/resources/requests/memory, value: 108Mi}
helmCharts: [{name: worker, releaseName: inflated, valuesFile: values.yaml}]
helmGlobals: {chartHome: ../fleet/charts}
