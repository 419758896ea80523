"""Repositories in shapes that real ones have, at any size. Each is a place where time could outgrow the input."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import inputs
from inputs import HOST, Json
from measure import Command

Files = dict[str, list[Json]]
Shape = Callable[[int], Files]

SILENCED = {"rules": {"best-effort-pod": "off"}}


def resource(api_version: str, kind: str, name: str, spec: Json) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def deployment(index: int, *, cpu: int | None = None, is_sized: bool = True, **pod: Any) -> Json:
    memory = f"{64 + index * 53 % 900}Mi"
    requests = {"cpu": f"{cpu or 50 + index * 37 % 450}m", "memory": memory}
    resources = {"requests": requests, "limits": {"memory": memory}} if is_sized else {}
    labels = {"app": f"w{index}", "tier": "server"}
    containers = [{"name": "app", "image": "app:1", "resources": resources}]
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers, **pod}}
    spec = {"replicas": 2, "selector": {"matchLabels": labels}, "template": template}
    return resource("apps/v1", "Deployment", f"w{index}", spec)


def budget(index: int, **labels: str) -> Json:
    spec = {"maxUnavailable": 1, "selector": {"matchLabels": labels or {"app": f"w{index}"}}}
    return resource("policy/v1", "PodDisruptionBudget", f"w{index}", spec)


def autoscaler(index: int, most: int) -> Json:
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": f"w{index}"}
    spec = {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": most}
    return resource("autoscaling/v2", "HorizontalPodAutoscaler", f"w{index}", spec)


def on_fixed_pool(workloads: int, files: Files) -> Files:
    """Adds a node for every ten workloads."""
    pool = {"name": "general", "count": workloads // 10, "allocatable": {"cpu": 16, "memory": "64Gi"}}
    return {**files, "podfit.yaml": [{"pools": [{**pool, "zones": ["a", "b", "c"]}]}]}


def environments(n: int) -> Files:
    return {f"env{env}/app{app}.yaml": [deployment(app), budget(app)] for env in range(n // 10) for app in range(10)}


def overrides_by_object(n: int) -> Files:
    entries = [{"objects": [f"Deployment/w{i}"], **SILENCED} for i in range(n)]
    return {"apps.yaml": [deployment(i, is_sized=False) for i in range(n)], "podfit.yaml": [{"overrides": entries}]}


def overrides_by_file(n: int) -> Files:
    entries = [{"files": [f"**/app{i}/*.yaml"], **SILENCED} for i in range(n)]
    files = {f"app{i}/all.yaml": [deployment(i, is_sized=False)] for i in range(n)}
    return {**files, "podfit.yaml": [{"overrides": entries}]}


def policies(n: int) -> Files:
    entries = [{"name": f"p{i}", "match": {"labels": {"app": f"w{i}"}}, "minReplicas": 3} for i in range(n)]
    return {"apps.yaml": [deployment(i) for i in range(n)], "podfit.yaml": [{"policies": entries}]}


def broad_budgets(n: int) -> Files:
    return on_fixed_pool(n, {"apps.yaml": [it for i in range(n) for it in (deployment(i), budget(i, tier="server"))]})


def broad_services(n: int) -> Files:
    services = [resource("v1", "Service", f"w{i}", {"selector": {"tier": "server"}}) for i in range(n)]
    return on_fixed_pool(n, {"apps.yaml": [deployment(i) for i in range(n)], "services.yaml": services})


def autoscalers(n: int) -> Files:
    return on_fixed_pool(n, {"apps.yaml": [it for i in range(n) for it in (deployment(i), autoscaler(i, 100))]})


def preemption(n: int) -> Files:
    """A full cluster, and a quarter as many workloads again of higher priority."""
    urgent = [deployment(n + i, cpu=1000, priorityClassName="system-cluster-critical") for i in range(n // 4)]
    running = [it for i in range(n) for it in (deployment(i, cpu=790), budget(i))]
    return on_fixed_pool(n, {"apps.yaml": urgent, "running.txt": running})


def local_volumes(n: int) -> Files:
    """Each node has 22 volumes that were made by hand, and the pods of StatefulSets claim 20 of them."""

    def volume(index: int) -> Json:
        host = {"key": HOST, "operator": "In", "values": [inputs.node(index // 22)["metadata"]["name"]]}
        place = {
            "local": {"path": "/disk"},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [host]}]}},
        }
        terms = {"storageClassName": "local", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "2Gi"}}
        return resource("v1", "PersistentVolume", f"v{index}", {**terms, **place})

    return {
        "apps.yaml": [inputs.with_claims(deployment(i), "local") for i in range(n)],
        "nodes.yaml": [inputs.node(i) for i in range(n // 10)],
        "volumes.yaml": [
            inputs.storage_class("local", "kubernetes.io/no-provisioner"),
            *map(volume, range(n // 10 * 22)),
        ],
    }


def scaled_applications(n: int) -> list[Json]:
    """A third keep their replicas on different nodes."""

    def apart(index: int) -> Json:
        terms = [{"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": f"w{index}"}}}]
        return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}} if index % 3 == 0 else {}

    return [it for i in range(n) for it in (deployment(i, affinity=apart(i)), autoscaler(i, 20))]


def node_groups(n: int) -> Files:
    group = {"provider": "eks", "instanceType": "m5.xlarge", "count": {"min": 1, "max": 2000}}
    pools = [{"name": f"p{i}", **group} for i in range(3)]
    return {"apps.yaml": scaled_applications(n), "podfit.yaml": [{"pools": pools}]}


def karpenter(n: int) -> Files:
    categories = {"key": "karpenter.k8s.aws/instance-category", "operator": "In", "values": ["c", "m", "r"]}
    spec = {"template": {"spec": {"requirements": [categories]}}}
    pools = [resource("karpenter.sh/v1", "NodePool", f"p{i}", spec) for i in range(3)]
    return {"apps.yaml": scaled_applications(n), "nodes.txt": pools, "podfit.yaml": [{"inventory": ["nodes.txt"]}]}


@dataclass(frozen=True)
class Pair:
    """Two repositories, of which the second may cost at most `goal` times the first."""

    work: str
    first: tuple[Shape, int]
    second: tuple[Shape, int]
    goal: int


def tenfold(what: str, shape: Shape, n: int, goal: int) -> Pair:
    return Pair(f"{what}, {10 * n:,} against {n:,}", (shape, n), (shape, 10 * n), goal)


# Those with a goal of 20 have ten times the nodes too.
PAIRS = [
    tenfold("The same ten applications in many folders", environments, 100, 13),
    tenfold("Overrides by object", overrides_by_object, 300, 13),
    tenfold("Overrides by file", overrides_by_file, 300, 13),
    tenfold("Policies", policies, 300, 13),
    tenfold("Budgets that select every workload", broad_budgets, 300, 20),
    tenfold("Services that select every workload", broad_services, 300, 20),
    tenfold("Autoscalers", autoscalers, 300, 20),
    tenfold("Preemption among running workloads", preemption, 300, 20),
    tenfold("StatefulSets on local volumes", local_volumes, 300, 20),
    Pair("Karpenter against node groups, 300 workloads", (node_groups, 300), (karpenter, 300), 5),
]


def check(podfit: Path, side: tuple[Shape, int], scratch: Path) -> Command:
    """Writes the repository, and returns the command that checks it."""
    shape, n = side
    root = scratch / f"{shape.__name__}-{n}"
    files: Files = {"podfit.yaml": [{}], **shape(n)}
    for name, documents in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("".join(f"---\n{json.dumps(document)}\n" for document in documents))
    running: Command = ["--running", root / "running.txt"] if "running.txt" in files else []
    return [podfit, "check", "--format=short", "--config", root / "podfit.yaml", *running, root]
