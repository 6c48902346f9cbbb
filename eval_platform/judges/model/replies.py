"""The record of paid calls, in the project's store."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eval_platform.errors import InputError
from eval_platform.project import Project

FORMAT_VERSION = 1

# A row is written before its call, at the most that the call can cost, and completed afterwards. So the cap holds
# across threads, processes and crashes.
_SCHEMA = f"""
create table if not exists calls (
    call_id integer primary key,
    request_hash text not null,
    task text not null,
    model text not null,
    called_at text not null default current_timestamp,
    reply text,
    input_tokens integer,
    output_tokens integer,
    cost_usd real
);
create index if not exists calls_by_request on calls (request_hash);
create index if not exists calls_by_cost on calls (cost_usd);
pragma user_version = {FORMAT_VERSION};
"""


@dataclass(frozen=True)
class Replies:
    project: Project

    @property
    def path(self) -> Path:
        return self.project.store / "replies.sqlite"

    def stored(self, request_hash: str) -> list[str]:
        query = "select reply from calls where request_hash = ? and reply is not null order by call_id"
        return [row["reply"] for row in self._read(query, request_hash)]

    def reserve(self, request_hash: str, task: str, model: str, most_usd: float | None, cap_usd: float) -> int | None:
        """The id of a call that may now be made, or None if it could pass the cap."""
        with self._open() as db:
            cursor = db.execute(
                "insert into calls (request_hash, task, model, cost_usd) select ?1, ?2, ?3, ?4 "
                "where coalesce(?4, 0) = 0 or (select total(cost_usd) from calls) + ?4 <= ?5",
                (request_hash, task, model, most_usd, cap_usd),
            )
            return cursor.lastrowid if cursor.rowcount else None

    def complete(
        self, call_id: int, reply: str, input_tokens: int | None, output_tokens: int | None, cost_usd: float | None
    ) -> None:
        with self._open() as db:
            db.execute(
                "update calls set reply = ?, input_tokens = ?, output_tokens = ?, cost_usd = ? where call_id = ?",
                (reply, input_tokens, output_tokens, cost_usd, call_id),
            )

    def release(self, call_id: int) -> None:
        with self._open() as db:
            db.execute("delete from calls where call_id = ?", (call_id,))

    def committed_usd(self) -> float:
        """What counts against the cap."""
        return float(sum(row["usd"] for row in self._read("select total(cost_usd) as usd from calls")))

    def totals(self) -> list[dict[str, Any]]:
        """A row per task and model. The cost is unknown if that of any call is."""
        return self._read(
            "select task, model, count(*) as n_calls, sum(input_tokens) as input_tokens, "
            "sum(output_tokens) as output_tokens, "
            "case when count(cost_usd) = count(*) then total(cost_usd) end as cost_usd "
            "from calls where reply is not null group by task, model order by task, model"
        )

    def _read(self, query: str, *parameters: str) -> list[dict[str, Any]]:
        if not self.path.exists():
            return []
        with self._open() as db:
            return [dict(row) for row in db.execute(query, parameters)]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=120, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                version = db.execute("pragma user_version").fetchone()[0]
                if version > FORMAT_VERSION:
                    raise InputError(self.path, "was written by a newer eval-platform. Upgrade to use it.")
                if not version:
                    db.executescript(f"begin immediate; {_SCHEMA} commit;")
                yield db
        except sqlite3.DatabaseError as error:
            raise InputError(self.path, f"the judge's replies cannot be read or written: {error}") from error
