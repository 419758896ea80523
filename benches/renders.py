"""What rendering costs: with an empty cache, after one edit, and beside the tools that podfit starts."""

from __future__ import annotations

import os
import re
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import once

AMOUNT_OF_MEMORY = re.compile(r"(memory\w*: *['\"]?)(\d+)")


@dataclass(frozen=True)
class TwoRuns:
    first: float
    second: float


def before_and_after_edit(podfit: Path, repository: Path, file: Path, runs: int) -> TwoRuns:
    """Median CPU seconds. The edit raises the file's first amount of memory, and is undone afterwards."""
    original = file.read_bytes()
    edited, count = AMOUNT_OF_MEMORY.subn(lambda found: f"{found[1]}{int(found[2]) + 1}", original.decode(), count=1)
    if count == 0:
        raise SystemExit(f"{file} has no amount of memory to edit")
    firsts, seconds = [], []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as cache:
            check = ["env", f"--chdir={repository}", f"PODFIT_CACHE_DIR={cache}", str(podfit)]
            firsts.append(once(check).cpu)
            try:
                file.write_bytes(edited.encode())
                seconds.append(once(check).cpu)
            finally:
                file.write_bytes(original)
    return TwoRuns(statistics.median(firsts), statistics.median(seconds))


@dataclass(frozen=True, order=True)
class FirstRun:
    total: float
    tools: float
    """The part of the CPU seconds that went to the processes that podfit started."""


def first_run(podfit: Path, repository: Path) -> FirstRun:
    with tempfile.TemporaryDirectory() as cache:
        settings = os.environ | {"PODFIT_CACHE_DIR": cache}
        with subprocess.Popen([podfit], cwd=repository, env=settings, stdout=subprocess.DEVNULL) as child:
            # Linux keeps the two times apart until the process is reaped.
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
            fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
    if child.returncode != 0:
        raise SystemExit(f"podfit exited {child.returncode} in {repository}")
    user, system, tools_user, tools_system = (int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in fields[11:15])
    return FirstRun(user + system + tools_user + tools_system, tools_user + tools_system)


def flux_local(repository: Path, clusters: tuple[str, ...]) -> float:
    """The CPU seconds that flux-local takes to build each cluster with its releases."""
    build = ["env", f"--chdir={repository}", "flux-local", "build", "all", "--enable-helm"]
    return sum(once([*build, f"clusters/{cluster}"], passes=(0,)).cpu for cluster in clusters)
