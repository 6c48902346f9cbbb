"""Other ways to write a short reference: dates in any order, and Chinese names in their short forms."""

import re
from datetime import date

from eval_platform.judges.rules.terms import MONTHS

_MONTH = rf"(?P<month>{'|'.join(MONTHS)})"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4}) ?[-/年] ?(?P<month>\d{1,2}) ?[-/月] ?(?P<day>\d{1,2}) ?[日号]?",
        rf"{_MONTH} {_DAY},? (?P<year>\d{{4}})",
        rf"{_DAY} {_MONTH},? (?P<year>\d{{4}})",
    )
]
_US = re.compile(r"\bU\.?S\b")
_FEATURE = re.compile(r"(Mount|Lake|River) ([A-Z]\w{2,30})")
_PLACE = re.compile(r"([\u3400-\u9fff]{2,6})[省市县]")
_FOREIGN_NAME = re.compile(r"(?:[\u3400-\u9fffA-Z]{1,10}[·•・]){1,4}([\u3400-\u9fff]{2,10})")
_DYNASTY = re.compile(r"([秦汉晋隋唐宋元明清])[朝代]")


def other_spellings(reference: str, passage: str, question: str) -> list[str]:
    """A short form is left out where the question gives it away, or the passage uses it in another name."""
    if day := _date(reference):
        return _date_spellings(day)
    # As a term, this one is the pronoun "us".
    if reference == "United States" and not _US.search(question) and _US.search(passage):
        return ["US"]
    if (feature := _FEATURE.fullmatch(reference)) and feature[1].lower() in question.lower():
        return [] if feature[2].lower() in question.lower() else [feature[2]]
    if dynasty := _DYNASTY.fullmatch(reference):
        return [f"{dynasty[1]}朝", f"{dynasty[1]}代"]
    if place := _PLACE.fullmatch(reference):
        short, is_another = place[1], re.search(rf"{place[1]}(?:[省市县区路]|大学)", passage)
    elif name := _FOREIGN_NAME.fullmatch(reference):
        short, is_another = name[1], re.search(rf"[·•・]{name[1]}", passage)
    else:
        return []
    return [] if is_another or short in question else [short]


def _date(reference: str) -> date | None:
    found = next(filter(None, (pattern.fullmatch(reference) for pattern in _DATES)), None)
    if not found:
        return None
    month = found["month"].lower()
    try:
        return date(int(found["year"]), int(month) if month.isdigit() else MONTHS.index(month) + 1, int(found["day"]))
    except ValueError:
        return None


def _date_spellings(when: date) -> list[str]:
    year, month, day = when.year, when.month, when.day
    spellings = [when.isoformat(), f"{year}/{month}/{day}", f"{year}年{month}月{day}"]
    spellings += [f"{MONTHS[month - 1]} {day}, {year}", f"{day} {MONTHS[month - 1]} {year}"]
    # 3/4/2020 is one day in London and another in Boston.
    if day > 12:
        spellings += [f"{a}/{b}/{year}" for one in (month, f"{month:02}") for a, b in ((one, day), (day, one))]
    return spellings
