"""The code location that `workspace.yaml`, `eval-platform ui` and `eval-platform build` all load."""

import dagster as dg

from . import evaluations, jobs, ledger, marts, published, rows, sensors
from .resources import ProjectResource, WorkersResource

defs = dg.Definitions(
    assets=[
        evaluations.evaluations,
        rows.raw_outputs,
        rows.judged_items,
        ledger.run_ledger,
        marts.marts,
        published.warehouse,
        published.report,
    ],
    asset_checks=[ledger.not_quarantined],
    jobs=[jobs.build, jobs.score_systems, jobs.publish, jobs.ingest_inbox, evaluations.evaluate_checkpoints],
    sensors=[sensors.inbox, sensors.stale_data, sensors.webhook],
    schedules=[evaluations.checkpoints],
    resources={"project": ProjectResource(), "workers": WorkersResource()},
    # The steps run one after another, and a process for each would import Dagster anew.
    executor=dg.in_process_executor,
)
