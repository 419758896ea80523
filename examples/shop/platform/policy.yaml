apiVersion: v1
kind: LimitRange
metadata:
  name: defaults
  namespace: media
spec:
  limits:
    - type: Container
      default:
        cpu: 400m
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: revenue
value: 100000
preemptionPolicy: Never
