"""The five families whose subject is one pod or DaemonSet, named `probe`."""

from __future__ import annotations

from generators.maker import GPU, PREFERRED, REQUIRED, ZONE
from generators.parts import APPS, Parts
from objects import Json


class SinglePodCase(Parts):
    def mistake(self, spec: Json) -> None:
        """Something the API server may refuse; a few only look wrong."""
        resources: list[Json] = [
            {"requests": {"cpu": "2"}, "limits": {"cpu": "1"}},
            {"requests": {"memory": "1Gi"}, "limits": {"memory": "1G"}},
            {"requests": {"memory": "1GB"}}, {"requests": {"memory": "1gi"}}, {"requests": {"memory": "512K"}},
            {"requests": {"memory": "512k"}}, {"requests": {"memory": "1 Gi"}}, {"requests": {"cpu": "-1"}},
            {"requests": {"cpu": "1,5"}}, {"requests": {"cpu": "1Mi"}}, {"requests": {"cpu": "5."}},
            {"requests": {"gpu": 1}}, {"requests": {GPU: 1}}, {"limits": {GPU: "500m"}}, {"requests": {"CPU": "1"}},
            {"requests": {GPU: 1}, "limits": {GPU: 2}}, {"limits": {"hugepages-2Mi": "4Mi"}},
            {"limits": {"hugepages-2Mi": "4Mi", "memory": "1Gi"}},
            {"limits": {"hugepages-2Mi": "3Mi", "memory": "1Gi"}},
        ]  # fmt: skip
        tolerations: list[Json] = [
            {"key": "a", "operator": "Exists", "value": "b"}, {"value": "b"}, {"key": "a", "operator": "In"},
            {"key": "a", "effect": "noschedule"}, {"key": "a", "effect": "NoSchedule", "tolerationSeconds": 5},
            {"key": "a", "value": True}, {"key": "a=b", "operator": "Exists"}, {"key": "a"}, {},
        ]  # fmt: skip
        expressions: list[Json] = [
            {"key": "a", "operator": "In"}, {"key": "a", "operator": "Exists", "values": ["b"]},
            {"key": "a", "operator": "Gt", "values": ["1", "2"]}, {"key": "a", "operator": "Equal", "values": ["b"]},
            {"key": "a", "operator": "In", "values": ["two words"]},
        ]  # fmt: skip
        spread = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "ScheduleAnyway"}
        terms = self.pick([], *([{"matchExpressions": [e]}] for e in expressions))
        preferred = [{"weight": self.pick(0, 100, 101), "podAffinityTerm": self.pod_term()}]
        if self.maybe(0.4):
            spec["containers"][0]["resources"] = self.pick(*resources)
            return
        spec |= self.pick(
            {"tolerations": [self.pick(*tolerations)]}, {"tolerations": [self.pick(*tolerations)]},
            {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}},
            {"affinity": {"podAntiAffinity": {REQUIRED: [{"labelSelector": {}, "topologyKey": ""}]}}},
            {"affinity": {"podAffinity": {PREFERRED: preferred}}},
            {"topologySpreadConstraints": self.pick([spread], [spread, spread], [spread | {"maxSkew": 0}],
                                                    [spread | {"minDomains": 2}])},
            {"nodeSelector": {"gpu": self.pick(True, 1, "true", "two words")}},
            {"priority": self.pick(0, 1000)}, {"preemptionPolicy": self.pick("Never", "PreemptLowerPriority")},
            {"overhead": {"cpu": "250m", "memory": "120Mi"}},
        )  # fmt: skip

    def admission(self) -> None:
        spec = self.pod_spec()
        self.priority_class("high", 1000)
        self.priority_class("patient", 2000, preemptionPolicy="Never")
        if self.maybe(0.3):
            policy = self.pick("Never", "PreemptLowerPriority")
            self.priority_class("usual", self.pick(-10, 100), globalDefault=True, preemptionPolicy=policy)
        if self.maybe(0.5):
            spec["priorityClassName"] = self.pick("high", "patient", "system-cluster-critical", "system-node-critical")
        if self.maybe(0.15):
            spec["preemptionPolicy"] = self.pick("Never", "PreemptLowerPriority")
        if self.maybe(0.3):
            spec["tolerations"] = [self.toleration() for _ in range(self.pick(1, 2))]
        if self.maybe(0.15):
            whole = {"cpu": "4", "memory": "8Gi"}
            spec["resources"] = self.pick(
                {"limits": whole}, {"requests": whole}, {"requests": whole, "limits": whole},
                {"limits": {"memory": "8Gi"}}, {"limits": {"cpu": "1", "memory": "1Gi"}},
            )  # fmt: skip
        if self.maybe(0.1):
            self.runtime_class(spec)
        if self.maybe(0.3):
            self.limit_range()
        if self.maybe(0.15):
            self.quota()
        if self.maybe(0.2):
            self.mistake(spec)
        self.pod("probe", spec)

    def placement(self) -> None:
        self.add_nodes(taint_chance=0.06, cpus=("2", "3920m", "4", "8"))
        self.add_running_pods(per_node=(0, 1, 2, 3))
        spec = self.pod_spec()
        self.constraints(spec, scale=1)
        if self.maybe(0.06):
            self.runtime_class(spec)
        self.pod("probe", spec)

    def spreading(self) -> None:
        """A Service makes the scheduler spread the pods that it selects, unless they say how themselves."""
        self.add_nodes(taint_chance=0.03, cpus=("4", "4", "8"))
        self.add_running_pods(per_node=(1, 2, 3, 4))
        for app in self.dice.sample(APPS, self.pick(2, 3, 3)):
            self.add("v1", "Service", app, spec={"clusterIP": "None", "selector": {"app": app}})
        spec = self.sized_spec(self.pick("100m", "500m"), "256Mi")
        self.constraints(spec, scale=0.3)
        self.pod("probe", spec)

    def preemption(self) -> None:
        self.add_nodes(taint_chance=0.02, cpus=("2", "2", "2500m"))
        for name, value in (("scavenger", -10), ("low", 100), ("middle", 500), ("high", 1000)):
            self.priority_class(name, value)
        self.priority_class("patient", 2000, preemptionPolicy="Never")
        self.add_running_pods(per_node=(3, 4, 5), classes=("scavenger", "low", "low", "middle", "high"))
        for app in APPS:
            if self.maybe(0.3):
                budget = {"minAvailable": self.pick(1, 2, 3, 9), "selector": {"matchLabels": {"app": app}}}
                self.add("policy/v1", "PodDisruptionBudget", app, spec=budget)
        spec = self.sized_spec(self.pick("1", "1500m", "1500m", "2", "2200m"), self.pick("512Mi", "2Gi", "6Gi"))
        spec["priorityClassName"] = self.pick(
            "low", "middle", "high", "high", "high", "system-cluster-critical", "patient"
        )
        self.constraints(spec, scale=0.5)
        self.pod("probe", spec)

    def daemonset(self) -> None:
        self.add_nodes(taint_chance=0.12, cpus=("2", "4"))
        self.add_running_pods(per_node=(0, 1, 3))
        spec = self.sized_spec(self.pick("100m", "1"), "128Mi")
        self.node_constraints(spec, scale=0.7)
        if self.maybe(0.4):
            self.host_port(spec)
        labels = {"app": "agent"}
        template = {"metadata": {"labels": labels}, "spec": spec}
        self.add("apps/v1", "DaemonSet", "probe", spec={"selector": {"matchLabels": labels}, "template": template})
