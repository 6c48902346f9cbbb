"""The two halves of a build."""

import dagster as dg

from .ledger import run_ledger
from .rows import judged_items, raw_outputs

score_systems = dg.define_asset_job(
    "score_systems", [raw_outputs, judged_items], description="Reads and judges the chosen systems' runs."
)
publish = dg.define_asset_job(
    "publish",
    dg.AssetSelection.assets(run_ledger).downstream(),
    description="Audits all runs, builds the marts, and publishes the warehouse and the report.",
)
