"""Random nodes, pod specs and policies, from which the single-pod families are assembled."""

from __future__ import annotations

from typing import Any

from generators.maker import ARCH, GPU, HOST, PREFERRED, REQUIRED, ZONE, Maker
from objects import Json

APPS = ["web", "db", "cache"]
TAINTS: list[Json] = [
    {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"},
    {"key": "tier", "value": "premium", "effect": "NoSchedule"},
    {"key": "tier", "value": "batch", "effect": "NoExecute"},
    {"key": "spot", "value": "true", "effect": "PreferNoSchedule"},
    {"key": "node.kubernetes.io/memory-pressure", "effect": "NoSchedule"},
    {"key": "node.kubernetes.io/network-unavailable", "effect": "NoSchedule"},
    {"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"},
]
# Rungs ascend; the spellings on one rung are the same amount once the API server has rounded.
LADDERS: dict[str, list[list[Any]]] = {
    "cpu": [["0", 0], ["1m", "0.0001", "100u"], ["100m", 0.1, ".1", "1e-1"], ["250m", "0.25"], ["500m", 0.5],
            ["1", 1, "1000m", "1.0", "+1"], ["1500m", 1.5], ["2", 2, "2e0"], ["3"]],
    "memory": [["0"], ["512m"], ["128M", "128e6", 128000000], ["128Mi", "131072Ki", 134217728], ["0.3Gi"],
               ["512Mi", "0.5Gi"], ["1G", "1000M", "1E9"], ["1Gi", "1024Mi"], ["2Gi"], ["6Gi"]],
}  # fmt: skip


class Parts(Maker):
    def amount(self, resource: str, rung: int) -> Any:
        ladder = LADDERS[resource]
        return self.pick(*ladder[max(0, min(rung, len(ladder) - 1))])

    def resources(self, style: str) -> Json:
        requests: Json = {}
        limits: Json = {}
        for resource in LADDERS:
            rung = self.dice.randrange(8)
            form = style if self.maybe(0.9) else self.pick("none", "request", "limit", "equal", "burst")
            if form in ("request", "equal", "burst"):
                requests[resource] = self.amount(resource, rung)
            if form in ("limit", "equal", "burst"):
                limits[resource] = self.amount(resource, rung + (self.pick(1, 2) if form == "burst" else 0))
        if self.maybe(0.08):
            limits[GPU] = self.pick(1, "2")
        if self.maybe(0.08):
            requests["ephemeral-storage"] = self.pick("1Gi", "30Gi")
        return {key: value for key, value in (("requests", requests), ("limits", limits)) if value}

    def pod_spec(self) -> Json:
        style = self.pick("none", "request", "limit", "equal", "equal", "burst")

        def container(name: str) -> Json:
            return {"name": name, "image": "app:1", "resources": self.resources(style)}

        spec: Json = {"containers": [container(f"app-{i}") for i in range(self.pick(1, 1, 2, 3))]}
        if self.maybe(0.4):
            spec["initContainers"] = [
                container(f"init-{i}") | ({"restartPolicy": "Always"} if self.maybe(0.5) else {})
                for i in range(self.pick(1, 2, 3))
            ]
        return spec

    def toleration(self) -> Json:
        taint = self.pick(*TAINTS, {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"})
        toleration = dict(taint)
        if self.maybe(0.5):
            toleration.pop("value", None)
            toleration["operator"] = "Exists"
            if self.maybe(0.2):
                del toleration["key"]
        elif self.maybe(0.15):
            toleration["value"] = "other"
        if self.maybe(0.25):
            del toleration["effect"]
        elif taint["effect"] == "NoExecute" and self.maybe(0.5):
            toleration["tolerationSeconds"] = self.pick(0, 30, 6000)
        return toleration

    def runtime_class(self, spec: Json) -> None:
        body: Json = {"handler": "sandbox", "overhead": {"podFixed": {"cpu": "250m", "memory": "120Mi"}}}
        if self.maybe(0.5):
            body["scheduling"] = {"nodeSelector": {"pool": "a"}, "tolerations": [dict(TAINTS[1], operator="Equal")]}
        self.add("node.k8s.io/v1", "RuntimeClass", "sandbox", scoped=False, **body)
        spec["runtimeClassName"] = "sandbox"

    def add_nodes(self, taint_chance: float, cpus: tuple[str, ...]) -> None:
        for index in range(self.dice.randint(2, 7)):
            name = f"node-{index}"
            allocatable = {
                "cpu": self.pick(*cpus), "memory": self.pick("4Gi", "7910Mi", "16Gi"),
                "pods": self.pick(*["110"] * 9, "2"), "ephemeral-storage": self.pick("20Gi", "100Gi"),
            }  # fmt: skip
            if self.maybe(0.3):
                allocatable[GPU] = self.pick("1", "4")
            taints = {(t["key"], t["effect"]): t for t in TAINTS if self.maybe(taint_chance)}
            spec = {"taints": list(taints.values())} | ({"unschedulable": True} if self.maybe(0.05) else {})
            labels = {HOST: name, ARCH: self.pick("amd64", "amd64", "arm64"), "pool": self.pick("a", "b")}
            if self.maybe(0.9):
                labels[ZONE] = self.pick("z1", "z2", "z3")
            if self.maybe(0.6):
                labels["generation"] = self.pick("3", "5", "10", "new")
            node = self.add("v1", "Node", name, scoped=False, spec=spec, status={"allocatable": allocatable})
            node["metadata"]["labels"] = labels
            self.nodes.append(name)

    def node_term(self) -> Json:
        if self.maybe(0.1):
            field = {"key": "metadata.name", "operator": self.pick("In", "NotIn"), "values": [self.pick(*self.nodes)]}
            return {"matchFields": [field]}
        expressions = [
            {"key": ZONE, "operator": self.pick("In", "NotIn"), "values": self.dice.sample(["z1", "z2", "z3"], 2)},
            {"key": "pool", "operator": self.pick("In", "NotIn"), "values": [self.pick("a", "b", "c")]},
            {"key": "generation", "operator": self.pick("Exists", "DoesNotExist")},
            {"key": "generation", "operator": self.pick("Gt", "Lt"), "values": [self.pick("4", "5", "9")]},
        ]
        return {"matchExpressions": self.dice.sample(expressions, self.pick(0, *[1] * 8, 2, 2))}

    def selector(self) -> Json:
        if self.maybe(0.7):
            return {"matchLabels": {"app": self.pick(*APPS)}}
        expression = {"key": "app", "operator": self.pick("In", "NotIn"), "values": self.dice.sample(APPS, 2)}
        return dict(self.pick({}, {"matchExpressions": [expression]}, {"matchExpressions": [expression]}))

    def pod_term(self) -> Json:
        term: Json = {"labelSelector": self.selector(), "topologyKey": self.pick(HOST, HOST, ZONE)}
        if self.maybe(0.2):
            term |= self.pick({"namespaces": [self.namespace + "-other"]}, {"namespaceSelector": {}})
        if self.maybe(0.15):
            term[self.pick("matchLabelKeys", "mismatchLabelKeys")] = ["revision"]
        return term

    def pod_affinity(self, spec: Json, chance: float) -> None:
        for side in ("podAffinity", "podAntiAffinity"):
            rules: Json = {}
            if self.maybe(chance):
                terms = [self.pod_term() for _ in range(self.pick(1, 1, 2))]
                rules[REQUIRED] = terms
            if self.maybe(chance):
                preference = {"weight": self.pick(1, 50, 100), "podAffinityTerm": self.pod_term()}
                rules[PREFERRED] = [preference]
            if rules:
                spec.setdefault("affinity", {})[side] = rules

    def spread(self, key: str) -> Json:
        when = self.pick("DoNotSchedule", "DoNotSchedule", "ScheduleAnyway")
        rule: Json = {"maxSkew": self.pick(1, 1, 2), "topologyKey": key, "whenUnsatisfiable": when}
        rule["labelSelector"] = self.selector()
        if when == "DoNotSchedule" and self.maybe(0.25):
            rule["minDomains"] = self.pick(2, 4)
        for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
            if self.maybe(0.25):
                rule[policy] = self.pick("Honor", "Ignore")
        if self.maybe(0.15):
            rule["matchLabelKeys"] = ["revision"]
        return rule

    def host_port(self, spec: Json) -> None:
        number = self.pick(80, 80, 443)
        port = {"containerPort": number, "hostPort": number}
        port |= self.pick({}, {}, {"protocol": "UDP"}, {"hostIP": "127.0.0.1"}, {"hostIP": "127.0.0.2"})
        if self.maybe(0.3):
            spec["hostNetwork"] = True
            del port["hostPort"]
        self.pick(*spec["containers"], *spec.get("initContainers", []))["ports"] = [port]

    def node_constraints(self, spec: Json, scale: float) -> None:
        if self.maybe(0.5):
            spec["tolerations"] = [self.toleration() for _ in range(self.pick(1, 2, 3))]
        if self.maybe(0.25 * scale):
            spec["nodeSelector"] = self.pick({"pool": "a"}, {ARCH: "arm64"}, {"pool": "b", ZONE: "z1"})
        rules: Json = {}
        if self.maybe(0.3 * scale):
            terms = [self.node_term() for _ in range(self.pick(1, 1, 2))]
            rules[REQUIRED] = {"nodeSelectorTerms": terms}
        if self.maybe(0.2):
            preferences = [{"weight": self.pick(1, 50, 100), "preference": self.node_term()} for _ in range(2)]
            rules[PREFERRED] = preferences
        if rules:
            spec.setdefault("affinity", {})["nodeAffinity"] = rules

    def constraints(self, spec: Json, scale: float) -> None:
        self.node_constraints(spec, scale)
        self.pod_affinity(spec, 0.2 * scale)
        if self.maybe(0.35 * scale):
            spec["topologySpreadConstraints"] = [self.spread(key) for key in self.pick([ZONE], [HOST], [ZONE, HOST])]
        if self.maybe(0.2 * scale):
            self.host_port(spec)

    def pod(self, name: str, spec: Json) -> Json:
        pod = self.add("v1", "Pod", name, spec=spec)
        pod["metadata"]["labels"] = {"app": self.pick(*APPS), "revision": self.pick("r1", "r2")}
        return pod

    def sized_spec(self, cpu: str, memory: str) -> Json:
        resources = {"requests": {"cpu": cpu, "memory": memory}}
        return {"containers": [{"name": "app", "image": "app:1", "resources": resources}]}

    def add_running_pods(self, per_node: tuple[int, ...], classes: tuple[str, ...] = ()) -> None:
        minutes = self.dice.sample(range(60), 60)  # distinct start times settle every tie
        for node in self.nodes:
            for _ in range(self.pick(*per_node)):
                spec = self.sized_spec(self.pick("250m", "500m", "500m", "1"), self.pick("256Mi", "1Gi"))
                spec = spec if self.maybe(0.85) else self.pod_spec()
                spec["nodeName"] = node
                self.pod_affinity(spec, 0.05)
                if self.maybe(0.15):
                    self.host_port(spec)
                if classes:
                    spec["priorityClassName"] = self.pick(*classes)
                minute = minutes.pop()
                pod = self.pod(f"running-{minute}", spec)
                phase = "Succeeded" if self.maybe(0.04) else "Running"
                pod["status"] = {"phase": phase, "startTime": f"2026-01-01T00:{minute:02}:00Z"}
                if self.maybe(0.15):
                    pod["metadata"]["namespace"] += "-other"

    def limit_range(self) -> None:
        item: Json = {"type": self.pick("Container", "Container", "Container", "Pod")}
        rungs = {"min": 2, "defaultRequest": 3, "default": 5, "max": 8}
        for field, rung in rungs.items():
            if self.maybe(0.5) and (item["type"] == "Container" or field in ("min", "max")):
                item[field] = {r: self.amount(r, rung) for r in self.pick(["cpu"], ["memory"], *[list(LADDERS)] * 2)}
        if self.maybe(0.15):
            item["maxLimitRequestRatio"] = {"memory": "2"}
        self.add("v1", "LimitRange", "defaults", spec={"limits": [item]})

    def quota(self) -> None:
        hard = {"requests.cpu": "2", "limits.memory": "2Gi", "memory": "3Gi", "limits.cpu": "4", f"requests.{GPU}": "1"}
        spec: Json = {"hard": dict(self.dice.sample(sorted(hard.items()), 2))}
        if f"requests.{GPU}" not in spec["hard"]:
            in_class = {"scopeName": "PriorityClass", "operator": self.pick("In", "NotIn"), "values": ["high"]}
            scopes = [{"scopes": ["NotBestEffort"]}, {"scopes": ["Terminating"]}]
            spec |= self.pick({}, {}, *scopes, {"scopeSelector": {"matchExpressions": [in_class]}})
        self.add("v1", "ResourceQuota", "budget", spec=spec)
