"""The rule judge's accuracy on labelled outputs, and its speed beside math-verify.

Usage: python benchmarks/judge.py FOLDER, where FOLDER holds JSONL files with the fields `question`, `choices`,
`reference`, `answer_type`, `output` and `label`.
"""

import hashlib
import json
import logging
import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import math_verify

from eval_platform.config.judging import Rules
from eval_platform.judges import Case, Verdict
from eval_platform.judges.rules import apply_rules, symbolic

Item = dict[str, Any]
LEAST_SPEED_UP = {"number": 20, "math": 2}
RULES = Rules()


def by_rules(item: Item) -> Verdict:
    case = Case("", "", item["output"], item["question"], item["reference"], item["choices"], item["answer_type"])
    return apply_rules(case, RULES)


def by_math_verify(item: Item) -> bool:
    given = math_verify.parse(item["output"])
    references = (one if "$" in one else f"${one}$" for one in item["reference"])
    return any(math_verify.verify(math_verify.parse(reference), given) for reference in references)


def cpu_seconds(judges: Sequence[Callable[[Item], object]], items: list[Item]) -> list[float]:
    """One pass by each judge, taking turns so that both meet the same load, once their imports are paid for."""
    for judge in judges:
        for output in ("forty-two", "四十二", "$\\sqrt{4}$"):
            judge(items[0] | {"output": output})
    seconds = [0.0] * len(judges)
    for start in range(0, len(items), 200):
        for index, judge in enumerate(judges):
            began = time.process_time()
            for item in items[start : start + 200]:
                judge(item)
            seconds[index] += time.process_time() - began
    # The rules' child process for heavy algebra is counted whole, with its start.
    before = os.times()
    symbolic.stop()
    seconds[0] += os.times().children_user - before.children_user
    return seconds


def is_held_out(item: Item) -> bool:
    return hashlib.sha256(item["question"].encode()).digest()[0] % 3 == 0


def main(folder: Path) -> int:
    logging.disable(logging.WARNING)
    items = [json.loads(line) for path in sorted(folder.glob("*.jsonl")) for line in path.open()]
    by_type: dict[str, list[Item]] = {}
    for item in items:
        if item.get("source") != "cases":
            by_type.setdefault(item["answer_type"], []).append(item)

    is_fast = True
    for answer_type, least in LEAST_SPEED_UP.items():
        ours, theirs = cpu_seconds((by_rules, by_math_verify), by_type[answer_type])
        print(f"{answer_type}: {theirs / ours:.1f} times as fast as math-verify ({ours:.2f} s, {theirs:.2f} s)")
        is_fast &= theirs / ours >= least

    print("type        part         outputs  accuracy  false accepts  unsure")
    for answer_type, group in sorted(by_type.items()):
        judged = [(item, by_rules(item)) for item in group]
        for part, held_out in (("development", {False}), ("held out", {True}), ("all", {False, True})):
            pairs = [(item["label"], verdict) for item, verdict in judged if is_held_out(item) in held_out]
            accuracy = mean((verdict.status == "success") == label for label, verdict in pairs)
            false_accepts = mean(verdict.status == "success" for label, verdict in pairs if not label)
            unsure = mean(verdict.is_unsure for _, verdict in pairs)
            print(f"{answer_type:12}{part:12}{len(pairs):8}{accuracy:10.1%}{false_accepts:15.1%}{unsure:8.1%}")
    return int(not is_fast)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
