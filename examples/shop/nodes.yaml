# yaml-language-server: $schema=../../schemas/inventory.json
pools:
  - name: general
    count: 3
    allocatable: {cpu: 3920m, memory: 14Gi, pods: 58}
    zones: [eu-1a, eu-1b, eu-1c]
  - name: gpu
    count: {min: 0, max: 2}
    allocatable: {cpu: 7910m, memory: 29Gi, nvidia.com/gpu: 1}
    labels: {accelerator: a10g}
    taints: ["dedicated=gpu:NoSchedule"]
