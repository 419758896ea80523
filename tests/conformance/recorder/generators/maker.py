"""The dice and the growing list of objects that every generator works with."""

from __future__ import annotations

import random
from typing import Any

from objects import Json

ZONE, HOST, ARCH = "topology.kubernetes.io/zone", "kubernetes.io/hostname", "kubernetes.io/arch"
GPU = "nvidia.com/gpu"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


class Maker:
    def __init__(self, name: str) -> None:
        self.dice = random.Random(name)
        self.namespace = name
        self.objects: list[Json] = []
        self.nodes: list[str] = []

    def maybe(self, chance: float) -> bool:
        return self.dice.random() < chance

    def pick(self, *choices: Any) -> Any:
        return self.dice.choice(choices)

    def add(self, api: str, kind: str, name: str, scoped: bool = True, **body: Any) -> Json:
        metadata = {"name": name} | ({"namespace": self.namespace} if scoped else {})
        self.objects.append({"apiVersion": api, "kind": kind, "metadata": metadata, **body})
        return self.objects[-1]

    def priority_class(self, name: str, value: int, **more: Any) -> None:
        self.add("scheduling.k8s.io/v1", "PriorityClass", name, scoped=False, value=value, **more)

    def node(self, allocatable: Json, labels: Json | None = None) -> Json:
        name = f"node-{len(self.nodes)}"
        node = self.add("v1", "Node", name, scoped=False, status={"allocatable": allocatable})
        node["metadata"]["labels"] = {HOST: name} | (labels or {})
        self.nodes.append(name)
        return node
