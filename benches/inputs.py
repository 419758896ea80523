"""Generated inputs: folders of small applications, and whole clusters."""

from __future__ import annotations

import json
import textwrap
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
DRIVER = "ebs.csi.aws.com"
REPLICAS = 30

APPLICATION = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  namespace: {namespace}
  labels:
    app.kubernetes.io/name: {name}
    app.kubernetes.io/part-of: shop
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: {name}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {name}
    spec:
      serviceAccountName: {name}
      containers:
        - name: app
          image: registry.example/shop/{name}:1.4.2
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: LOG_LEVEL
              value: info
          readinessProbe:
            httpGet:
              path: /ready
              port: http
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
            limits:
              {limit}
---
apiVersion: v1
kind: Service
metadata:
  name: {name}
  namespace: {namespace}
spec:
  selector:
    app.kubernetes.io/name: {name}
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {name}
  namespace: {namespace}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: {name}
"""


def applications(count: int, *, clean: bool = True) -> list[str]:
    """Each is a Deployment, a Service and a budget. One that is not clean draws one finding."""
    limit = "memory: 256Mi" if clean else "cpu: 500m"
    return [APPLICATION.format(name=f"app-{i}", namespace=f"team-{i // 50}", limit=limit) for i in range(count)]


def as_folder(path: Path, texts: list[str]) -> Path:
    for index, text in enumerate(texts):
        file = path / f"team-{index // 50}" / f"app-{index}.yaml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return path


def as_documents(path: Path, texts: list[str]) -> Path:
    path.write_text("---\n".join(texts))
    return path


def as_list(path: Path, texts: list[str]) -> Path:
    items = ("-" + textwrap.indent(document, "  ")[1:] for text in texts for document in text.split("---\n"))
    path.write_text("apiVersion: v1\nkind: List\nitems:\n" + "".join(items))
    return path


def node(index: int) -> Json:
    name = f"node-{index:04}"
    labels = {HOST: name, ZONE: f"zone-{index % 3}"}
    size = {"cpu": "16", "memory": "64Gi", "pods": "110"}
    status = {"capacity": size, "allocatable": size}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status}


def deployment(index: int) -> Json:
    """A fifth have a hard zone spread, and a fifth required anti-affinity."""
    labels = {"app": f"app-{index}"}
    selector = {"matchLabels": labels}
    memory = f"{256 * (1 + index % 7)}Mi"
    resources = {"requests": {"cpu": f"{100 * (1 + index % 6)}m", "memory": memory}, "limits": {"memory": memory}}
    pod: Json = {"containers": [{"name": "app", "image": "app:1", "resources": resources}]}
    if index % 5 == 0:
        spread = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}
        pod["topologySpreadConstraints"] = [spread]
    elif index % 5 == 1:
        terms = [{"topologyKey": HOST, "labelSelector": selector}]
        pod["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    spec = {"replicas": REPLICAS, "selector": selector, "template": {"metadata": {"labels": labels}, "spec": pod}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": labels["app"]}, "spec": spec}


def storage_class(name: str, provisioner: str) -> Json:
    head = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name}}
    return {**head, "provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer"}


def with_claims(workload: Json, class_name: str) -> Json:
    """A Deployment as a StatefulSet, each of whose pods claims a volume."""
    claim = {
        "storageClassName": class_name,
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    }
    spec = {**workload["spec"], "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}]}
    return {**workload, "kind": "StatefulSet", "spec": spec}


def csi_node(index: int) -> Json:
    name = node(index)["metadata"]["name"]
    driver = {"name": DRIVER, "nodeID": name, "topologyKeys": [ZONE], "allocatable": {"count": 25}}
    return {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "CSINode",
        "metadata": {"name": name},
        "spec": {"drivers": [driver]},
    }


def workload(index: int) -> Json:
    """One in seven is a StatefulSet on zonal disks."""
    return with_claims(deployment(index), "disk") if index % 7 == 6 else deployment(index)


def cluster(path: Path, size: int) -> Path:
    """As many nodes as workloads."""
    objects = [storage_class("disk", DRIVER), *(make(i) for make in (node, csi_node, workload) for i in range(size))]
    path.write_text("\n---\n".join(json.dumps(obj, indent=1) for obj in objects))
    return path
