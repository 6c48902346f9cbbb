import numpy as np
import pytest

from eval_platform.stats.paired import pair_sums
from eval_platform.stats.prediction_powered import corrected_score
from eval_platform.stats.sums import sums_of


@pytest.mark.parametrize(
    ("accuracy", "false_accepts", "false_rejects", "n_audited"),
    [(0.6, 0.05, 0.15, 50), (0.9, 0.0, 0.02, 50), (0.3, 0.2, 0.0, 12), (0.5, 0.1, 0.1, 300)],
)
def test_the_interval_covers_the_true_score_whatever_the_judges_bias(accuracy, false_accepts, false_rejects, n_audited):
    random, results = np.random.default_rng(0), []
    for _ in range(500):
        truth = random.random(500) < accuracy
        verdicts = truth ^ (random.random(500) < np.where(truth, false_rejects, false_accepts))
        errors = (truth.astype(float) - verdicts)[:n_audited]
        results.append(corrected_score(sums_of(verdicts), pair_sums(errors)))
    coverage = np.mean([result.low <= accuracy <= result.high for result in results])
    print(f"coverage {coverage:.1%}")
    assert coverage >= 0.93
    assert np.mean([result.value for result in results]) == pytest.approx(accuracy, abs=0.015)


def test_in_a_large_sample_it_is_the_published_normal_interval():
    verdicts, errors = np.arange(100_000) % 2, np.tile([1, 1, -1] + [0] * 17, 500)
    reach = 1.96 * np.sqrt(verdicts.var() / len(verdicts) + errors.var() / len(errors))
    result = corrected_score(sums_of(verdicts), pair_sums(errors))
    assert (result.low, result.high) == pytest.approx((0.55 - reach, 0.55 + reach), abs=1e-4)
