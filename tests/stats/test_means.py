import math

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from eval_platform.stats.clusters import degrees_of_freedom, jackknife_shifts
from eval_platform.stats.means import mean_interval
from eval_platform.stats.quantiles import critical_value, two_sided_p
from eval_platform.stats.suites import suite_interval
from eval_platform.stats.sums import sums_of

SWE_BENCH_SIZES = np.array([231, 75, 44, 34, 32, 22, 22, 19, 10, 8, 2, 1])


def binary(right, items, clusters=None):
    return sums_of([1] * right + [0] * (items - right), clusters)


def ends(interval):
    return interval.low, interval.high


def width(interval):
    return interval.high - interval.low


@pytest.mark.parametrize(("right", "items"), [(80, 100), (0, 20), (20, 20), (1, 1), (4, 2000)])
def test_a_binary_rate_gets_wilsons_interval(right, items):
    interval = mean_interval(binary(right, items), is_rate=True)
    assert ends(interval) == pytest.approx(proportion_confint(right, items, method="wilson"), abs=1e-9)
    assert interval.method == "wilson"


@pytest.mark.parametrize("failures", [1, 2, 3])
def test_a_few_failures_get_the_poisson_bound(failures):
    low = proportion_confint(50 - failures, 50, method="wilson")[0]
    high = 1 - stats.chi2.ppf(0.05, 2 * failures) / 2 / 50
    assert ends(mean_interval(binary(50 - failures, 50), True)) == pytest.approx((low, high))


@pytest.mark.parametrize("df", [1, 3.3, 199, 200, 5000])
def test_t_agrees_with_scipy(df):
    assert critical_value(df) == pytest.approx(stats.t.ppf(0.975, df), abs=1e-4)
    assert two_sided_p(-3.1, df) == pytest.approx(2 * stats.t.sf(3.1, df), rel=1e-3)


def test_fractional_scores_use_their_own_spread():
    scores = np.random.default_rng(0).beta(20, 20, 50_000)
    assert width(mean_interval(sums_of(scores), True)) == pytest.approx(2 * 1.96 * stats.sem(scores), rel=0.05)


def test_equal_fractional_scores_keep_a_width():
    assert ends(mean_interval(sums_of([0.5] * 20), True)) == pytest.approx((0.4194, 0.5806), abs=1e-4)


def test_a_pooled_ratio_matches_the_delta_method():
    rng = np.random.default_rng(1)
    lengths = rng.integers(1, 6, 20_000)
    right = rng.binomial(lengths, rng.beta(3, 2, 20_000))
    fit = sm.WLS(right / lengths, np.ones(len(right)), weights=lengths).fit(cov_type="HC0")
    interval = mean_interval(sums_of(right, weights=lengths), True)
    assert interval.value == pytest.approx(right.sum() / lengths.sum())
    assert ends(interval) == pytest.approx(fit.conf_int()[0], abs=1e-4)


def test_symmetric_unbounded_values_get_students_interval():
    values = [1, 2, 3, 4, 5, 6, 7]
    interval = mean_interval(sums_of(values), False)
    assert ends(interval) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert interval.is_approximate


def test_a_long_tail_stretches_its_own_side():
    interval = mean_interval(sums_of(np.random.default_rng(2).lognormal(size=100)), False)
    assert interval.high - interval.value > 1.1 * (interval.value - interval.low)


def test_the_jackknife_leaves_each_cluster_out():
    cluster = np.repeat(np.arange(12), SWE_BENCH_SIZES)
    scores = np.random.default_rng(3).random(500)
    moves = np.array([scores[cluster != left].mean() - scores.mean() for left in range(12)])
    sums = sums_of(scores, cluster)
    assert (jackknife_shifts(sums.total, sums.weight) ** 2).sum() == pytest.approx(11 / 12 * (moves**2).sum())


def test_degrees_of_freedom():
    assert degrees_of_freedom(np.full(30, 1 / 30)) == pytest.approx(29)
    assert degrees_of_freedom(SWE_BENCH_SIZES / 500) == pytest.approx(3.3, abs=0.05)


def test_copies_of_an_item_in_one_cluster_add_nothing():
    copied = mean_interval(binary(1000, 2000, np.arange(2000) // 10), True)
    assert width(copied) == pytest.approx(width(mean_interval(binary(100, 200), True)), rel=0.02)


def test_a_perfect_score_on_few_clusters_is_not_taken_for_many_items():
    assert mean_interval(binary(2000, 2000, np.arange(2000) % 20), True).low < 0.95


@pytest.mark.parametrize(
    ("sums", "method"),
    [
        (binary(3, 5, ["a"] * 5), "none: one cluster"),
        (sums_of([]), "none: no finite values"),
        (sums_of([1.0, math.inf]), "none: no finite values"),
        (sums_of([2.5]), "none: one item"),
    ],
)
def test_there_is_no_interval_without_evidence(sums, method):
    interval = mean_interval(sums, is_rate=False)
    assert (*ends(interval), interval.method) == (None, None, method)


def test_a_suite_shares_its_pseudo_counts():
    # Equal weights and sizes give each task one success and one failure: 81/102 and 61/102.
    reach = 1.959964 * math.sqrt((81 * 21 + 61 * 41) / 102**3 / 4)
    interval = suite_interval([binary(80, 100), binary(60, 100)], [0.5, 0.5])
    assert interval.value == pytest.approx(0.7)
    assert ends(interval) == pytest.approx((71 / 102 - reach, 71 / 102 + reach))


def test_members_that_share_clusters_are_not_independent():
    cluster = np.arange(1000) // 10
    shared = suite_interval([binary(500, 1000, cluster)] * 2, [0.5, 0.5])
    apart = suite_interval([binary(500, 1000, cluster), binary(500, 1000, cluster + 100)], [0.5, 0.5])
    assert width(shared) / width(apart) == pytest.approx(math.sqrt(2), rel=0.02)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.floats(0, 1), min_size=2, max_size=12), min_size=1, max_size=3), st.booleans())
def test_a_rates_interval_holds_its_value_within_zero_and_one(tasks, clustered):
    members = [sums_of(scores, np.arange(len(scores)) % 3 if clustered else None) for scores in tasks]
    interval = suite_interval(members, [1 / len(tasks)] * len(tasks))
    assert 0 <= interval.low <= interval.value + 1e-9
    assert interval.value - 1e-9 <= interval.high <= 1
    assert width(interval) > 0.01
