"""Whether stated probabilities can be believed."""

import math
from collections.abc import Sequence

import numpy as np

from eval_platform.metrics.formulas import UNIT, columns_of
from eval_platform.metrics.labels import labels_of
from eval_platform.metrics.protocol import JudgedTrial, Measured, MetricError, Run, Settings, number
from eval_platform.stats.bootstrap import Formula
from eval_platform.stats.sums import Floats

Forecasts = dict[JudgedTrial, list[tuple[float, float]]]
"""For each trial, probabilities with their outcomes."""
_SMALLEST_PROBABILITY = 1e-15
_DISTRIBUTIONS = ("probabilities", "probability", "choice_logprobs")


def measure(name: str, run: Run) -> Measured:
    has_distribution = any(run.has(field) for field in _DISTRIBUTIONS)
    has_confidence = any(trial.confidence is not None for trial in run.executed)
    if not has_distribution and not has_confidence:
        raise MetricError("needs `confidence`, `probabilities` or a harness's log-likelihoods, which no trial has")
    if has_distribution and name in ("nll", "brier"):
        return _proper_score(name, run)
    source = "confidence" if has_confidence else labels_of(run).probability_source
    forecasts = run.once("forecasts", lambda: _stated(run) if has_confidence else _top_labels(run))
    settings = {"measure": name, "from": source, "of": "top label"}
    if name == "ece":
        bins = run.task.calibration_bins
        return Measured(settings | {"bins": bins}, statistics=run.summed(lambda t: _binned(forecasts.get(t), bins)))
    if name == "aurc":
        return Measured(settings, statistics=run.summed(lambda trial: _by_confidence(forecasts.get(trial))))
    return Measured(settings, means=run.mean(lambda trial: _loss(name, forecasts.get(trial))))


def _stated(run: Run) -> Forecasts:
    run.require("score")

    def forecast(trial: JudgedTrial) -> list[tuple[float, float]] | None:
        if trial.confidence is None or trial.score is None:
            return None
        # A harness's confidence is in the option that it chose. Its `score` may be another rule's, such as `acc_norm`.
        are_letters = {trial.output, *trial.reference} <= set(trial.choices or ())
        is_choice = "choice_logprobs" in trial.fields and trial.reference and are_letters
        outcome = float(trial.output in trial.reference) if is_choice else trial.score
        return [(number(trial.confidence, "confidence", 0, 1), outcome)]

    return run.each(forecast)


def _distributions(run: Run) -> dict[JudgedTrial, dict[str, float]]:
    labels = labels_of(run)

    def checked(trial: JudgedTrial) -> dict[str, float] | None:
        odds = labels.scores.get(trial)
        for value in (odds or {}).values():
            number(value, str(labels.probability_source), 0, 1)
        if odds and not _is_per_label(run, odds) and abs(sum(odds.values()) - 1) > 0.02:
            raise MetricError(f"its `probabilities` add up to {sum(odds.values()):.3g}, not 1")
        return odds

    return run.once("distributions", lambda: run.each(checked))


def _is_per_label(run: Run, odds: dict[str, float]) -> bool:
    """Whether each probability answers a yes-or-no question of its own."""
    return run.task.classes.multi_label or len(odds) == 1


def _top_labels(run: Run) -> Forecasts:
    truths, forecasts = labels_of(run).truths, {}
    for trial, odds in _distributions(run).items():
        if _is_per_label(run, odds):
            forecasts[trial] = [(max(p, 1 - p), float((p >= 0.5) == (c in truths[trial]))) for c, p in odds.items()]
        else:
            top = max(odds, key=odds.__getitem__)
            forecasts[trial] = [(odds[top], float(top in truths[trial]))]
    return forecasts


def _proper_score(name: str, run: Run) -> Measured:
    labels, distributions = labels_of(run), _distributions(run)

    def loss(trial: JudgedTrial) -> float | None:
        if (odds := distributions.get(trial)) is None:
            return None
        truth = labels.truths[trial]
        if _is_per_label(run, odds):
            return _loss(name, [(p, float(label in truth)) for label, p in odds.items()])
        if name == "nll":
            return -math.log(max(odds.get(min(truth), 0.0), _SMALLEST_PROBABILITY))
        return sum((odds.get(label, 0.0) - (label in truth)) ** 2 for label in sorted(odds.keys() | truth))

    return Measured({"measure": name, "from": labels.probability_source, "of": "all classes"}, means=run.mean(loss))


def _loss(name: str, forecasts: list[tuple[float, float]] | None) -> float | None:
    if forecasts is None:
        return None
    if name != "nll":
        return sum((p - outcome) ** 2 for p, outcome in forecasts) / len(forecasts)
    floor = _SMALLEST_PROBABILITY
    return -sum(y * math.log(max(p, floor)) + (1 - y) * math.log(max(1 - p, floor)) for p, y in forecasts) / len(
        forecasts
    )


def _binned(forecasts: list[tuple[float, float]] | None, bins: int) -> dict[str, float] | None:
    if forecasts is None:
        return None
    counts: dict[str, float] = {}
    for confidence, outcome in forecasts:
        # Bins are closed on the right. Rounding keeps 0.3 × 10 from landing just past 3.
        index = max(math.ceil(round(confidence * bins, 9)) - 1, 0)
        for key, value in ((f"n:{index}", 1.0), (f"confidence:{index}", confidence), (f"right:{index}", outcome)):
            counts[key] = counts.get(key, 0.0) + value
    return counts


def _by_confidence(forecasts: list[tuple[float, float]] | None) -> dict[str, float] | None:
    if forecasts is None:
        return None
    counts: dict[str, float] = {}
    for confidence, outcome in forecasts:
        for key, value in ((f"right:{confidence!r}", outcome), (f"wrong:{confidence!r}", 1 - outcome)):
            if value:
                counts[key] = counts.get(key, 0.0) + value
    return counts


def formula(settings: Settings, keys: Sequence[str]) -> Formula:
    return _ece(int(settings["bins"]), keys) if settings["measure"] == "ece" else _aurc(keys)


def _ece(bins: int, keys: Sequence[str]) -> Formula:
    layout = [f"{part}:{index}" for part in ("n", "confidence", "right") for index in range(bins)]

    def finish(sums: Floats) -> Floats:
        n, confidence, right = sums.reshape(3, bins, -1)
        error: Floats = np.abs(confidence - right).sum(axis=0) / n.sum(axis=0)
        return error

    def weakness(sums: Floats) -> str:
        return "noise inflates ECE" if finish(sums[:, None])[0] < 3 * _noise_floor(sums.reshape(3, bins)) else ""

    return Formula(columns_of(keys, layout), len(layout), finish, UNIT, is_biased=True, weakness=weakness)


def _noise_floor(sums: Floats) -> float:
    """The ECE that a perfectly calibrated system would show on these items."""
    n, confidence, _ = sums[:, sums[0] > 0]
    return float(np.sqrt(2 / np.pi * np.maximum(confidence * (1 - confidence / n), 0)).sum() / n.sum())


def _aurc(keys: Sequence[str]) -> Formula:
    """The mean, over items, of the error rate among the items that are at least as confident."""
    sides, confidences = zip(*(key.split(":") for key in keys), strict=True)
    levels, level = np.unique([-float(confidence) for confidence in confidences], return_inverse=True)

    def finish(sums: Floats) -> Floats:
        right, wrong = sums.reshape(2, len(levels), -1)
        answered = (right + wrong).cumsum(axis=0)
        area: Floats = np.sum(wrong.cumsum(axis=0) / answered * (right + wrong), axis=0) / answered[-1]
        return area

    def unseen(sums: Floats) -> tuple[Floats, Floats]:
        share = sums.reshape(2, -1).sum(axis=0) / sums.sum()
        lower, higher = np.zeros((2, 2, len(levels)))
        middle = np.searchsorted(share.cumsum(), 0.25)
        lower[0, middle] = higher[1, middle] = 1.0
        return lower.ravel(), higher.ravel()

    return Formula(level + len(levels) * (np.array(sides) == "wrong"), 2 * len(levels), finish, UNIT, unseen)
