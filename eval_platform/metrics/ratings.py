"""Bradley–Terry strengths and Elo ratings, which depend on the votes of all systems at once."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from eval_platform.metrics.intervals import Statistics
from eval_platform.stats import bootstrap
from eval_platform.stats.bootstrap import Difference, Formula, Sample
from eval_platform.stats.sums import Floats, Interval

ELO_START, ELO_K, ELO_SCALE = 1000.0, 4.0, 400.0
_ELO_RESAMPLES = 1000
# More clusters than this share rows of weights, which bounds memory and leaves the expected spread as it is.
_ELO_WEIGHT_ROWS = 4096
_NEWTON_STEPS = 100


class Vote(NamedTuple):
    order: float
    item: str
    first: str
    second: str
    score: float
    """The first system's."""
    cluster: str


@dataclass(frozen=True)
class Rating:
    system: str
    interval: Interval
    group: int
    """Systems that votes connect share a group; 1 is the largest. Ratings compare only within a group."""
    n_votes: int
    note: str | None


def ratings(measure: str, statistics: Mapping[str, Statistics]) -> list[Rating]:
    """`statistics` holds each system's rows of the metric `bradley_terry` or `elo`."""
    results = []
    for group, (systems, votes) in enumerate(_groups(_votes(statistics)), start=1):
        sample, sizes = _sample(measure, systems, votes)
        records: dict[str, list[float]] = {system: [] for system in systems}
        for vote in votes:
            records[vote.first].append(vote.score)
            records[vote.second].append(1 - vote.score)
        for system, interval in zip(systems, bootstrap.intervals(sample, sizes), strict=True):
            record = records[system]
            note = "unbeaten" if min(record) == 1 else "winless" if max(record) == 0 else None
            shown = _from_logits(interval) if measure == "bradley_terry" else interval
            results.append(Rating(system, shown, group, len(record), note))
    return results


class RatingDraws:
    """The resampled ratings of all systems, from which any two are compared."""

    def __init__(self, measure: str, statistics: Mapping[str, Statistics]) -> None:
        self._own: dict[str, tuple[Sample, Floats]] = {}
        scale = special.expit if measure == "bradley_terry" else np.asarray
        for systems, votes in _groups(_votes(statistics)):
            sample, sizes = _sample(measure, systems, votes)
            ((draws, _),), reason = bootstrap.resample([sample]), sample.formula.weakness(sample.sums)
            for system, figure, own in zip(systems, scale(sample.figures), scale(draws), strict=True):
                self._own[system] = _drawn(np.array([figure]), own[None], reason), sizes

    def difference(self, baseline: str, candidate: str) -> Difference | None:
        """Candidate minus baseline. None unless votes connect the two."""
        if baseline not in self._own or candidate not in self._own:
            return None
        (before, sizes), (after, other_sizes) = self._own[baseline], self._own[candidate]
        return bootstrap.difference(before, after, sizes) if sizes is other_sizes else None


def _drawn(figures: Floats, draws: Floats, weakness: str | None) -> Sample:
    """Figures whose resamples have been worked out already."""
    formula = Formula(
        np.arange(1),
        1,
        lambda sums: np.repeat(figures[:, None], sums.shape[1], axis=1),
        weakness=lambda _: weakness,
        draw=lambda sums, source: draws,
    )
    return Sample(formula, sparse.csr_array(np.ones((1, 1))))


def _from_logits(interval: Interval) -> Interval:
    low, high = (None if end is None else float(special.expit(end)) for end in (interval.low, interval.high))
    return Interval(float(special.expit(interval.value)), low, high, interval.method)


def _votes(statistics: Mapping[str, Statistics]) -> list[Vote]:
    """Every vote once, in order. An imported vote has a number, under which both of its systems hold it."""
    numbered: dict[tuple[object, ...], dict[str, list[Vote]]] = defaultdict(lambda: defaultdict(list))
    others = []
    for system, own in sorted(statistics.items()):
        keys, cells = [json.loads(key) for key in own.keys], own.matrix.tocoo()
        for row, column, count in zip(cells.row.tolist(), cells.col.tolist(), cells.data.tolist(), strict=True):
            (opponent, score, order), item = keys[column], own.items[row]
            vote = Vote(np.inf if order is None else order, item, system, opponent, score, own.clusters[row] or item)
            if opponent == system:
                continue
            if order is None:
                others += [vote] * round(count)
            else:
                numbered[order, item, *sorted((system, opponent))][system] += [vote] * round(count)
    return sorted([*(vote for sides in numbered.values() for vote in max(sides.values(), key=len)), *others])


def _groups(votes: list[Vote]) -> list[tuple[list[str], list[Vote]]]:
    index = {name: n for n, name in enumerate(sorted({name for vote in votes for name in (vote.first, vote.second)}))}
    met = np.zeros((len(index), len(index)))
    for vote in votes:
        met[index[vote.first], index[vote.second]] = 1
    count, group_of = connected_components(met, directed=False) if votes else (0, [])
    groups = [
        ([name for name in index if group_of[index[name]] == n], [v for v in votes if group_of[index[v.first]] == n])
        for n in range(count)
    ]
    return sorted(groups, key=lambda group: (-len(group[0]), -len(group[1])))


def _sample(measure: str, systems: list[str], votes: list[Vote]) -> tuple[Sample, Floats]:
    index = {name: position for position, name in enumerate(systems)}
    first, second = np.array([(index[vote.first], index[vote.second]) for vote in votes]).T
    scores = np.array([vote.score for vote in votes])
    _, clusters, sizes = np.unique([vote.cluster for vote in votes], return_inverse=True, return_counts=True)
    size = len(systems)
    if measure == "elo":
        return _elo_sample(size, np.column_stack([first, second, clusters]).tolist(), scores.tolist()), sizes.astype(
            float
        )
    cells = (np.tile(clusters, 2), np.append(first * size + second, second * size + first))
    matrix = sparse.csr_array((np.append(scores, 1 - scores), cells), shape=(len(sizes), size * size))
    wins = matrix.sum(axis=0).reshape(size, size)
    is_finite = connected_components(wins > 0, connection="strong")[0] == 1
    if not is_finite:
        # Some strength would be infinite, so each pair that met gets half a win each way, resampled like a prompt.
        met = np.flatnonzero(wins + wins.T)
        prior = sparse.csr_array((np.full(len(met), 0.5), (np.arange(len(met)), met)), shape=(len(met), size * size))
        matrix = sparse.vstack([matrix, prior], format="csr")
    start = _log_strengths(matrix.sum(axis=0).reshape(1, size, size), np.zeros(size))[0]

    def finish(sums: Floats) -> Floats:
        """The logit of each strength, on which scale the intervals are near symmetric."""
        logs = _log_strengths(sums.T.reshape(-1, size, size), start)
        logits: Floats = special.logit(special.softmax(logs, axis=1)).T
        return logits

    reason = None if is_finite else "one tie added per pair, as some systems never lost or never won"
    return Sample(
        Formula(np.arange(size * size), size * size, finish, weakness=lambda _: reason), matrix
    ), sizes.astype(float)


def _log_strengths(wins: Floats, start: Floats) -> Floats:
    """Maximum likelihood by Newton's method, for a stack of win matrices."""
    games, won = wins + wins.transpose(0, 2, 1), wins.sum(axis=2)
    logs, diagonal = np.tile(start, (len(wins), 1)), np.arange(len(start))
    for _ in range(_NEWTON_STEPS):
        strengths = np.exp(logs)
        chance = strengths[:, :, None] / (strengths[:, :, None] + strengths[:, None, :])
        expected = games * chance
        information = expected * (1 - chance)
        # The added constant fixes the sum of the logarithms, which the votes leave free.
        curvature = 1.0 - information
        curvature[:, diagonal, diagonal] += information.sum(axis=2)
        step = np.linalg.solve(curvature, (won - expected.sum(axis=2))[..., None])[..., 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        logs += step / np.maximum(longest, 1.0)
        if longest.max() < 1e-5:
            break
    return logs


def _elo_sample(size: int, games: list[list[int]], scores: list[float]) -> Sample:
    """Votes keep their order; a resample scales each prompt's updates by its weight."""

    def play(weights: Floats) -> Floats:
        points = np.full((size, weights.shape[1]), ELO_START)
        steps = ELO_K * weights
        for (first, second, cluster), score in zip(games, scores, strict=True):
            expected = special.expit((points[first] - points[second]) * (np.log(10) / ELO_SCALE))
            change = steps[cluster % len(steps)] * (score - expected)
            points[first] += change
            points[second] -= change
        return points

    weights = np.random.default_rng(bootstrap.SEED).standard_exponential((_ELO_WEIGHT_ROWS, 1 + _ELO_RESAMPLES))
    weights[:, 0] = 1.0
    points = play(weights)
    return _drawn(points[:, 0], points[:, 1:], "depends on the order of the votes")
