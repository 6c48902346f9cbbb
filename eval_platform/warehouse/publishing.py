"""Publishes a read-only copy in a fresh folder, and swaps the `warehouse.duckdb` link to it.

Renaming a file over the warehouse instead would be unsafe: an analyst's leftover write-ahead log would break it.
"""

import json
import shutil
import uuid
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from eval_platform.clock import now
from eval_platform.database import Connection, connect, fetch, identifier, literal
from eval_platform.errors import InputError
from eval_platform.pipeline.plan import Plan
from eval_platform.project import Project
from eval_platform.store.files import PARTIAL_SUFFIX, sync, write_atomically
from eval_platform.warehouse.location import PublishedCopy, copies_folder, current_copy
from eval_platform.warehouse.records import write_record_tables
from eval_platform.warehouse.sources import create_file_views

# So that older DuckDB clients can read the file.
STORAGE_VERSION = "v1.2.0"
MACROS = Path(__file__).with_name("macros.sql")


def publish(plan: Plan) -> PublishedCopy:
    """Publish the marts, building them first if they are stale. Nothing unaudited gets past. Needs the lock."""
    from eval_platform.decisions.gating import review_gates
    from eval_platform.diagnosis.tables import write_diagnosis_tables
    from eval_platform.warehouse.dbt_runner import DATABASE
    from eval_platform.warehouse.dictionary import describe
    from eval_platform.warehouse.marts import ensure_built, ensure_landed

    project = plan.project
    if project.warehouse.exists() and not project.warehouse.is_symlink() and not copies_folder(project).exists():
        raise InputError(project.warehouse, "was not published from here, and is in the way. Move it elsewhere.")
    ensure_built(plan).raise_if_failed()
    with connect(plan.build_folder / DATABASE, read_only=True) as db:
        review_gates(plan, db)
    audit_keys = {run.run_id: plan.audit_key(run) for run in plan.candidates}
    files = ensure_landed(plan).files
    copy = PublishedCopy(_fresh_folder(project), str(project.root), plan.publish_key, now(), audit_keys, files)
    copy = replace(copy, correction=plan.config.comparisons.correction)
    with connect() as db:
        db.execute(f"attach {literal(plan.build_folder / DATABASE)} as built (read_only)")
        attach_new(db, copy.own)
        create_file_views(db, project.derived, files)
        marts = "database_name = 'built' and schema_name = 'main'"
        for table in fetch(db, f"select table_name as name from duckdb_tables() where {marts}"):
            db.execute(
                f"create table {identifier(table['name'])} as from built.{identifier(table['name'])} order by all"
            )
        write_record_tables(db, project)
        for view in fetch(db, f"select sql from duckdb_views() where {marts} and not internal"):
            db.execute(view["sql"])
        db.execute("create view calls as select * exclude (judged_key) from files.calls")
        write_diagnosis_tables(db, project, plan.config)
        db.execute(MACROS.read_text())
        describe(db)
        db.execute("commit; checkpoint")
    _swap(project, copy)
    return copy


def attach_new(db: Connection, path: Path) -> None:
    """Make a new file the connection's default database, and begin a transaction on it."""
    # A small block keeps a file of many small tables small.
    options = f"storage_version {literal(STORAGE_VERSION)}, block_size 16384"
    db.execute(
        f"attach {literal(path)} as warehouse ({options}); use warehouse; set preserve_insertion_order = true; begin"
    )


def repoint(project: Project) -> PublishedCopy | None:
    """Publish the current copy again, with views that lead to where the project lies now."""
    with project.exclusive():
        old = current_copy(project)
        if old is None or old.root == str(project.root):
            return old
        copy = replace(old, folder=_fresh_folder(project), root=str(project.root))
        shutil.copyfile(old.own, copy.own)
        with connect(copy.own) as db:
            create_file_views(db, project.derived, copy.files)
        _swap(project, copy)
        return copy


def republish_records(
    project: Project, old: PublishedCopy, publish_key: str, refill: Callable[[Connection], object] = lambda _: None
) -> PublishedCopy:
    """Publish `old` again with today's records, and without dbt. `refill` may renew other tables. Needs the lock."""
    copy = replace(old, folder=_fresh_folder(project), publish_key=publish_key, published_at=now())
    shutil.copyfile(old.own, copy.own)
    with connect(copy.own) as db:
        db.execute("set preserve_insertion_order = true")
        write_record_tables(db, project)
        refill(db)
    _swap(project, copy)
    return copy


def _fresh_folder(project: Project) -> Path:
    folder = copies_folder(project) / uuid.uuid4().hex[:16]
    (folder / "own").mkdir(parents=True)
    return folder


def _swap(project: Project, copy: PublishedCopy) -> None:
    shutil.copyfile(copy.own, copy.shared)
    for path in (copy.own, copy.shared):
        sync(path)
        path.chmod(0o444)
    write_atomically(copy.folder / "copy.json", json.dumps({k: v for k, v in asdict(copy).items() if k != "folder"}))
    link = project.derived / f"link{PARTIAL_SUFFIX}"
    link.unlink(missing_ok=True)
    link.symlink_to(copy.shared.relative_to(project.root))
    link.replace(project.warehouse)
    sync(project.root)
