"""Each item's value for each metric, with its trials averaged first."""

from pathlib import Path

from eval_platform.database import json_pointer, literal
from eval_platform.scoring.facts import MetricFacts
from eval_platform.scoring.logged import number_sql
from eval_platform.scoring.scope import IDENTITY_COLUMNS, Scope
from eval_platform.statuses import GAPS

_ITEM_COLUMNS = {"item_id": "VARCHAR", "item_hash": "UBIGINT", "cluster": "VARCHAR", "slices": "VARCHAR"}
# `n_trials` counts the trials that have a value. For `score` those are all the assigned ones.
VALUE_COLUMNS = {
    **IDENTITY_COLUMNS,
    **_ITEM_COLUMNS,
    "metric": "VARCHAR",
    "total": "DOUBLE",
    "weight": "DOUBLE",
    "n_trials": "BIGINT",
}
STATISTIC_COLUMNS = {
    **IDENTITY_COLUMNS,
    **_ITEM_COLUMNS,
    "metric": "VARCHAR",
    "key": "VARCHAR",
    "value": "DOUBLE",
    "n_trials": "BIGINT",
}
VALID_RATE = "valid_rate"


def write_measures(scope: Scope, values: Path, statistics: Path) -> None:
    """Write the values file, and the statistics file if a metric is not a mean. Each metric goes in the facts."""
    selects = [*_score_values(scope), *_logged_values(scope)]
    if selects:
        columns = ", ".join(f"{name}::{kind} as {name}" for name, kind in VALUE_COLUMNS.items())
        united = " union all by name ".join(f"({select})" for select in selects)
        scope.write(f"select {columns} from (select {scope.identity_sql}, * from ({united}))", values)


def _score_values(scope: Scope) -> list[str]:
    if not any(metric.name == "score" for metric in scope.facts.metrics):
        return []
    excluded = scope.task.valid_only_excludes
    scope.facts.metrics.append(MetricFacts(VALID_RATE, signature=f"without {', '.join(sorted(excluded)) or 'nothing'}"))
    described = ", ".join(_ITEM_COLUMNS)
    has_one_trial = scope.facts.n_trials == scope.facts.n_assigned_items
    measured = "score as total, 1 as n_trials" if has_one_trial else "avg(score) as total, count(*) as n_trials"
    return [
        f"select {described}, {literal(name)} as metric, 1 as weight, {measured} from trials "
        f"where {condition} {'' if has_one_trial else 'group by all'}"
        for name, condition in (("score", "true"), (VALID_RATE, f"status not in {literal(excluded)}"))
    ]


def _logged_values(scope: Scope) -> list[str]:
    selects = []
    for logged in scope.header.metrics:
        if logged.aggregation == "mean":
            total, weight = number_sql("metrics", logged.name), "1"
        elif logged.aggregation == "pooled":
            values = f"try_cast(metrics->{json_pointer(logged.name)} as double[])"
            total, weight = f"list_sum({values})", f"list_count({values})"
        else:
            continue
        name = f"logged_{logged.name}" if logged.name in ("score", VALID_RATE) else logged.name
        signature = f"{scope.header.harness or 'logged'}, {logged.aggregation}"
        scope.facts.metrics.append(MetricFacts(name, logged.is_rate, logged.higher_is_better, signature=signature))
        selects.append(
            f"""select {", ".join(_ITEM_COLUMNS)}, {literal(name)} as metric, total, weight, n_trials
            from (
                select item_id, avg(total) as total, avg(weight) as weight, count(*) as n_trials
                from (select item_id, {total} as total, {weight} as weight from rows
                      where coalesce(status not in {literal(GAPS)}, true))
                where total is not null group by item_id
            ) join items using (item_id)"""
        )
    return selects
