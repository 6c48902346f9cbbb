import numpy as np
from pytest import approx  # noqa: PT013
from scipy import stats

from eval_platform.metrics.intervals import Statistics, interval, paired_interval


def labelled(truth, said):
    return [{"reference": str(t), "output": str(s)} for t, s in zip(truth, said, strict=True)]


def noisy(source, truth, accuracy):
    return np.where(source.random(len(truth)) < accuracy, truth, source.integers(3, size=len(truth)))


def test_a_proportion_gets_about_the_exact_interval(measured):
    for hits, misses in ((12, 0), (12, 8), (1, 30)):
        rows = labelled([1] * (hits + misses) + [0] * 500, [1] * hits + [0] * (misses + 500))
        result, exact = measured(rows).interval("recall"), stats.binomtest(hits, hits + misses).proportion_ci()
        assert (result.low, result.high) == approx((exact.low, exact.high), abs=0.025)


def test_agrees_with_the_ordinary_bootstrap_on_a_large_sample(measured):
    source = np.random.default_rng(0)
    logprobs, sizes = -source.gamma(20, 2, 2000), source.integers(10, 30, 2000)
    result = measured([{"logprob": a, "n_tokens": b} for a, b in zip(logprobs, sizes, strict=True)]).interval(
        "perplexity"
    )
    expected = stats.bootstrap(
        (logprobs, sizes), lambda a, b, axis: np.exp(-a.sum(axis) / b.sum(axis)), paired=True, n_resamples=2000, rng=0
    ).confidence_interval
    assert (result.low, result.high) == approx(tuple(expected), abs=0.02)


def test_the_order_of_rows_does_not_matter(measured):
    source = np.random.default_rng(1)
    truth = source.integers(3, size=80)
    result = measured(labelled(truth, noisy(source, truth, 0.7))).result("f1_macro")
    rows = [(item, None, *pair) for item, own in result.statistics.items() for pair in own.counts.items()]
    assert interval(Statistics.from_rows(result.signature, rows)) == interval(
        Statistics.from_rows(result.signature, rows[::-1])
    )


def test_a_slice_is_the_metric_on_its_items(measured):
    rows = labelled("aabbcc", "abbbca")
    assert interval(measured(rows).statistics("f1_macro").only("0123")) == measured(rows[:4]).interval("f1_macro")


def test_copies_within_a_cluster_add_no_certainty(measured):
    source = np.random.default_rng(2)
    truth = source.integers(3, size=100)
    rows = labelled(truth, noisy(source, truth, 0.6))
    single, copies = measured(rows).interval("f1_macro"), measured(rows * 10)
    clustered = interval(copies.statistics("f1_macro", {str(n): str(n % 100) for n in range(1000)}))
    assert clustered.high - clustered.low == approx(single.high - single.low, rel=0.15)
    assert clustered.method == "cluster bootstrap"
    assert interval(copies.statistics("f1_macro", {str(n): "one" for n in range(1000)})).low is None


def test_pairing_finds_a_small_gain_that_separate_intervals_hide(measured):
    source = np.random.default_rng(3)
    truth = source.integers(3, size=600)
    before = noisy(source, truth, 0.5)
    after = np.where(np.arange(600) < 50, truth, before)
    baseline, candidate = (measured(labelled(truth, said)).statistics("f1_macro") for said in (before, after))
    gain = paired_interval(baseline, candidate)
    assert interval(candidate).low < interval(baseline).high
    assert 0 < gain.low < gain.delta < gain.high
    assert gain.p_value < 0.01
    same = paired_interval(baseline, baseline)
    assert same.low < same.delta == 0 < same.high
    assert same.p_value == 1
    assert paired_interval(baseline.only(["1"]), candidate.only(["2"])) is None


def test_rare_classes_are_flagged(measured):
    truth = "a" * 90 + "b" * 9 + "c"
    assert measured(labelled(truth, truth)).interval("f1_macro").method == "bootstrap (may undercover: rare classes)"
