apiVersion: v1
kind: Pod
metadata:
  name: values
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: '{{ .Values.memory }}'
---
apiVersion: v1
kind: Pod
metadata:
  name: file
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: '{{ .Files.Get "size.txt" | trim }}'
---
apiVersion: v1
kind: Pod
metadata:
  name: library
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: '{{ include "library.memory" . }}'
---
apiVersion: v1
kind: Pod
metadata:
  name: template
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: 103Mi
