"""The rule judge."""

import re
import unicodedata

from eval_platform.config.judging import Rules
from eval_platform.judges.protocol import Case, Verdict

_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


def apply_rules(case: Case, rules: Rules, answer_type: str | None = None) -> Verdict:
    if not case.reference:
        return Verdict("infra", 0.0, "rules", reason="the item has no reference")
    output = case.output.strip()
    if output in case.reference:
        return Verdict("success", 1.0, "exact", output)
    if not output:
        return Verdict("invalid", 0.0, "exact", reason="the output is empty")
    if _normalise(output) in map(_normalise, case.reference):
        return Verdict("success", 1.0, "normalised", output)
    wanted = [float(text.replace(",", "")) for text in case.reference if _NUMBER.fullmatch(text)]
    if wanted and (numbers := _NUMBER.findall(output)):
        is_right = float(numbers[-1].replace(",", "")) in wanted
        return Verdict("success" if is_right else "wrong", float(is_right), "number", numbers[-1])
    return Verdict("wrong", 0.0, "unresolved", is_unsure=True)


def _normalise(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".。")
