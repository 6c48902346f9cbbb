"""Kinds of failure, and the signs in an output that tell them apart."""

import re
from typing import Literal, get_args

from eval_platform.judges.protocol import Case

Cause = Literal["knowledge", "reasoning", "hallucination", "tool", "lost_context"]
CAUSES: tuple[Cause, ...] = get_args(Cause)

_SAMPLE = 1_000
# Runs of ordinary words. Names, symbols and formulas look the same in every language.
_PROSE = {
    "en": re.compile(r"\b[A-Za-z][a-z']{1,20}+(?:,? [a-z][a-z']{0,20}+\b){3}"),
    "zh": re.compile(r"[\u3400-\u9fff]{2}"),
    "other": re.compile(r"[\u0400-\u06ff\u0900-\u0e7f\u3040-\u30ff\uac00-\ud7af]{3}"),
}


def contains_reference(case: Case) -> bool:
    """A plain search. It also finds hedges, denials and parts of words, so it screens and never scores."""
    output = case.output.casefold()
    return any(wanted in output for reference in case.reference if (wanted := reference.strip().casefold()))


def is_wrong_language(case: Case, expected: str | None) -> bool:
    """Whether the output has prose, and none in the expected language, else that of the input or a reference."""
    if not (used := _languages(case.output)):
        return False
    if expected:
        return expected not in used
    asked = _languages(case.input or "")
    if not asked or used & asked:
        return False
    references = " ".join(case.reference)
    is_english = re.search(r"[A-Za-z]{3,20} [a-z]{2}", references[:_SAMPLE]) is not None
    return not used & (_languages(references) | ({"en"} if is_english else set()))


def _languages(text: str) -> set[str]:
    """English stands for any language in Latin letters."""
    sample = text[-_SAMPLE:]
    return {name for name in (("en",) if sample.isascii() else _PROSE) if _PROSE[name].search(sample)}
