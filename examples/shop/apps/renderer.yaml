apiVersion: apps/v1
kind: Deployment
metadata:
  name: renderer
  namespace: media
spec:
  replicas: 2
  selector:
    matchLabels: {app: renderer}
  template:
    metadata:
      labels: {app: renderer}
    spec:
      containers:
        - name: renderer
          image: registry.example/renderer:1.0
          resources:
            requests:
              cpu: 900m
              memory: 1Gi
            limits:
              memory: 1Gi
