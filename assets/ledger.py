"""The audit of every run, with its checks."""

from collections.abc import Iterator

import dagster as dg

from eval_platform.checks.expectations import BLOCKING, DESCRIPTIONS
from eval_platform.checks.registry import all_checks
from eval_platform.pipeline.ledger import CheckResult
from eval_platform.progress import report_progress
from eval_platform.warehouse.marts import ensure_landed

from .metadata import table
from .partitions import sync_partitions
from .resources import ProjectResource
from .rows import judged_items

_CHECKS = DESCRIPTIONS | {check.name: check.description for check in all_checks()}


@dg.asset(
    deps=[judged_items],
    group_name="runs",
    kinds={"greatexpectations"},
    check_specs=[
        dg.AssetCheckSpec(name, asset="run_ledger", description=description, blocking=name in BLOCKING)
        for name, description in _CHECKS.items()
    ],
)
def run_ledger(
    context: dg.AssetExecutionContext, project: ProjectResource
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    """Every run with its state. A run that fails a check is quarantined here, and the others go on to the marts."""
    with project.planned() as plan:
        report_progress("Checking pins, coverage and frozen weights")
        sync_partitions(context.instance, plan)
        results = ensure_landed(plan).results
    yield dg.MaterializeResult(
        data_version=dg.DataVersion(plan.build_key), metadata={"dagster/row_count": len(plan.runs)}
    )
    for name in _CHECKS:
        yield _check_result(name, [result for result in results if result.check_name == name])


def _check_result(name: str, results: list[CheckResult]) -> dg.AssetCheckResult:
    failed = [{"subject": result.subject, "detail": result.detail} for result in results if not result.passed]
    return dg.AssetCheckResult(
        check_name=name,
        passed=not failed,
        severity=dg.AssetCheckSeverity.ERROR if name in BLOCKING else dg.AssetCheckSeverity.WARN,
        description=f"{len(failed)} of {len(results)} failed." if failed else f"{len(results)} checked.",
        metadata={"failed": table(failed)} if failed else None,
    )
