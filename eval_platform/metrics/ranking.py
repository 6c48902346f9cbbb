"""ROC-AUC and average precision, from counts of positives and negatives at each score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eval_platform.metrics.formulas import UNIT, averaged, split_name
from eval_platform.metrics.labels import labels_of
from eval_platform.metrics.protocol import JudgedTrial, Measured, MetricError, Run, Settings
from eval_platform.metrics.thresholds import held_out_scores
from eval_platform.stats.bootstrap import Formula
from eval_platform.stats.sums import Floats

# Fewer positives or negatives than this, and the interval covered less than 93% in simulation.
FEWEST_PER_SIDE = 10


def measure(name: str, run: Run) -> Measured:
    labels = labels_of(run)
    kind, average, label = split_name(name)
    scores = held_out_scores(run)
    only = labels.named(label) if average == "class" else None
    rule = labels.settings.threshold

    def counts(trial: JudgedTrial) -> dict[str, float] | None:
        if trial not in scores:
            return None
        truth = labels.truths[trial]
        if lacking := ({only} if only else truth if len(scores[trial]) > 1 else set()) - scores[trial].keys():
            raise MetricError(f"it has no probability for the class '{min(lacking)}'")
        wanted = [only] if only else scores[trial]
        return {f"{'pos' if label in truth else 'neg'}:{scores[trial][label]!r}:{label}": 1.0 for label in wanted}

    settings = {"measure": kind, "average": average, "class": only, "from": labels.probability_source or "confidence"}
    settings["split"] = rule.apply_to if rule else None
    return Measured(settings, statistics=run.once(("ranks", only), lambda: run.summed(counts)))


@dataclass(frozen=True)
class Scores:
    """Keys, taken apart."""

    is_positive: NDArray[np.bool_]
    score: Floats
    label: NDArray[np.str_]

    @classmethod
    def of(cls, keys: Sequence[str]) -> "Scores":
        sides, scores, labels = zip(*(key.split(":", 2) for key in keys), strict=True)
        return cls(np.array(sides) == "pos", np.array(list(map(float, scores))), np.array(labels))


def formula(settings: Settings, keys: Sequence[str]) -> Formula:
    """Each class has a block of columns: its positives by falling score, then its negatives likewise."""
    parsed, average, is_auc = Scores.of(keys), settings["average"], settings["measure"] == "roc_auc"
    groups = np.zeros(len(keys), np.intp) if average == "micro" else np.unique(parsed.label, return_inverse=True)[1]
    columns, blocks, width = np.empty(len(keys), np.intp), [], 0
    for group in range(groups.max() + 1):
        members = np.flatnonzero(groups == group)
        steps = _steps(parsed.score[members], parsed.is_positive[members], is_auc)
        # A spare step at each end holds the pseudo-counts.
        length = int(steps.max()) + 3
        columns[members] = width + 1 + steps + np.where(parsed.is_positive[members], 0, length)
        blocks.append((slice(width, width + length), slice(width + length, width + 2 * length)))
        width += 2 * length
    ties = _tied_steps(columns, blocks, parsed, groups) if is_auc else []

    def finish(sums: Floats) -> Floats:
        if is_auc:
            figures = np.array([_auc(sums[p], sums[n], tied) for (p, n), tied in zip(blocks, ties, strict=True)])
        else:
            figures = np.array([_average_precision(sums[p], sums[n]) for p, n in blocks])
        if average not in ("macro", "weighted"):
            return figures
        support = np.array([sums[p][1:-1].sum(axis=0) for p, _ in blocks])
        return averaged(figures, support if average == "weighted" else np.ones_like(figures))

    def unseen(sums: Floats) -> tuple[Floats, Floats]:
        lower, higher = np.zeros(width), np.zeros(width)
        share = 0.5 if average == "each" else 0.5 / len(blocks)
        for positives, negatives in blocks:
            if sums[positives].any() and sums[negatives].any():
                lower[[positives.stop - 1, negatives.start]] = higher[[positives.start, negatives.stop - 1]] = share
        return lower, higher

    def weakness(sums: Floats) -> str | None:
        return "rare classes" if min(sums[side].sum() for block in blocks for side in block) < FEWEST_PER_SIDE else None

    return Formula(columns, width, finish, UNIT, unseen, weakness=weakness)


def _steps(scores: Floats, is_positive: NDArray[np.bool_], is_auc: bool) -> NDArray[np.intp]:
    """Each key's place by falling score, with neighbours merged where the figure cannot tell them apart.

    For AUC a step is a stretch of positives and then one of negatives. For average precision it is a stretch of
    negatives and then one score with positives. A score that both sides share is a step of its own for AUC.
    """
    _, level = np.unique(-scores, return_inverse=True)
    has_positive, has_negative = (np.bincount(level, side) > 0 for side in (is_positive, ~is_positive))
    if is_auc:
        is_tied = has_positive & has_negative
        starts = (has_negative[:-1] & has_positive[1:]) | is_tied[:-1] | is_tied[1:]
    else:
        starts = has_positive[:-1]
    steps: NDArray[np.intp] = np.append(0, starts.cumsum())[level]
    return steps


def _tied_steps(
    columns: NDArray[np.intp], blocks: Sequence[tuple[slice, slice]], parsed: Scores, groups: NDArray[np.intp]
) -> list[NDArray[np.intp]]:
    ties = []
    for group, (positives, _) in enumerate(blocks):
        inside, negative_scores = (
            (groups == group) & parsed.is_positive,
            parsed.score[(groups == group) & ~parsed.is_positive],
        )
        ties.append(np.unique(columns[inside][np.isin(parsed.score[inside], negative_scores)]) - positives.start)
    return ties


def _auc(positives: Floats, negatives: Floats, tied: NDArray[np.intp]) -> Floats:
    ahead = positives.cumsum(axis=0)
    ordered = np.einsum("ij,ij->j", ahead, negatives) - np.einsum("ij,ij->j", positives[tied], negatives[tied]) / 2
    area: Floats = ordered / (ahead[-1] * negatives.sum(axis=0))
    return area


def _average_precision(positives: Floats, negatives: Floats) -> Floats:
    hits = positives.cumsum(axis=0)
    precision = hits / np.maximum(hits + negatives.cumsum(axis=0), np.finfo(float).tiny)
    area: Floats = np.einsum("ij,ij->j", precision, positives) / hits[-1]
    return area
