"""The final expression of an output, and whether it is the reference's."""

import re
from collections.abc import Iterator

from eval_platform.config.judging import Rules
from eval_platform.judges.protocol import Case
from eval_platform.judges.rules.equivalence import LONGEST_ANSWER, are_equivalent, tidy
from eval_platform.judges.rules.expressions import UnreadableError
from eval_platform.judges.rules.finding import Finding, compared, denied, hedged
from eval_platform.judges.rules.quantities import in_words
from eval_platform.judges.rules.short_text import judge_short_text
from eval_platform.judges.rules.statements import Statement, statements
from eval_platform.judges.rules.symbolic import verify
from eval_platform.judges.rules.text import (
    bullets_in_line,
    is_conclusion,
    is_denied,
    is_refusal,
    is_rejected,
    lower,
    plain,
    sentences,
)

_DELIMITED = re.compile(r"\$\$[^$]{1,600}\$\$|\$[^$]{1,600}\$|\\\(.{1,600}?\\\)|\\\[.{1,600}?\\\]", re.DOTALL)
_PROSE = re.compile(
    r"(?<![\\a-zA-Z{])(?!(?:a?(?:rc)?(?:sin|cos|tan|cot)h?|sec|csc|log|exp|sqrt|abs|and|inf|mod)[a-z]?\b)"
    r"(?:[A-Za-z][a-z']{2,}|is|be|at|as|to|of|so|we|it|It|So|We|I(?= [a-z]))\b(?![({_^])|(?![或和])[\u3400-\u9fff]+"
)
_TEXT_COMMAND = re.compile(r"\\(?:text[a-z]{0,2}|mbox|mathrm|begin|end) ?\{[^{}]{0,200}\}")
_JOINER = re.compile(r"[\s,、$]{0,6}(?:and|or|或者?|和)?[\s,$]{0,6}")
_OR = re.compile(r"\bor\b|或")
_QUALIFIER = re.compile(
    r",?(?: ?\\text ?\{ ?| )(?:because|since|where|which|for (?:all|any|some))\b|(?<=[\d$)}]) when\b|,(?:其中|因为)"
    r"|(?<=[\d$)}π])(?:,(?: or)? | ?\()(?:about|approx|roughly)|(?<=[\d$)}π]) ?[,(]约"
)
_ROOT = re.compile(r"倍?的?根号下?|(?:(?<=\d) times )? ?(?:the )?square root of (?=\d)")
# A remark on the range of an index, after a formula.
_INDEX_RANGE = re.compile(
    r"(?<=[\dn)}])(?:,|(?:\\? )?\(|,?\\q?quad) ?[nk] ?(?:\\in|∈|\\geq?|≥) ?(?:1|\\mathbb|\\mathrm"
    r"|[NZ])[^,$]{0,14}(?=\$|\Z)"
)
_DEGREES = re.compile(r"(?<=\d) ?(?:degrees?\b|度)")
# Words that change what the value beside them means.
_NOT_PLAIN = re.compile(
    r"(?i)\b(?:not?|except|than|multiples?|divisible|powers?|all|any|at (?:least|most)|of)\b ?[$\d]"
    r"|\b(?:not?|except)\b|[不除倍于]"
)
_ALIGNMENT = re.compile(r"\\(?:begin|end)\{(?:align|aligned|equation|gather)\*?\}|(?:\\\\\s{0,9})?&(?= ?=)")
_NEEDS_ALGEBRA = re.compile(r"\\(?:int|sum|prod|lim|begin|max|min|gcd|lcm|overline|Gamma|det|mod|bmod)")


def judge_maths(text: str, case: Case, rules: Rules) -> Finding:
    if not any(re.search(r"[\d\\=^+]", reference) or not _has_prose(reference) for reference in case.reference):
        return judge_short_text(text, case, rules)
    for passage, source in _passages(_DEGREES.sub("°", _ROOT.sub(" √", _ALIGNMENT.sub("", text))).strip()):
        answer = passage if source == "the boxed answer" else _expression_in(passage)
        if not answer:
            continue
        start = max(0, passage.find(answer))
        if is_denied(lower(passage), start) or is_rejected(lower(passage), start + len(answer)):
            return denied(answer)
        return _compare(answer, passage, source, case, rules)
    return Finding("absent", None, "it gives no expression")


def _compare(answer: str, passage: str, source: str, case: Case, rules: Rules) -> Finding:
    given, is_unsure = tidy(answer), False
    if not any(re.search(r"\\in|∈|\\ge|≥", reference) for reference in case.reference):
        given = tidy(_INDEX_RANGE.sub("", answer))
    extracted = answer.strip("$ .。")
    for reference in case.reference:
        wanted = tidy(_QUALIFIER.split(plain(reference))[0])
        try:
            is_same = tidy(passage).casefold() == wanted.casefold() if _has_prose(wanted) else False
            is_same = is_same or _is_stated_in(reference, given, rules) or are_equivalent(given, wanted, rules)
        except UnreadableError:
            is_fit = _NEEDS_ALGEBRA.search(given + wanted) and max(len(given), len(wanted)) <= LONGEST_ANSWER
            is_same = bool(is_fit and verify(given, wanted))
            is_unsure = True
        if is_same and _is_echo(given, wanted, case.input):
            return Finding("unsure", extracted, "it repeats the question's expression without working it out")
        if is_same:
            return compared(True, extracted, source)
    if is_unsure:
        return Finding("unsure", extracted, f"{source} cannot be compared with the reference by rule")
    if _is_rounded(given, case):
        return Finding("unsure", extracted, f"{source} and the reference differ only by rounding")
    if _OR.search(answer) and not any("," in tidy(reference) for reference in case.reference):
        return hedged(extracted)
    return compared(False, extracted, source)


def _is_stated_in(reference: str, given: str, rules: Rules) -> bool:
    """Whether a reference that is a sentence, such as "The least value is $4$.", has this as its only mathematics."""
    sentence = re.sub(r"\\text ?\{([^{}]{1,300})\}", r" \1 ", plain(reference[:LONGEST_ANSWER]))
    if len(_PROSE.findall(sentence)) < 2 or _NOT_PLAIN.search(sentence):
        return False
    pieces = [tidy(piece) for piece in _PROSE.split(_QUALIFIER.split(sentence)[0])]
    values = [piece.strip(" ,") for piece in pieces if re.search(r"\d|\\pi", piece)]
    try:
        return len(values) == 1 and are_equivalent(given, values[0], rules)
    except UnreadableError:
        return False


def _is_rounded(given: str, case: Case) -> bool:
    """Whether a short decimal will do is for a model or a person to say."""
    decimal = re.fullmatch(r"-?\d{1,12}\.(\d{1,12})", given)
    if not decimal:
        return False
    lenient = Rules(absolute_tolerance=0.5 * 10.0 ** -len(decimal[1]))
    return any(are_equivalent(given, tidy(_QUALIFIER.split(plain(one))[0]), lenient) for one in case.reference)


def _is_echo(given: str, wanted: str, question: str | None) -> bool:
    given, wanted, asked = (text.replace(" ", "") for text in (given, wanted, tidy(plain(question or ""))))
    return len(given) > max(4, len(wanted)) and "=" not in given and given in asked and wanted not in asked


def _passages(text: str) -> Iterator[tuple[str, str]]:
    stated = list(statements(text))
    for index, statement in enumerate(stated):
        if statement.is_boxed:
            yield _joined_boxes(text, stated[index:]), "the boxed answer"
        else:
            yield statement.text, "the stated answer"
    if not _has_prose(text) and "\n" not in text:
        yield text, "the answer"
    elif not is_refusal(text):
        one_line = _DELIMITED.sub(lambda maths: maths[0].replace("\n", " "), bullets_in_line(text))
        # A formula on a line of its own continues the words before it.
        last = sentences(re.sub(r"(?<=[a-z,:])\n{1,2}(?=\$\$|\\\[)", " ", one_line))[:-5:-1]
        for sentence in sorted(last, key=lambda one: not is_conclusion(one)):
            yield sentence, "the last expression"


def _joined_boxes(text: str, stated: list[Statement]) -> str:
    """The last box, with those that stand right before it, as in "\\boxed{2} and \\boxed{5}"."""
    answer, start = stated[0].text, stated[0].position
    if is_denied(lower(text), start):
        return ""
    for earlier in stated[1:]:
        end = text.find(earlier.text, earlier.position) + len(earlier.text) + 1
        between = re.sub(r"\\[()\[\]]|\\text|\\quad|[{}]|[a-z] ?=", "", text[end:start])
        if not earlier.is_boxed or not _JOINER.fullmatch(between) or earlier.text == stated[0].text:
            break
        answer, start = f"{earlier.text}{' or ' if _OR.search(between) else ', '}{answer}", earlier.position
    return answer


def _has_prose(text: str) -> bool:
    return _PROSE.search(_TEXT_COMMAND.sub("", text)) is not None


def _expression_in(passage: str) -> str | None:
    """The last stretch of mathematics in a sentence that is neither denied nor given as a reason."""
    passage = _QUALIFIER.split(passage)[0].strip()
    masked = _TEXT_COMMAND.sub(lambda command: "#" * len(command[0]), passage)
    masked = _DELIMITED.sub(lambda maths: "#" * len(maths[0]), masked)
    stretches, start = [], 0
    for word in (*_PROSE.finditer(masked), None):
        end = word.start() if word else len(passage)
        stretch = passage[start:end].strip(" ,.:;。\n")
        if re.search(r"[\d\\$π∞]|[a-z] ?[-+=^/]", stretch) or (stretch and not start and word is None):
            stretches.append((stretch, passage.find(stretch, start)))
        start = word.end() if word else end
    affirmed = [(stretch, at) for stretch, at in stretches if not is_denied(lower(passage), at)]
    # A lone letter names the thing that has the value.
    affirmed = [one for one in affirmed if not re.fullmatch(r"\$[A-Za-z]{1,2}\$", one[0])] or affirmed
    opens_with_value = affirmed and affirmed[0][1] == 0 and re.search(r"\d", affirmed[0][0])
    if opens_with_value and not re.search(r"\bis\b|[是为]|等于", passage[: affirmed[-1][1]]):
        return affirmed[0][0]
    if stretches:
        return (affirmed or stretches)[-1][0]
    spelled = in_words(lower(passage))
    return str(spelled[-1].value) if spelled else (passage if len(passage) < 40 and not is_refusal(passage) else None)
