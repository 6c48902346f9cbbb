"""Brings the private database up to date: the ledger lands in it, then dbt builds and audits the marts."""

import json
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from eval_platform.database import connect, identifier, records
from eval_platform.errors import BlockedError
from eval_platform.pipeline.ledger import CheckResult
from eval_platform.pipeline.plan import Plan
from eval_platform.plugins import package_modules
from eval_platform.publishing.audit import audit, raise_if_blocked
from eval_platform.store.files import write_atomically
from eval_platform.warehouse.dbt_runner import DATABASE, dbt_build
from eval_platform.warehouse.sources import Files, create_file_views


@dataclass(frozen=True)
class Landed:
    results: list[CheckResult]
    files: dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Built:
    is_audited: bool
    """Every model was built and every test passed."""
    results: list[dict[str, Any]]
    """dbt's result for each model and test."""
    log: str

    def raise_if_failed(self) -> None:
        if not self.is_audited:
            failed = [f"{r['unique_id']}: {r['message']}" for r in self.results if r["status"] in ("error", "fail")]
            details = "\n".join(failed) or self.log[-2000:]
            raise BlockedError(f"Nothing was published; the last warehouse stays. dbt's audit failed:\n{details}")


def ensure_landed(plan: Plan) -> Landed:
    folder = plan.build_folder
    if (stamp := _read_stamp(plan, "landed")) and not plan.stale_systems():
        return Landed([CheckResult(**result) for result in stamp["results"]], stamp["files"])
    for name in ("built", "landed"):
        (folder / f"{name}.json").unlink(missing_ok=True)
    ledger = audit(plan)
    if (folder / "unfinished").exists():
        shutil.rmtree(folder)  # a build was cut off in here; starting afresh is surer than mending
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "unfinished").touch()
    files = {}
    with connect(folder / DATABASE) as db:
        db.execute("begin; create schema if not exists landing")
        for module in package_modules("eval_platform.publishing.landing"):
            for name, source in module.sources(ledger).items():
                if isinstance(source, Files):
                    paths = [str(path.relative_to(plan.project.derived)) for path in dict.fromkeys(source.paths)]
                    files[name] = {"paths": paths, "columns": source.columns}
                else:
                    rows = records(source.rows, source.columns)
                    db.execute(f"create or replace table {source.schema}.{identifier(name)} as from {rows}")
        create_file_views(db, plan.project.derived, files)
        db.execute("commit")
    (folder / "unfinished").unlink()
    landed = Landed(ledger.results, files)
    _write_stamp(plan, "landed", asdict(landed))
    return landed


def ensure_built(plan: Plan, on_line: Callable[[str], object] = lambda _: None) -> Built:
    folder = plan.build_folder
    if (folder / "unfinished").exists():
        (folder / "landed.json").unlink(missing_ok=True)
    raise_if_blocked(ensure_landed(plan).results)
    if stamp := _read_stamp(plan, "built"):
        return Built(True, stamp["results"], "")
    (folder / "unfinished").touch()
    built = Built(*dbt_build(folder, on_line))
    if built.is_audited:
        (folder / "unfinished").unlink()
        _write_stamp(plan, "built", {"results": built.results})
    return built


def is_built(plan: Plan) -> bool:
    return _read_stamp(plan, "built") is not None and not plan.stale_systems()


def _read_stamp(plan: Plan, name: str) -> dict[str, Any] | None:
    path = plan.build_folder / f"{name}.json"
    stamp: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}
    is_current = stamp.get("for") == [plan.build_key, str(plan.project.root)] and (path.parent / DATABASE).exists()
    return stamp if is_current else None


def _write_stamp(plan: Plan, name: str, content: dict[str, Any]) -> None:
    stamp = {"for": [plan.build_key, str(plan.project.root)]} | content
    write_atomically(plan.build_folder / f"{name}.json", json.dumps(stamp))
