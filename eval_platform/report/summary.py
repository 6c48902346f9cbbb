"""The first screen: who leads and how sure that is, what the latest gate said, what is wrong with the data."""

from dataclasses import dataclass

from eval_platform.report.blocks import Tone
from eval_platform.report.published import Published
from eval_platform.report.wording import count


@dataclass
class Tile:
    label: str
    section: str
    figure: str
    lines: list[str]
    tone: Tone = ""
    aside: str = ""


@dataclass
class Summary:
    extent: str
    headline: str
    lede: str
    tiles: list[Tile]


def summarise(published: Published) -> Summary:
    return Summary(count(len(published.systems), "system"), "Results", "", [])
