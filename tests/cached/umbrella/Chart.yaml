apiVersion: v2
name: umbrella
version: 1.0.0
