"""Materialises what is stale, in this process. The command line builds through here."""

from itertools import groupby

import dagster as dg

from eval_platform.pipeline.audit import raise_if_blocked
from eval_platform.pipeline.plan import Plan
from eval_platform.warehouse.marts import ensure_landed

from .definitions import defs
from .instance import dagster_home
from .partitions import NAME, partition_key, sync_partitions
from .resources import ProjectResource

# Each Dagster run has a fixed cost. Past this many, one run spans the gaps, and passes quickly over what is fresh.
_MAX_RANGES = 3
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialise_stale(plan: Plan) -> None:
    """The caller holds the project's lock."""
    with dg.DagsterInstance.from_config(str(dagster_home(plan.project))) as instance:
        sync_partitions(instance, plan)
        stale = {partition_key(system) for system in plan.stale_systems()}
        for first, last in stale_ranges(list(instance.get_dynamic_partitions(NAME)), stale):
            tags = {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
            _run("score_systems", plan, instance, tags)
        _run("publish", plan, instance, {})


def stale_ranges(keys: list[str], stale: set[str]) -> list[tuple[str, str]]:
    stretches = [list(group) for is_stale, group in groupby(keys, stale.__contains__) if is_stale]
    ranges = [(stretch[0], stretch[-1]) for stretch in stretches]
    return ranges if len(ranges) <= _MAX_RANGES else [(ranges[0][0], ranges[-1][1])]


def _run(job: str, plan: Plan, instance: dg.DagsterInstance, tags: dict[str, str]) -> None:
    resources = {"project": ProjectResource(root=str(plan.project.root))}
    try:
        defs.resolve_job_def(job).execute_in_process(_QUIET, instance, tags=tags, resources=resources)
    except dg.DagsterError:
        if job == "publish":  # a blocking check is best explained in its own words
            raise_if_blocked(ensure_landed(plan).results)
        raise
