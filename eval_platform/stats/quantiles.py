"""The normal and Student's t distributions. SciPy is slow to import, so only small samples call for it."""

import math
from functools import lru_cache
from statistics import NormalDist

ALPHA = 0.05
NORMAL = NormalDist()
Z = NORMAL.inv_cdf(1 - ALPHA / 2)
# From here on, one term of Fisher's expansion gives the t quantile to within 1e-4.
_LARGE_DF = 200


@lru_cache(maxsize=4096)
def critical_value(df: float = math.inf, alpha: float = ALPHA) -> float:
    """The two-sided critical value of t."""
    if df >= _LARGE_DF:
        z = -NORMAL.inv_cdf(alpha / 2)
        return z + (z**3 + z) / (4 * df)
    from scipy.special import stdtrit

    return -float(stdtrit(df, alpha / 2))


def two_sided_p(statistic: float, df: float = math.inf) -> float:
    size = abs(statistic)
    if df < _LARGE_DF:
        from scipy.special import stdtr

        return 2 * float(stdtr(df, -size))
    if math.isfinite(df):
        size = math.sqrt((df - 0.5) * math.log1p(size * size / df))  # Wallace's normalising transformation
    return math.erfc(size / math.sqrt(2))
