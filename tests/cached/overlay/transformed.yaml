apiVersion: v1
kind: Pod
metadata:
  name: transformed
spec:
  containers:
    - name: app
      resources: {requests: {memory: 112Mi}}
