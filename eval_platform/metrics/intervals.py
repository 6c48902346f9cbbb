"""Values and intervals of metrics that are not means, from their stored statistics."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from eval_platform.metrics.protocol import Settings, read_signature
from eval_platform.metrics.registry import Result, family_module
from eval_platform.stats import bootstrap
from eval_platform.stats.bootstrap import Difference, Formula, Sample
from eval_platform.stats.sums import Floats, Interval

StatisticRow = tuple[str, str | None, str, float]
"""item_id, cluster, key, value."""
FormulaMaker = Callable[[Settings, Sequence[str]], Formula]


@dataclass(frozen=True)
class Statistics:
    """One metric's statistics on one run: a row per item and a column per key, both sorted."""

    settings: Settings
    items: Sequence[str]
    clusters: Sequence[str | None]
    keys: Sequence[str]
    matrix: sparse.csr_array

    @classmethod
    def from_rows(cls, signature: str, rows: Iterable[StatisticRow], root: Path = Path()) -> Self:
        """`root` is the project, where a user's own metric is looked for."""
        item_ids, clusters, keys, values = tuple(zip(*rows, strict=True)) or ((), (), (), ())
        items, item_index = _factorised(item_ids)
        names, key_index = _factorised(keys)
        cluster_of = dict(zip(item_ids, clusters, strict=True))
        matrix = sparse.csr_array((np.array(values, float), (item_index, key_index)), shape=(len(items), len(names)))
        settings = read_signature(signature) | {"root": str(root)}
        return cls(settings, items, [cluster_of[item] for item in items], names, matrix)

    @classmethod
    def from_result(cls, result: Result, clusters: Mapping[str, str] | None = None, root: Path = Path()) -> Self:
        rows = (
            (item, clusters[item] if clusters else None, key, value)
            for item, additive in result.statistics.items()
            for key, value in additive.counts.items()
        )
        return cls.from_rows(result.signature, rows, root)

    def only(self, items: Collection[str]) -> Self:
        """These items alone, as for a slice."""
        wanted = set(items)
        return self.at([row for row, item in enumerate(self.items) if item in wanted])

    def at(self, rows: Sequence[int]) -> Self:
        matrix = self.matrix[np.array(rows, dtype=np.intp)]
        used = np.unique(matrix.indices)
        return replace(
            self,
            items=[self.items[row] for row in rows],
            clusters=[self.clusters[row] for row in rows],
            keys=[self.keys[column] for column in used],
            matrix=matrix[:, used],
        )

    @property
    def totals(self) -> dict[str, float]:
        return dict(zip(self.keys, self.matrix.sum(axis=0).tolist(), strict=True))

    def cluster_index(self) -> NDArray[np.intp]:
        """Each item's cluster as a number. An item without a cluster is one of its own."""
        if not any(self.clusters):
            return np.arange(len(self.items))
        pairs = zip(self.items, self.clusters, strict=True)
        return _factorised([f"item {item}" if name is None else f"cluster {name}" for item, name in pairs])[1]

    def sample(self, clusters: NDArray[np.intp], make_formula: FormulaMaker | None = None) -> Sample:
        formula = (make_formula or family_module(self.settings["family"]).formula)(self.settings, self.keys)
        cells = self.matrix.tocoo()
        columns = formula.columns[cells.col]
        used = columns >= 0
        shape = (int(clusters.max()) + 1, formula.width)
        return Sample(formula, sparse.csr_array((cells.data[used], (clusters[cells.row[used]], columns[used])), shape))


def interval(statistics: Statistics) -> Interval | None:
    """None where the metric is undefined on these items, as recall is without positives."""
    result = intervals(statistics)[0] if statistics.items else None
    return result if result and np.isfinite(result.value) else None


def intervals(statistics: Statistics, make_formula: FormulaMaker | None = None) -> list[Interval]:
    """For a formula with several figures, such as one per class."""
    clusters = statistics.cluster_index()
    return bootstrap.intervals(statistics.sample(clusters, make_formula), _sizes(clusters))


def paired_interval(baseline: Statistics, candidate: Statistics) -> Difference | None:
    """Candidate minus baseline on the items that both have. None if there are none, or a side is undefined."""
    shared = set(baseline.items) & set(candidate.items)
    if not shared:
        return None
    baseline, candidate = baseline.only(shared), candidate.only(shared)
    clusters = candidate.cluster_index()
    result = bootstrap.difference(baseline.sample(clusters), candidate.sample(clusters), _sizes(clusters))
    return result if np.isfinite(result.delta) else None


def _sizes(clusters: NDArray[np.intp]) -> Floats:
    return np.bincount(clusters).astype(float)


def _factorised(values: Sequence[str]) -> tuple[list[str], NDArray[np.intp]]:
    distinct = sorted(set(values))
    index = {value: position for position, value in enumerate(distinct)}
    return distinct, np.fromiter(map(index.__getitem__, values), np.intp, len(values))
