apiVersion: v1
kind: Pod
metadata:
  name: base
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: 106Mi
---
apiVersion: v1
kind: Pod
metadata:
  name: patched
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: 1Gi
---
apiVersion: v1
kind: Pod
metadata:
  name: component
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: 1Gi
---
apiVersion: v1
kind: Pod
metadata:
  name: generated
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: 1Gi
---
apiVersion: v1
kind: Pod
metadata:
  name: transformed
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: 1Gi
---
apiVersion: v1
kind: Pod
metadata:
  name: inline
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: 1Gi
