apiVersion: v1
kind: Pod
metadata:
  name: inner
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          memory: '{{ .Files.Get "size.txt" | trim }}'
