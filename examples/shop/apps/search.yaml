apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
        - name: search
          image: registry.example/search:1.0
          resources:
            requests:
              cpu: 4
              memory: 8Gi
            limits:
              memory: 8Gi
