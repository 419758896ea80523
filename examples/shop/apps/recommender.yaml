apiVersion: apps/v1
kind: Deployment
metadata:
  name: recommender
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels: {app: recommender}
  template:
    metadata:
      labels: {app: recommender}
    spec:
      tolerations:
        - key: dedicated
          value: gpu
          effect: NoSchedule
      containers:
        - name: recommender
          image: registry.example/recommender:1.0
          resources:
            requests:
              cpu: 1
              memory: 2Gi
