"""Ingesting and building 50 checkpoints' logs, against the same for one. The target is at most 2 times.

python benchmarks/backfill.py [--checkpoints 50] [--items 500] [--repeats 1]
"""

import argparse
import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def write_project(root: Path, n_checkpoints: int, n_items: int) -> None:
    """A log per checkpoint of one series, so that each is also compared with the one before it."""
    draw = random.Random(0)
    (root / "logs").mkdir()
    steps = {f"step-{step}": {"model": "base", "step": step} for step in range(100, 100 * n_checkpoints + 1, 100)}
    (root / "evals.yaml").write_text(json.dumps({"systems": steps}))
    for system in steps:
        with (root / "logs" / f"{system}.jsonl").open("w") as log:
            for item in range(n_items):
                row = {"system": system, "task": "arithmetic", "item_id": item, "language": "abcd"[item % 4]}
                row |= {"input": f"What is {item} + 1?", "output": str(draw.random()), "score": draw.randrange(2)}
                print(json.dumps(row), file=log)


def measure(n_checkpoints: int, n_items: int) -> tuple[float, float]:
    """Wall and CPU seconds of the whole command, in a new project."""
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), n_checkpoints, n_items)
        command = [sys.executable, "-c", "from eval_platform.cli import main; main()", "ingest", "logs"]
        started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoints", type=int, default=50)
    parser.add_argument("--items", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=1)
    args = parser.parse_args()
    measure(1, 10)  # fills the caches of dbt's manifest and of bytecode, which would flatter the ratio
    pairs = [(measure(1, args.items), measure(args.checkpoints, args.items)) for _ in range(args.repeats)]
    for index, clock in enumerate(("wall", "CPU")):
        one, many = (statistics.median(pair[side][index] for pair in pairs) for side in (0, 1))
        print(f"{clock}: one {one:.1f} s, {args.checkpoints} checkpoints {many:.1f} s, {many / one:.2f} times")


if __name__ == "__main__":
    main()
