"""The `rollout` family: a Deployment named `probe` that fills, or nearly fills, the room that it has.

A case has at most one placement rule, and every pod is the same size. How many pods fit then does
not depend on where the scheduler put the earlier ones.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from generators.maker import HOST, REQUIRED, ZONE, Maker
from objects import TEMPLATE_HASH, Json

MILLICORES, MEBIBYTES = 500, 256
SELECTOR = {"matchLabels": {"app": "probe"}}


@dataclass
class Room:
    """What one node has for the Deployment, in pods."""

    labels: Json
    free: int
    tainted: bool


def pod_spec() -> Json:
    resources = {"requests": {"cpu": f"{MILLICORES}m"}, "limits": {"memory": f"{MEBIBYTES}Mi"}}
    return {"containers": [{"name": "app", "image": "app:1", "resources": resources}]}


def by_domain(rooms: list[Room], key: str) -> list[int]:
    free: Counter[str] = Counter()
    for room in rooms:
        free[room.labels[key]] += 0 if room.tainted else room.free
    return list(free.values())


class RolloutCase(Maker):
    def rollout(self) -> None:
        spec = pod_spec()
        crowded = self.maybe(0.4)
        if crowded:
            self.priorities(spec)
        rooms = [self.add_node(crowded) for _ in range(self.pick(2, 3, 3, 4, 5))]
        rule = self.pick(self.no_rule, self.anti_affinity, self.spread, self.no_rule if crowded else self.host_port)
        most = rule(spec, rooms)
        limited = self.maybe(0.3)
        replicas = max(1, most - (self.pick(0, 1, 1, 2) if limited else self.pick(0, 0, 0, 0, 0, 1)))
        if limited:
            self.quota(replicas)
        template = {"metadata": {"labels": {"app": "probe"}}, "spec": spec}
        body = {"replicas": replicas, "selector": SELECTOR, "template": template}
        self.add("apps/v1", "Deployment", "probe", spec=body | self.strategy())

    def priorities(self, spec: Json) -> None:
        self.priority_class("low", -10)
        self.priority_class("high", 1000)
        self.priority_class("patient", 2000, preemptionPolicy="Never")
        if name := self.pick(None, "low", "high", "high", "high", "patient"):
            spec["priorityClassName"] = name

    def add_node(self, crowded: bool) -> Room:
        first = not self.nodes  # it always takes a pod
        free = self.pick(1, 2, 3) if first else self.pick(0, 1, 1, 2, 2, 3)
        taken = self.pick(0, 1, 1) if crowded else 0
        allocatable = {"cpu": f"{(free + taken) * MILLICORES + 200}m", "memory": "16Gi", "pods": "110"}
        node = self.node(allocatable, {ZONE: self.pick("z1", "z2", "z3")})
        tainted = not first and self.maybe(0.12)
        if tainted:
            node["spec"] = {"taints": [{"key": "dedicated", "effect": "NoSchedule"}]}
        if taken:
            spec = pod_spec() | {"nodeName": self.nodes[-1], "priorityClassName": self.pick("low", "low", "high")}
            pod = self.add("v1", "Pod", f"running-{len(self.nodes) - 1}", spec=spec, status={"phase": "Running"})
            pod["metadata"]["namespace"] += self.pick("", "-other")
        return Room(node["metadata"]["labels"], free, tainted)

    # Each rule constrains the spec, and returns how many pods of one revision fit without preempting.

    def no_rule(self, _spec: Json, rooms: list[Room]) -> int:
        return sum(by_domain(rooms, HOST))

    def host_port(self, spec: Json, rooms: list[Room]) -> int:
        port = {"containerPort": 8080}
        if self.maybe(0.3):
            spec["hostNetwork"] = True
        else:
            port["hostPort"] = 8080
        spec["containers"][0]["ports"] = [port]
        return sum(free > 0 for free in by_domain(rooms, HOST))

    def anti_affinity(self, spec: Json, rooms: list[Room]) -> int:
        term = self.term()
        spec["affinity"] = {"podAntiAffinity": {REQUIRED: [term]}}
        return sum(free > 0 for free in by_domain(rooms, term["topologyKey"]))

    def spread(self, spec: Json, rooms: list[Room]) -> int:
        rule: Json = self.term() | {"maxSkew": self.pick(1, 1, 2), "whenUnsatisfiable": "DoNotSchedule"}
        if self.maybe(0.3):
            rule["nodeTaintsPolicy"] = "Honor"
            rooms = [room for room in rooms if not room.tainted]
        if self.maybe(0.2):
            rule["minDomains"] = self.pick(3, 5)
        spec["topologySpreadConstraints"] = [rule]
        domains = by_domain(rooms, rule["topologyKey"])
        least = min(domains) if len(domains) >= rule.get("minDomains", 1) else 0
        return sum(min(free, least + rule["maxSkew"]) for free in domains)

    def term(self) -> Json:
        term = {"labelSelector": SELECTOR, "topologyKey": self.pick(HOST, HOST, ZONE)}
        return term | ({"matchLabelKeys": [TEMPLATE_HASH]} if self.maybe(0.4) else {})

    def quota(self, replicas: int) -> None:
        neighbours = sum(o["kind"] == "Pod" and o["metadata"]["namespace"] == self.namespace for o in self.objects)
        pods = replicas + neighbours + self.pick(0, 0, 0, 0.5, 1)
        cpu, memory = f"{int(pods * MILLICORES)}m", f"{int(pods * MEBIBYTES)}Mi"
        count = str(int(pods))
        hard = self.pick({"pods": count}, {"count/pods": count}, {"requests.cpu": cpu}, {"limits.memory": memory})
        scopes = {} if "count/pods" in hard else self.pick({}, {}, {"scopes": ["NotTerminating"]})
        if self.maybe(0.1):
            hard, scopes = {"pods": count}, {"scopes": [self.pick("BestEffort", "Terminating")]}
        self.add("v1", "ResourceQuota", "budget", spec={"hard": hard} | scopes)

    def strategy(self) -> Json:
        if self.maybe(0.08):
            return {"strategy": {"type": "Recreate"}}
        if self.maybe(0.15):
            return {}
        surge = self.pick(None, None, 0, "0%", 1, 1, 2, "10%", "34%", "50%", "100%", "150%")
        none, some = (0, 0, "0%", "10%", "10%"), (None, None, 1, 2, 20, "34%", "50%", "100%")
        unavailable = self.pick(*(none if self.maybe(0.6) else some))
        if surge in (0, "0%") and unavailable in (0, "0%"):  # the API server refuses two written zeros
            unavailable = "5%"
        written = {"maxSurge": surge, "maxUnavailable": unavailable}
        return {"strategy": {"rollingUpdate": {field: v for field, v in written.items() if v is not None}}}
