"""The published warehouse, as the report's sections see it."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from eval_platform.config.model import Config
from eval_platform.database import Connection, Row, fetch, literal
from eval_platform.metrics.registry import describe
from eval_platform.report.blocks import ItemFilter
from eval_platform.report.wording import RATE, Measure


def grouped(rows: Iterable[Row], *columns: str) -> dict[Any, list[Row]]:
    """By one column's value, or by the tuple of several, in order of first appearance."""
    groups = defaultdict(list)
    for row in rows:
        groups[row[columns[0]] if len(columns) == 1 else tuple(row[name] for name in columns)].append(row)
    return dict(groups)


@dataclass(frozen=True)
class Scope:
    """A suite or a task, with its systems' results on the primary metric: the ranked ones first, best first."""

    kind: Literal["suite", "task"]
    name: str
    measure: Measure
    tasks: list[str]
    standings: list[Row]

    @property
    def label(self) -> str:
        return f"{self.name} suite" if self.kind == "suite" else self.name

    @property
    def ranked(self) -> list[Row]:
        return [row for row in self.standings if row["unranked_because"] is None]

    @property
    def where(self) -> str:
        return f"scope = {literal(self.kind)} and name = {literal(self.name)}"

    @property
    def items(self) -> ItemFilter:
        return {"task": self.tasks[0]}


@dataclass
class Published:
    db: Connection
    config: Config

    def rows(self, query: str) -> list[Row]:
        """A number that is not finite comes back as None."""
        rows = fetch(self.db, query)
        for row in rows:
            for name, value in row.items():
                if type(value) is float and not math.isfinite(value):
                    row[name] = None
        return rows

    def column(self, query: str) -> list[Any]:
        return [value for (value,) in self.db.execute(query).fetchall()]

    @cached_property
    def runs(self) -> list[Row]:
        return self.rows("from runs where state = 'published' order by task, system")

    @cached_property
    def systems(self) -> list[str]:
        """In the order of the first leaderboard that holds them."""
        ranked = (row["system"] for scope in self.scopes for row in scope.standings)
        return list(dict.fromkeys([*ranked, *(run["system"] for run in self.runs)]))

    def measure(self, task: str, metric: str) -> Measure:
        if metric == "score":
            return RATE
        known = describe(metric, self.config.task(task))
        return Measure(metric, known.is_rate, known.higher_is_better)

    def shows_text(self, task: str) -> bool:
        return self.config.report.item_text and not self.config.task(task).private

    @cached_property
    def scopes(self) -> list[Scope]:
        """What a gate decides on comes first, then suites, then the tasks that say most."""
        gated = {("suite", gate.suite) if gate.suite else ("task", gate.task) for gate in self.config.gates.values()}
        return sorted(
            [*self._suite_scopes(), *self._task_scopes()],
            key=lambda scope: (
                (scope.kind, scope.name) not in gated,
                scope.kind != "suite",
                -len(scope.ranked),
                -max(row.get("n_items") or 0 for row in scope.standings),
                scope.name,
            ),
        )

    @property
    def task_scopes(self) -> list[Scope]:
        return [scope for scope in self.scopes if scope.kind == "task"]

    def _suite_scopes(self) -> Iterable[Scope]:
        scores = self.rows("from suite_scores where aggregation = 'weighted' and value is not null")
        for name, rows in grouped(scores, "suite").items():
            members = sorted(self.config.suites[name].members, key=lambda member: -member.weight)
            tasks = list(dict.fromkeys(member.task for member in members))
            yield Scope("suite", name, RATE, tasks, self._in_order(rows, RATE))

    def _task_scopes(self) -> Iterable[Scope]:
        scores = self.rows("from slice_metrics where slice_key = 'all' and value is not null")
        for task, rows in grouped(scores, "task").items():
            by_metric = grouped(rows, "metric")
            if (primary := self.config.task(task).primary) in by_metric:
                measure = self.measure(task, primary)
                yield Scope("task", task, measure, [task], self._in_order(by_metric[primary], measure))

    def _in_order(self, rows: list[Row], measure: Measure) -> list[Row]:
        for row in rows:
            is_ablation = self.config.system(row["system"]).ablation
            is_comparable = row.get("is_comparable", True)
            row["unranked_because"] = "ablation" if is_ablation else None if is_comparable else "not comparable"
        return sorted(
            rows, key=lambda row: (bool(row["unranked_because"]), -measure.merit(row["value"]), row["system"])
        )
