"""The last two steps of a build. Each first does whatever it needs that is stale. The caller holds the lock."""

from collections.abc import Callable

from eval_platform.database import Connection
from eval_platform.pipeline.plan import Plan
from eval_platform.publishing.pruning import prune
from eval_platform.publishing.purging import finish_purge
from eval_platform.store.decisions import read_record
from eval_platform.warehouse.copies import republish_records
from eval_platform.warehouse.location import PublishedCopy
from eval_platform.warehouse.reading import follow_move


def ensure_published(plan: Plan) -> PublishedCopy:
    copy = follow_move(plan.project)
    if copy is None or plan.is_warehouse_stale():
        from eval_platform.publishing.assembling import publish

        copy = publish(plan)
        prune(plan)
    finish_purge(plan)
    return copy


def ensure_report(plan: Plan) -> PublishedCopy:
    return _write_reports(plan, ensure_published(plan))


def refresh_records(plan: Plan, key_before: str, refill: Callable[[Connection], object] = lambda _: None) -> None:
    """Show a new record in the warehouse and the report. If they were stale at `key_before`, they stay stale."""
    if old := follow_move(plan.project):
        was_current = old.publish_key == key_before
        copy = republish_records(plan.project, old, plan.publish_key if was_current else old.publish_key, refill)
        if was_current:
            prune(plan)
        _write_reports(plan, copy)


def _write_reports(plan: Plan, copy: PublishedCopy) -> PublishedCopy:
    from eval_platform.decisions.cards import write_cards
    from eval_platform.report.writer import write_report

    record = read_record(plan.project.store)
    write_cards(plan.project, record, record.of("decision"))
    write_report(plan.project, copy, plan.config)
    plan.mark_report_written(copy.publish_key)
    return copy
