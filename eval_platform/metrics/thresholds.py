"""Decision thresholds. They see the validation split alone, and the metrics then see the test split alone."""

from collections.abc import Mapping, Sequence

import numpy as np

from eval_platform.config.metrics import Chosen, Classes, Threshold
from eval_platform.metrics.labels import LabelSet, labels_of
from eval_platform.metrics.protocol import JudgedTrial, MetricError, Run


def choose(scores: Sequence[float], truths: Sequence[bool], weights: Sequence[float], classes: Classes) -> Chosen:
    """The best threshold by the task's rule. Of equally good ones it takes the highest."""
    rule = classes.threshold or Threshold()
    levels, level_of = np.unique(scores, return_inverse=True)
    # From the strictest threshold, which accepts nothing, to the laxest.
    thresholds = np.append(np.nextafter(levels[-1], np.inf), levels[::-1])
    hits, false_alarms = (
        np.append(0, np.bincount(level_of, np.where(side, weights, 0.0))[::-1].cumsum())
        for side in (np.array(truths), ~np.array(truths))
    )
    if not hits[-1] or not false_alarms[-1]:
        raise MetricError(f"the split '{rule.choose_on}' needs both positive and negative items")
    misses, recall = hits[-1] - hits, hits / hits[-1]
    precision = hits / np.maximum(hits + false_alarms, np.finfo(float).tiny)
    slack = 1e-12
    if rule.min_recall is not None:
        merit = np.where(recall >= rule.min_recall - slack, precision, -np.inf)
    elif rule.min_precision is not None:
        merit = np.where(precision >= rule.min_precision - slack, recall, -np.inf)
    elif rule.least_cost:
        merit = -(classes.false_positive_cost * false_alarms + classes.false_negative_cost * misses)
    else:
        beta_squared = (rule.best_f or 1) ** 2
        merit = hits / ((1 + beta_squared) * hits + beta_squared * misses + false_alarms)
    best = int(np.argmax(merit))
    if merit[best] == -np.inf:
        raise MetricError(f"no threshold gives {classes.threshold_rule}; the best precision is {precision.max():.3f}")
    return Chosen(
        threshold=thresholds[best],
        validation_precision=precision[best],
        validation_recall=recall[best],
        validation_items=round(sum(weights)),
    )


def thresholds_of(run: Run) -> Mapping[str, Chosen]:
    """The threshold of each class that has one: the positive class, or every class of a multi-label task."""
    return run.once("thresholds", lambda: _thresholds(run))


def _thresholds(run: Run) -> dict[str, Chosen]:
    labels, rule = labels_of(run), run.task.classes.threshold or Threshold()
    if len(labels.classes) > 2 and not labels.settings.multi_label:
        raise MetricError("can use a threshold only with two classes or with `classes.multi_label`")
    classes = labels.classes if labels.settings.multi_label else [labels.named(None)]
    if isinstance(rule.fixed, dict):
        fixed = {labels.named(label): Chosen(threshold=value) for label, value in rule.fixed.items()}
        if lacking := [label for label in classes if label not in fixed]:
            raise MetricError(f"has no fixed threshold for the class '{lacking[0]}'")
        return {label: fixed[label] for label in classes}
    if rule.fixed is not None:
        return dict.fromkeys(classes, Chosen(threshold=rule.fixed))
    if run.frozen_thresholds:
        frozen = {labels.known(label) or label: own for label, own in run.frozen_thresholds.classes.items()}
        if lacking := [label for label in classes if label not in frozen]:
            raise MetricError(f"has no frozen threshold for the class '{lacking[0]}'. Give the system a new name")
        return frozen
    scored = _in_split(run, rule.choose_on)
    per_item = dict(run.by_item(scored.get))
    weights = [1 / len(per_item[trial.item_id]) for trial in scored]
    chosen = {}
    for label in classes:
        scores = [_score(trial, scored[trial], label) for trial in scored]
        try:
            chosen[label] = choose(scores, [label in labels.truths[t] for t in scored], weights, labels.settings)
        except MetricError as error:
            raise MetricError(f"has no threshold for the class '{label}': {error}") from error
    return chosen


def thresholded(run: Run) -> dict[JudgedTrial, LabelSet]:
    """The predictions on the test split."""
    labels, chosen = labels_of(run), thresholds_of(run)
    otherwise = frozenset(() if labels.settings.multi_label else set(labels.classes) - set(chosen))
    return {
        trial: frozenset(label for label in chosen if _score(trial, scores, label) >= chosen[label].threshold)
        or otherwise
        for trial, scores in held_out_scores(run).items()
    }


def held_out_scores(run: Run) -> dict[JudgedTrial, dict[str, float]]:
    """The class scores that metrics may see. With a threshold, they are those of the test split."""
    scores, rule = labels_of(run).scores, run.task.classes.threshold
    return scores if rule is None or run.held_out is run.executed else _in_split(run, rule.apply_to)


def _score(trial: JudgedTrial, scores: Mapping[str, float], label: str) -> float:
    if label not in scores:
        raise MetricError(f"cannot use item '{trial.item_id}': it has no probability for the class '{label}'")
    return scores[label]


def _in_split(run: Run, split: str) -> dict[JudgedTrial, dict[str, float]]:
    scores = labels_of(run).scores
    inside = {trial: scores[trial] for trial in scores if (trial.split or "").casefold() == split.casefold()}
    if not inside:
        seen = ", ".join(sorted({trial.split for trial in scores if trial.split})) or "none"
        raise MetricError(f"needs items whose `split` is '{split}' for its threshold (the run's splits: {seen})")
    return inside
