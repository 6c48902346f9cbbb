"""A primary metric of either direction, mean or not, decides every rank and verdict in place of `score`."""

import json
import math

import pytest
import sacrebleu
from pytest import approx  # noqa: PT013

from tests.projects import Scratch

pytestmark = pytest.mark.slow

N_ITEMS = 120
REFERENCE, GARBLED = "the cat sat on the warm mat today", "the cat sat under some other thing entirely"
# The share of items that each system gets wrong. Its `score` is that share, so `score` would rank them backwards.
FAULTS = {"good": 0.1, "base": 0.4, "bad": 0.8}
MARGINS = {"perplexity": 0.1, "nll": 0.02, "bleu": 1, "rouge1": 0.02}
LOSSES = ("perplexity", "nll")


def expected(metric, share):
    if metric == "bleu":
        outputs = [GARBLED if n < share * N_ITEMS else REFERENCE for n in range(N_ITEMS)]
        return sacrebleu.corpus_bleu(outputs, [[REFERENCE] * N_ITEMS]).score
    return {
        "perplexity": math.exp(1 + share),
        "nll": -share * math.log(0.2) - (1 - share) * math.log(0.9),
        "rouge1": 1 - share * 5 / 8,
    }[metric]


def row(system, task, n):
    is_wrong = n < FAULTS[system] * N_ITEMS
    fields = {"output": GARBLED if is_wrong else REFERENCE, "reference": REFERENCE}
    if task == "perplexity":
        fields = {"logprob": -20 if is_wrong else -10, "n_tokens": 10}
    elif task == "nll":
        fields = {"reference": "yes", "probability": 0.2 if is_wrong else 0.9}
    shared = {"score": int(is_wrong), "cost_usd": 0.01, "parity": "odd" if n % 2 else "even"}
    return {"system": system, "task": task, "item_id": n} | shared | fields


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    scratch = Scratch(tmp_path_factory.mktemp("primary"))
    gates = {name: {"task": name, "baseline": "base", "margin": margin} for name, margin in MARGINS.items()}
    scratch.configure({"tasks": {name: {"primary": name} for name in MARGINS}, "gates": gates})
    scratch.ingest([row(system, task, n) for system in FAULTS for task in MARGINS for n in range(N_ITEMS)])
    assert scratch.cli("freeze").exit_code == 0
    return scratch.build(report=True)


@pytest.fixture(params=MARGINS)
def metric(request):
    return request.param


def test_every_slice_has_its_value_direction_and_interval(built, metric):
    rows = built.sql(f"from slice_metrics where task = '{metric}' and is_primary")
    assert len(rows) == len(FAULTS) * len(["all", "odd", "even"])
    for own in rows:
        assert (own["metric"], own["higher_is_better"]) == (metric, metric not in LOSSES)
        assert own["ci_low"] < own["value"] == approx(expected(metric, FAULTS[own["system"]]))
        assert own["value"] < own["ci_high"]


def test_it_orders_the_leaderboard_and_the_frontier(built, metric):
    ranked = built.sql(f"select system from leaderboard where name = '{metric}' order by rank")
    assert [own["system"] for own in ranked] == ["good", "base", "bad"]
    (best,) = built.sql(f"from pareto_frontier where name = '{metric}' and on_frontier")
    assert (best["system"], best["quality"]) == ("good", approx(expected(metric, FAULTS["good"])))


@pytest.mark.parametrize(("system", "word", "exit_code"), [("good", "better", 0), ("bad", "worse", 1)])
def test_compare_and_gate_know_its_direction(built, metric, system, word, exit_code):
    compare = ("compare", "base", system, "--task", metric)
    answer = json.loads(built.cli(*compare, "--format", "json").stdout)
    assert answer["delta"] == approx(expected(metric, FAULTS[system]) - expected(metric, FAULTS["base"]))
    assert answer["ci_low"] < answer["delta"] < answer["ci_high"]
    assert word in built.cli(*compare).stdout
    gate = built.cli("gate", metric, system, "--format", "json")
    assert (gate.exit_code, json.loads(gate.stdout)["delta"]) == (exit_code, approx(answer["delta"]))


def test_the_report_says_where_lower_is_better(built, metric):
    assert (f"{metric} (lower is better)" in built.project.report.read_text().lower()) == (metric in LOSSES)
