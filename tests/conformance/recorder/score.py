#!/usr/bin/env python3
"""Compare podfit with the verdicts recorded from real Kubernetes.

usage: score.py BINARY CASES.jsonl...              count agreements; exit 1 on any disagreement
       score.py BINARY CASES.jsonl... --show NAME  print one case as YAML, with both verdicts
"""

from __future__ import annotations

import argparse
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compare import judge
from objects import Json


def show(binary: str, case: Json) -> None:
    import yaml  # here, so that scoring needs only the standard library

    print("# Kubernetes:", json.dumps(case["expected"]))
    for field, (theirs, ours) in judge(binary, case).items():
        print(f"# {field} should be {json.dumps(theirs)}, is {json.dumps(ours)}")
    print(yaml.safe_dump_all(case["objects"], sort_keys=False), end="")


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve(strict=True)))
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--show")
    options = parser.parse_args()
    cases = [json.loads(line) for path in options.files for line in path.read_text().splitlines()]
    if options.show:
        [case] = [case for case in cases if case["name"] == options.show]
        show(options.binary, case)
        return 0
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda case: judge(options.binary, case), cases)
        wrong = {case["name"]: found for case, found in zip(cases, results, strict=True) if found}
    for name, found in list(wrong.items())[:20]:
        print(name, json.dumps(found)[:300])
    print(f"{len(cases) - len(wrong)} of {len(cases)} cases agree with Kubernetes")
    return 1 if wrong or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
