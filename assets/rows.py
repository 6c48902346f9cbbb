"""The two assets that are partitioned by system."""

from collections.abc import Sequence

import dagster as dg

from eval_platform.hashing import digest
from eval_platform.pipeline.judged import ensure_judged
from eval_platform.pipeline.raw import ensure_rows
from eval_platform.pipeline.sharing import share_judging, share_reading
from eval_platform.progress import report_progress

from .evaluations import evaluations
from .partitions import BATCHED, partition_key, selected_systems, systems
from .resources import ProjectResource, WorkersResource


def _data_version(versions: Sequence[str]) -> dg.DataVersion:
    """Dagster takes one version for a batch. Each partition's own is in its metadata."""
    return dg.DataVersion(versions[0] if len(versions) == 1 else digest(versions))


@dg.asset(partitions_def=systems, backfill_policy=BATCHED, deps=[evaluations], group_name="runs", kinds={"parquet"})
def raw_outputs(
    context: dg.AssetExecutionContext, project: ProjectResource, workers: WorkersResource
) -> dg.MaterializeResult[None]:
    """Each system's logged trials, read from the stored originals into one layout."""
    with project.planned() as plan:
        selected = selected_systems(context, plan)
        share_reading(plan, [run for system in selected for run in plan.systems[system]], workers.get(plan))
        for system in selected:
            runs = plan.systems[system]
            for run in runs:
                ensure_rows(plan, run)
            metadata = {"tasks": ", ".join(run.task for run in runs), "content_hash": plan.rows_version(system)}
            context.add_asset_metadata(metadata, partition_key=partition_key(system))
        return dg.MaterializeResult(data_version=_data_version([plan.rows_version(system) for system in selected]))


@dg.asset(partitions_def=systems, backfill_policy=BATCHED, deps=[raw_outputs], group_name="runs", kinds={"parquet"})
def judged_items(
    context: dg.AssetExecutionContext, project: ProjectResource, workers: WorkersResource
) -> dg.MaterializeResult[None]:
    """Each system's assigned trials, each with one status and a score."""
    with project.planned() as plan:
        selected = selected_systems(context, plan)
        share_judging(plan, [run for system in selected for run in plan.systems[system]], workers.get(plan))
        for number, system in enumerate(selected, 1):
            report_progress(f"Scoring {number} of {len(selected)}: {system}")
            facts = [ensure_judged(plan, run) for run in plan.systems[system]]
            metadata = {
                "dagster/partition_row_count": sum(run.n_trials or 0 for run in facts),
                "lowest_coverage": min(run.coverage or 0.0 for run in facts),
                "content_hash": plan.judged_version(system),
            }
            context.add_asset_metadata(metadata, partition_key=partition_key(system))
        return dg.MaterializeResult(data_version=_data_version([plan.judged_version(system) for system in selected]))
