"""The rule judge: exact, normalised, extraction by the type of answer, then fuzzy."""

import re
from collections.abc import Callable

from eval_platform.config.judging import Rules
from eval_platform.judges.protocol import Case, Verdict
from eval_platform.judges.rules.choice import judge_choice, options_of, reference_letters
from eval_platform.judges.rules.finding import Finding, hedged
from eval_platform.judges.rules.label import POLARITY, judge_label
from eval_platform.judges.rules.lists import is_list, judge_list
from eval_platform.judges.rules.maths import judge_maths
from eval_platform.judges.rules.number import judge_number, reference_quantity
from eval_platform.judges.rules.short_text import judge_short_text
from eval_platform.judges.rules.statements import after_correction
from eval_platform.judges.rules.structured import answer_field
from eval_platform.judges.rules.text import final_text, is_refusal, normalise, plain, two_guesses

UNRESOLVED = "unresolved"
_LONGEST_EXTRACT = 200
_BY_TYPE: dict[str, Callable[[str, Case, Rules], Finding]] = {
    "choice": judge_choice,
    "label": judge_label,
    "list": judge_list,
    "math": judge_maths,
    "number": judge_number,
    "short_text": judge_short_text,
}
_MATHEMATICAL = re.compile(r"\\[a-zA-Z]{2}|[\^=√π≤≥]|\$.+\$|sqrt|\d ?[a-z]? ?[+*] ?[\da-z]|^[(\[]-?\d.*,.*[)\]]$")


def apply_rules(case: Case, rules: Rules, task_type: str | None = None) -> Verdict:
    """The item's own `answer_type` comes before the task's."""
    if not any(reference.strip() for reference in case.reference):
        return Verdict("infra", 0.0, "exact", reason="the item has no reference")
    if case.output.strip() in case.reference:
        return Verdict("success", 1.0, "exact", case.output.strip()[:_LONGEST_EXTRACT], "the output is the reference")
    text = final_text(case.output)
    if not text:
        return Verdict("invalid", 0.0, "exact", reason="it is empty, or ends before its reasoning does")
    kind = kind_of_answer(case, rules, case.answer_type or task_type)
    # Letter case carries meaning in mathematics.
    if kind != "math" and len(text) < 20 + 2 * max(map(len, case.reference)) and (whole := normalise(text)):
        for reference in case.reference:
            if whole == normalise(plain(reference)):
                reason = "the output is the reference but for case, spacing or punctuation"
                return Verdict("success", 1.0, "normalised", reference[:_LONGEST_EXTRACT], reason)
    if (field := answer_field(text)) and not any('":' in reference for reference in case.reference):
        text = plain(field)
    if hedge := two_guesses(text):
        return _verdict(hedged(hedge), kind, text)
    corrected = after_correction(text)
    if corrected == "":
        return Verdict("invalid", 0.0, kind, reason="it takes its answer back and gives no other")
    finding = None if corrected is None else _BY_TYPE[kind](corrected, case, rules)
    if finding is None or finding.outcome == "absent":
        finding = _BY_TYPE[kind](text, case, rules)
    return _verdict(finding, kind, text)


def kind_of_answer(case: Case, rules: Rules, declared: str | None) -> str:
    """The rule to apply: the declared type as far as the reference fits it, else that of the reference's shape."""
    references = [reference[:2000] for reference in case.reference]
    if declared in ("choice", "label", "math"):
        return declared
    if declared is None:
        if rules.labels or all(normalise(reference) in POLARITY for reference in references):
            return "label"
        options = options_of(case)
        are_letters = all(re.fullmatch(r"\(?[A-J]\)?|[A-J](?:, ?[A-J])+|(?=..)A?B?C?D?E?", one) for one in references)
        if (case.choices or are_letters) and all(reference_letters(one, options) for one in references):
            return "choice"
    if declared is None and any("\\frac" in reference or "\\dfrac" in reference for reference in references):
        return "math"
    if declared != "short_text" and all(map(reference_quantity, references)):
        return "number"
    if all(map(is_list, references)):
        return "list"
    if declared == "number":
        return "number" if any(map(reference_quantity, references)) else "math"
    return "math" if declared is None and all(map(_MATHEMATICAL.search, references)) else "short_text"


def _verdict(finding: Finding, kind: str, text: str) -> Verdict:
    stage = "fuzzy" if finding.is_fuzzy else kind
    extracted = finding.extracted and finding.extracted[:_LONGEST_EXTRACT]
    if finding.outcome == "right":
        return Verdict("success", 1.0, stage, extracted, finding.reason)
    if finding.outcome == "wrong":
        return Verdict("wrong", 0.0, stage, extracted, finding.reason[: 2 * _LONGEST_EXTRACT])
    if finding.outcome == "unsure":
        return Verdict("wrong", 0.0, UNRESOLVED, extracted, finding.reason, is_unsure=True)
    if is_refusal(text):
        return Verdict("refusal", 0.0, stage, reason="it declines to answer")
    # Prose may paraphrase an option or a label, which a model or a person can see.
    is_unsure = kind in ("choice", "label") and any(sign.isalpha() for sign in text)
    return Verdict("invalid", 0.0, stage, reason=finding.reason, is_unsure=is_unsure)
