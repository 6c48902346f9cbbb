"""Text as terms that compare equal across spellings, plurals and numerals."""

import re
from functools import lru_cache

from eval_platform.judges.rules.text import listed, words

MONTHS = listed("january february march april may june july august september october november december")
STOP_WORDS = frozenset(
    listed(
        "the a an of in on at by to from and or for with as is are was were be it its his her their that this "
        "which s about around approximately between during 的 了"
    )
)
_CARDINALS = listed(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_ORDINALS = listed(
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_SAME = {word: str(value) for series in (_CARDINALS, _ORDINALS) for value, word in enumerate(series)}
_SAME |= {month[:3]: month for month in MONTHS if month not in ("march", "january")} | {"sept": "september"}
_SAME |= {"st": "saint", "mt": "mount", "bce": "bc", "ce": "ad", "km": "kilometer", "ft": "feet", "foot": "feet"}
_SAME |= {"jr": "junior", "jnr": "junior", "once": "1", "twice": "2", "metre": "meter", "metres": "meter"}
_SAME |= {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9", "xiv": "14", "xvi": "16"}
_LEADING = frozenset(("the", "a", "an", "in", "on", "at", "by", "to", "from", "of"))
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"n't\b", " not"),
        (r"'s\b", ""),
        (r"(?<=\d),(?=\d{3})|(?<=\d)(?:st|nd|rd|th)\b|\[\^?\d{1,2}\^?\]", ""),
        (r"\b([A-Za-z])\.(?=[A-Za-z]\b)", r"\1"),
        # Text copied from a page loses spaces around links and keeps its footnote marks.
        (r"(?<=[a-z]{2})(?=[A-Z][a-z])", " "),
        (r"(?<=[a-z,] |[a-z]{2})((?:1[5-9]|20)\d\d)[1-4]{1,2}(?=\.(?!\d))", r"\1"),
        (r"\b(1[5-9]|20)(\d\d)-(\d\d)\b(?!-)", r"\1\2-\1\3"),
        (r"(?<![\w)])-(?=\d)", " minus "),
        (r"&", " and "),
        (r"%", " percent "),
        (r"(?<=\w)\+\+", " plus plus "),
        (r"(?<=[A-Z])#", " sharp "),
    )
]
_COMPOUND_NUMERAL = re.compile(r"(?i)\b(?:twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand)\b")


def terms(text: str) -> list[str]:
    if _COMPOUND_NUMERAL.search(text):
        from text_to_num import alpha2digit

        text = alpha2digit(text, "en")
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return [_term(word) for word in words(text)]


@lru_cache(maxsize=8192)
def core_terms(reference: str) -> tuple[str, ...]:
    """A reference's terms without a leading article or preposition."""
    found = terms(reference)
    while len(found) > 1 and found[0] in _LEADING:
        found = found[1:]
    return tuple(found)


@lru_cache(maxsize=65536)
def _term(word: str) -> str:
    if word in _SAME or word in STOP_WORDS or len(word) < 4:
        return _SAME.get(word, word)
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("ches", "shes", "sses", "xes", "oes")):
        return word[:-2]
    return word if word.endswith(("ss", "us", "is")) else word.removesuffix("s")
