"""A build, its two halves, and the taking in of the inbox."""

import dagster as dg

from eval_platform.automation.inbox import take_inbox
from eval_platform.config.load import load_config

from .ledger import run_ledger
from .resources import ProjectResource
from .rows import judged_items, raw_outputs

# The ledger reports the partitions' checks itself, for all systems at once.
_SCORING = dg.AssetSelection.assets(raw_outputs, judged_items).without_checks()
_PUBLISHING = dg.AssetSelection.assets(run_ledger).downstream()

score_systems = dg.define_asset_job("score_systems", _SCORING, description="Reads and judges the chosen systems' runs.")
publish = dg.define_asset_job(
    "publish", _PUBLISHING, description="Audits all runs, builds the marts, and publishes the warehouse and the report."
)
build = dg.define_asset_job("build", _SCORING | _PUBLISHING, description="Scores the chosen systems, then publishes.")


@dg.op
def ingest_arrivals(context: dg.OpExecutionContext, project: ProjectResource) -> None:
    result = take_inbox(project.get(), load_config(project.get().config_file))
    context.log.info(f"Runs stored: {len(result.stored)}. Known before: {len(result.known)}.")
    for warning in (*result.notices, *result.errors):
        context.log.warning(str(warning))


@dg.job
def ingest_inbox() -> None:
    """Stores the logs that have landed in the watched folders."""
    ingest_arrivals()
