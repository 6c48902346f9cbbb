"""The sums that every interval on a mean is computed from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Sums:
    """Sums over items, an entry per cluster, or a single entry where no clusters are declared.

    An item has a total t and a weight w, and the value is Σt / Σw. For a plain mean, t is the item's mean over its
    trials and w is 1. For a pooled list, they are the list's sum and length.
    """

    n_items: Floats
    total: Floats
    weight: Floats
    total_squared: Floats
    total_cubed: Floats
    total_by_weight: Floats
    weight_squared: Floats
    clusters: tuple[str, ...] | None = None
    """A label per entry, or None where no clusters are declared."""


@dataclass(frozen=True)
class Interval:
    """A value with its 95% interval. The ends are None where there can be no interval; `method` then says why."""

    value: float
    low: float | None
    high: float | None
    method: str
