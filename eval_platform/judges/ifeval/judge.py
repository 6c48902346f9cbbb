"""Strict and loose verdicts, by prompt and by instruction."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from pydantic import ValidationError

from eval_platform.errors import suggest
from eval_platform.judges.fields import decoded
from eval_platform.judges.ifeval import VERSION
from eval_platform.judges.ifeval.instructions import INSTRUCTIONS
from eval_platform.judges.protocol import Case, Verdict

STAGE = "ifeval"
Check = Callable[[str], bool]


class ItemError(Exception):
    """The item does not say what to check."""


class InstructionJudge:
    name = "ifeval"
    version = VERSION

    def judge(self, cases: Sequence[Case]) -> list[Verdict]:
        return [_verdict(case) for case in cases]


def _verdict(case: Case) -> Verdict:
    try:
        checks = _checks(case.fields)
    except ItemError as error:
        return Verdict("infra", 0.0, STAGE, reason=str(error))
    strict = [bool(case.output.strip()) and check(case.output) for _, check in checks]
    variants = [] if all(strict) else _loosened(case.output)
    loose = [passed or any(map(check, variants)) for passed, (_, check) in zip(strict, checks, strict=True)]
    broken = [name for passed, (name, _) in zip(strict, checks, strict=True) if not passed]
    return Verdict(
        "success" if not broken else "wrong" if case.output.strip() else "invalid",
        float(not broken),
        STAGE,
        reason=f"does not follow {', '.join(broken)}" if broken else None,
        metrics={
            "prompt_loose": float(all(loose)),
            "instruction_strict": list(map(float, strict)),
            "instruction_loose": list(map(float, loose)),
        },
    )


def _loosened(output: str) -> list[str]:
    """The output without its first line, its last line, its asterisks, or any combination of these."""
    lines = output.split("\n")
    trimmed = ["\n".join(kept).strip() for kept in (lines[1:], lines[:-1], lines[1:-1])]
    variants = [*trimmed, *(text.replace("*", "") for text in (output, *trimmed))]
    return [text for text in dict.fromkeys(variants) if text.strip() and text != output]


def _checks(fields: Mapping[str, Any]) -> list[tuple[str, Check]]:
    names, arguments = decoded(fields.get("instruction_id_list")), decoded(fields.get("kwargs"))
    if not isinstance(names, list) or not names:
        raise ItemError("the item has no list `instruction_id_list`. Give the task a `dataset` with it and `kwargs`")
    arguments = [{}] * len(names) if arguments is None else arguments
    if not isinstance(arguments, list) or len(arguments) != len(names):
        raise ItemError("`kwargs` must be a list with an object for each entry of `instruction_id_list`")
    return [_check(str(name).removeprefix("en:"), given) for name, given in zip(names, arguments, strict=True)]


def _check(name: str, given: Any) -> tuple[str, Check]:
    if name not in INSTRUCTIONS:
        raise ItemError(f"no instruction is named '{name}'. {suggest(name, INSTRUCTIONS)}")
    if not isinstance(given, Mapping | None):
        raise ItemError(f"the `kwargs` of {name} are not an object")
    # Copies of the data set that went through Arrow give every instruction every key, most of them null.
    wanted = inspect.signature(INSTRUCTIONS[name]).parameters
    check = partial(INSTRUCTIONS[name], **{k: v for k, v in (given or {}).items() if v is not None and k in wanted})
    try:
        check("")
    except ValidationError as error:
        problem = error.errors()[0]
        raise ItemError(f"the `kwargs` of {name}: {problem['loc'][0]}: {problem['msg'].lower()}") from error
    return name, check
