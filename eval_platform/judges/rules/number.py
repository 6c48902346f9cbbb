"""The final number of an output, and whether it is the reference's."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from eval_platform.config.judging import DEFAULT_RULES, Rules
from eval_platform.judges.protocol import Case
from eval_platform.judges.rules.finding import Finding, compared, denied, hedged
from eval_platform.judges.rules.quantities import PERCENT, Quantity, in_digits, in_words, without_latex
from eval_platform.judges.rules.statements import statements
from eval_platform.judges.rules.text import (
    is_conclusion,
    is_denied,
    is_refusal,
    is_rejected,
    listed,
    lower,
    plain,
    sentences,
)

_MOST_SENTENCES = 40
_STATED = "the stated answer"
_LIST_NUMBER = re.compile(r"\W{0,3}(?:step \d{1,2}\b|\d{1,2}[.)](?: |$))")
_BOLD_NUMBER = re.compile(r"\*\*[-$]?\d[^*\n]{0,24}(?<!:)\*\*")
_PLAIN_NUMBER = re.compile(r"\d+(?:\.[1-9]\d*|/\d+)?")
_LAST_STEP = re.compile(r"\b(?:then|now|left|total|remain\w*|correct)\b|剩|共")
_FIELD = re.compile(r"[^:\n]{1,40}: ?\S{1,20}(?: \w{1,12})?")
_ORDINAL = re.compile(
    r"\b(?:(?:is|was|came|finished|placed|ranked) |\A)(first|second|third|fourth|fifth|sixth|seventh|eighth|ninth"
    r"|tenth)"
    r"(?: place)?\W{0,2}\Z|(?:\A|[是为了排])第([一二三四五六七八九十])[名位个]?\W?\Z"
)
_PLACES = listed("first second third fourth fifth sixth seventh eighth ninth tenth")
_NONE = re.compile(r"\A(?:none(?: of them)?|there (?:are|is|were) (?:no|none)\b[a-z ]{0,60}|没有[^,。]{0,12})[.。]?\Z")
_ASIDE = re.compile(r"\([^()]{0,80}\)")
_REASON = re.compile(
    r",? (?:because|since|which|as there|given that|although)\b|,(?:因为|其中|比)"
    r"|, \$?[\d.]{1,12} (?:\w+ )?(?:more|less|fewer) than"
)
_BREAKDOWN = re.compile(r": [^=:]{0,40}\d[^=:]{0,60}(?:,| and) [^=:]{0,40}\d[^=:]*+$")
_CIRCUMSTANCE = re.compile(r"\b(?:in|over|after|during|across|for|from)(?: the| all| those| these)? $")
_ASKED_FOR = re.compile(r"how many (?:more |total )?([a-z]{3,20}?)s?\b")
_EXPLANATION = re.compile(r"(?i)\W{0,4}(?:here(?:'s| is) why|explanation|breakdown|reasoning|解析|解释|理由)\W{0,4}:")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])(?<!\d )[1-9]\d{0,2}(?: \d{3}){1,6}(?![\d/]| \d)")
_ALTERNATIVE = re.compile(
    r"[*$ ]{0,3}(?:[a-z]{1,12}(?![a-z]))?,? ?\(?(?:or|或者?是?|还是|也可能是|maybe|perhaps|possibly)"
    r"(?:,? (?:maybe|perhaps|possibly|about|it could be|it is))? ?[*$]{0,3}"
)
_RANGE = re.compile(r" ?(?:-|~|to|到|至) ?\$?")
_LEADS_TO_ANSWER = re.compile(
    r"(?:[=≈:是为得]|\b(?:is|are|was|were|be|equals?|gets?|gives?(?: us)?|leaves?|leaving|keeps?"
    r"|total of|comes to)|等于|共有?)"
    r"(?: (?:about|approximately|around|roughly|only|exactly|equal to))?[\s*$¥]{0,4}$"
)
_OPERATOR = re.compile(r"[\s$]{0,3}(?:[-+×÷x/^]|\*(?!\*))[\s$(]{0,3}")
_BOUND = re.compile(
    r"(?:\A|\b(?:is|be) |[是为])((?:more|less|greater|fewer) than|at (?:least|most)|[大小]于|至[少多]) ?\$?$"
)
_AFTERTHOUGHT = re.compile(
    r"(?i)let me know|feel free|(?:i )?hope th|(?:to )?(?:check|verify)\b|verification|验算|检验|希望"
)
_SERIES = re.compile(r"[-\d.]{1,12}(?:(?:, | |、)[-\d.]{1,12}){1,200}")
_SYMBOLIC_BEFORE = re.compile(r"(?:\\sqrt ?\{?|√\(?|sqrt\(|[<>≤≥] ?)$")
_OTHER_BOX = re.compile(r"\\boxed\{([^{}]{1,30})\}[\s$,\\()]{0,6}(?:or|或者?)[\s$\\(]{0,6}$")
_SYMBOLIC_AFTER = re.compile(r" ?(?:\\pi|π|\\sqrt|√|\^)")


@lru_cache(maxsize=4096)
def reference_quantity(reference: str) -> Quantity | None:
    """The reference as one number with at most a unit or noun beside it."""
    lowered = without_latex(lower(plain(reference[:500]))).strip(" .。")
    found = in_digits(lowered) or in_words(lowered)
    if len(found) != 1 or lowered[: found[0].start].strip("$€¥£+ "):
        return None
    return found[0] if re.fullmatch(r"\$?(?: [a-z/ ]{2,24}|[\u3400-\u9fff]{1,3})?", lowered[found[0].end :]) else None


def judge_number(text: str, case: Case, rules: Rules) -> Finding:
    question = (case.input or "")[-1000:].replace(",", "").lower()
    denial = None
    tried = set()
    for passage, source in _passages(text):
        if passage in tried:
            continue
        tried.add(passage)
        lowered = without_latex(lower(passage))
        is_stated = source == _STATED
        found = in_digits(lowered)
        if len(found) > 1 and any(right.start - left.end == 1 for left, right in pairwise(found)):
            found = in_digits(lowered := _SPACED_THOUSANDS.sub(_without_spaces, lowered))
        if not found or (found[0].start > 3 and all(_is_from_question(one, question) for one in found)):
            found = sorted(found + in_words(lowered), key=lambda one: one.start)
        if not found:
            continue
        affirmed = [
            one
            for one in found
            if not (one.start and is_denied(lowered, one.start)) and not is_rejected(lowered, one.end)
        ]
        if not affirmed:
            denial = denial or denied(lowered[found[0].start : found[0].end])
            continue
        if len(affirmed) > 1 and _SERIES.fullmatch(lowered):
            return hedged(lowered)
        chosen = affirmed[0] if len(affirmed) == 1 else _choose(affirmed, lowered, question, is_stated)
        if hedge := _hedge(chosen, affirmed, lowered):
            return hedged(hedge)
        written = lowered[chosen.start : chosen.end].strip("$ ")
        if _is_part_of_expression(chosen, affirmed, lowered):
            return Finding("unsure", passage, "the answer is an expression, not a number")
        doubt = None
        rivals = [] if is_stated else [other for other in affirmed if other is not chosen]
        for wanted in filter(None, map(reference_quantity, case.reference)):
            if is_same(chosen, wanted, rules, question):
                bound = _BOUND.search(lowered, max(0, chosen.start - 20), chosen.start) if chosen.start else None
                if bound and bound[1] not in question:
                    return Finding("unsure", lowered[bound.start() : chosen.end], "it gives a bound, not a value")
                return compared(True, written, source)
            if _is_rounding(chosen, wanted):
                doubt = f"{source} and the reference differ only by rounding"
            elif rivals and any(is_same(other, wanted, rules, question) for other in rivals):
                doubt = "the reference is in the concluding sentence, but not as its answer"
        return Finding("unsure", written, doubt) if doubt else compared(False, written, source)
    if denial is None and (implied := _implied(lower(text), question)) is not None:
        return judge_number(str(implied), case, rules)._replace(is_fuzzy=True)
    return denial or Finding("absent", None, "it gives no number")


def _implied(lowered: str, question: str) -> int | None:
    """The number in a reply that has no numeral: a place, or none of what was to be counted."""
    if len(lowered) > 80 or is_refusal(lowered):
        return None
    if place := _ORDINAL.search(lowered):
        return 1 + (_PLACES.index(place[1]) if place[1] else "一二三四五六七八九十".index(place[2]))
    counted = _ASKED_FOR.search(question)
    is_about_it = lowered.startswith("none") or (counted[1] in lowered if counted else lowered[2:4] in question)
    return 0 if _NONE.match(lowered) and is_about_it and re.search("how many|多少|几", question) else None


def _without_spaces(number: re.Match[str]) -> str:
    """The number in "1 250 000", but not the two in "she buys 3 250 ml cans"."""
    is_one = " 0" in number[0] or number[0].count(" ") > 1 or not number.string[number.end() :].strip(".。")
    return number[0].replace(" ", "") if is_one else number[0]


def is_same(given: Quantity, wanted: Quantity, rules: Rules, question: str = "") -> bool:
    is_exact = not rules.tolerance and not rules.absolute_tolerance
    if is_exact and given.unit is wanted.unit and given.scale == 1:
        return given.value == wanted.value or _is_float_noise(given.value, wanted.value)
    values = [given.value]
    if given.unit and wanted.unit:
        if given.unit.dimension != wanted.unit.dimension:
            return {given.unit.dimension, wanted.unit.dimension} in _SAME_DEGREES and given.value == wanted.value
        values = [given.value * given.unit.size / wanted.unit.size]
    elif given.unit is PERCENT:
        values.append(given.value / 100)
    elif wanted.unit is PERCENT:
        values.append(given.value * 100)
    if given.scale > 1 and wanted.scale == 1 and _ASKS_IN_SCALE.search(question):
        values.append(given.value / given.scale)
    if is_exact:
        return wanted.value in values or any(_is_float_noise(value, wanted.value) for value in values)
    allowed = max(abs(wanted.value) * Fraction(str(rules.tolerance)), Fraction(str(rules.absolute_tolerance)))
    return any(abs(value - wanted.value) <= allowed for value in values)


_SAME_DEGREES = ({"angle", "celsius"}, {"angle", "fahrenheit"})
_ASKS_IN_SCALE = re.compile(r"\b(?:thousand|million|billion|trillion)|[万亿]")


def _is_float_noise(given: Fraction, wanted: Fraction) -> bool:
    """As between 0.30000000000000004 and 0.3, or 0.3333333333 and 1/3."""
    if max(given.denominator, wanted.denominator) < 10**6:
        return False
    return abs(given - wanted) <= min(abs(wanted), Fraction(1000)) / 10**8


def _is_rounding(given: Quantity, wanted: Quantity) -> bool:
    for short, long in ((given, wanted), (wanted, given)):
        places = short.decimals or 0
        if places > 0 and long.value.denominator > 1 and round(long.value, places) == short.value:
            return True
    return False


def _passages(text: str) -> Iterator[tuple[str, str]]:
    """Where the answer may be, likeliest first."""
    for statement in statements(text):
        earlier = statement.is_boxed and _OTHER_BOX.search(text, max(0, statement.position - 60), statement.position)
        yield f"{earlier[1]} or {statement.text}" if earlier else statement.text, _STATED
    parts = sentences(text)
    if len(parts) == 1:
        if not (text.endswith("?") and " " in text) and not is_refusal(text):
            yield text, "the only sentence's number"
        return
    parts = [_LIST_NUMBER.sub("", part, 1) if _LIST_NUMBER.match(part) else part for part in parts]
    if parts and (last := text.rsplit("\n", 1)[-1].strip()).rstrip(".").isdigit():
        yield last, "the last line"
    told = [part for part in parts if part and not part.endswith("?") and not _AFTERTHOUGHT.match(part)]
    for part in told[:2]:
        if text.count("**") == 2 and _BOLD_NUMBER.search(part) and "=" not in text:
            yield part, "the number in bold"
    for part in reversed(told[-_MOST_SENTENCES:]):
        if is_conclusion(part):
            if is_refusal(part):
                return
            yield part, "the conclusion's number"
    if is_refusal(text):
        return
    for part in reversed(told[-_MOST_SENTENCES:]):
        if "**" in part and _BOLD_NUMBER.search(part):
            yield part, "the number in bold"
    if len(told) > 1 and _EXPLANATION.match(told[1]):
        yield told[0], "the number before the explanation"
    # Without working, the answer tends to come first and its explanation after.
    has_working = not told or "=" in text or _LAST_STEP.search(lower(told[-1])) or all(map(_FIELD.fullmatch, told))
    if not has_working and not told[0].endswith(":") and not told[0].startswith(("*", "-")):
        yield told[0], "the opening sentence's number"
    for part in reversed(told[-_MOST_SENTENCES:]):
        yield part, "the last number"


def _choose(found: list[Quantity], lowered: str, question: str, is_stated: bool) -> Quantity:
    """The number that a sentence asserts, as against its workings, asides and the question's own numbers."""

    def narrow(kept: list[Quantity]) -> list[Quantity]:
        return kept or found

    asides = [aside.span() for aside in _ASIDE.finditer(lowered)]
    found = narrow([one for one in found if not any(start < one.start < end for start, end in asides)])
    if (so := max(lowered.rfind(", so "), lowered.rfind(",所以"))) > 0 and not is_stated:
        found = narrow([one for one in found if one.start > so and not _is_from_question(one, question)])
    if reason := _REASON.search(lowered, found[0].end):
        found = narrow([one for one in found if one.start < reason.start()])
    if ": " in lowered and (breakdown := _BREAKDOWN.search(lowered, found[0].end)):
        found = narrow([one for one in found if one.start < breakdown.start() and not _is_from_question(one, question)])
    if is_stated and found[0].start < 4 and not _OPERATOR.match(lowered, found[0].end):
        return found[0]
    if (equals := max(lowered.rfind(sign, 0, found[-1].start) for sign in "=≈")) >= 0 and not re.search(
        r"[,;] ?\D", lowered[equals:]
    ):
        return next(one for one in found if one.start > equals)
    found = narrow([one for one in found if lowered[: one.start].count("**") % 2])
    found = narrow([one for one in found if not _is_from_question(one, question)])
    found = narrow([one for one in found if _LEADS_TO_ANSWER.search(lowered, max(0, one.start - 30), one.start)])
    if len(found) > 1 and (noun := _ASKED_FOR.search(question)):
        found = narrow([one for one in found if noun[1] in lowered[one.start : one.end + len(noun[1]) + 1]])
    found = narrow([one for one in found if not _CIRCUMSTANCE.search(lowered, max(0, one.start - 16), one.start)])
    return found[-1]


def _is_from_question(quantity: Quantity, question: str) -> bool:
    number = str(quantity.value.numerator if quantity.value.denominator == 1 else quantity.value)
    if quantity.decimals and quantity.value.denominator != 1 and abs(quantity.value) < 10**15:
        number = str(float(quantity.value))
    return number in question and number in _PLAIN_NUMBER.findall(question)


def _neighbours(chosen: Quantity, found: list[Quantity]) -> list[tuple[Quantity, Quantity]]:
    if len(found) == 1:
        return []
    index = [one.start for one in found].index(chosen.start)
    around = found[max(0, index - 1) : index + 2]
    return list(pairwise(around))


def _hedge(chosen: Quantity, found: list[Quantity], lowered: str) -> str | None:
    for left, right in _neighbours(chosen, found):
        between = lowered[left.end : right.start]
        is_range = _RANGE.fullmatch(between) and "=" not in lowered and not lowered[: left.start].endswith("from ")
        is_between = between.strip(" $") in ("and", "和") and re.search(
            r"between \$?$|[在于] ?$", lowered[: left.start]
        )
        if (_ALTERNATIVE.fullmatch(between) or is_range or is_between) and not _restates(left, right):
            return lowered[left.start : right.end]
    return None


def _restates(left: Quantity, right: Quantity) -> bool:
    """As in "1/2, or 50%" and "2/3 or 0.67"."""
    return is_same(left, right, DEFAULT_RULES) or _is_rounding(left, right)


def _is_part_of_expression(chosen: Quantity, found: list[Quantity], lowered: str) -> bool:
    if _SYMBOLIC_AFTER.match(lowered, chosen.end) or _SYMBOLIC_BEFORE.search(lowered[: chosen.start][-8:]):
        return True
    gaps = [lowered[left.end : right.start] for left, right in _neighbours(chosen, found)]
    return any(gap == ":" or _OPERATOR.fullmatch(gap) for gap in gaps)
