"""Sentences, words and languages, without downloaded data or chance."""

import re
from functools import cache
from typing import Any

# IFEval's languages. Without the limit, English is sometimes taken for a creole and Hindi for a neighbour.
_LANGUAGES = "ar bg bn de en es fa fi fr gu he hi it ja kn ko ml mr ne pa pl pt ru sw ta te th uk ur vi zh"
_LANGUAGE_SAMPLE = 10_000
_ABBREVIATION = re.compile(r"mrs?|ms|dr|prof|st|jr|sr|vs|inc|ltd|co|corp|[a-z]|(?:[a-z]{1,2}\.)+[a-z]", re.IGNORECASE)
_CLOSERS = "\"')]}*”’"
_TOKEN = re.compile(r"\w+(?:[-./]\w+)*|['’](?:\w+)")


def count_sentences(text: str) -> int:
    """A sentence ends at a full stop, question mark or exclamation mark, but not at a line break alone."""
    words = text.split()
    return sum(map(_ends_sentence, words[:-1], words[1:])) + bool(words)


def _ends_sentence(word: str, following: str) -> bool:
    word = word.rstrip(_CLOSERS)
    if not word.endswith("."):
        return word.endswith(("?", "!"))
    stem = word[:-1].lstrip("\"'([{*“‘")
    if stem.endswith(".") or (len(stem) < 10 and _ABBREVIATION.fullmatch(stem)):
        return False
    return not (stem.isdigit() and following[0].islower())


def tokens(text: str) -> list[str]:
    """Words, with hyphenated ones whole and a contraction in two parts, as in the Penn Treebank."""
    return _TOKEN.findall(text)


def is_in_language(text: str, language: str) -> bool:
    """Text without letters is in every language."""
    if not any(map(str.isalpha, text)):
        return True
    code = language.lower().partition("-")[0]
    identifier = _identifier(None if code in _LANGUAGES.split() else code)
    return bool(identifier.classify(text[:_LANGUAGE_SAMPLE].lower())[0] == code)


@cache
def _identifier(further_language: str | None) -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages([code for code in identifier.labels if code in (*_LANGUAGES.split(), further_language)])
    return identifier
