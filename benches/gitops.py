"""Generated repositories of charts, overlays and Flux objects."""

from __future__ import annotations

import subprocess
from pathlib import Path

from inputs import APPLICATION

APPLICATIONS = 30
ENVIRONMENTS = ("prod", "staging")

SECRET = """\
apiVersion: v1
kind: Secret
metadata: {name: "{{ .Release.Name }}"}
stringData: {password: "{{ randAlphaNum 16 }}"}
"""

PATCH = """\
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}, namespace: shop}}
spec: {{replicas: 4}}
"""

SOURCE = """\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, url: "ssh://git@git.example/shop/fleet", ref: {branch: main}}
"""

KUSTOMIZATION = """\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec: {{interval: 10m, prune: true, path: ./{path}, sourceRef: {{kind: GitRepository, name: flux-system}}}}
"""

RELEASE = """\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: {name}, namespace: shop}}
spec:
  interval: 10m
  chart:
    spec: {{chart: ./charts/{chart}, sourceRef: {{kind: GitRepository, name: flux-system, namespace: flux-system}}}}
  values: {{memory: {memory}}}
"""


def write(root: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    subprocess.run(["git", "init", "--quiet", root], check=True)
    return root


def chart(name: str) -> dict[str, str]:
    """An application, and a Secret with a random password."""
    limit = "memory: {{ .Values.memory }}"
    template = APPLICATION.format(name="{{ .Release.Name }}", namespace="{{ .Release.Namespace }}", limit=limit)
    return {
        f"charts/{name}/Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n",
        f"charts/{name}/values.yaml": "memory: 256Mi\n",
        f"charts/{name}/templates/app.yaml": template,
        f"charts/{name}/templates/secret.yaml": SECRET,
    }


def overlay(name: str) -> dict[str, str]:
    return {
        f"bases/{name}/kustomization.yaml": "resources: [app.yaml]\n",
        f"bases/{name}/app.yaml": APPLICATION.format(name=name, namespace="shop", limit="memory: 256Mi"),
        f"overlays/{name}/kustomization.yaml": f"resources: [../../bases/{name}]\npatches: [{{path: patch.yaml}}]\n",
        f"overlays/{name}/patch.yaml": PATCH.format(name=name),
    }


def charts_and_overlays(root: Path) -> Path:
    files: dict[str, str] = {}
    for index in range(APPLICATIONS):
        files |= chart(f"chart-{index}") | overlay(f"app-{index}")
    return write(root, files)


def flux_repository(root: Path) -> Path:
    """Each cluster has a Kustomization for each application, which installs a local chart with its own values."""
    files: dict[str, str] = {}
    for number, cluster in enumerate(ENVIRONMENTS):
        bootstrap = KUSTOMIZATION.format(name="flux-system", path=f"clusters/{cluster}")
        files[f"clusters/{cluster}/flux-system/gotk-sync.yaml"] = f"{SOURCE}---\n{bootstrap}"
        for name in (f"app-{index}" for index in range(APPLICATIONS)):
            folder = f"apps/{cluster}/{name}"
            files |= chart(name)
            files[f"clusters/{cluster}/{name}.yaml"] = KUSTOMIZATION.format(name=name, path=folder)
            files[f"{folder}/kustomization.yaml"] = "resources: [release.yaml]\n"
            files[f"{folder}/release.yaml"] = RELEASE.format(name=name, chart=name, memory=f"{512 >> number}Mi")
    return write(root, files)
