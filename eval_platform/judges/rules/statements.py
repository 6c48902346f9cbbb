"""The places where an output says that something is its answer. They are found without the reference."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from eval_platform.judges.rules.text import bullets_in_line, first_sentence, lower, may_hold

_LONGEST_STATEMENT = 600
_MOST_STATEMENTS = 12

# Each pattern starts with a literal, which the regex engine finds many times faster than an alternation.
_IS = r"(?:is|are|was|would be|will be|should be|must (?:therefore )?be|seems to be|appears to be|would still be)\b"
_MARKERS = {
    "answer": rf"s?(?:(?: \([^()\n]{{1,40}}\))?[\"*\]]{{0,2}} ?[:=]| [-—] (?!\d)|"
    rf"\*{{0,2}}\n|(?: (?:to|for|of|in) [^\n:]{{1,160}}?| here|, (?:then|therefore))?,? {_IS})",
    "ans:": r"(?<![a-z]ans:)",
    "option": rf"(?: letter)?(?:\*{{0,2}}:| {_IS})",
    "correct ": rf"(?<![a-z]correct )(?:one|options|choices|statements?|letter)(?:\*{{0,2}}:| {_IS})",
    "my pick": rf"(?::| {_IS})",
    "choice": rf"(?:\*{{0,2}}:| {_IS})",
    "i ": r"(?<![a-z]i )(?:would |will )?(?:choose|pick|select|go with)\b",
    "i'": r"(?:d|ll) (?:choose|pick|select|go with)\b",
    "####": r"(?= ?[-$\d(]| ?[^\n]{1,30}\Z)",
    "\na:": "",
    "答": r"(?:案?[】\]]|案?\*{0,2} ?:|案(?:应[该当]?|就|可能|选项)?[是为选])",
    "选": r"(?<![不误错]选)(?:项(?:应该?)?[是为]|(?<=正确选)项\*{0,2}:|择?(?=:? ?[(*]{0,3}[a-j](?![a-z])))",
    "结果": r"(?:是|为|:|等于)",
}
_PATTERNS = {start: re.compile(re.escape(start) + rest) for start, rest in _MARKERS.items()}
_BOX = re.compile(r"\\(?:boxed|fbox|framebox) ?(\{)?")
_BRACE = re.compile(r"(?<!\\)[{}]")
_LEAD_IN = re.compile(r"(?:[\s:,]|\*\*(?=\s)|therefore\b|thus\b|then\b){0,20}")
_NOT_ITS_OWN = re.compile(
    r"(?:\b(?:wrong|incorrect|tempting|previous|initial|first|original|earlier|naive|each|every|other)|错误的?|不"
    r"|之前的)\s?$"
    r"|(?:\b(?:if|unless|whether|suppose|(?:might|may|people|some|many) (?:think|say|guess))\b|如果|假如|假设)"
    r"[^.!?。\n]{0,200}$"
)
_DOUBTED = re.compile(
    r"(?:(?:not|n't) (?:think|believe)|\bi doubt|\b(?:first|initially) (?:i )?thought)(?: that)? the $"
)
_CORRECTION = re.compile(
    r"\b(?:wait|oops|sorry|actually)[,.!:]{0,3} (?:no\b|(?=it(?:'s| is| should be)\b))|\bno,? wait\b"
    r"|\? no[,.!] |\bcorrection:"
    r"|\b(?:that|this)(?:'s| is| was) (?:wrong|incorrect|not right|a mistake)|\bi (?:was wrong|made a mistake)"
    r"|\bon second thought|\bi meant?\b|[,。\n!]\s?不对[,。!]|更正|算错了"
)
_CORRECTION_HINTS = (
    "wait",
    "oops",
    "sorry",
    "ctually",
    "correction",
    "incorrect",
    "wrong",
    "not right",
    "mistake",
    "second th",
    "i mean",
    "? no",
)


class Statement(NamedTuple):
    position: int
    text: str
    """A box's content, or from the marker to the end of the sentence."""
    is_boxed: bool = False


def statements(text: str) -> Iterator[Statement]:
    """The stated answers, last first. One that is supposed, or put in another's mouth, comes after the rest."""
    lowered = lower(text)
    marks = [mark for start in filter(lowered.__contains__, _PATTERNS) for mark in _PATTERNS[start].finditer(lowered)]
    if "box" in lowered:
        marks += _BOX.finditer(lowered)
    if not marks:
        return
    supposed = []
    for mark in sorted(marks, key=re.Match.start, reverse=True)[:_MOST_STATEMENTS]:
        if mark.re is _BOX:
            yield Statement(mark.start(), _box_content(text, mark), is_boxed=True)
            continue
        lead_in = _LEAD_IN.match(lowered, mark.end())
        start = lead_in.end() if lead_in else mark.end()
        statement = Statement(mark.start(), _clause(text[start : start + _LONGEST_STATEMENT]))
        if _DOUBTED.search(lowered, max(0, mark.start() - 32), mark.start()):
            continue
        if len(marks) > 1 and _NOT_ITS_OWN.search(lowered, max(0, mark.start() - 200), mark.start()):
            supposed.append(statement)
        else:
            yield statement
    yield from supposed


def after_correction(text: str) -> str | None:
    """What follows the last place where the output takes back what it said."""
    lowered = lower(text)
    if not may_hold(lowered, _CORRECTION_HINTS, "对更错"):
        return None
    ends = [cue.end() for cue in _CORRECTION.finditer(lowered) if cue.start()]
    return text[ends[-1] :].lstrip(" ,.:;!-。") if ends else None


def _clause(rest: str) -> str:
    for opening, closing in (("$$", "$$"), ("\\[", "\\]")):
        if rest.startswith(opening) and (end := rest.find(closing, 2)) > 0:
            return rest[: end + 2]
    if rest.startswith(("- ", "* ", "• ")):
        return bullets_in_line(rest).partition("\n")[0]
    return first_sentence(rest)


def _box_content(text: str, box: re.Match[str]) -> str:
    if not box[1]:
        return re.split(r"[$\s]", text[box.end() : box.end() + _LONGEST_STATEMENT], maxsplit=1)[0]
    depth = 1
    for brace in _BRACE.finditer(text, box.end(), box.end() + _LONGEST_STATEMENT):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return text[box.end() : brace.start()].strip()
    return ""
