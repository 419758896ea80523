"""Run the Deployment `probe`, change its image, and see how far it gets while no new pod turns Ready."""

from __future__ import annotations

import copy

from experiments.base import SETTLE
from experiments.live import LiveExperiment, Unrepresentative
from objects import Json, address, condition, owner, ready

NEW_IMAGE = "app:2"


def is_new(pod_spec: Json) -> bool:
    return bool(pod_spec["containers"][0]["image"] == NEW_IMAGE)


class Rollout(LiveExperiment):
    def observe(self) -> Json:
        [deployment] = self._of_kind("Deployment")
        self._start(deployment)
        self._change_image(deployment)
        outcome = self._outcome()
        if deployment["spec"].get("strategy", {}).get("type") == "Recreate":
            return {"maxSurge": None, "maxUnavailable": None, "outcome": outcome}
        old, new = self._replica_sets()
        replicas = deployment["spec"]["replicas"]
        ceiling = int(new["metadata"]["annotations"]["deployment.kubernetes.io/max-replicas"])
        floor = old["spec"]["replicas"]
        return {"maxSurge": ceiling - replicas, "maxUnavailable": replicas - floor, "outcome": outcome}

    def _start(self, deployment: Json) -> None:
        replicas, bystanders = deployment["spec"]["replicas"], len(self._of_kind("Pod"))
        self._settle(lambda _: True)  # the scheduler must have seen the bound pods
        self._create(deployment)
        pods = self._settle(lambda pods: sum(owner(pod) == "Deployment/probe" for pod in pods) == replicas)
        if sum(map(ready, pods)) != replicas + bystanders:
            raise Unrepresentative("not every pod runs before the rollout")
        self._settle(lambda _: self._get(deployment)["status"].get("availableReplicas") == replicas, quiet=0)

    def _change_image(self, deployment: Json) -> None:
        self.kubelet.starts_pods = False
        template = copy.deepcopy(deployment["spec"]["template"])
        template["spec"]["containers"][0]["image"] = NEW_IMAGE
        self.cluster.call("PATCH", address(deployment), {"spec": {"template": template}})

    def _replica_sets(self) -> list[Json]:
        """The old one first."""
        return sorted(self._list("ReplicaSet"), key=lambda found: is_new(found["spec"]["template"]["spec"]))

    def _caught_up(self, pods: list[Json]) -> bool:
        sets = self._replica_sets()
        if len(sets) < 2 or any(s["status"].get("observedGeneration") != s["metadata"]["generation"] for s in sets):
            return False
        tried = any(is_new(pod["spec"]) for pod in pods) or bool(condition(sets[1], "ReplicaFailure"))
        return tried and sets[0]["status"]["replicas"] == sets[0]["spec"]["replicas"]

    def _progress(self, quiet: float) -> str:
        new = [pod for pod in self._settle(self._caught_up, quiet) if is_new(pod["spec"])]
        if any("nodeName" in pod["spec"] for pod in new):
            return "proceeds"
        return "pending" if new else "refused"

    def _outcome(self) -> str:
        if self._progress(quiet=2 * SETTLE) == "proceeds":
            return "proceeds"
        # A ReplicaSet that was refused backs off, and may not have tried since quota came free. Any change wakes it.
        self.cluster.call("PATCH", address(self._replica_sets()[1]), {"metadata": {"annotations": {"retry": "now"}}})
        return self._progress(quiet=4 * SETTLE)
