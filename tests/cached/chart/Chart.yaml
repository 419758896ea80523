apiVersion: v2
name: shop
version: 1.0.0
dependencies:
  - {name: library, version: 1.0.0, repository: file://../library}
