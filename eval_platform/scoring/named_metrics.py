"""The metrics that are worked out in Python: those that a task names, and a harness's that are not means."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from eval_platform.errors import UserError
from eval_platform.metrics import registry
from eval_platform.metrics.protocol import JudgedTrial, MetricError, Run, UnavailableError
from eval_platform.metrics.registry import Result
from eval_platform.readers.protocol import BUILT_IN
from eval_platform.scoring.facts import MetricFacts
from eval_platform.scoring.scope import Scope, UnjudgeableError

PLAIN_AGGREGATIONS = ("mean", "nanmean", "pooled")
_BATCH_ROWS = 10_000


def measure_named(scope: Scope) -> list[Result]:
    """A metric that the run cannot give is a notice, or, if it is the primary one, quarantines the run."""
    task, facts = scope.task, scope.facts
    implied = [metric.name for metric in scope.header.metrics if metric.aggregation == BUILT_IN]
    facts.primary = implied[0] if implied and "primary" not in task.model_fields_set else task.primary
    logged = {
        m.name: m for m in scope.header.metrics if m.aggregation not in (*PLAIN_AGGREGATIONS, BUILT_IN, "unknown")
    }
    # Where a log or a judge has a metric of the same name, theirs stands.
    taken = {*logged, *(metric.name for metric in facts.metrics)}
    names = [name for name in dict.fromkeys([*implied, *registry.requested(task)]) if name not in taken]
    if not names and not logged:
        return []
    needs_text = bool(logged) or any(registry.describe(name, task).family != "trials" for name in names)
    run = Run(_trials(scope, needs_text), task, scope.config, scope.project.root, scope.task_name)
    awaits_test_split = _settle_thresholds(scope, run)
    jobs: dict[str, Callable[[], Result]] = {n: partial(registry.measure_logged, m, run) for n, m in logged.items()}
    jobs |= {name: partial(registry.measure, name, run) for name in names}
    results = []
    for name, job in jobs.items():
        try:
            n_failed = len(run.failed_calls)
            results.append(job())
            if name == facts.primary:
                if len(run.failed_calls) > n_failed:
                    _require_coverage(scope, results[-1], run.failed_calls[-1])
                _note_unmeasured(scope, results[-1], len(run.held_out))
        except UserError as error:
            is_passing = isinstance(error, UnavailableError) or not isinstance(error, MetricError) or run.failed_calls
            scope.should_retry |= bool(is_passing)
            if name == facts.primary and not awaits_test_split:
                raise (UserError if is_passing else UnjudgeableError)(f"the primary metric {error}") from error
            facts.notices.append(f"The metric {error}" if isinstance(error, MetricError) else f"{name}: {error}")
    if run.failed_calls:
        scope.should_retry = True
        facts.notices.append(
            f"The judge model failed on {len(run.failed_calls)} of the metrics' calls ({run.failed_calls[-1]}), "
            "so those trials have no value. The next build tries them again."
        )
    for result in results:
        metric = result.metric
        facts.metrics.append(
            MetricFacts(metric.name, metric.is_rate, metric.higher_is_better, bool(result.means), result.signature)
        )
    return results


def _require_coverage(scope: Scope, result: Result, error: str) -> None:
    """An outage of the judge model must not decide a rank or a gate."""
    coverage = sum(mean.n_trials for mean in result.means.values()) / (scope.facts.n_trials or 1)
    if coverage < (least := scope.config.min_coverage_of(scope.task_name)):
        raise UnavailableError(
            f"{result.metric.name} covers {coverage:.2%} of the trials, below min_coverage {least:g}, "
            f"since the judge model failed: {error}"
        )


def _note_unmeasured(scope: Scope, result: Result, n_trials: int) -> None:
    """The trials without a value may be the hard ones, and the primary metric ranks the system all the same."""
    n_measured = sum(item.n_trials for part in (result.means, result.statistics) for item in part.values())
    if n_measured < scope.config.min_coverage_of(scope.task_name) * n_trials:
        scope.facts.notices.append(
            f"The primary metric {result.metric.name} has a value on only {n_measured} of {n_trials} trials, "
            "so ranks and comparisons leave the others out."
        )


def _settle_thresholds(scope: Scope, run: Run) -> bool:
    """Note the thresholds in the facts. True if they were chosen on a run that has no test split yet."""
    classes = scope.task.classes
    if classes.threshold is None:
        return False
    from eval_platform.metrics.thresholds import thresholds_of

    frozen = scope.lock.thresholds.get(scope.task_name, {}).get(scope.system, {})
    run.frozen_thresholds = frozen.get(classes.threshold_rule)
    with suppress(MetricError):  # The metrics that need them say what is wrong.
        scope.facts.thresholds = {label: chosen.model_dump() for label, chosen in thresholds_of(run).items()}
    splits = {(trial.split or "").casefold() for trial in run.trials}
    return bool(scope.facts.thresholds) and splits == {classes.threshold.choose_on.casefold()}


def _trials(scope: Scope, needs_text: bool) -> list[JudgedTrial]:
    if not needs_text:
        rows = scope.db.execute("select item_id, trial, status, score from trials order by item_id, trial").fetchall()
        return [JudgedTrial(*row) for row in rows]
    cursor = scope.db.execute(
        """select item_id, trial, status, score, input, output, extracted, reference, choices, confidence, split,
            details, tags, tool_calls, metrics, verdict_metrics
        from judged"""
    )

    @lru_cache(maxsize=1024)
    def merged(*objects: str | None, **known: object) -> dict[str, Any]:
        """Rows that have the same tags share one object."""
        parsed = [json.loads(text) for text in objects if text]
        return {key: value for part in (known, *parsed) for key, value in part.items() if value is not None}

    def trial(*row: Any) -> JudgedTrial:
        reference, choices, confidence, split, details, tags, tool_calls, metrics, verdict_metrics = row[7:]
        fields, values = merged(details, tags, tool_calls=tool_calls), merged(metrics, verdict_metrics)
        own: Any = (*row[:7], reference or (), merged(choices) or None, confidence, split, fields, values)
        return JudgedTrial(*own)

    trials = []
    while batch := cursor.fetchmany(_BATCH_ROWS):
        trials += [trial(*row) for row in batch]
    return sorted(trials, key=lambda trial: (trial.item_id, trial.trial))
