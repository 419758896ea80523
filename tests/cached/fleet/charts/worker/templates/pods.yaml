apiVersion: v1
kind: Pod
metadata:
  name: '{{ .Release.Name }}'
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
  name: '{{ .Release.Name }}-fixed'
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: 114Mi
---
apiVersion: v1
kind: Pod
metadata:
  name: '{{ .Release.Name }}-patched'
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: 1Gi
