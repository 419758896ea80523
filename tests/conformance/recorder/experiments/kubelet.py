"""A stand-in for every node's kubelet. It changes pods' status, and runs nothing."""

from __future__ import annotations

import contextlib

from control_plane import ControlPlane, Refused
from objects import Json, address, terminating

# The Job controller counts its back-off from a container's end, so an old date spares the wait.
LONG_AGO = "2020-01-01T00:00:00Z"


class Kubelet:
    def __init__(self, cluster: ControlPlane) -> None:
        self.cluster = cluster
        self.starts_pods = True
        self.left_alone: set[str] = set()  # UIDs of pods whose status the case dictates

    def sync(self, pods: list[Json]) -> bool:
        """Start bound pods and finish deletions. Say whether there was anything to do."""
        stopping = [pod for pod in pods if terminating(pod)]
        starting = [pod for pod in pods if not terminating(pod) and self._should_start(pod)]
        for pod in stopping:
            with contextlib.suppress(Refused):  # already gone
                self._stop(pod)
        for pod in starting:
            self._report(pod, {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})
        return bool(stopping or starting)

    def _should_start(self, pod: Json) -> bool:
        waiting = "nodeName" in pod["spec"] and pod["status"]["phase"] == "Pending"
        return self.starts_pods and waiting and pod["metadata"]["uid"] not in self.left_alone

    def _stop(self, pod: Json) -> None:
        if pod["metadata"].get("finalizers"):  # a Job waits to see how its pod ended
            state = {"terminated": {"exitCode": 143, "finishedAt": LONG_AGO}}
            statuses = [{"name": container["name"], "state": state} for container in pod["spec"]["containers"]]
            self._report(pod, {"phase": "Failed", "containerStatuses": statuses})
        # A StatefulSet's replacement has the same name.
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
        self.cluster.call("DELETE", address(pod), options)

    def _report(self, pod: Json, status: Json) -> None:
        self.cluster.call("PATCH", address(pod) + "/status", {"status": status})
