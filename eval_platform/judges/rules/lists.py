"""Answers that are a sequence of values, such as `[1, 2, 3]` or `1,2,3`."""

import re

from eval_platform.config.judging import Rules
from eval_platform.judges.protocol import Case
from eval_platform.judges.rules.finding import Finding, compared, denied, hedged
from eval_platform.judges.rules.number import is_same, reference_quantity
from eval_platform.judges.rules.quantities import without_latex
from eval_platform.judges.rules.statements import statements
from eval_platform.judges.rules.text import bullets_in_line, is_denied, is_rejected, lower, normalise, plain, sentences

_NUMBER = r"-?\d{1,30}+(?:[./]\d{1,30}+)?%?"
_SEPARATOR = r" ?(?:,? and |(?:[,;、和→]|->) ?)"
_BRACKETED = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]")
_NUMBERS = re.compile(rf"(?<![\d.]){_NUMBER}(?:(?:{_SEPARATOR}| ){_NUMBER})++")
_TOP_LEVEL_ITEM = re.compile(r"(?:\[[^\[\]]*+\]|[^,;、\[\]])++")


def is_list(reference: str) -> bool:
    text = plain(reference).strip()
    if _BRACKETED.fullmatch(text):
        return "\\" not in text
    return re.fullmatch(rf"{_NUMBER}(?:{_SEPARATOR}{_NUMBER})++", text) is not None and not reference_quantity(text)


def judge_list(text: str, case: Case, rules: Rules) -> Finding:
    wanted = [_items(plain(reference)) for reference in case.reference]
    of_numbers = all(reference_quantity(item) for items in wanted for item in items)
    stated = [statement.text for statement in statements(text)]
    one_line = re.sub(r"(?<=[\[,])\s+|(?<!\s)\s++(?=\])", " ", bullets_in_line(text))
    one_line = re.sub(r"\n\d{1,2}[.)] ", ", ", one_line[3:]) if one_line.startswith("1. ") else one_line
    one_line = re.sub(rf"(?m)^({_NUMBER})\n(?={_NUMBER}$)", r"\1, ", one_line)
    for passage in (*stated, *(part for part in reversed(sentences(one_line)) if not part.endswith("?"))):
        lowered = lower(without_latex(passage))
        found = list(_BRACKETED.finditer(lowered)) or (list(_NUMBERS.finditer(lowered)) if of_numbers else [])
        affirmed = [
            match for match in found if not is_denied(lowered, match.start()) and not is_rejected(lowered, match.end())
        ]
        if found and not affirmed:
            return denied(found[0][0])
        if len(affirmed) > 1 and re.search(
            r"\b(?:or|maybe|perhaps)\b|或|可能", lowered[affirmed[-2].end() : affirmed[-1].start()]
        ):
            return hedged(lowered[affirmed[-2].start() : affirmed[-1].end()])
        if affirmed:
            written = affirmed[0 if passage in stated else -1][0]
        elif passage in stated or (not of_numbers and re.search(r"[,、]", passage)):
            written = lowered.rpartition(":")[2]
        else:
            continue
        given = _items(written)
        if any(_are_same(given, items, rules) for items in wanted):
            return compared(True, written, "the list")
        if any(sorted(given) == sorted(items) for items in wanted):
            if not any("[" in reference for reference in case.reference):
                return Finding("unsure", written, "it has the reference's items in another order")
            return Finding("wrong", written, "it has the reference's items in another order")
        return compared(False, written, "the list")
    if len(text) < 40 and reference_quantity(text):
        return compared(any(_are_same([text], items, rules) for items in wanted), text, "the single value")
    return Finding("absent", None, "it gives no list")


def _items(written: str) -> list[str]:
    text = normalise(written)
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    text = re.sub(r",? and |和", ",", text) if '"' not in text and "'" not in text else text
    if _NUMBERS.fullmatch(text.strip()):
        return re.findall(_NUMBER, text)
    items = (normalise(item) for item in _TOP_LEVEL_ITEM.findall(text))
    return [item.replace(" ", "") if item.startswith("[") else item for item in items if item]


def _are_same(given: list[str], wanted: list[str], rules: Rules) -> bool:
    def is_same_item(one: str, other: str) -> bool:
        left, right = reference_quantity(one), reference_quantity(other)
        return one == other or bool(left and right and is_same(left, right, rules))

    return len(given) == len(wanted) and all(map(is_same_item, given, wanted))
