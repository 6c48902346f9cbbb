"""The normal and Student's t distributions. Importing SciPy for them would take longer than a whole comparison."""

import math
from functools import lru_cache
from statistics import NormalDist

ALPHA = 0.05
NORMAL = NormalDist()
Z = NORMAL.inv_cdf(1 - ALPHA / 2)
# From here on, t is the normal to within rounding.
_LARGE_DF = 1e7


@lru_cache(maxsize=4096)
def critical_value(df: float = math.inf, alpha: float = ALPHA) -> float:
    """The two-sided critical value of t."""
    z = -NORMAL.inv_cdf(alpha / 2)
    size = z + (z**3 + z) / (4 * df)
    if df >= _LARGE_DF:
        return size
    # Newton's method. On logarithmic axes the tail is concave, so it converges from anywhere.
    for _ in range(50):
        tail = two_sided_p(size, df)
        step = math.log(tail / alpha) * tail / (2 * _scaled_density(size, df))
        size *= math.exp(step)
        if abs(step) < 1e-6:
            break
    return size


def two_sided_p(statistic: float, df: float = math.inf) -> float:
    size = abs(statistic)
    if df >= _LARGE_DF or not 0 < size * size < math.inf:
        return math.erfc(size / math.sqrt(2))
    half, x = df / 2, df / (df + size * size)
    if x < (half + 1) / (half + 2.5):
        return _scaled_density(size, df) * _beta_fraction(half, 0.5, x) / half
    return 1 - 2 * _scaled_density(size, df) * _beta_fraction(0.5, half, size * size / (df + size * size))


def _scaled_density(size: float, df: float) -> float:
    """The density of t at `size`, times `size`."""
    constant = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(df * math.pi) / 2
    return size * math.exp(constant - (df + 1) / 2 * math.log1p(size * size / df))


def _beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of the incomplete beta function, by Lentz's method."""
    upper, lower = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    value = lower
    for m in range(1, 1000):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            upper, lower = 1 + term / upper, 1 / (1 + term * lower)
            value *= upper * lower
        if abs(upper * lower - 1) < 1e-13:
            break
    return value
