source: {kind: ConfigMap, name: sizes, fieldPath: data.MEMORY}
targets:
  - select: {name: generated}
    fieldPaths: [spec.containers.0.resources.requests.memory]
