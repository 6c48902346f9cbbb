"""On whose behalf the judge model is asked, and whether calls are made or only counted."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Preview:
    """The calls that are not yet stored. Costs are None where the model's price is unknown."""

    requests: set[str] = field(default_factory=set)
    likely_usd: float | None = 0.0
    most_usd: float | None = 0.0

    def add(self, request_hash: str, likely_usd: float | None, most_usd: float | None) -> None:
        if request_hash not in self.requests:
            self.requests.add(request_hash)
            self.likely_usd = None if likely_usd is None else (self.likely_usd or 0) + likely_usd
            self.most_usd = None if most_usd is None else (self.most_usd or 0) + most_usd


RUN_ID: ContextVar[str | None] = ContextVar("run_id", default=None)
PREVIEW: ContextVar[Preview | None] = ContextVar("preview", default=None)


@contextmanager
def asking_for(run_id: str) -> Iterator[None]:
    """Replies used within are noted under the run, so that purging it can erase them."""
    token = RUN_ID.set(run_id)
    try:
        yield
    finally:
        RUN_ID.reset(token)


@contextmanager
def previewing() -> Iterator[Preview]:
    """Within, calls are counted and none is made."""
    token = PREVIEW.set(preview := Preview())
    try:
        yield preview
    finally:
        PREVIEW.reset(token)
