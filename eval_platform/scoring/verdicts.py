"""Gives each logged trial its verdict, from the log or from a judge."""

import json
from pathlib import Path
from typing import Any

from eval_platform.database import literal, parquet
from eval_platform.judges.protocol import Case, Judge
from eval_platform.judges.registry import judge_version, make_judge
from eval_platform.metrics.registry import requested
from eval_platform.scoring.facts import MetricFacts
from eval_platform.scoring.logged import SETTLED_STATUS, logged_score, logged_verdict_sql
from eval_platform.scoring.scope import Scope, UnjudgeableError
from eval_platform.store.files import replacing

# What `judged` adds to a row and `trials` publishes. A missing trial has NULL in all but `status` and `score`.
VERDICT_COLUMNS = {
    "status": "VARCHAR",
    "score": "DOUBLE",
    "stage": "VARCHAR",
    "extracted": "VARCHAR",
    "reason": "VARCHAR",
    "is_unsure": "BOOLEAN",
}
_BATCH_ROWS = 2_000


def judge_rows(scope: Scope, cache: Path) -> None:
    """Create `judged`: `rows` with `VERDICT_COLUMNS` and the judge's further metrics as JSON in `verdict_metrics`."""
    score_from, score = logged_score(scope)
    name = scope.task.judge or _default_judge(scope, has_score=score is not None)
    facts = scope.facts
    facts.judge, facts.judge_version = name, judge_version(name, scope.task_name, scope.config, scope.project.root)
    if name == "logged":
        if score is None and not (scope.header.metrics or requested(scope.task)):
            raise UnjudgeableError("`judge: logged` needs scores, and the log has none. Use `judge: cascade`")
        facts.score_from = score_from
        columns, source = logged_verdict_sql(score_from, score), "rows"
    else:
        if name == "cascade" and not _has_references(scope):
            raise UnjudgeableError("no item has a reference or a score. Give the task a `dataset` with references")
        if not cache.exists():
            _write_verdicts(scope, make_judge(name, scope.task_name, scope.config, scope.project), cache)
        source = f"(select *, {SETTLED_STATUS} as settled from rows) as rows left join {parquet(cache)} as verdict using (item_id, trial)"
        columns = {column: f"verdict.{column}" for column in VERDICT_COLUMNS} | {
            "status": "coalesce(settled, verdict.status)",
            "score": "coalesce(verdict.score, 0)",
            "stage": "coalesce(verdict.stage, 'logged')",
            "verdict_metrics": "verdict.metrics",
        }
        scope.should_retry |= scope.db.sql(f"from {parquet(cache)} where status = 'infra' limit 1").shape[0] > 0
    if name != "logged" or score is not None:
        facts.metrics.append(MetricFacts("score", signature=facts.judge_version))
    added = VERDICT_COLUMNS | {"verdict_metrics": "VARCHAR"}
    selected = ", ".join(f"({columns.get(column, 'null')})::{kind} as {column}" for column, kind in added.items())
    scope.db.execute(f"create view judged as select rows.* exclude (status, score), {selected} from {source}")


def _default_judge(scope: Scope, *, has_score: bool) -> str:
    if has_score or scope.header.metrics:
        return "logged"
    # With metrics to measure and nothing to judge, or to judge against, the task simply has no score.
    return "logged" if requested(scope.task) and not (_has_references(scope) and _has_outputs(scope)) else "cascade"


def _has_outputs(scope: Scope) -> bool:
    return bool(scope.one("select count(*) as n from rows where output <> ''")["n"])


def _has_references(scope: Scope) -> bool:
    return bool(scope.one("select count(reference_hash) as n from items")["n"])


def _write_verdicts(scope: Scope, judge: Judge, cache: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {"VARCHAR": pa.string(), "DOUBLE": pa.float64(), "BOOLEAN": pa.bool_()}
    columns = {"item_id": "VARCHAR", "trial": "VARCHAR", **VERDICT_COLUMNS, "metrics": "VARCHAR"}
    schema = pa.schema({name: types[kind] for name, kind in columns.items()})
    rows = scope.db.execute(
        f"""select item_id, trial, coalesce(output, {literal("")}), input, reference, choices, answer_type, finish_reason,
            tags, details
        from rows where ({SETTLED_STATUS}) is null"""
    )
    with replacing(cache) as partial, pq.ParquetWriter(partial, schema, compression="zstd") as writer:
        while batch := rows.fetchmany(_BATCH_ROWS):
            cases = [_case(*row) for row in batch]
            verdicts = [
                {"item_id": case.item_id, "trial": case.trial}
                | {column: getattr(verdict, column) for column in VERDICT_COLUMNS}
                | {"metrics": json.dumps(verdict.metrics) if verdict.metrics else None}
                for case, verdict in zip(cases, judge.judge(cases), strict=True)
            ]
            writer.write_table(pa.Table.from_pylist(verdicts, schema))


def _case(*row: Any) -> Case:
    item_id, trial, output, question, reference, choices, answer_type, finish_reason, tags, details = row
    fields = json.loads(details or "{}") | json.loads(tags or "{}")
    choices = json.loads(choices) if choices else None
    return Case(item_id, trial, output, question, reference or (), choices, answer_type, finish_reason, fields)
