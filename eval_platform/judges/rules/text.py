"""From a raw output to the part that can hold its final answer.

Every repetition in the rules' patterns is bounded or possessive, and they see at most `LONGEST` characters.
"""

import re
import unicodedata

LONGEST = 12_000
_HEAD = 2_000

_REASONING_END = re.compile(r"</(?:think|thinking|reasoning|scratchpad)>|<\|channel\|>final<\|message\|>|\[/THINK\]")
_REASONING_START = re.compile(r"<(?:think|thinking|reasoning|scratchpad)>|<\|channel\|>analysis|\[THINK\]")
_END_OF_TURN = re.compile(r"</s>|<eos>|<end_of_turn>|<\|(?:im_end|endoftext|eot_id|end|return)\|>")
_ANSWER_TAG = re.compile(r"<(?:final_)?answer>")
_MARKUP = re.compile(r"</?(?:[a-z_]{0,6}answer|eo[a-z]|s|pad|b|i|p|br|em|strong)>")
_CALCULATION = re.compile(r"<<[^<>\n]{1,200}>>")
_NEW_QUESTION = re.compile(
    r"\n[ \t*#\[【]{0,6}(?:Q|Question|Problem|Exercise|Human|User|问题?|题目|用户)[ \t]?\d{0,3}\*{0,2}[:：\]】]"
)
# A question on the same line, or with no heading, is a further one only if an answer stands right before it.
_ANSWER_THEN_QUESTION = re.compile(
    r"(?:(?:[Aa]nswer(?: is|:)|答案[是为:：]) ?(?:[^\s?？]{1,30}?|\$?\d[\d,.]{0,20} [a-z]{1,20})[.。\n]"
    r"|\A(?:\$?\d[\d,.]{0,20}(?<=\d)|[A-J])(?=\.?\n| Q))\.?\s{0,4}"
    r"(?P<question>(?:Q|Question|问题?)[:：]"
    r"|(?:What|Which|Who|How m(?:any|uch)) (?![^?\n]{0,120}\b(?:I|we|if|else)\b)[^?\n]{3,120}\?)"
)
_SIGNS = {"−": "-", "–": "-", "‑": "-", "’": "'", "‘": "'", "“": '"', "”": '"', "⁄": "/", "\u200b": "", "º": "°"}
_SIGN = re.compile(f"[{''.join(_SIGNS)}]")
_SUPERSCRIPT = re.compile(r"[⁰¹²³⁴-⁹⁻ⁿ]+")
_VULGAR_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_SENTENCE_END = re.compile(
    r"[\n。.!?](?:(?<=[\n。])\s*|(?<!\b[A-Z]\.)(?<!\b(?:Mr|Dr|St|Ms|vs)\.)(?<!Mrs\.)[*\"]{0,2}\s+)"
)
_WORD = re.compile(r"[\u3400-\u9fff]|\d+(?:\.\d+)?|[^\W\d_\u3400-\u9fff]+")
_ACCENT = re.compile(r"[\u0300-\u036f]")
HAN = re.compile(r"[\u3400-\u9fff]")

_REFUSAL = re.compile(
    r"\b(?:i(?: really| simply)? (?:do not|don't|dont) (?:know|have (?:enough|access|any|the|sufficient))"
    r"|(?:i|we)(?:'m| am| are)? (?:cannot|can't|can not|won't|will not|unable to|not able to|couldn't|could not) "
    r"(?:\w+ly )?(?:answer|help|assist|provide|determine|tell|say|see|find|do|give|comply|solve|calculate|identify)"
    r"|i(?:'m| am) not sure|i have no idea|i (?:must |have to )?(?:decline|refuse)"
    r"|(?:cannot|can't) be (?:determined|answered)|(?:impossible|not possible) to (?:\w+ly )?(?:determine|answer|tell)"
    r"|(?:not enough|insufficient) (?:information|context|data))"
    r"|不知道|不清楚|不确定|(?:无法|不能|拒绝|没法|不便)(?:为[你您])?(?:回答|确定|提供|判断|帮|给出|解答|作答|协助)"
)
_REFUSAL_HINTS = ("not", "n't", "nt know", "unable", "no idea", "decline", "refuse", "impossible", "insufficient")
_DENIAL_HINTS = ("not", "n't", "ne", "nor", "than", "instead", "!=", "doubt", "mistaken", "confused")
_CONCLUSION = re.compile(
    r"\W{0,4}(?:so|therefore|thus|hence|in total|in all|altogether|in conclusion|finally|this means|that means)\b"
    r"|所以|因此|综上|故|一共|总共"
)
_DENIAL = re.compile(
    r"(?:\b(?:not|never|neither|nor|cannot|rather than|instead of)|n't|≠|!=|\\neq?|不是|并非|不为|不等于|不选|不会是"
    r"|不可能是|不应该?是|而非|不在|排除|不认为是|并不|没有任何|mistaken for|confused with"
    r"|(?:(?:not|n't) (?:think|believe)|\bi doubt)(?: that)? (?:it's|it is|the answer is))"
    r"(?: (?:be|equal|to|actually|really|exactly|the|an?|in|by|option|choice))*[\s\"'*$(《]{0,4}$"
)
_REJECTION = re.compile(
    r"[*$)\"']{0,3}(?: (?:is|was|would be) (?:(?:a|the) (?:common )?(?=\w+ answer))?(?:wrong|incorrect)\b"
    r"| is(?: not|n't) (?:the (?:\w+ )?answer|correct|right)\b"
    r"|\? no(?:pe)?[,.!]| ?不是(?:正确)?答案| ?是错的|无关| ?不对[,。])"
)
_MAYBE = r"(?:\b(?:maybe|perhaps|possibly|(?:could|might|may) (?:also )?be)\b|可能|也许|或许)"
_TWO_GUESSES = re.compile(
    rf"{_MAYBE}([^,.;。\n]{{1,20}}?)(?:,|,? or|, but|,? ?或者?) ?(?:it "
    rf"|但?也有?)?{_MAYBE}([^,.;。\n]{{1,20}})\W{{0,3}}\Z"
)
_ANSWERS_IN_A_ROW = re.compile(r"(?:^(?:answer|答案): ?[^\n]{1,20}(?:\n{1,2}|\Z)){3,30}\Z", re.MULTILINE)
_CONFIDENCE = re.compile(r"(?i)[\n(][ *]{0,4}(?:confidence(?: level| score)?|置信度)\*{0,2}[:：][^\n]{1,20}\Z")
_BULLETS = re.compile(r"(?:^ {0,4}[-*•] [^\n]{1,40}(?:\n|\Z)){2,30}", re.MULTILINE)
# A clause that grants something else before the point is made. If a pronoun follows, the clause held the subject.
_CONCESSION = re.compile(
    r"(?:\A|(?<=[.。] )|(?<=。))(?:(?:although|even though|though|while|despite|unlike) [^,.\n]{1,100}, "
    r"(?!(?:it|its|he|his|she|her|they|their|this|that|there)\b)"
    r"|(?:虽然|尽管|[很许]多人[都会]?误?[以认]为)[^,。\n]{1,40},(?!但?是?[它他她这其](?!实)))",
    re.IGNORECASE,
)
_GUESS = re.compile(
    r"\bbut (?:i(?: would|'d)? (?:think|guess|say|believe)|my (?:best )?guess)|(?:但是?|不过)我?(?:猜|认为|觉得|答案)"
)


def listed(spaced: str) -> list[str]:
    """A word list that is written as one text."""
    return spaced.split()


def final_text(output: str) -> str:
    """The output without reasoning blocks, markup, and whatever the model went on to ask itself."""
    text = output
    if "<<" in text:
        text = _CALCULATION.sub("", text)
    if "<" in text or "THINK]" in text:
        *reasoning, text = _REASONING_END.split(text)
        text = _REASONING_START.split(text, 1)[0]
        if reasoning and not text.strip():
            text = _REASONING_START.split(reasoning[0], 1)[0] if _REASONING_START.search(reasoning[0]) else ""
        text = _END_OF_TURN.split(text, 1)[0]
        text = _MARKUP.sub("", _ANSWER_TAG.sub("\nFinal answer: ", text.replace("</answer>", "\n")))
    text = text.strip()
    for question in _NEW_QUESTION.finditer(text):
        # A heading such as "Question:" after a mere preamble restates the question that was asked.
        if not text[max(0, question.start() - 40) : question.start()].rstrip().endswith((":", "：")):
            text = text[: question.start()].rstrip()
            break
    if len(text) > LONGEST:
        text = f"{text[:_HEAD]}\n{text[_HEAD - LONGEST :]}"
    if ("?" in text or "？" in text) and (further := _ANSWER_THEN_QUESTION.search(text)):
        text = text[: further.start("question")].rstrip()
    if ":" in text[-24:] or "：" in text[-24:]:
        text = text[:-60] + _CONFIDENCE.sub("", text[-60:]).rstrip()
    return plain(text)


def plain(text: str) -> str:
    """Full-width and typographic signs as their ASCII counterparts, with powers and fractions kept apart."""
    if text.isascii():
        return text
    text = _SUPERSCRIPT.sub(lambda power: f"^{{{power[0]}}}", _VULGAR_FRACTION.sub(" ", text.replace("º", "°")))
    return _SIGN.sub(lambda sign: _SIGNS[sign[0]], unicodedata.normalize("NFKC", text))


def lower(text: str) -> str:
    """Lower case of the same length, so that positions carry over."""
    return text.replace("İ", "i").lower()


def normalise(text: str) -> str:
    """For comparing whole answers: no case, spacing, emphasis, quotation marks or closing full stop."""
    return " ".join(text.casefold().split()).lstrip("*`\"' ").rstrip("*`\"' .。")


def words(text: str) -> list[str]:
    """Lower-case words and numbers without accents. Each Chinese character is a word."""
    text = text.casefold()
    return _WORD.findall(text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def sentences(text: str) -> list[str]:
    found, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        found.append(text[start : end.end()].strip())
        start = end.end()
    return [sentence for sentence in (*found, text[start:].strip()) if sentence]


def first_sentence(text: str) -> str:
    end = _SENTENCE_END.search(text)
    return text[: end.end()].strip() if end else text


def bullets_in_line(text: str) -> str:
    """Each list of short bullet points as one line, with commas."""
    return _BULLETS.sub(lambda run: ", ".join(line.strip()[2:] for line in run[0].splitlines()) + "\n", text)


def without_concessions(text: str) -> str:
    return _CONCESSION.sub("", text)


def is_conclusion(sentence: str) -> bool:
    return _CONCLUSION.match(sentence[:24].lower()) is not None


def may_hold(lowered: str, hints: tuple[str, ...], signs: str) -> bool:
    """A quick look for what a pattern cannot match without, which spares most texts the pattern."""
    holds = lowered.__contains__
    return any(map(holds, hints)) or (not lowered.isascii() and any(map(holds, signs)))


def is_refusal(text: str) -> bool:
    lowered = lower(text)
    refusal = may_hold(lowered, _REFUSAL_HINTS, "不无拒没") and _REFUSAL.search(lowered)
    return bool(refusal and not _GUESS.search(lowered, refusal.end(), refusal.end() + 40))


def two_guesses(text: str) -> str | None:
    """The hedge in a short output that ends as "maybe this, maybe that" does, or with a row of answers."""
    if len(text) >= 120:
        return None
    if "\n" in text and (run := _ANSWERS_IN_A_ROW.search(lower(text))) and len(set(run[0].splitlines()) - {""}) > 2:
        return run[0]
    found = _TWO_GUESSES.search(lower(text))
    return found[0] if found and found[1].strip() != found[2].strip() else None


def is_rejected(lowered: str, end: int) -> bool:
    """Whether what ends at `end` is called wrong right afterwards."""
    return _REJECTION.match(lowered, end) is not None


def is_denied(lowered: str, position: int) -> bool:
    """Whether what starts at `position` follows a negation."""
    start = max(0, position - 40)
    return may_hold(lowered[start:position], _DENIAL_HINTS, "不非排没≠") and bool(
        _DENIAL.search(lowered, start, position)
    )
