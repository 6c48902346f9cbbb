"""The code location that `workspace.yaml`, `eval-platform ui` and `eval-platform build` all load."""

import dagster as dg

from . import jobs, ledger, marts, published, rows
from .resources import ProjectResource, WorkersResource

defs = dg.Definitions(
    assets=[rows.raw_outputs, rows.judged_items, ledger.run_ledger, marts.marts, published.warehouse, published.report],
    jobs=[jobs.score_systems, jobs.publish],
    resources={"project": ProjectResource(), "workers": WorkersResource()},
    # The steps run one after another, and a process for each would import Dagster anew.
    executor=dg.in_process_executor,
)
