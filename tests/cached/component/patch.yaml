apiVersion: v1
kind: Pod
metadata:
  name: component
spec:
  containers:
    - name: app
      resources: {requests: {memory: 107Mi}}
