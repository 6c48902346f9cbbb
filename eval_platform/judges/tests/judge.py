"""From an output and an item's tests to a verdict."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from eval_platform.judges.fields import decoded
from eval_platform.judges.protocol import Case, Verdict
from eval_platform.judges.tests.sandbox import Bubblewrap, Program

STAGE = "tests"
_TEST_FIELDS = ("test", "tests", "test_list")
_SETUP_FIELDS = ("test_imports", "test_setup_code")
_FENCE = re.compile(r"^[ \t]*```([\w+-]*)[ \t]*\r?(?:\n|\Z)", re.MULTILINE)
_MOST_WORKERS = 8


@dataclass(frozen=True)
class UnitTestJudge:
    version: str
    sandbox: Bubblewrap
    name: str = "tests"

    def judge(self, cases: Sequence[Case]) -> list[Verdict]:
        programs = [_program(case) for case in cases]
        distinct = list(dict.fromkeys(program for program in programs if isinstance(program, Program)))
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_WORKERS))
        try:
            outcomes = dict(zip(distinct, pool.map(self.sandbox.run, distinct), strict=True))
        finally:
            pool.shutdown(cancel_futures=True)
        verdicts = {
            program: Verdict(status, float(status == "success"), STAGE, reason=reason)
            for program, (status, reason) in outcomes.items()
        }
        return [verdicts[program] if isinstance(program, Program) else program for program in programs]


def _program(case: Case) -> Program | Verdict:
    tests = next(filter(None, (_source(case, name) for name in _TEST_FIELDS)), None)
    if tests is None:
        return Verdict("infra", 0.0, STAGE, reason="the item has none of `test`, `tests` and `test_list`")
    entry_point = str(case.fields.get("entry_point") or "")
    code = extract_code(case.output, entry_point)
    if not code.strip():
        return Verdict("invalid", 0.0, STAGE, reason="the output holds no code")
    setup = "\n".join(_source(case, name) for name in _SETUP_FIELDS)
    return Program(str(case.fields.get("prompt") or case.input or ""), code, f"{setup}\n{tests}", entry_point)


def _source(case: Case, name: str) -> str:
    value = decoded(case.fields.get(name))
    return "\n".join(map(str, value)) if isinstance(value, list) else str(value or "")


def extract_code(output: str, entry_point: str) -> str:
    """The last fenced block that defines the entry point, else the last that defines anything, else the output."""
    before, *parts = _FENCE.split(output.rpartition("</think>")[2])
    blocks = [
        code for language, code in zip(parts[::4], parts[1::4], strict=True) if language.lower()[:2] in ("", "py")
    ]
    if len(parts) == 2 and not parts[0] and not re.search(r"^(def|class) ", parts[1], re.MULTILINE):
        # The prompt opened the fence, and the output closes it.
        return str(before) if before.strip() else str(parts[1])
    for name in (re.escape(entry_point) or r"\w+", r"\w+"):
        if defining := [code for code in blocks if re.search(rf"^(async def|def|class) {name}\b", code, re.MULTILINE)]:
            return str(defining[-1])
    return str(blocks[0] if blocks else before)
