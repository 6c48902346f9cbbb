"""Axes with round ticks, and the shades of heat maps."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

SHADES = 9
SIGNED_SHADES = 4


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    is_log: bool = False
    rules: Sequence[tuple[float, str]] = ()
    """Reference lines, each with its kind: `zero` or `margin`."""

    def percent(self, value: float) -> float:
        """How far along a linear scale a value lies."""
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 1)


def finite(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None and math.isfinite(value)]


def rules_at(margin: float | None) -> list[tuple[float, str]]:
    """For a difference: a line at zero, and one where the loss that a gate allows lies."""
    return [(0.0, "zero")] if margin is None else [(0.0, "zero"), (margin, "margin")]


def linear(
    values: Iterable[float | None],
    label: Callable[[float], str],
    rules: Sequence[tuple[float, str]] = (),
    steps: int = 5,
) -> Scale:
    """The tightest scale with round ends that holds the values and rules, in about `steps` even steps."""
    known = finite([*values, *(value for value, _ in rules)]) or [0.0, 1.0]
    low, high = min(known), max(known)
    if high - low <= 1e-9 * max(abs(low), abs(high)):
        low, high = min(low, 0), max(high, 0) if high else 1
    magnitude = 10 ** math.floor(math.log10((high - low) / steps))
    step = next(m * magnitude for m in (1, 2, 5, 10) if m * magnitude * steps >= (high - low) * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    ticks = [float(f"{index * step:.12g}") for index in range(first, last + 1)]
    return Scale(ticks[0], ticks[-1], [(tick, label(tick)) for tick in ticks], rules=rules)


def spread(values: Iterable[float | None], label: Callable[[float], str]) -> Scale:
    """For costs and times: logarithmic where they span more than a factor of 20, else linear from zero."""
    known = finite(values)
    if not known or min(known) <= 0 or max(known) < 20 * min(known):
        return linear([0, *(value * 1.04 for value in known)], label)
    low, high = min(known) / 1.4, max(known) * 1.4
    multiples = (1, 2, 5) if high < 1000 * low else (1,)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [m * 10.0**power for power in powers for m in multiples]
    return Scale(low, high, [(tick, label(tick)) for tick in ticks if low <= tick <= high], is_log=True)


def shade(value: float, worst: float, best: float) -> str:
    share = 0.5 if best == worst else (value - worst) / (best - worst)
    return f"h{round(min(max(share, 0), 1) * (SHADES - 1))}"


def signed_shade(value: float, reach: float) -> str:
    depth = round(min(abs(value) / reach, 1) * SIGNED_SHADES) if reach else 0
    return f"{'up' if value > 0 else 'down'}{depth}"
