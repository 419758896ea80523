apiVersion: v1
kind: ConfigMap
metadata: {name: values}
data:
  values.yaml: "memory: 117Mi"
