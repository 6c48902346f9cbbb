import math

import pytest
from scipy import stats

from eval_platform.stats.quantiles import critical_value, two_sided_p

DEGREES = [1, 1.5, 3.3, 11, 199, 5000, 999_999, 1e8, math.inf]


@pytest.mark.parametrize("df", DEGREES)
def test_critical_values_agree_with_scipy(df):
    for alpha in (0.4, 0.05, 1e-3, 1e-8):
        assert critical_value(df, alpha) == pytest.approx(stats.t.isf(alpha / 2, df), rel=1e-7)


@pytest.mark.parametrize("df", DEGREES)
def test_tails_agree_with_scipy(df):
    for statistic in (0, 1e-9, -0.3, 1.7, 1.96, 6, math.inf):
        assert two_sided_p(statistic, df) == pytest.approx(2 * stats.t.sf(abs(statistic), df), rel=1e-5)
