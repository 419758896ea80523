# yaml-language-server: $schema=../../schemas/config.json
inventory: [nodes.yaml]
