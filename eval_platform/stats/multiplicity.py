"""Corrections for testing many slices at once."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Literal

Correction = Literal["holm", "bonferroni", "benjamini-hochberg", "none"]


def adjusted(p_values: Sequence[float | None], correction: Correction = "holm") -> list[float | None]:
    """Adjusted p-values, in the order given. A test that could not be made is None and does not count."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    count, ascending = len(ranked), [p for p, _ in ranked]
    if correction == "holm":
        ascending = list(accumulate((p * (count - rank) for rank, p in enumerate(ascending)), max))
    elif correction == "bonferroni":
        ascending = [p * count for p in ascending]
    elif correction == "benjamini-hochberg":
        scaled = [p * count / rank for rank, p in enumerate(ascending, 1)]
        ascending = list(accumulate(reversed(scaled), min))[::-1]
    by_index = {index: min(p, 1.0) for (_, index), p in zip(ranked, ascending, strict=True)}
    return [by_index.get(index) for index in range(len(p_values))]
