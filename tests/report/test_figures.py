"""How numbers, scales and the headline read."""

from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eval_platform.report.blocks import Column, Line, Table
from eval_platform.report.pairs import reading
from eval_platform.report.published import Scope
from eval_platform.report.scales import linear, spread
from eval_platform.report.summary import race
from eval_platform.report.wording import RATE, Price, natural, percent, plain, significant


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0.0%"), (1e-6, "<0.1%"), (0.99999, ">99.9%"), (1, "100.0%"), (float("nan"), "–")]
)
def test_a_share_is_never_rounded_to_none_or_all(share, text):
    assert percent(share) == text


@pytest.mark.parametrize(("value", "text"), [(4.18e-6, "0.00000418"), (123456.7, "123,457"), (-0.5, "−0.500")])
def test_figures_have_no_exponent(value, text):
    assert significant(value) == text


@pytest.mark.parametrize(
    ("cost", "text"),
    [(0.5, "$0.500 per trial"), (0.002, "$2.00 per 1k trials"), (4.18e-6, "$4.18 per 1M trials")],
)
def test_small_costs_are_given_for_many_trials(cost, text):
    price = Price.fitting([None, 0, cost])
    assert f"{price.value(cost)} {price.per}" == text


@pytest.mark.parametrize(
    ("names", "folder"),
    [
        (["/data/models/sweep/a/1", "/data/models/sweep/ab/1"], "/data/models/sweep/"),
        (["/data/models/sweep/a/", "/data/models/sweep/a/1"], "/data/models/sweep/"),
        (["/data/models/sweep/a", "/data/models/sweep/a"], ""),
        (["openai/a", "openai/b"], ""),
    ],
)
def test_only_a_long_path_that_different_names_share_is_said_once(names, folder):
    assert Table([Column("System", "name")], [Line([name]) for name in names]).folder == folder


def test_names_sort_by_the_numbers_in_them():
    names = ["0.25", "0.5", "q2", "q10", "r1"]
    assert sorted(["q10", "r1", "0.5", "q2", "0.25"], key=natural) == names


@given(st.lists(st.floats(-1e9, 1e9).map(lambda value: round(value, 9)) | st.none(), max_size=6))
def test_a_scale_holds_its_values_in_even_steps(values):
    scale = linear(values, plain)
    slack = 1e-6 * (scale.high - scale.low)
    assert all(scale.low - slack <= value <= scale.high + slack for value in values if value is not None)
    steps = [after - before for (before, _), (after, _) in pairwise(scale.ticks)]
    assert 1 <= len(steps) <= 7
    assert steps == pytest.approx([steps[0]] * len(steps), rel=1e-2)


def test_only_widely_spread_positive_costs_get_a_log_scale():
    assert [spread(costs, plain).is_log for costs in ([1, 100], [1, 10], [0, 100])] == [True, False, False]


def difference(low, high, higher_is_better=True):
    delta = 0.1 if low is None else (low + high) / 2
    metric = {"metric": "m", "is_rate": True, "higher_is_better": higher_is_better}
    return {"delta": delta, "ci_low": low, "ci_high": high, **metric}


def test_less_is_better_where_the_metric_says_so():
    assert reading(difference(-0.3, -0.1)).word == "Worse"
    assert reading(difference(-0.3, -0.1, higher_is_better=False)).word == "Better"
    assert reading(difference(0, 0.1)).word == "No clear difference"


@pytest.mark.parametrize(
    ("ranks", "lead", "expected"),
    [
        ([(1, 1), (2, 2), (3, 2)], (0.1, 0.3), "leads on t. Its lead over every other system"),
        ([(1, 1), (2, 1), (3, 2)], (-0.1, 0.3), "but not clearly. The evidence does not rule out that s1 is better"),
        (
            [(1, 1), (2, 1), (3, 1)],
            (0.01, 0.3),
            "but not clearly. Allowing for its being picked from 3, the evidence does not rule out that s1 or s2",
        ),
        ([(1, 1), (2, 2)], (-0.01, 0.3), "but not clearly"),
        ([(1, None), (2, None), (3, None)], (0.1, 0.3), "leads on t. Its lead over the runner-up"),
        ([(1, None), (2, None)], (None, None), "is ahead on t. Its lead has no interval"),
        ([(1, 1), (1, 1)], (-0.1, 0.1), "shares first place on t. It has the same score as s1"),
    ],
)
def test_the_headline_claims_no_more_than_the_intervals_allow(ranks, lead, expected):
    standings = [{"system": f"s{i}", "rank": rank, "rank_best": best} for i, (rank, best) in enumerate(ranks)]
    published = SimpleNamespace(lead=lambda _: [difference(*lead)])
    assert expected in ". ".join(race(published, Scope("task", "t", RATE, ["t"], standings)))
