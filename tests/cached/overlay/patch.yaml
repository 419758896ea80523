apiVersion: v1
kind: Pod
metadata:
  name: patched
spec:
  containers:
    - name: app
      resources: {requests: {memory: 110Mi}}
