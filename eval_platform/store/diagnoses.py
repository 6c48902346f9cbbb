"""The pairs that `diagnose` was asked for. Only their names are kept: each build works the answers out afresh."""

import json
from pathlib import Path
from typing import NamedTuple

from eval_platform.errors import InputError
from eval_platform.store.files import write_atomically
from eval_platform.store.journal import ensure_store

MOST_KEPT = 10
_FILE = "diagnoses.json"


class Asked(NamedTuple):
    baseline: str
    candidate: str
    suite: str


def asked_pairs(store: Path) -> list[Asked]:
    """The latest first."""
    path = store / _FILE
    try:
        return [Asked(**entry) for entry in json.loads(path.read_bytes())] if path.exists() else []
    except (ValueError, TypeError):
        raise InputError(path, "is damaged. Delete it: it only lists the pairs that the report diagnoses.") from None


def remember_pair(store: Path, pair: Asked) -> None:
    pairs = list(dict.fromkeys([pair, *asked_pairs(store)]))[:MOST_KEPT]
    ensure_store(store)
    write_atomically(store / _FILE, json.dumps([one._asdict() for one in pairs], indent=1))
