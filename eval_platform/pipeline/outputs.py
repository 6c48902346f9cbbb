"""The last two steps of a build. Each first does whatever it needs that is stale. The caller holds the lock."""

from eval_platform.pipeline.plan import Plan
from eval_platform.pipeline.purging import finish_purge
from eval_platform.warehouse.location import PublishedCopy
from eval_platform.warehouse.pruning import prune
from eval_platform.warehouse.publishing import publish
from eval_platform.warehouse.reading import follow_move


def ensure_published(plan: Plan) -> PublishedCopy:
    copy = follow_move(plan.project)
    if copy is None or plan.is_warehouse_stale():
        copy = publish(plan)
        prune(plan)
    finish_purge(plan)
    return copy


def ensure_report(plan: Plan) -> PublishedCopy:
    from eval_platform.report.writer import write_report

    copy = ensure_published(plan)
    write_report(plan.project, copy, plan.config)
    plan.mark_report_written(copy.publish_key)
    return copy
