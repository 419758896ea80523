"""What one process costs."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

# A child of this script would start with the script's own memory counted as its peak, so GNU time starts it.
TIME = ["time", "--quiet", "--format=%e %M", "--output"]


@dataclass(frozen=True)
class Cost:
    cpu: float
    """User and system seconds, over all threads."""
    wall: float
    mebibytes: float


def once(command: Command, passes: tuple[int, ...] = (0, 1)) -> Cost:
    with tempfile.NamedTemporaryFile("r") as report:
        child = subprocess.Popen([*TIME, report.name, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in passes:
            raise SystemExit(f"exit code {child.returncode}: {' '.join(map(str, command))}")
        wall, kibibytes = map(float, report.read().split())
    return Cost(usage.ru_utime + usage.ru_stime, wall, kibibytes / 1024)


def side_by_side(*commands: Command, runs: int) -> list[Cost]:
    """The run of median CPU time of each command. They take turns, so that all meet the same noise."""
    rounds = [[once(command) for command in commands] for _ in range(runs)]
    return [sorted(costs, key=lambda cost: cost.cpu)[runs // 2] for costs in zip(*rounds, strict=True)]
