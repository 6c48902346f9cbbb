"""What a rule reports."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    outcome: Literal["right", "wrong", "unsure", "absent"]
    extracted: str | None
    reason: str
    is_fuzzy: bool = False


def compared(is_same: bool, extracted: str, source: str) -> Finding:
    relation = "matches" if is_same else "differs from"
    return Finding("right" if is_same else "wrong", extracted, f"{source} {relation} the reference")


def hedged(extracted: str) -> Finding:
    return Finding("wrong", extracted, "it hedges between several answers")


def denied(extracted: str) -> Finding:
    return Finding("wrong", None, f"it denies {extracted}")
