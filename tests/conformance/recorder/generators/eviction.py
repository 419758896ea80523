"""The `eviction` family: workloads with pods on `node-0`, and budgets over them.

No two workloads compete for the same room, so the order in which replacements are scheduled does not matter.
"""

from __future__ import annotations

from generators.maker import GPU, HOST, PREFERRED, REQUIRED, Maker
from objects import TEMPLATE_HASH, Json

# No name is a prefix of another, so generated pod names sort by workload.
APPS = ("api", "cache", "db", "queue", "web")
REVISION = "5d8f7c9b6"


class EvictionCase(Maker):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.snapshot = self.maybe(0.65)
        self.unhealthy = self.pick(0, 0, 0.3, 0.5) if self.snapshot else 0
        self.scarce = [("cpu", ""), ("memory", "Gi"), (GPU, "")]

    def eviction(self) -> None:
        for _ in range(self.pick(2, 3, 3, 4)):
            self.node({"cpu": "32", "memory": "128Gi", "pods": "110"})
        apps = self.dice.sample(APPS, self.pick(1, 2, 2, 3))
        for app in apps:
            self.workload(app)
        if self.maybe(0.25):
            apps.append("logs")
            self.controller("DaemonSet", "logs", self.template("logs"), self.nodes)
        if self.maybe(0.25):
            template = self.template("tool")
            apps.append("tool")
            for index in range(self.pick(1, 2)):
                self.bound_pod(f"tool-{index}", template, self.nodes[index])
        self.budgets(apps)

    def template(self, app: str) -> Json:
        labels = {"app": app, "tier": self.pick("front", "front", "back")}
        return {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}}

    def workload(self, app: str) -> None:
        kind = self.pick(*["Deployment"] * 6, "StatefulSet", "StatefulSet", "StatefulSet", "ReplicaSet", "Job")
        template = self.template(app)
        layouts = (self.free, self.free, self.pinned, self.one_per_node, self.spread, self.tight, self.tight)
        homes = self.pick(*layouts)(app, template["spec"])
        self.controller(kind, app, template, homes)

    # Each layout constrains the spec, and returns a node for each replica. From manifests alone
    # the scheduler puts the same number on node-0, and None stands for a replica left Pending.

    def free(self, _app: str, spec: Json) -> list[str | None]:
        self.prefer_first_node(spec)
        others = self.pick(0, 1, 2, 3, 6) if self.snapshot else 0
        return [self.nodes[0]] * self.pick(1, 2, 3) + [self.pick(*self.nodes[1:]) for _ in range(others)]

    def pinned(self, _app: str, spec: Json) -> list[str | None]:
        spec["nodeSelector"] = {HOST: self.nodes[0]}
        return [self.nodes[0]] * self.pick(1, 2, 3, 4)

    def one_per_node(self, app: str, spec: Json) -> list[str | None]:
        term = {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": HOST}
        spec["affinity"] = {"podAntiAffinity": {REQUIRED: [term]}}
        self.prefer_first_node(spec)
        homes = [*self.nodes, None]
        return homes[: len(self.nodes) + self.pick(-1, 0, 0 if self.snapshot else 1)]

    def spread(self, app: str, spec: Json) -> list[str | None]:
        rule = {"maxSkew": 1, "topologyKey": HOST, "whenUnsatisfiable": "DoNotSchedule"}
        rule |= {"labelSelector": {"matchLabels": {"app": app}}} | self.pick({}, {"nodeTaintsPolicy": "Honor"})
        spec["topologySpreadConstraints"] = [rule]
        return [*self.nodes] * self.pick(1, 2)

    def tight(self, app: str, spec: Json) -> list[str | None]:
        # Extended resources are not scored, so they cannot outweigh the preference for node-0.
        resource, unit = self.scarce.pop(0) if self.snapshot else (f"example.com/{app}", "")
        spec["containers"][0]["resources"] = {"limits": {resource: f"1{unit}"}}
        self.prefer_first_node(spec)
        homes = [self.nodes[0]] * self.pick(2, 3) + [self.pick(*self.nodes[1:]) for _ in range(self.pick(0, 1, 2, 4))]
        spare = [self.pick(*self.nodes[1:]) for _ in range(self.pick(0, 1, 1, 2))]
        for node in (obj for obj in self.objects if obj["kind"] == "Node"):
            node["status"]["allocatable"][resource] = f"{(homes + spare).count(node['metadata']['name'])}{unit}"
        return homes if self.snapshot or spare else [*homes, *self.pick([], [None])]

    def prefer_first_node(self, spec: Json) -> None:
        """Enough to outscore the default spreading for three replicas."""
        if not self.snapshot:
            term = {"matchExpressions": [{"key": HOST, "operator": "In", "values": [self.nodes[0]]}]}
            spec.setdefault("affinity", {})["nodeAffinity"] = {PREFERRED: [{"weight": 100, "preference": term}]}

    def controller(self, kind: str, app: str, template: Json, homes: list[str]) -> None:
        api = "batch/v1" if kind == "Job" else "apps/v1"
        spec: Json = {"template": template}
        if kind == "Job":
            template["spec"]["restartPolicy"] = "Never"
            spec["parallelism"] = len(homes)
        else:
            spec["selector"] = {"matchLabels": {"app": app}}
            spec |= {} if kind == "DaemonSet" else {"replicas": len(homes)}
        if kind == "StatefulSet":
            spec["podManagementPolicy"] = "Parallel"
        workload = self.add(api, kind, app, spec=spec)
        if not self.snapshot:
            return
        workload["status"] = {"active": len(homes)} if kind == "Job" else {"observedGeneration": 1}
        reference = {"apiVersion": api, "kind": kind, "name": app, "controller": True}
        labels = {}
        if kind == "Deployment":
            reference |= {"kind": "ReplicaSet", "name": f"{app}-{REVISION}"}
            labels = {TEMPLATE_HASH: REVISION}
        for index, node in enumerate(self.dice.sample(homes, len(homes))):
            metadata = self.bound_pod(f"{reference['name']}-{index}", template, node)["metadata"]
            metadata["labels"] |= labels
            metadata["ownerReferences"] = [reference]

    def bound_pod(self, name: str, template: Json, node: str) -> Json:
        healthy = not self.maybe(self.unhealthy)
        phase = "Running" if healthy or self.maybe(0.8) else "Pending"
        status = {"phase": phase, "conditions": [{"type": "Ready", "status": str(healthy)}]}
        pod = self.add("v1", "Pod", name, spec=template["spec"] | {"nodeName": node}, status=status)
        pod["metadata"]["labels"] = dict(template["metadata"]["labels"])
        return pod

    def budgets(self, apps: list[str]) -> None:
        broad = self.maybe(0.45)
        if broad:
            some = {"key": "app", "operator": "In", "values": self.dice.sample(apps, min(2, len(apps)))}
            rest = {"key": "app", "operator": "NotIn", "values": ["logs", "tool"]}
            tier = {"matchLabels": {"tier": "front"}}
            self.budget("shared", self.pick({}, tier, {"matchExpressions": [some]}, {"matchExpressions": [rest]}))
        for app in apps:
            if self.maybe(0.15 if broad else 0.85):
                self.budget(app, {"matchLabels": {"app": app}})
        if self.maybe(0.1):
            self.budget("unselective", None)
        if self.maybe(0.08):
            self.budget("elsewhere", {})["metadata"]["namespace"] += "-other"

    def budget(self, name: str, selector: Json | None) -> Json:
        limits = [
            {"minAvailable": self.pick(0, 1, 1, 2, 2, 3, 5)},
            {"minAvailable": self.pick("0%", "25%", "34%", "50%", "50%", "66%", "67%", "80%", "100%")},
            {"maxUnavailable": self.pick(0, 1, 1, 1, 2, 2, 9)},
            {"maxUnavailable": self.pick("0%", "1%", "25%", "33%", "34%", "50%", "100%")},
        ]
        spec: Json = {} if self.maybe(0.06) else self.pick(*limits)
        if selector is not None:
            spec["selector"] = selector
        if self.unhealthy and self.maybe(0.6):
            spec["unhealthyPodEvictionPolicy"] = self.pick("AlwaysAllow", "AlwaysAllow", "IfHealthyBudget")
        return self.add("policy/v1", "PodDisruptionBudget", name, spec=spec)
