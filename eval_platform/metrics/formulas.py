"""Pieces that the families' finishing functions share."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from eval_platform.stats.sums import Floats

UNIT = (0.0, 1.0)
POSITIVE = (0.0, np.inf)


def columns_of(keys: Iterable[Hashable], layout: Sequence[Hashable]) -> NDArray[np.intp]:
    """Where each key stands in `layout`, or -1."""
    position = {key: column for column, key in enumerate(layout)}
    return np.array([position.get(key, -1) for key in keys], dtype=np.intp)


def averaged(per_class: Floats, weights: Floats) -> Floats:
    """The weighted mean over classes (the first axis), leaving out those whose figure is undefined."""
    weights = np.where(np.isnan(per_class), 0.0, weights)
    mean: Floats = np.sum(np.nan_to_num(per_class) * weights, axis=0) / weights.sum(axis=0)
    return mean


def split_name(name: str) -> tuple[str, str, str | None]:
    """`f1_macro` is (f1, macro, None), `f1[cat]` is (f1, class, cat) and `f1` is (f1, class, None)."""
    if name.endswith("]"):
        measure, _, label = name[:-1].partition("[")
        return measure, "class", label
    measure, _, average = name.rpartition("_")
    return (measure, average, None) if average in ("micro", "macro", "weighted", "samples") else (name, "class", None)
