apiVersion: v1
kind: Pod
metadata:
  name: substituted
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: ${MEMORY}
---
apiVersion: v1
kind: Pod
metadata:
  name: applied
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: 116Mi
