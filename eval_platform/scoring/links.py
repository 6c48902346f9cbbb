"""What ties an item to things outside its run: the original that it is a variant of, and its day of publication."""

from pathlib import Path

from eval_platform.scoring.scope import Scope
from eval_platform.scoring.slicing import tag_sql

LINKS_FILE = "links.parquet"


def write_links(scope: Scope, folder: Path) -> None:
    """Only a perturbed twin or a task with dated items gets the file."""
    is_perturbed, dated_by = scope.task.exposure == "perturbed", scope.task.dated_by
    if not (is_perturbed or dated_by):
        return
    written = tag_sql(dated_by) if dated_by else "null"
    if dated_by == "created_at":
        written = f"coalesce({written}, created_at::varchar)"
    # Only year-first days are read: 03/04/2026 is two days.
    day = r"try_cast(replace(regexp_extract(trim(written), '^\d{4}[-/.]\d\d?[-/.]\d\d?'), '.', '-') as date)"
    scope.db.execute(
        f"""create table links as
        select item_id, trim(min({tag_sql("twin_item")})) as twin_item, min({written})::varchar as written
        from described group by item_id"""
    )
    scope.write(f"select item_id, twin_item, {day} as dated_on from links", folder / LINKS_FILE)
    seen = scope.one(
        f"""select count(*) - count({day}) as n_undated,
            min(written) filter ({day} is null) as unread from links"""
    )
    if dated_by and seen["n_undated"]:
        example = f", such as '{seen['unread'][:40]}'" if seen["unread"] else ""
        scope.facts.notices.append(
            f"{seen['n_undated']} items have no day in '{dated_by}'{example}, and are left out of `cutoff_gaps`. "
            "Write it like 2026-03-01."
        )
