"""Start workloads, read their budgets, and drain `node-0` through the eviction API."""

from __future__ import annotations

import copy
import time
from collections import Counter, defaultdict

from control_plane import ControlPlane, Refused
from experiments.base import SETTLE
from experiments.live import LiveExperiment, Unrepresentative
from objects import TEMPLATE_HASH, Json, address, condition, namespace, owner, qualified_name, ready

NODE = "node-0"
WORKLOADS = ("Deployment", "ReplicaSet", "StatefulSet", "Job", "DaemonSet")
STATUS_FIELDS = {
    "expected": "expectedPods",
    "healthy": "currentHealthy",
    "desired": "desiredHealthy",
    "allowed": "disruptionsAllowed",
}


def applicable(workload: Json) -> Json:
    """The workload in a form that adopts the case's pods as they are, and replaces them without delay."""
    workload = copy.deepcopy(workload)
    workload.pop("status", None)
    spec = workload["spec"]
    if workload["kind"] in ("StatefulSet", "DaemonSet"):
        spec["updateStrategy"] = {"type": "OnDelete"}
    if workload["kind"] == "Job":
        selector = {"matchLabels": spec["template"]["metadata"]["labels"]}
        spec |= {"manualSelector": True, "selector": selector, "podReplacementPolicy": "Failed"}
    return workload


def replica_set(deployment: Json, revision: str) -> Json:
    """The ReplicaSet that an exported Deployment's pods name as their owner."""
    spec = copy.deepcopy(deployment["spec"])
    labels = spec["template"]["metadata"]["labels"] | {TEMPLATE_HASH: revision}
    spec["template"]["metadata"]["labels"] = labels
    spec["selector"] = {"matchLabels": labels}
    metadata = deployment["metadata"] | {"name": f"{deployment['metadata']['name']}-{revision}", "labels": labels}
    return {"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata, "spec": spec}


def selects(budget: Json, pod: Json) -> bool:
    """Only for telling when a budget's status is current. It knows `In` and `NotIn`."""
    selector, labels = budget["spec"].get("selector"), pod["metadata"]["labels"]
    return (
        selector is not None
        and namespace(budget) == namespace(pod)
        and selector.get("matchLabels", {}).items() <= labels.items()
        and all(
            (labels.get(e["key"]) in e["values"]) == (e["operator"] == "In")
            for e in selector.get("matchExpressions", [])
        )
    )


def sync_failed(budget: Json) -> bool:
    return condition(budget, "DisruptionAllowed").get("reason") == "SyncFailed"


def current(budget: Json, pods: list[Json]) -> bool:
    status = budget["status"]
    healthy = sum(ready(pod) and selects(budget, pod) for pod in pods)
    counted = "observedGeneration" in status and status["currentHealthy"] == healthy
    return sync_failed(budget) or (counted and not status.get("disruptedPods"))


def summary(budget: Json) -> Json:
    numbers = {name: budget["status"][field] for name, field in STATUS_FIELDS.items()}
    return numbers | ({"syncFailed": True} if sync_failed(budget) else {})


def bound_elsewhere(pods: list[Json]) -> Counter[str]:
    return Counter(owner(pod) for pod in pods if pod["spec"].get("nodeName", NODE) != NODE)


def outcomes(before: list[Json], after: list[Json]) -> Json:
    remaining = {pod["metadata"]["uid"] for pod in after}
    arrivals = bound_elsewhere(after) - bound_elsewhere(before)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pod in before:
        if pod["spec"].get("nodeName") != NODE:
            continue
        name = owner(pod)
        if pod["metadata"]["uid"] in remaining:
            outcome = "stays" if name.startswith("DaemonSet/") else "blocked"
        elif name.startswith("Pod/"):
            outcome = "lost"
        else:
            outcome = "moved" if counts[name]["moved"] < arrivals[name] else "pending"
        counts[name][outcome] += 1
    return {name: dict(sorted(counts[name].items())) for name in sorted(counts)}


class Drain(LiveExperiment):
    def __init__(self, cluster: ControlPlane, objects: list[Json], *, patient: bool) -> None:
        """A patient drain waits for the replacement after each eviction, the other kind after each round."""
        super().__init__(cluster, objects)
        self.patient = patient

    def observe(self) -> Json:
        self._start_workloads()
        for budget in self._of_kind("PodDisruptionBudget"):
            self._create(budget)
        before = self._settle(self._caught_up)
        budgets = {qualified_name(budget): summary(budget) for budget in self._list("PodDisruptionBudget")}
        self._cordon()
        self._evict_all([pod for pod in before if pod["spec"].get("nodeName") == NODE])
        return {"budgets": budgets, "drain": outcomes(before, self._list("Pod"))}

    def _start_workloads(self) -> None:
        given = self.kubelet.left_alone = {pod["metadata"]["uid"] for pod in self._list("Pod")}
        revisions = {owner(pod): pod["metadata"]["labels"].get(TEMPLATE_HASH) for pod in self._of_kind("Pod")}
        # A controller that has not yet seen what it should adopt makes its own.
        time.sleep(SETTLE)
        for deployment in self._of_kind("Deployment"):
            if revision := revisions.get(f"Deployment/{deployment['metadata']['name']}"):
                self._await_status(self._create(replica_set(deployment, revision)), "observedGeneration")
        for workload in self._of_kind(*WORKLOADS):
            self._create(applicable(workload))
        pods = self._settle(self._caught_up)
        if {pod["metadata"]["uid"] for pod in pods if owner(pod) in revisions} != given:
            raise Unrepresentative("a controller replaced a pod of the snapshot")

    def _caught_up(self, pods: list[Json]) -> bool:
        owned = Counter(map(owner, pods))
        for workload in self._of_kind(*WORKLOADS):
            spec = workload["spec"]
            wanted = spec.get("replicas", spec.get("parallelism", len(self._of_kind("Node"))))
            if owned[f"{workload['kind']}/{workload['metadata']['name']}"] != wanted:
                return False
        return all(current(budget, pods) for budget in self._list("PodDisruptionBudget"))

    def _cordon(self) -> None:
        # In a whole cluster the node lifecycle controller adds the taint.
        taint = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
        self.cluster.call("PATCH", f"/api/v1/nodes/{NODE}", {"spec": {"unschedulable": True, "taints": [taint]}})
        time.sleep(SETTLE)

    def _evict_all(self, pods: list[Json]) -> None:
        waiting = sorted((pod for pod in pods if not owner(pod).startswith("DaemonSet/")), key=qualified_name)
        while len(refused := [pod for pod in waiting if not self._evict(pod)]) < len(waiting):
            waiting = refused
            if not self.patient:
                self._settle(self._caught_up)

    def _evict(self, pod: Json) -> bool:
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["metadata"]["name"]}}
        try:
            self.cluster.call("POST", address(pod) + "/eviction", eviction)
        except Refused as refusal:
            if refusal.code == 429 or "more than one PodDisruptionBudget" in str(refusal):
                return False
            raise
        if self.patient:
            self._settle(self._caught_up)
        return True
