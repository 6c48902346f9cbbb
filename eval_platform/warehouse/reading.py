"""Opens the published warehouse."""

from eval_platform.database import Connection, Row, connect, fetch
from eval_platform.errors import UserError
from eval_platform.project import Project
from eval_platform.warehouse.location import PublishedCopy, current_copy

# `not_quarantined` gives these checks' findings together.
_IN_QUARANTINE_REASON = ("version_pins", "coverage", "judgeable")


def follow_move(project: Project) -> PublishedCopy | None:
    """The published copy, with its views pointed at where the project lies now."""
    copy = current_copy(project)
    if copy is not None and copy.root != str(project.root):
        from eval_platform.warehouse.publishing import repoint

        return repoint(project)
    return copy


def open_warehouse(project: Project) -> Connection:
    copy = follow_move(project)
    if copy is None:
        fix = "Run `eval-platform build`." if project.store.is_dir() else "Run `eval-platform ingest PATH` first."
        raise UserError(f"There is no warehouse in {project.root}. {fix}")
    return connect(copy.own, read_only=True)


def failed_checks(db: Connection) -> list[Row]:
    return fetch(
        db,
        f"select * from check_results where not passed and check_name not in {_IN_QUARANTINE_REASON} "
        "order by check_name <> 'not_quarantined', check_name, subject",
    )
