"""Precision, recall, F-beta and their kin, from counts of hits (`tp`), false alarms (`fp`) and misses (`fn`)."""

import json
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from eval_platform.metrics.formulas import UNIT, averaged, columns_of, split_name
from eval_platform.metrics.labels import LabelSet, labels_of
from eval_platform.metrics.protocol import JudgedTrial, Measured, MetricError, Run, Settings
from eval_platform.metrics.thresholds import thresholded
from eval_platform.stats.bootstrap import Formula
from eval_platform.stats.sums import Floats

NO_CLASS = "(no class)"
# Fewer items of a class than this, and an average over classes covered less than 93% in simulation.
FEWEST_PER_CLASS = 5
_EMPTY = {"zero": 0.0, "one": 1.0, "skip": np.nan}
_CELLS = ("tp", "fp", "fn")


def measure(name: str, run: Run) -> Measured:
    labels, classes = labels_of(run), run.task.classes
    predictions = run.once("predictions", lambda: _predictions(run))
    kind, average, label = split_name(name)
    settings: dict[str, object] = {
        "measure": kind,
        "labels": json.dumps(labels.classes, ensure_ascii=False) if classes.labels else "seen",
        "multi_label": "yes" if classes.multi_label else None,
        "threshold": classes.threshold and f"{classes.threshold_rule}, applied to {classes.threshold.apply_to}",
        "fixed": classes.threshold and classes.threshold.fixed,
    }

    def mean(value: Callable[[LabelSet, LabelSet], float | None], **more: object) -> Measured:
        means = run.mean(lambda t: value(labels.truths[t], predictions[t]) if t in predictions else None)
        return Measured(settings | more, means=means)

    if name == "accuracy":
        return mean(lambda truth, said: float(truth == said))
    if name == "hamming_loss":
        size = len(set(labels.classes).union(*predictions.values()))
        return mean(lambda truth, said: len(truth ^ said) / size if classes.multi_label else float(truth != said))
    if name == "expected_cost":
        counted = frozenset(labels.classes if classes.multi_label else [labels.named(None)])
        fp, fn = classes.false_positive_cost, classes.false_negative_cost
        return mean(lambda t, said: fp * len((said - t) & counted) + fn * len((t - said) & counted), fp=fp, fn=fn)
    if average == "samples":
        empty = classes.empty or "zero"
        return mean(lambda truth, said: _of_sample(kind, truth, said, empty), average=average, empty=empty)
    if name == "mcc":
        if classes.multi_label:
            raise MetricError("is not defined for a multi-label task")
    else:
        positive = labels.named(label) if average == "class" else None
        settings |= {"average": average, "class": positive, "empty": classes.empty or ("skip" if positive else "zero")}
    return Measured(settings, statistics=run.once("class counts", lambda: run.summed(partial(_counts, run))))


def _predictions(run: Run) -> dict[JudgedTrial, LabelSet]:
    if run.task.classes.threshold:
        return thresholded(run)
    labels = labels_of(run)
    has_top_class = labels.probability_source in ("probabilities", "choice_logprobs")
    if has_top_class and not labels.settings.multi_label and not any(trial.output for trial in run.executed):
        return {trial: frozenset([max(odds, key=odds.__getitem__)]) for trial, odds in labels.scores.items()}
    run.require("output")
    return {trial: labels.predicted(trial) for trial in labels.truths}


def _counts(run: Run, trial: JudgedTrial) -> dict[str, float] | None:
    said = run.once("predictions", lambda: _predictions(run)).get(trial)
    if said is None:
        return None
    truth = labels_of(run).truths[trial]
    counts = class_counts(truth, said, is_multi_label=run.task.classes.multi_label)
    if (severity := run.field(trial, "severity")) is not None:
        for key in [key for key in counts if key.startswith(("tp:", "fp:", "fn:"))]:
            counts[f"severity:{json.dumps([str(severity), key[:2], key[3:]])}"] = 1.0
    return counts


def class_counts(truth: LabelSet, said: LabelSet, *, is_multi_label: bool = False) -> dict[str, float]:
    counts = {"n": 1.0}
    for cell, members in zip(_CELLS, (truth & said, said - truth, truth - said), strict=True):
        counts |= {f"{cell}:{label}": 1.0 for label in members}
    if truth != said and not is_multi_label:
        counts[f"confused:{json.dumps([*truth, *(said or [NO_CLASS])])}"] = 1.0
    return counts


def _of_sample(kind: str, truth: LabelSet, said: LabelSet, empty: str) -> float | None:
    part, whole = _ratio(kind, *np.array([len(truth & said), len(said - truth), len(truth - said), 0.0]))
    return float(part / whole) if whole else None if empty == "skip" else _EMPTY[empty]


def _ratio(kind: str, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> tuple[Floats, Floats]:
    if kind in ("precision", "recall"):
        return tp, tp + (fp if kind == "precision" else fn)
    if kind in ("fpr", "fnr"):
        return (fp, fp + tn) if kind == "fpr" else (fn, fn + tp)
    beta_squared = float(kind[1:]) ** 2
    return (1 + beta_squared) * tp, (1 + beta_squared) * tp + beta_squared * fn + fp


def classes_in(settings: Settings, keys: Sequence[str]) -> list[str]:
    if settings["labels"] != "seen":
        return list(json.loads(settings["labels"]))
    return sorted({key[3:] for key in keys if key.startswith(("tp:", "fp:", "fn:"))})


def formula(settings: Settings, keys: Sequence[str]) -> Formula:
    """The columns are `n`, then tp, fp and fn of each class, then pseudo-counts for tp, fp, fn and tn of each."""
    kind, average = settings["measure"], settings.get("average", "micro")
    classes = [settings["class"]] if average == "class" else classes_in(settings, keys)
    size = len(classes)
    layout = ["n", *(f"{cell}:{label}" for cell in _CELLS for label in classes)]
    empty = _EMPTY[settings.get("empty", "zero")]

    def observed(sums: Floats) -> Floats:
        cells = sums[1 : len(layout)].reshape(3, size, sums.shape[1])
        negatives = sums[0] - cells.sum(axis=0)
        return np.concatenate([cells, np.where(negatives > 1e-9 * sums[0], negatives, 0.0)[None]])

    def finish(sums: Floats) -> Floats:
        seen = observed(sums)
        cells = seen + sums[len(layout) :].reshape(seen.shape)
        if kind == "mcc":
            return _matthews(*cells[:3])
        part, whole = _ratio(kind, *(cells.sum(axis=1, keepdims=True) if average == "micro" else cells))
        figures = np.where(whole > 0, part / whole, empty)
        if average not in ("macro", "weighted"):
            return figures
        return averaged(figures, seen[0] + seen[2] if average == "weighted" else np.ones_like(figures))

    def unseen(sums: Floats) -> tuple[Floats, Floats]:
        _, whole = _ratio("f1" if kind == "mcc" else kind, *observed(sums[:, None])[..., 0])
        # One unseen item in all, placed where it would move the figure most. Each class on its own gets a whole one.
        sway = np.divide(1.0, whole, out=np.zeros(size), where=whole > 0) if average == "macro" else 1.0 * (whole > 0)
        share = sway if average in ("class", "each") else sway / max(sway.sum(), 1e-300)
        right, wrong = np.outer([1, 0, 0, 1], share).ravel(), np.outer([0, 1, 1, 0], share).ravel()
        lower, higher = (right, wrong) if kind in ("fpr", "fnr") else (wrong, right)
        return np.append(np.zeros(len(layout)), lower), np.append(np.zeros(len(layout)), higher)

    def weakness(sums: Floats) -> str | None:
        tp, _, fn, _ = observed(sums[:, None])
        return "rare classes" if average == "macro" and np.any(tp + fn < FEWEST_PER_CLASS) else None

    bounds = (-1.0, 1.0) if kind == "mcc" else UNIT
    return Formula(columns_of(keys, layout), len(layout) + 4 * size, finish, bounds, unseen, weakness=weakness)


def _matthews(tp: Floats, fp: Floats, fn: Floats) -> Floats:
    true, said = tp + fn, tp + fp
    n = true.sum(axis=0)
    # Outputs that name no class are one more predicted class.
    said_squared = np.sum(said**2, axis=0) + (n - said.sum(axis=0)) ** 2
    spread = np.sqrt(np.maximum((n**2 - said_squared) * (n**2 - np.sum(true**2, axis=0)), 0))
    return np.where(spread > 0, (tp.sum(axis=0) * n - np.sum(true * said, axis=0)) / spread, 0.0)
