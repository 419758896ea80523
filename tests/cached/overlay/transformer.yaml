apiVersion: builtin
kind: PatchTransformer
metadata: {name: size}
path: transformed.yaml
