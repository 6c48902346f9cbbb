"""Yes or no, and other closed sets of labels."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from eval_platform.config.judging import Rules
from eval_platform.judges.protocol import Case
from eval_platform.judges.rules.choice import options_of, picks
from eval_platform.judges.rules.finding import Finding, compared, denied, hedged
from eval_platform.judges.rules.quantities import without_latex
from eval_platform.judges.rules.statements import statements
from eval_platform.judges.rules.text import (
    HAN,
    is_conclusion,
    is_denied,
    is_refusal,
    is_rejected,
    listed,
    lower,
    normalise,
    plain,
    sentences,
    without_concessions,
    words,
)

_YES = ("yes", "true", "correct", "yeah", "yep", "是", "是的", "对", "对的", "正确", "没错", "真")
_NO = ("no", "false", "incorrect", "nope", "否", "不", "不是", "不是的", "不对", "错", "错的", "错误", "不正确", "假")
POLARITY = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
# Replies that echo the question's verb.
_ECHOES = {prefix + verb: not prefix for verb in ("能", "会", "可以") for prefix in ("", "不")} | {
    "有": True,
    "没有": False,
}
_REPLIES = POLARITY | _ECHOES
_REPLY = "|".join(sorted(_REPLIES, key=len, reverse=True))
_ENDS = (
    r"(?=[*\"'`$)]{0,3}(?:\s*$|[,.!;:。\n(]| [-(—]"
    r"| (?:because|since|as|it|there|the|i|they|he|she|we|you|this|that)\b| ?(?:or|and|/|或|还是)))"
)
_OPENING = re.compile(
    rf"[\W_]{{0,6}}(?:(?:probably|likely|clearly|definitely|well|so|still|a),? )?\W{{0,3}}({_REPLY}){_ENDS}"
)
_CLOSING = re.compile(rf"(?:[,:]|\b(?:is|be|say|so|it's)|是|为)\s?(not )?[*\"']{{0,3}}({_REPLY})\W{{0,4}}$")
_ON_THE_CLAIM = re.compile(
    r"(?:\A|, |\bi (?:think|believe) (?:that )?)(?:th(?:e|is|at) (?:\w+ )?(?:statement|claim|assertion|sentence)"
    r"|this|that)(?: is|'s) (?P<not>not )?\*{0,2}"
    r"(?P<reply>true|false|correct|incorrect)\*{0,2}(?:[,.;:]| (?:because|since|as)\b)"
    r"|(?:说法|陈述|命题|这句话)是?(?P<zh>不?正确|错误?|不?对)的?[,。]|,(?: but)? (?P<turn>yes|no)[,.:;]"
)
# These also open a reply out of politeness, so they count only where nothing else does.
_IDIOMS = (
    (
        False,
        re.compile(
            r"(?:(?:absolutely|certainly|definitely|of course|probably|unfortunately|sadly) not"
            r"|not (?:at all|really)|i don't think so"
            r"|(?:it|he|she|they)(?: (?:is|are|was|does|do|did|can|will))(?: ?not|n't)|当然不\w{0,2}|并不是"
            r"|答案是否定的|[×✗✘❌])"
            r"(?:[,.!。]|$)"
        ),
    ),
    (
        True,
        re.compile(
            r"(?:absolutely|certainly|definitely|of course|indeed|that's right|i think so|当然(?:是|可以|能|会)?"
            r"|答案是肯定的"
            r"|[√✓✔✅])(?:[,.!。]|$)"
        ),
    ),
)
_PUTS_OFF = re.compile(r"\b(?:let(?:'s| me| us)|here|help|happy|but|depends)\b|[我让但]")
_FORMAT_HINT = re.compile(r" ?\([\w ]{1,20}(?:(?:/| or |, )[\w ]{1,20}){1,9}\)(?=\*{0,2}:)")
_ASSERTS = re.compile(r"(?:\b(?:is|as|be|it's|choose|say)|[:是为]|属于)(?: (?:clearly|overall|mostly))?[ *\"']{0,4}$")
_ASKED_ABOUT = re.compile(
    r"(?i)\b(?:sentiment|label|tone|category|class|classification|relation(?:ship)?)\W{0,2}(?::| is )"
    r"|(?:情感|倾向|类别|标签|分类)[:是为]"
)
_BOTH = re.compile(
    r"\b(?:yes|no|true|false)\W{0,3}(?:or|and|/)\W{0,3}(?:maybe )?(?:yes|no(?! (?:other|one|more)\b)|true|false)\b"
    r"|是或否|是也不是|可能是.{0,8}可能不是"
)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|neither)\b|n't|不|没|并非")
_AUXILIARIES = frozenset(
    listed(
        "is are was were do does did can could will would has have had should the a an of there that this "
        "in to 吗 是 否"
    )
)
_OPPOSITES = [
    (
        set(
            listed("more greater larger bigger higher longer taller maximum highest largest most above older 大 多 高")
        ),
        set(listed("less fewer smaller lower shorter minimum lowest smallest least below younger 小 少 低")),
    ),
]
# Labels that name each other's rivals, for tasks that list none.
_FAMILIES = (("positive", "negative", "neutral"), ("entailment", "contradiction", "neutral"), ("正面", "负面", "中性"))


def judge_label(text: str, case: Case, rules: Rules) -> Finding:
    text = _FORMAT_HINT.sub("", text)
    options = options_of(case) if case.choices else {}
    wanted = [normalise(options.get(reference.upper()) or plain(reference)) for reference in case.reference]
    labels = [normalise(label) for label in (*rules.labels, *options.values(), *wanted)]
    if options and (pick := next(picks(text, options, by_text=False), None)):
        named = sorted({normalise(options[letter]) for letter in pick.letters})
        return hedged(", ".join(named)) if len(named) > 1 else compared(named[0] in wanted, named[0], pick.source)
    if all(label in POLARITY for label in labels) and not rules.synonyms:
        return _judge_yes_no(text, case.input or "", wanted, labels)
    if not rules.labels and not options:
        labels += [label for family in _FAMILIES if set(wanted) & set(family) for label in family]
    names = {label: label for label in labels}
    for label, synonyms in rules.synonyms.items():
        names |= dict.fromkeys((normalise(plain(name)) for name in (label, *synonyms)), normalise(label))
    return _judge_named(text, names, [names[label] for label in wanted])


def _judge_yes_no(text: str, question: str, wanted: list[str], labels: list[str]) -> Finding:
    def verdict(is_yes: bool, source: str) -> Finding:
        return compared(is_yes in map(POLARITY.get, wanted), _spelling(is_yes, labels), source)

    if (letter := normalise(text)) in ("y", "n", "t", "f"):
        return verdict(letter in "yt", "the initial")
    parts = [lower(part) for part in sentences(text) if not part.endswith("?")]
    conclusions = [part for part in reversed(parts) if is_conclusion(part)]
    stated = [lower(without_latex(statement.text)) for statement in statements(text)]
    for passage in (*stated, *conclusions[:1], *parts[:1], *parts[-1:], *parts[1:-1]):
        if both := _BOTH.search(passage):
            if passage not in stated and len(parts) > 1:
                continue
            return hedged(both[0])
        if opening := _OPENING.match(passage):
            return verdict(_REPLIES[opening[1]], "the reply")
        if passage in stated and (negated := re.match(rf"not ({_REPLY})\b", passage)):
            return verdict(not _REPLIES[negated[1]], "the negated reply")
        if (closing := _CLOSING.search(passage)) and closing[2] in POLARITY:
            return verdict(POLARITY[closing[2]] != bool(closing[1]), "the closing word")
        if claim := _ON_THE_CLAIM.search(passage):
            is_yes = POLARITY[claim["reply"] or claim["zh"] or claim["turn"]] != bool(claim["not"])
            return verdict(is_yes, "the verdict on the claim")
    if not is_refusal(text):
        for passage in (*conclusions[:1], *parts[:1], *parts[-1:]):
            if (agrees := _restated(passage, question)) is not None:
                return verdict(agrees, "the question restated as a claim")._replace(is_fuzzy=True)
        for is_yes, idiom in _IDIOMS if 0 < len(parts) <= 2 and not _PUTS_OFF.search(lower(text)) else ():
            if idiom.match(parts[0]):
                return verdict(is_yes, "the idiom")._replace(is_fuzzy=True)
    return Finding("absent", None, "it says neither yes nor no")


def _spelling(is_yes: bool, labels: list[str]) -> str:
    """The answer in the words of the task's labels, so that predictions and references can be tabulated."""
    if same := [label for label in labels if POLARITY[label] == is_yes]:
        return same[0]
    pairs = (("no", "yes"), ("false", "true"), ("incorrect", "correct"), ("否", "是"), ("错", "对"), ("错误", "正确"))
    return next((pair for pair in pairs if labels[0] in pair), pairs[0])[is_yes]


def _restated(sentence: str, question: str) -> bool | None:
    """Whether a sentence such as "Penguins cannot fly" affirms the question. None if it speaks of something else."""
    asked_text = next((part for part in reversed(sentences(plain(question[-1000:]))) if "?" in part), question[-300:])
    asked = [word.removesuffix("s") for word in words(asked_text) if word not in _AUXILIARIES]
    if not asked or re.search(r"\b(?:whether|if|to determine|need to|may or may not)\b|是否", sentence):
        return None
    claim = re.split(r"\b(?:because|since|but|as it)\b|, and (?:it|they|he|she)\b|因为", sentence)[0]
    said = [word.removesuffix("s") for word in words(claim.replace("cannot", "can not"))]
    is_flipped = False
    for one, other in (*_OPPOSITES, *(pair[::-1] for pair in _OPPOSITES)):
        one, other = ({word.removesuffix("s") for word in side} for side in (one, other))
        if one & set(asked) and not other & set(asked) and (one | other) & set(said):
            is_flipped = not one & set(said)
            asked = [word for word in asked if word not in one]
    if not asked or sum(word in said for word in asked) < 0.75 * len(asked):
        return None
    if "than" in asked and "than" in said:
        before, after = asked[: asked.index("than")], asked[asked.index("than") :]
        subject, said_before = set(before) - set(after), set(said[: said.index("than")])
        is_flipped ^= len(subject & said_before) < len((set(after) - set(before)) & said_before)
    elif "than" in asked and {"equal", "same"} & set(said):
        return False
    is_negated = bool(_NEGATION.search(claim)) != bool(_NEGATION.search(re.sub(r"(.)[不没]\1", "", lower(asked_text))))
    return is_negated == is_flipped


def _judge_named(text: str, names: Mapping[str, str], wanted: list[str]) -> Finding:
    pattern, denial = _any_label(tuple(names)), None
    for passage, source in _passages(text):
        lowered = lower(passage).replace("_", " ")
        if any(name.startswith(("not ", "not_")) for name in names):
            lowered = re.sub(r"n't |\bnon-", " not ", lowered)
        mentions = list(pattern.finditer(lowered))
        affirmed = [
            mention
            for mention in mentions
            if not is_denied(lowered, mention.start()) and not is_rejected(lowered, mention.end())
            if not lowered.endswith(" no ", 0, mention.start())
        ]
        if not affirmed:
            denial = denial or (denied(mentions[0][0]) if mentions else None)
            continue
        by_spelling = {name.replace("_", " "): label for name, label in names.items()}
        found = list(dict.fromkeys(by_spelling[mention[0]] for mention in affirmed))
        if re.match(r"\W{0,3}(?:or\b|/|或|还是)", lowered[affirmed[0].end() :]) and (len(found) > 1 or len(names) == 1):
            return hedged(", ".join(found))
        opens = not lowered[: affirmed[0].start()].strip("*\"' ") and not re.fullmatch(
            r"\W{0,3}(?:and|和)?\W{0,3}", lowered[affirmed[0].end() : affirmed[-1].start()]
        )
        if len(found) == 1 or opens:
            return compared(found[0] in wanted, found[0], source)
        asserted = [one for one in affirmed if _ASSERTS.search(lowered, max(0, one.start() - 20), one.start())]
        if len(asserted) == 1 and re.match(
            r"[*\"'的]{0,3}(?:[.。;]|$|情绪|评价|,? ?(?:since|because|as|with|因为))", lowered[asserted[0].end() :]
        ):
            return compared(by_spelling[asserted[0][0]] in wanted, by_spelling[asserted[0][0]], source)
        return Finding("unsure", ", ".join(found), "it names several labels")
    if denial is None and len(set(names.values())) == len(set(wanted)) and not is_refusal(text):
        # With no list of labels, a short reply is taken to be one of the others.
        if len(words(text)) <= (6 if HAN.search(text) else 3):
            return compared(False, normalise(text), "the reply")
        return Finding("unsure", None, "it does not name the reference, and the task lists no other labels")
    return denial or Finding("absent", None, "it names none of the labels")


def _passages(text: str) -> Iterator[tuple[str, str]]:
    for statement in statements(text):
        yield without_latex(statement.text), "the stated label"
    parts = [part for part in sentences(without_concessions(text)) if not part.endswith("?") and not is_refusal(part)]
    conclusions = [part for part in reversed(parts) if is_conclusion(part)]
    bare = [part for part in parts[:1] if len(words(part)) <= 3]
    for part in (*conclusions, *bare, *filter(_ASKED_ABOUT.search, reversed(parts)), *reversed(parts)):
        yield part, "the label named"


@lru_cache(maxsize=256)
def _any_label(names: tuple[str, ...]) -> re.Pattern[str]:
    spellings = sorted((name.replace("_", " ") for name in names if name), key=len, reverse=True)
    return re.compile(rf"(?<![a-z\d])(?<!non-)(?:{'|'.join(map(re.escape, spellings)) or '(?!)'})(?![a-z\d]|'s )")
