"""Numbers as people write them: with separators, fractions, powers of ten, words and units."""

import re
import string
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

_SCALES = {"hundred": 10**2, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALES |= {"千": 10**3, "万": 10**4, "百万": 10**6, "千万": 10**7, "亿": 10**8, "万亿": 10**12}

# For each dimension, the spellings of a unit and its size.
_UNIT_SIZES = {
    "length": {
        "mm millimeter millimetre 毫米": "0.001",
        "cm centimeter centimetre 厘米": "0.01",
        "dm 分米": "0.1",
        "m meter metre 米": "1",
        "km kilometer kilometre 千米 公里": "1000",
        "inch inches 英寸": "0.0254",
        "ft foot feet 英尺": "0.3048",
        "yd yard": "0.9144",
        "mi mile 英里": "1609.344",
    },
    "mass": {
        "mg milligram 毫克": "0.001",
        "g gram 克": "1",
        "斤": "500",
        "kg kilogram kilo 千克 公斤": "1000",
        "tonne 吨": "1000000",
        "oz ounce": "28.349523125",
        "lb pound 磅": "453.59237",
    },
    "time": {
        "ms millisecond 毫秒": "0.001",
        "s sec second 秒": "1",
        "min minute 分钟": "60",
        "h hr hour 小时 个小时": "3600",
        "day 天": "86400",
        "week 周": "604800",
    },
    "volume": {"ml milliliter millilitre 毫升": "0.001", "l liter litre 升": "1"},
    "dollars": {"$ dollar usd 美元": "1", "cent 美分": "0.01"},
    "euros": {"€ euro eur 欧元": "1"},
    "yuan": {"¥ yuan rmb 元": "1"},
    "percent": {"% percent pct": "0.01"},
    "angle": {"° degree 度": "1"},
    "celsius": {"°c": "1"},
    "fahrenheit": {"°f": "1"},
}


class Unit(NamedTuple):
    dimension: str
    size: Fraction


UNITS = {
    name: Unit(dimension, Fraction(size))
    for dimension, sizes in _UNIT_SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
}
PERCENT = UNITS["per cent"] = UNITS["%"]
# These are scales only after a currency sign. Elsewhere they are kelvins, metres and bytes.
_MONEY_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9, "bn": 10**9}
_MONEY_SCALE = re.compile(r"(?:k|m|bn?)(?![a-z\d$^])")


class Quantity(NamedTuple):
    value: Fraction
    start: int
    end: int
    unit: Unit | None = None
    scale: int = 1
    """The factor of a word such as "million", which `value` includes."""
    decimals: int | None = None
    """The places written after the point; None for a fraction."""


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


_UNIT = re.compile(rf"[ -]?({_any_of(UNITS)})(?:(?<=[^a-z])|s?(?![a-z]))(?![/^])")
_DIGITS = re.compile(
    r"(?=[\d.])(?<![a-z_\d^])(?<!\^\{)(?<!_\{)(?<!\d\.)"
    r"(?P<whole>[1-9]\d{0,2}(?:,\d{3}){1,12}(?!\d|,\d)|\d{1,200}+(?!\d)|(?<![.)])(?=\.\d))(?:\.(?P<places>\d{1,200}+))?"
    r"(?:(?:e|\s?[x×*·]\s?10\^[{(]?)(?P<exponent>[-+]?\d{1,3}+)(?!\d)[})]?"
    r"|(?: (?:and )?(?P<numerator>\d{1,3})/| ?/ ?)(?P<denominator>\d{1,30}+)(?![/\d]|[.,]\d))?"
    rf"(?: ?(?P<scale>{_any_of(_SCALES)})(?![a-z米克]))?"
)
_LATEX_FRACTION = re.compile(r"(\d ?)?\\[dtc]?frac ?(?:\{ ?(-?[\d.]{1,30}) ?\}|(\d)) ?(?:\{ ?(\d{1,30}) ?\}|(\d))")
_LATEX_TEXT = re.compile(r"\\(?:text|textbf|mathrm|mathbf|mbox|boxed) ?\{([^{}]{0,100})\}")
_LATEX_SIGNS = {"{,}": ",", ",\\!": ",", "\\%": "%", "\\$": "$", "^{\\circ}": "°", "^\\circ": "°", "\\times": "×"}
_LATEX_SIGNS |= {"\\cdot": "×", "\\,": " ", "\\ ": " ", "\\(": "", "\\)": "", "\\[": "", "\\]": "", "\\approx": "≈"}

_SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen"
    "|seventeen|eighteen|nineteen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
)
_LARGE = "hundred|thousand|million|billion"
_PARTS = {"half": 2, "halve": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8}
_PARTS |= {"seventh": 7, "ninth": 9, "tenth": 10}
_ENGLISH = re.compile(
    rf"\b(?P<whole>(?:{_SMALL}|an?(?= (?:{_LARGE}|dozen|{_any_of(_PARTS)})\b))\b"
    rf"(?:(?:[ -]|(?:(?<=hundred)|(?<=thousand)|(?<=llion)),? (?:and )?)(?:{_SMALL}|{_LARGE})\b){{0,20}})"
    rf"(?: point(?P<places>(?: (?:{_SMALL})\b){{1,10}})|[ -](?P<part>{_any_of(_PARTS)})s?\b"
    r"|(?P<half> and a half)|(?P<dozen> dozen))?|\A(?P<bare_half>half)\W*\Z"
)
# Looking for these first spares most sentences the pattern.
_NUMERAL_WORDS = frozenset((*_SMALL.split("|"), *_LARGE.split("|"), *_PARTS, "dozen"))
_PUNCTUATION_AS_SPACE = str.maketrans(dict.fromkeys(string.punctuation, " "))
_PRONOUN = re.compile(r"(?:\b(?:the|this|that|which|each|no|any|every) )one|one (?:of|another|might|could|can|would)\b")
_HAN_DIGITS = "零〇一二两三四五六七八九十百千万亿"
_HAN_NUMBER = rf"[零〇一二两三四五六七八九十][{_HAN_DIGITS}]{{0,24}}(?:点[零〇一二三四五六七八九]{{1,10}})?"
_CHINESE = re.compile(
    rf"(?<![\d第统唯之{_HAN_DIGITS}])(?:(?P<denominator>[{_HAN_DIGITS}]{{1,12}})分之)?"
    rf"(?P<whole>(?>{_HAN_NUMBER}(?<!千(?=[米克])))|(?<=分之)\d{{1,9}}(?:\.\d{{1,9}})?)"
    r"(?!(?<=一)[共起定些样般下步直切致旦边]|(?<=十)分(?!钟)|(?<=两)者|(?<=零)下)"
)
_NEGATIVE = re.compile(
    r"(?:(?<![\w)%°}])(?<![\d)%] )-|(?<=[\u3400-\u9fff])-|\bnegative |^minus |is minus |负|零下|= ?- )[$€¥£]?$"
)


def without_latex(text: str) -> str:
    if "\\" not in text and "{" not in text:
        return text
    for latex, sign in _LATEX_SIGNS.items():
        text = text.replace(latex, sign)
    text = _LATEX_FRACTION.sub(lambda m: f"{m[1].strip() + ' ' if m[1] else ''}{m[2] or m[3]}/{m[4] or m[5]}", text)
    return _LATEX_TEXT.sub(r"\1", _LATEX_TEXT.sub(r"\1", text))


def in_digits(lowered: str) -> list[Quantity]:
    found: list[Quantity] = []
    for match in _DIGITS.finditer(lowered):
        whole, places, exponent, numerator, denominator, scale = match.groups("")
        digits = int(whole.replace(",", "") + places)
        value = Fraction(digits, 10 ** len(places)) if places else Fraction(digits)
        decimals: int | None = len(places)
        if denominator:
            if not int(denominator):
                continue
            value = value + Fraction(int(numerator), int(denominator)) if numerator else value / int(denominator)
            decimals = None
        elif exponent:
            value, decimals = value * Fraction(10) ** int(exponent), len(places) - int(exponent)
        factor = _SCALES.get(scale, 1)
        quantity = _in_context(lowered, match, value * factor if scale else value, factor, decimals)
        if found and (whole_amount := _summed(found[-1], quantity, lowered)):
            found[-1] = whole_amount
        else:
            found.append(quantity)
    return found


def _summed(large: Quantity, small: Quantity, lowered: str) -> Quantity | None:
    """One amount in two parts, as in "1 hour 30 minutes" and "3万5千"."""
    if small.start - large.end > 5 or lowered[large.end : small.start] not in ("", " ", " and ", "零"):
        return None
    if large.unit and small.unit and large.unit.dimension == small.unit.dimension:
        ratio = large.unit.size / small.unit.size
        if 0 < small.value < ratio and ratio > 1 and large.value > 0:
            return small._replace(value=large.value * ratio + small.value, start=large.start)
    elif small.start == large.end and not large.unit and 100 <= small.value < large.scale:
        return small._replace(value=large.value + small.value, start=large.start, scale=1)
    return None


def in_words(lowered: str) -> list[Quantity]:
    found = []
    may_be_english = not _NUMERAL_WORDS.isdisjoint(lowered.translate(_PUNCTUATION_AS_SPACE).split())
    for pattern, read, may_match in (
        (_ENGLISH, _read_english, may_be_english),
        (_CHINESE, _read_chinese, not lowered.isascii()),
    ):
        for match in pattern.finditer(lowered) if may_match else ():
            if match[0] == "one" and _PRONOUN.search(lowered, max(0, match.start() - 6), match.end() + 9):
                continue
            try:
                quantity = _in_context(lowered, match, read(match), 1, None)
            except (ValueError, KeyError, ZeroDivisionError):
                continue
            is_percent = match[0].startswith("百分之")
            found.append(quantity._replace(value=quantity.value * 100, unit=PERCENT) if is_percent else quantity)
    return found


def _read_english(match: re.Match[str]) -> Fraction:
    from text_to_num import text2num

    if match["bare_half"]:
        return Fraction(1, 2)
    value = Fraction(text2num(re.sub(r"^an?\b", "one", match["whole"]).replace(",", ""), "en"))
    if match["places"]:
        return value + Fraction("0." + "".join(str(text2num(word, "en")) for word in match["places"].split()))
    if match["part"]:
        return value / _PARTS[match["part"]]
    return value * 12 if match["dozen"] else value + Fraction(bool(match["half"]), 2)


def _read_chinese(match: re.Match[str]) -> Fraction:
    from cn2an import cn2an

    def read(numeral: str) -> Fraction:
        return Fraction(_SCALES.get(numeral) or (100 if numeral == "百" else str(cn2an(numeral, "smart"))))

    return read(match["whole"]) / (read(match["denominator"]) if match["denominator"] else 1)


def _in_context(lowered: str, match: re.Match[str], value: Fraction, scale: int, decimals: int | None) -> Quantity:
    """Adds the sign before a number and the unit on either side of it."""
    start, end = match.span()
    unit = UNITS.get(lowered[start - 1]) if start and lowered[start - 1] in "$€¥" else None
    if unit and lowered[end : end + 1] == "$":
        unit = None
    if unit and (short := _MONEY_SCALE.match(lowered, end)):
        scale, end = _MONEY_SCALES[short[0]], short.end()
        value *= scale
    if lowered.startswith("个半", end):
        value, end = value + Fraction(1, 2), end + 2
    if suffix := _UNIT.match(lowered, end):
        unit, end = (unit if suffix[1] == "$" else UNITS[suffix[1]]), suffix.end()
    if lowered.startswith(" below zero", end):
        value, end = -value, end + len(" below zero")
    before = lowered[max(0, start - 10) : start]
    if ("-" in before or "负" in before or "零下" in before or "negative" in before or "minus" in before) and (
        sign := _NEGATIVE.search(lowered, max(0, start - 12), start)
    ):
        value, start = -value, sign.start()
    return Quantity(value, start, end, unit, scale, decimals)
