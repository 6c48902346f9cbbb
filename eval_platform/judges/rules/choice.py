"""The options that an output picks, by letter or by their text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from eval_platform.config.judging import Rules
from eval_platform.judges.protocol import Case
from eval_platform.judges.rules.finding import Finding, compared, denied, hedged
from eval_platform.judges.rules.number import judge_number, reference_quantity
from eval_platform.judges.rules.quantities import without_latex
from eval_platform.judges.rules.statements import statements
from eval_platform.judges.rules.text import (
    is_conclusion,
    is_denied,
    is_refusal,
    is_rejected,
    lower,
    normalise,
    plain,
    sentences,
)

DEFAULT_LETTERS = "ABCDEFGHIJ"
_MOST_SENTENCES = 30

_DECORATION = r"[\s*_`$\"'(\[{【]{0,8}"
_NOUN = r"(?i:(?:the )?(?:options?|choices?|letter) |选项|选)"
_FILLER = r"(?i:(?:most |probably|possibly|perhaps|likely|clearly|definitely|either|both|maybe|可能|应该|是) ?){0,3}"
_LETTER_ENDS = r"(?![A-Za-z\d]|(?<!'[A-Za-z])')"
_LEADING = re.compile(rf"{_DECORATION}{_FILLER}{_NOUN}?{_DECORATION}([A-Z]{{1,6}}|[a-z]){_LETTER_ENDS}")
_JOINED = re.compile(
    rf"[*_`$\"')\]}}】]{{0,4}} ?(?P<link>,? ?(?:and|or|或者?是?|还是|和|与|及)|[,、/&;]|(?<= )){_DECORATION}"
    rf"{_FILLER}{_NOUN}?{_DECORATION}(?P<letter>[A-Z]){_LETTER_ENDS}"
)
_MARKED = re.compile(
    r"(?<![A-Za-z\d])(?:\(([A-Z])\)|\*\*([A-Z])[.)]?\*\*|(?:[Oo]ption|[Cc]hoice|选项) ?([A-Z])\b(?<!$))|"
    r"(?:(?i:option|choice|it is|it's|this is|be|i think|i say|so|leaves|leaving|left with|go with) |\A[Cc]orrect: "
    r"|选项 ?|[是为] ?)([A-Z])(?=[.。,!吧]|$| ?选?项[。,]?$)|"
    r"([A-Z])(?= ?(?:选?项)?是?(?:正确|最?符合题意)| is (?:correct|right|the (?:correct|right|best|most|only))"
    r"| (?:fits|matches) best)"
)
_SET_ASIDE = re.compile(
    r"(?:(?i:rul(?:e|ed|ing) out|eliminat(?:e|ed|ing)|exclud(?:e|ing)|consider|look at|examine|start with) |排除)"
    r"(?:(?:options? |选项)?\(?[A-Z]\)?(?![A-Za-z])(?:,? (?:and|or) |, ?|[、和])?){1,9}"
)
_REVIEWED = re.compile(r"(?:^|(?<=[;。]))[-*• ]{0,4}(?:Option |选项)?\(?([A-Z])(?:选?项[:,]?|[.):])", re.MULTILINE)
_FAULTED = re.compile(r"(?i)\b(?:incorrect|wrong|false|not (?:correct|right|true))\b|[❌✗✘]|错误|不正确|不符合|排除")
_APPROVED = re.compile(r"(?i)\b(?:correct|true)\b|[✅✓✔]|正确|符合题意")
_BARE_LETTER = re.compile(r"(?<![A-Za-z\d°∠△$_^'-])(?!A (?!and |or )[a-z]|I\b)[A-Z](?![A-Za-z\d$_^'-]| ?[=<>+(])")
_NAMED = re.compile(r"(?i)(?:\b(?:vitamin|point|angle|type|group|plan|figure|sample|side|line|class|grade) |[点角素])$")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_BY_PLACE = re.compile(rf"(?i)the ({'|'.join(_ORDINALS)}) (?:option|choice)\b|第([一二三四五])个选项")
_REJECTED = re.compile(
    r"[)*]{0,3}[^.。,;()]{0,40}?"
    r"(?:\b(?:is|are) (?:wrong|incorrect|false|tempting|a (?:common )?(?:trap|distractor)|not (?:correct|right|the))"
    r"|错误|不正确|不对|不符合)"
)
_OR = re.compile(r"\bor\b|或|还是|/")
_UNIT_SUFFIX = re.compile(r"(?<=[\dπ}]) ?(?:°|度|[a-z]{1,2}|米|厘米|海里)(?:\^?\{?[23]\}?)?$")


class Pick(NamedTuple):
    letters: frozenset[str]
    source: str
    is_hedge: bool = False
    is_by_text: bool = False


def options_of(case: Case) -> dict[str, str]:
    if case.choices:
        return {str(letter).strip().upper(): plain(str(text)[:1000]) for letter, text in case.choices.items()}
    named = "".join(reference for reference in case.reference if len(reference) == 1 and reference.isalpha())
    return dict.fromkeys(DEFAULT_LETTERS + named.upper(), "")


def reference_letters(reference: str, options: Mapping[str, str]) -> frozenset[str]:
    """The options that a reference names: `B`, `(B)`, `AC`, `A, C` or an option's text."""
    bare = plain(reference).strip().strip("()[].").upper()
    if bare in options:
        return frozenset([bare])
    wanted = normalise(plain(reference))
    if by_text := [letter for letter, text in options.items() if text and normalise(text) == wanted]:
        return frozenset(by_text[:1])
    letters = re.sub(r"\band\b|[\s,;、和()\[\]'\"]", "", plain(reference))
    if letters and set(letters) <= set(options) and len(set(letters)) == len(letters):
        return frozenset(letters)
    labelled = re.match(r"\(?([A-Z])[.):] ", reference)
    return frozenset([labelled[1]] if labelled and labelled[1] in options else [])


def judge_choice(text: str, case: Case, rules: Rules) -> Finding:
    options = options_of(case)
    wanted = [letters for reference in case.reference if (letters := reference_letters(reference, options))]
    if not wanted:
        return Finding("unsure", None, "the reference names none of the options")
    pick = next(picks(text, options), None)
    if pick is None or (pick.is_by_text and not pick.is_hedge):
        pick = _by_value(text, case, options, rules) or pick or _lone_letter(text, case.input or "", options)
    if pick is None:
        lowered = lower(text)
        for mention in re.finditer(r"(?<![A-Za-z])[A-Z](?![A-Za-z])", text):
            if mention[0] in options and is_denied(lowered, mention.start()):
                return denied(mention[0])
        return Finding("absent", None, "it picks none of the options")
    extracted = ",".join(sorted(pick.letters))
    if pick.is_hedge:
        return hedged(extracted)
    # Two options with the same text are the same answer.
    texts = {options[letter] or letter for letter in pick.letters}
    return compared(
        any(texts == {options[one] or one for one in letters} for letters in wanted), extracted, pick.source
    )


def _by_value(text: str, case: Case, options: Mapping[str, str], rules: Rules) -> Pick | None:
    """Where the options are numbers, the one that the output's final number equals."""
    if not all(map(reference_quantity, options.values())):
        return None
    for letter, option in options.items():
        if judge_number(text, replace(case, reference=[option]), rules).outcome == "right":
            return Pick(frozenset([letter]), "the final number's option")
    return None


def _lone_letter(text: str, question: str, options: Mapping[str, str]) -> Pick | None:
    """The only letter in a finished last sentence, unless the question or an option uses it as a name."""
    last = (sentences(text) or [""])[-1]
    letters = list(_BARE_LETTER.finditer(last))
    if len(letters) != 1 or last.endswith("?") or is_refusal(text) or _SET_ASIDE.search(last):
        return None
    letter, (start, end) = letters[0][0], letters[0].span()
    is_finished = last.endswith((".", "。", "!")) or end == len(last)
    asked = re.split(r"\n\W{0,2}A[.):]|\(A\)", question[-2000:])[0]
    is_name = letter in _BARE_LETTER.findall(" ".join((asked, *options.values()))) or _NAMED.search(last[:start])
    if letter not in options or is_name or not is_finished:
        return None
    is_against = is_denied(lower(last), start) or _REJECTED.match(last, end) or re.search(r"\bnot\b|n't|不", last[end:])
    return None if is_against else Pick(frozenset([letter]), "the last sentence's only letter")


def picks(text: str, options: Mapping[str, str], *, by_text: bool = True) -> Iterator[Pick]:
    """The options picked, by the surest sign first. A letter outranks an option's text."""
    stated = [without_latex(statement.text) for statement in statements(text)]
    for passage in stated:
        if pick := _leading(passage, options, "the stated option") or _marked(passage, options, "the stated option"):
            yield pick
    for passage in stated if by_text else ():
        if pick := _by_text(passage, options, "the stated answer's text") or _by_place(passage, options):
            yield pick
    text = without_latex(text)
    parts = [part for part in sentences(text) if not part.endswith("?")]
    lines = [line for line in text.splitlines() if line.strip()]
    is_listing = sum(bool(re.match(r"\W{0,4}[A-Z][.):]", line)) for line in lines) > max(1, len(options) // 2)
    if is_listing:
        parts = [part for part in parts if not re.match(r"\W{0,4}[A-Z][.):]", part)]
    if (
        lines
        and re.fullmatch(r"\W{0,4}[A-Z]\W{0,4}", lines[-1])
        and (pick := _leading(lines[-1], options, "the last line"))
    ):
        yield pick
    if pick := _approved(text, options):
        yield pick
    if not is_listing and (pick := _leading(text, options, "the opening letter", is_opening=True)):
        yield pick
    conclusions = [part for part in reversed(parts[-_MOST_SENTENCES:]) if is_conclusion(part)]
    ordered = [*conclusions, *parts[-1:], *parts[:1], *reversed(parts[-_MOST_SENTENCES:])]
    for part in ordered:
        if pick := _marked(part, options, "the option named"):
            yield pick
    if (by_text and not is_refusal(text)) or any(is_refusal(option) for option in options.values()):
        for part in [*conclusions[:1], *parts[:1], *parts[-1:]]:
            if pick := _by_text(part, options, "the option's text"):
                yield pick._replace(is_by_text=len(pick.letters) == 1)


def _by_place(passage: str, options: Mapping[str, str]) -> Pick | None:
    found = _BY_PLACE.match(passage)
    if not found:
        return None
    place = _ORDINALS.index(found[1].lower()) if found[1] else "一二三四五".index(found[2])
    return Pick(frozenset([list(options)[place]]), "the option's place") if place < len(options) else None


def _approved(text: str, options: Mapping[str, str]) -> Pick | None:
    """In a review of the options one by one, those that it calls right, if it faults all the rest."""
    _, *pieces = _REVIEWED.split(text)
    reviews = {letter: review.partition("\n")[0] for letter, review in zip(pieces[::2], pieces[1::2], strict=True)}
    if len(reviews) < 3 or not reviews.keys() <= options.keys():
        return None
    kept = [letter for letter, review in reviews.items() if not _FAULTED.search(review)]
    # A question may ask for the one false statement, so only a single approved option is taken as the pick.
    is_clear = len(kept) == 1 and _APPROVED.search(reviews[kept[0]])
    return Pick(frozenset(kept), "the one option that it calls right") if is_clear else None


def _leading(passage: str, options: Mapping[str, str], source: str, *, is_opening: bool = False) -> Pick | None:
    """The letters that a passage starts with."""
    match = _LEADING.match(passage)
    if not match:
        return None
    written, rest = match[1], passage[match.end() :]
    letters = list(written.upper())
    if not set(letters) <= set(options) or len(letters) != len(set(letters)):
        return None
    is_alone = re.match(r"[*_`$\"')\]}】.。]{0,5}\s*(?:\n|$)|\)", rest) is not None
    if (written.islower() or letters != sorted(letters)) and not is_alone:
        return None
    if re.match(r" ?[=<>+]|\.[A-Za-z]\.|-[a-z]", rest) or _REJECTED.match(rest) or rest.startswith("?"):
        return None
    # "A:" also opens the answer in a transcript of questions and answers.
    if is_opening and passage.startswith("A:") and not normalise(rest[1:]).startswith(normalise(options["A"])):
        return None
    is_word = re.match(r" (?!(?:and|or|because|since|is|as)\b)[a-z]", rest) and written in ("A", "I")
    if is_word and not normalise(rest).startswith(normalise(options[written]) or "\0"):
        return None
    if (
        is_opening
        and not is_alone
        and (len(written) > 1 or (re.match(r" ?[\u3400-\u9fff]", rest) and not re.match(r" ?[和或与]", rest)))
    ):
        return None
    return _with_joined(passage, match.end(), letters, options, source)


def _with_joined(passage: str, end: int, letters: list[str], options: Mapping[str, str], source: str) -> Pick:
    """Adds the further letters of "A, C and D" or "(A) red or (B) blue"."""
    is_hedge = False
    while len(letters) <= len(options):
        own_text = re.compile(rf"[.):*]{{0,3}} ?{re.escape(options[letters[-1]])}").match(passage, end)
        joined = (own_text and _JOINED.match(passage, own_text.end())) or _JOINED.match(passage, end)
        if not joined or joined["letter"] not in options:
            break
        rest = passage[joined.end() :]
        is_or = _OR.search(joined["link"]) is not None
        starts_clause = re.match(r"\)? (?!(?:and|or|are)\b)[a-z]| ?(?:选?项)?[是不错]", rest) and ")" not in rest[:1]
        is_pair = is_or or joined["link"] in ("和", "与") or passage[:5].lower() == "both "
        if (starts_clause and (not is_pair or joined["letter"] == "I")) or _REJECTED.match(rest):
            break
        letters.append(joined["letter"])
        end, is_hedge = joined.end(), is_hedge or is_or
    return Pick(frozenset(letters), source, is_hedge and len(set(letters)) > 1)


def _marked(passage: str, options: Mapping[str, str], source: str) -> Pick | None:
    """The letters that a sentence sets off as options, such as "(B)" or "option B", and does not reject."""
    passage = _SET_ASIDE.sub("", passage)
    lowered = lower(passage)
    marks = [
        (mark[mark.lastindex], mark.end(mark.lastindex))
        for mark in _MARKED.finditer(passage)
        if mark.lastindex and mark[mark.lastindex] in options and not is_denied(lowered, mark.start(mark.lastindex))
        if not _REJECTED.match(lowered, mark.end())
    ]
    if not marks:
        return None
    pick = _with_joined(passage, marks[0][1], [marks[0][0]], options, source)
    letters = pick.letters | {letter for letter, _ in marks}
    return pick if letters == pick.letters else Pick(letters, source, _OR.search(lowered) is not None)


def _by_text(passage: str, options: Mapping[str, str], source: str) -> Pick | None:
    lowered = re.split(r", whereas ", _comparable(passage))[0]
    spans = [
        (*mention.span(), letter)
        for letter, text in options.items()
        if text.strip()
        for mention in _mention_of(text).finditer(lowered)
    ][:200]
    # "quarter" inside "quarter past" is no mention of its own.
    whole = [
        (start, end, letter)
        for start, end, letter in spans
        if not any(a <= start and end <= b and b - a > end - start for a, b, _ in spans)
        and not is_denied(lowered, start)
        and not is_rejected(lowered, end)
    ]
    if not whole:
        return None
    whole.sort()
    if len({options[letter] for *_, letter in whole}) == 1:
        return Pick(frozenset([whole[0][2]]), source)
    gaps = [lowered[left[1] : right[0]] for left, right in pairwise(whole)]
    starts_clause = gaps[-1] == "," and re.match(r"[被是则]", lowered[whole[-1][1] :])
    if not starts_clause and all(
        re.fullmatch(r"\W{0,3}(?:and|or|和|或者?|与)?(?: the| an?)?\W{0,3}", gap) for gap in gaps
    ):
        return Pick(frozenset(letter for *_, letter in whole), source, any(map(_OR.search, gaps)))
    asserted = [span for span in whole if re.search(r"(?:\bis|\bbe|[=是为])[\s*\"$]{0,4}$", lowered[: span[0]][-10:])]
    if not asserted and whole[0][0] == 0 and re.match(r" (?:is|are) (?:the|an?) |是", lowered[whole[0][1] :]):
        asserted = whole[:1]
    if not asserted and re.search(r"\bbut\b|但", gaps[-1]):
        asserted = whole
    return Pick(frozenset([asserted[-1][2]]), source) if asserted else None


def _comparable(text: str) -> str:
    text = lower(without_latex(text)).replace("\\pi", "π").replace("\\sqrt", "√").replace("$", "")
    text = re.sub(r"\\frac\{((?:[^{}]|\{[^{}]*\}){1,30})\}\{", r"\1/{", text)
    return re.sub(r"(?<=\d)\.0+(?!\d)|[{}]| (?=/)|(?<=/) ", "", text)


def _mention_of(option: str) -> re.Pattern[str]:
    core = _UNIT_SUFFIX.sub("", normalise(_comparable(option))) or option
    body = r"[\s-]?".join(map(re.escape, re.split(r" |(?<=[a-z])-(?=[a-z])", core)))
    if core[-1].isdigit() or core[0].isdigit():
        return re.compile(rf"(?<![a-z\d√/^-])(?<!\d[.,]){body}(?![\d√π/]|[.,]\d)")
    return re.compile(rf"(?<![a-z]){body}(?:e?s)?(?![a-z])" if core.isascii() else body)
