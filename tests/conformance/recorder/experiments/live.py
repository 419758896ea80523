"""Experiments in which controllers and the stand-in kubelet act until the cluster is at rest."""

from __future__ import annotations

import time
from collections.abc import Callable

from control_plane import ControlPlane
from experiments.base import SETTLE, Experiment, until
from experiments.kubelet import Kubelet
from objects import Json, condition


class Unrepresentative(Exception):
    """The cluster did not reach the starting state that the case describes."""


def decided(pod: Json) -> bool:
    """Bound, or found unschedulable with no preemption under way."""
    if "nodeName" in pod["spec"]:
        return True
    return bool(condition(pod, "PodScheduled")) and not pod["status"].get("nominatedNodeName")


class LiveExperiment(Experiment):
    def __init__(self, cluster: ControlPlane, objects: list[Json]) -> None:
        super().__init__(cluster, objects)
        self.kubelet = Kubelet(cluster)

    def _settle(self, caught_up: Callable[[list[Json]], bool], quiet: float = SETTLE) -> list[Json]:
        """Return the pods once `caught_up` holds for them and nothing has been written for `quiet` seconds."""
        revision, since = "", 0.0
        pods: list[Json] = []

        def at_rest() -> bool:
            nonlocal revision, since, pods
            # A list's version is etcd's revision, which a write to an object of any kind advances.
            latest = self.cluster.call("GET", "/api/v1/nodes?limit=1")["metadata"]["resourceVersion"]
            if latest != revision:
                pods = self._list("Pod")
                revision, since = "" if self.kubelet.sync(pods) else latest, time.monotonic()
                return False
            return time.monotonic() - since >= quiet and all(map(decided, pods)) and caught_up(pods)

        until(at_rest)
        return pods
