apiVersion: v1
kind: Pod
metadata:
  name: plain
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: 113Mi
