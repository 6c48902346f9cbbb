"""Sentences, words and languages, without downloaded data or chance."""

import re
from functools import cache
from pathlib import Path
from typing import Any

_LANGUAGE_SAMPLE = 10_000
_ABBREVIATION = re.compile(r"mrs?|ms|dr|prof|st|jr|sr|vs|inc|ltd|co|corp|[a-z]|(?:[a-z]{1,2}\.)+[a-z]", re.IGNORECASE)
_CLOSERS = "\"')]}*”’"
_TOKEN = re.compile(r"\w+(?:[-./]\w+)*|['’](?:\w+)")


def count_sentences(text: str) -> int:
    """A sentence ends at a full stop, question mark or exclamation mark, but not at a line break alone."""
    words = text.split()
    return sum(map(_ends_sentence, words[:-1], words[1:])) + bool(words)


def _ends_sentence(word: str, following: str) -> bool:
    # A quoted sentence also ends where a comma follows its quotation mark, as in JSON.
    word = (word[:-1] if word.endswith('",') else word).rstrip(_CLOSERS)
    if not word.endswith("."):
        return word.endswith(("?", "!"))
    stem = word[:-1].lstrip("\"'([{*“‘")
    if len(stem) == 1 and stem.islower() and stem != "v":
        return following[0].isupper()  # an initial would be a capital
    if stem.endswith(".") or (len(stem) < 10 and _ABBREVIATION.fullmatch(stem)):
        return False
    return not (stem.isdigit() and following[0].islower())


def tokens(text: str) -> list[str]:
    """Words, with hyphenated ones whole and a contraction in two parts, as in the Penn Treebank."""
    return _TOKEN.findall(text)


def is_in_language(text: str, language: str) -> bool:
    """By langdetect, on which published scores rest. Text that it cannot place is in every language."""
    from langdetect import LangDetectException

    detector = _detectors().create()
    detector.append(text[:_LANGUAGE_SAMPLE])
    try:
        return bool(detector.detect().partition("-")[0] == language.lower().partition("-")[0])
    except LangDetectException:
        return True


@cache
def _detectors() -> Any:
    """Our own factory: langdetect's shared one has no seed, and loads its languages in the disk's order."""
    from langdetect.detector_factory import PROFILES_DIRECTORY, DetectorFactory

    factory = DetectorFactory()
    factory.load_json_profile([path.read_text("utf-8") for path in sorted(Path(PROFILES_DIRECTORY).iterdir())])
    factory.set_seed(0)
    return factory
