"""How long kube-scheduler itself takes over a pod of the generated cluster."""

from __future__ import annotations

import re
import sys
import time
from pathlib import Path

import inputs

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests" / "conformance" / "recorder"))
from control_plane import ControlPlane

METRIC = "scheduler_scheduling_algorithm_duration_seconds"


def seconds_a_pod(nodes: int, deployments: int) -> float:
    """The mean of the scheduler's own metric, once it has placed the first `deployments` of the workloads.

    Here all are Deployments, since this control plane has no provisioner. That only spares the scheduler work.
    """
    with ControlPlane(logs_scores=False) as cluster:

        def metric(part: str) -> float:
            found = re.search(rf"^{METRIC}_{part} (\S+)", cluster.scheduler_get("/metrics"), re.MULTILINE)
            return float(found[1]) if found else 0.0

        for index in range(nodes):
            cluster.call("POST", "/api/v1/nodes", inputs.node(index))
        for index in range(deployments):
            cluster.call("POST", "/apis/apps/v1/namespaces/default/deployments", inputs.deployment(index))
        deadline = time.monotonic() + 60 + deployments * inputs.REPLICAS / 10
        while metric("count") < deployments * inputs.REPLICAS:
            if time.monotonic() > deadline:
                raise SystemExit("kube-scheduler did not place the pods in time")
            time.sleep(1)
        return metric("sum") / metric("count")
