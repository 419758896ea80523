#!/usr/bin/env python3
"""Measure podfit against its goals, each pair side by side, and print a Markdown table.

A row whose peer (kubectl, trivy, kube-scheduler, flux-local) is not on PATH is left out, and the table says so.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import gitops
import inputs
import real_scheduler
import renders
import shapes
from measure import Command, side_by_side

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    goal: str
    is_met: bool | None


def left_out(work: str, need: str) -> Row:
    return Row(work, f"left out: needs {need}", "", None)


def build(*target: str) -> Path:
    command = ["cargo", "build", "--release", "--locked", "--message-format=json", *target]
    messages = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    built = (json.loads(line) for line in messages.splitlines())
    return next(Path(m["executable"]) for m in built if m.get("executable") and m["target"]["name"] == target[-1])


def files(podfit: Path, bare_parser: Path | None, scratch: Path) -> Iterator[Row]:
    few = inputs.as_folder(scratch / "few", inputs.applications(2_000))
    work = "`check`, 2,000 files"
    ours, parser = side_by_side([podfit, few], [bare_parser or build("--bench", "bare_parser"), few], runs=15)
    times = ours.cpu / parser.cpu
    yield Row(work, f"{ours.cpu:.3f} s, {times:.2f} times the bare parser", "at most 2", times <= 2)
    if shutil.which("kubectl"):
        decode: Command = ["kubectl", "label", "--local", "-R", "-f", few, "-o", "name", "x=y"]
        ours, kubectl = side_by_side([podfit, few], decode, runs=5)
        times = kubectl.cpu / ours.cpu
        yield Row(work, f"{times:.1f} times less than kubectl's {kubectl.cpu:.2f} s", "at least 10", times >= 10)
    else:
        yield left_out(work, "kubectl")
    forms = {"files": inputs.as_folder, "in one file": inputs.as_documents, "in one `List`": inputs.as_list}
    for index, (form, write) in enumerate(forms.items()):
        many = write(scratch / f"many-{index}.yaml", inputs.applications(20_000))
        small, large = side_by_side([podfit, few], [podfit, many], runs=5)
        times = large.cpu / small.cpu
        measured = f"{large.cpu:.2f} s, {times:.1f} times 2,000 files; {large.mebibytes:.0f} MiB"
        yield Row(f"`check`, 20,000 {form}", measured, "at most 13; 400 MiB", times <= 13 and large.mebibytes <= 400)


def findings(podfit: Path, scratch: Path) -> Iterator[Row]:
    paths = [inputs.as_documents(scratch / f"{n}.yaml", inputs.applications(n, clean=False)) for n in (4_000, 40_000)]
    small, large = side_by_side(*([podfit, path] for path in paths), runs=3)
    times = large.cpu / small.cpu
    yield Row("40,000 findings, human format", f"{large.cpu:.2f} s, {times:.1f} times 4,000", "at most 13", times <= 13)


def corpus(podfit: Path, folder: Path | None, scratch: Path) -> Iterator[Row]:
    work = "`check --render never`, real manifests"
    if folder is None or not shutil.which("trivy"):
        yield left_out(work, "trivy and --corpus")
        return
    offline = ["--skip-check-update", "--skip-version-check", "--disable-telemetry", "--cache-dir", str(scratch)]
    [trivy] = side_by_side(["trivy", "config", *offline, folder], runs=1)
    [ours] = side_by_side([podfit, "--render", "never", folder], runs=9)
    times = trivy.cpu / ours.cpu
    measured = f"{ours.cpu:.3f} s, {times:.0f} times less than trivy's {trivy.cpu:.0f} s"
    yield Row(work, measured, "at least 200", times >= 200)


def clusters(podfit: Path, real_deployments: int, scratch: Path) -> Iterator[Row]:
    paths = [inputs.cluster(scratch / f"cluster-{size}.yaml", size) for size in (1_000, 5_000)]
    simulated: list[Command] = [[podfit, "simulate", path] for path in paths]
    checked: list[Command] = [[podfit, "check", "--advice", path] for path in paths]
    small, large, *checks = side_by_side(*simulated, *checked, runs=3)
    work, each = "`simulate`, 1,000 nodes, 30,000 pods", small.cpu / (1_000 * inputs.REPLICAS)
    if shutil.which("kube-scheduler") and real_deployments:
        theirs = real_scheduler.seconds_a_pod(1_000, real_deployments)
        measured = f"{each * 1e6:.1f} µs a pod, {theirs / each:.0f} times less than its {theirs * 1e3:.2f} ms"
        yield Row(f"{work}, against kube-scheduler", measured, "at least 250", theirs / each >= 250)
    else:
        yield Row(work, f"{each * 1e6:.1f} µs a pod; the comparison needs kube-scheduler", "", None)
    times = large.cpu / small.cpu
    measured = f"{large.cpu:.2f} s, {times:.1f} times the row above; {large.mebibytes:.0f} MiB"
    is_met = times <= 30 and large.mebibytes <= 1024
    yield Row("`simulate`, 5,000 nodes, 150,000 pods", measured, "at most 30; 1 GiB", is_met)
    for nodes, simulation, check in zip(("1,000", "5,000"), (small, large), checks, strict=True):
        times = check.cpu / simulation.cpu
        measured = f"{check.cpu:.2f} s, {times:.1f} times `simulate`"
        yield Row(f"`check --advice`, {nodes} nodes", measured, "at most 5", times <= 5)


def sizing(podfit: Path, scratch: Path) -> Iterator[Row]:
    path = inputs.cluster(scratch / "sizing.yaml", 1_000)
    simulation, size = side_by_side([podfit, "simulate", path], [podfit, "size", path], runs=3)
    times = size.cpu / simulation.cpu
    yield Row("`size`, 1,000 workloads", f"{size.cpu:.2f} s, {times:.1f} times `simulate`", "at most 30", times <= 30)


def second_run(work: str, podfit: Path, repository: Path, file: str, runs: int) -> Row:
    cost = renders.before_and_after_edit(podfit, repository, repository / file, runs)
    times = cost.first / cost.second
    measured = f"{cost.second:.2f} s, {times:.1f} times less than the first run's {cost.first:.1f} s"
    return Row(f"A second run, after an edit to {work}", measured, "at least 10", times >= 10)


def rendering(podfit: Path, real: list[str] | None, scratch: Path) -> Iterator[Row]:
    if not (shutil.which("helm") and shutil.which("kustomize")):
        yield left_out("Rendering", "helm and kustomize")
        return
    mixed = gitops.charts_and_overlays(scratch / "mixed")
    yield second_run("one of 30 charts, beside 30 overlays", podfit, mixed, "charts/chart-0/values.yaml", runs=3)
    if real:
        yield second_run("a real repository", podfit, Path(real[0]).resolve(), real[1], runs=1)
    fleet, work = gitops.flux_repository(scratch / "fleet"), "A first run, 60 Flux releases of local charts"
    ours = sorted(renders.first_run(podfit, fleet) for _ in range(3))[1]
    times = ours.total / ours.tools
    yield Row(work, f"{ours.total:.1f} s, {times:.2f} times the tools that it starts", "at most 1.25", times <= 1.25)
    if shutil.which("flux-local") and shutil.which("flux"):
        theirs = renders.flux_local(fleet, gitops.ENVIRONMENTS)
        times = theirs / ours.total
        yield Row(work, f"{times:.1f} times less than flux-local's {theirs:.0f} s", "above 1", times > 1)
    else:
        yield left_out(work, "flux-local and flux")


def growth(podfit: Path, scratch: Path) -> Iterator[Row]:
    for pair in shapes.PAIRS:
        first, second = side_by_side(*(shapes.check(podfit, it, scratch) for it in (pair.first, pair.second)), runs=5)
        times = second.cpu / first.cpu
        yield Row(pair.work, f"{second.cpu:.2f} s, {times:.1f} times", f"at most {pair.goal}", times <= pair.goal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="a folder of real manifests, for the comparison with trivy")
    parser.add_argument("--real-deployments", type=int, default=100, help="how many kube-scheduler places (0: none)")
    parser.add_argument(
        "--only", choices=["files", "findings", "corpus", "clusters", "sizing", "rendering", "growth"], action="append"
    )
    parser.add_argument(
        "--repository", nargs=2, metavar=("FOLDER", "FILE"), help="a real one, and a file to edit in it"
    )
    parser.add_argument("--podfit", type=Path, help="a binary to measure, in place of a new build")
    parser.add_argument("--bare-parser", type=Path, help="likewise for the bare parser")
    options = parser.parse_args()
    podfit = options.podfit or build("--bin", "podfit")
    print("| Work | CPU time | Goal | Met |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        parts = {
            "files": files(podfit, options.bare_parser, scratch),
            "findings": findings(podfit, scratch),
            "corpus": corpus(podfit, options.corpus, scratch),
            "clusters": clusters(podfit, options.real_deployments, scratch),
            "sizing": sizing(podfit, scratch),
            "rendering": rendering(podfit, options.repository, scratch),
            "growth": growth(podfit, scratch),
        }
        for row in (row for name in options.only or parts for row in parts[name]):
            verdict = {True: "yes", False: "no", None: ""}[row.is_met]
            print(f"| {row.work} | {row.measured} | {row.goal} | {verdict} |", flush=True)


if __name__ == "__main__":
    main()
