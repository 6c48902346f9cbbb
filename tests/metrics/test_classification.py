import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from pytest import approx  # noqa: PT013
from sklearn import metrics as sklearn

from eval_platform.config.metrics import Threshold
from eval_platform.metrics.details import details
from eval_platform.metrics.protocol import MetricError
from eval_platform.metrics.thresholds import thresholds_of


def binary(tp, fp, fn, tn):
    cells = {("1", "1"): tp, ("0", "1"): fp, ("1", "0"): fn, ("0", "0"): tn}
    return [{"reference": truth, "output": said} for (truth, said), n in cells.items() for _ in range(n)]


def table(name, *statistics):
    return [row for own, row in details(statistics) if own == name]


def test_worked_binary_example(measured):
    run = measured(binary(12, 3, 8, 77))
    assert [run[name] for name in ("precision", "recall", "accuracy", "fnr")] == approx([0.8, 0.6, 0.89, 0.4])
    assert run["fpr"] == approx(3 / 80)
    assert run["f1"] == approx(0.686, abs=5e-4)
    assert measured(binary(12, 3, 8, 7700))["f1"] == run["f1"]


def test_worked_imbalanced_example(measured):
    run = measured([{"reference": truth, "output": "a"} for truth in "a" * 90 + "b" * 9 + "c"])
    assert [run["f1_micro"], run["f1_macro"], run["f1_weighted"]] == approx([0.9, 0.316, 0.853], abs=5e-4)


@settings(max_examples=20)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=2, max_size=30))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_agrees_with_scikit_learn(measured, pairs):
    truth, said = map(list, zip(*pairs, strict=True))
    run = measured([{"reference": t, "output": s} for t, s in pairs])
    for average in ("micro", "macro", "weighted"):
        expected = sklearn.precision_recall_fscore_support(truth, said, beta=0.5, average=average, zero_division=0)
        assert [run[f"{name}_{average}"] for name in ("precision", "recall", "f0.5")] == approx(expected[:3])
    assert run["mcc"] == approx(sklearn.matthews_corrcoef(truth, said))


@pytest.mark.parametrize("written", ['["a", "b"]', "a, b", "A;b", "['a', 'b']", "b|a"])
def test_multi_label_outputs_may_be_written_in_several_ways(measured, written):
    rows = [{"reference": ["a"], "output": written}, {"reference": ["a", "b"], "output": "a"}, {"output": ""}]
    run = measured(rows, classes={"multi_label": True})
    truth, said = [[1, 0], [1, 1], [0, 0]], [[1, 1], [1, 0], [0, 0]]
    for average in ("micro", "macro", "weighted", "samples"):
        assert run[f"f1_{average}"] == approx(sklearn.f1_score(truth, said, average=average, zero_division=0))
    assert [run["accuracy"], run["hamming_loss"]] == approx([1 / 3, 2 / 6])


@pytest.mark.parametrize(("policy", "expected"), [(None, 2 / 3), ("zero", 2 / 3), ("one", 1), ("skip", 1)])
def test_empty_class_policy(measured, policy, expected):
    rows = [{"reference": label, "output": label} for label in "ab"]
    assert measured(rows, classes={"labels": list("abc"), "empty": policy})["f1_macro"] == approx(expected)


def test_recall_without_positives_has_no_value(measured):
    assert measured(binary(0, 2, 0, 5), classes={"positive": "1"}).interval("recall") is None


def test_a_refusal_is_a_miss_and_an_outage_is_left_out(measured):
    rows = [
        {"reference": "yes", "output": "I think so: Yes.", "extracted": "yes"},
        {"reference": "Yes", "output": "I cannot help with that.", "status": "refusal"},
        {"reference": "yes", "status": "infra"},
        {"reference": "no", "output": "NO"},
    ]
    run = measured(rows)
    assert [run["precision"], run["recall"], run["f1_macro"]] == approx([1, 0.5, (2 / 3 + 1) / 2])


def test_trials_are_averaged_within_an_item(measured):
    rows = [{"item_id": "x", "trial": str(n), "reference": "1", "output": "1"} for n in range(9)]
    assert measured([*rows, {"item_id": "y", "reference": "1", "output": "0"}])["recall"] == approx(0.5)


@pytest.mark.parametrize(
    ("rows", "task", "name", "message"),
    [
        ([{"output": "a"}], {}, "f1_macro", "needs `reference`"),
        ([{"reference": "a"}], {}, "f1_macro", "needs `output`"),
        ([{"reference": x, "output": x} for x in "ab"], {}, "f1", "classes.positive"),
        ([{"reference": "spam", "output": "spam"}], {}, "f1[spm]", "Did you mean 'spam'"),
        ([{"reference": "c", "output": "a"}], {"classes": {"labels": ["a"]}}, "f1_macro", "not in `classes.labels`"),
        ([{"reference": ["a", "b"], "output": "a"}], {}, "f1_macro", "multi_label"),
        ([{"reference": "1", "output": "1"}], {}, "roc_auc", "`probabilities`"),
        ([{"reference": "1", "probability": "high"}], {}, "roc_auc", "item '0'.*not a finite number"),
        (
            [{"reference": x, "output": x, "confidence": 0.1 + 0.8 * int(x)} for x in "01"],
            {},
            "roc_auc",
            "name the col",
        ),
    ],
)
def test_says_what_is_lacking(measured, rows, task, name, message):
    with pytest.raises(MetricError, match=message):
        measured(rows, **task).result(name)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 8)), max_size=40))
def test_ranking_agrees_with_scikit_learn_despite_ties(measured, pairs):
    truth, scores = zip(*pairs, (True, 4), (False, 3), strict=True)
    run = measured([{"reference": str(int(t)), "probability": s / 8} for t, s in zip(truth, scores, strict=True)])
    assert run["roc_auc"] == approx(sklearn.roc_auc_score(truth, scores))
    assert run["average_precision"] == approx(sklearn.average_precision_score(truth, scores))


def test_ranking_averages_and_curves(measured):
    source = np.random.default_rng(0)
    odds = source.dirichlet([1, 1, 1], 60)
    truth = np.array([source.choice(3, p=row) for row in odds])
    rows = [{"reference": str(t), "probabilities": dict(enumerate(p))} for t, p in zip(truth, odds, strict=True)]
    run = measured(rows)
    for average in ("micro", "macro", "weighted"):
        assert run[f"roc_auc_{average}"] == approx(sklearn.roc_auc_score(np.eye(3)[truth], odds, average=average))
    statistics = run.statistics("roc_auc_macro")
    roc = [(p["x"], p["y"]) for p in table("curves", statistics) if (p["curve"], p["label"]) == ("roc", "1")]
    expected = sklearn.roc_curve(truth == 1, odds[:, 1], drop_intermediate=False)[:2]
    assert np.array(roc) == approx(np.transpose(expected))
    row = next(r for r in table("class_metrics", statistics) if (r["label"], r["metric"]) == ("1", "average_precision"))
    assert row["value"] == approx(sklearn.average_precision_score(truth == 1, odds[:, 1]))
    assert row["prevalence"] == approx(np.mean(truth == 1))


def test_confusions_and_errors_by_severity(measured):
    rows = [row | {"Severity": "high" if n % 4 == 0 else "low"} for n, row in enumerate(binary(12, 3, 8, 77))]
    statistics = measured(rows).statistics("f1")
    cells = {(row["label"], row["predicted"]): row["n_items"] for row in table("confusions", statistics)}
    assert cells == {("1", "1"): 12, ("0", "1"): 3, ("1", "0"): 8, ("0", "0"): 77}
    misses = {r["severity"]: r["false_negatives"] for r in table("class_errors", statistics) if r["label"] == "1"}
    assert misses == {"all": 8, "high": 2, "low": 6}
    recall = next(r for r in table("class_metrics", statistics) if (r["label"], r["metric"]) == ("1", "recall"))
    assert (recall["value"], recall["support"]) == (approx(0.6), 20)


VALIDATION = [(0.9, 1), (0.8, 1), (0.7, 0), (0.6, 1), (0.4, 0), (0.35, 0), (0.3, 0), (0.2, 1), (0.1, 0)]


def split_rows(test):
    parts = (("validation", VALIDATION), ("test", test))
    return [{"split": name, "probability": p, "reference": str(y)} for name, pairs in parts for p, y in pairs]


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ({"threshold": {}}, 0.6),
        ({"threshold": {"best_f": 0.25}}, 0.8),
        ({"threshold": {"min_recall": 0.95}}, 0.2),
        ({"threshold": {"min_precision": 0.9}}, 0.8),
        ({"threshold": {"least_cost": True}, "false_negative_cost": 10}, 0.2),
        ({"threshold": {"least_cost": True}, "false_positive_cost": 10}, 0.8),
        ({"threshold": {"fixed": 0.5}}, 0.5),
    ],
)
def test_the_test_split_has_no_say_in_the_threshold(measured, classes, expected):
    for test in ([(0.05, 1), (0.04, 0)], [(0.99, 1), (0.95, 0)] * 50):
        assert thresholds_of(measured(split_rows(test), classes=classes).run)["1"].threshold == expected


def test_only_the_test_split_is_measured(measured):
    training = [{"split": "train", "probability": 0.99, "reference": "1"}]
    run = measured(split_rows([(0.6, 1), (0.59, 1), (0.7, 0), (0.1, 0)]) + training, classes={"threshold": {}})
    assert [run["recall"], run["precision"], run["accuracy"], run["expected_cost"]] == approx([0.5] * 4)
    assert len(run.result("f1").statistics) == len(run.result("roc_auc").statistics) == 4
    chosen = thresholds_of(run.run)["1"]
    assert (chosen.threshold, chosen.validation_recall, chosen.validation_items) == (0.6, 0.75, 9)


def test_a_threshold_needs_a_validation_split(measured):
    with pytest.raises(MetricError, match="`split` is 'validation'"):
        measured(split_rows([(0.5, 1), (0.4, 0)])[-2:], classes={"threshold": {}}).result("f1")
    with pytest.raises(ValidationError, match="may not be chosen on the test split"):
        Threshold(choose_on="Test", apply_to="other")
