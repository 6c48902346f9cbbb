"""Where things lie in a user's project."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock


@dataclass(frozen=True)
class Project:
    root: Path

    @property
    def config_file(self) -> Path:
        return self.root / "evals.yaml"

    @property
    def lock_file(self) -> Path:
        return self.root / "evals.lock"

    @property
    def inbox(self) -> Path:
        return self.root / "inbox"

    @property
    def store(self) -> Path:
        """The record: all that cannot be worked out again."""
        return self.root / "store"

    @property
    def derived(self) -> Path:
        """Everything here can be deleted and is rebuilt to the same numbers."""
        return self.root / ".eval-platform"

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse.duckdb"

    @property
    def report(self) -> Path:
        return self.root / "reports" / "index.html"

    @contextmanager
    def exclusive(self, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
        """Hold off other writers. The system frees the lock when its holder dies, and a thread may take it twice."""
        from filelock import Timeout

        self.derived.mkdir(parents=True, exist_ok=True)
        lock = _file_lock(self.derived / "writer.lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            on_wait()
            lock.acquire()
        try:
            yield
        finally:
            lock.release()


@cache
def _file_lock(path: Path) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(path)
