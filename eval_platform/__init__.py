"""From evaluation logs to a checked warehouse, intervals that hold, and release gates."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eval_platform.api import Warehouse, open_project
    from eval_platform.errors import UserError

__version__ = "0.1.0"
__all__ = ["UserError", "Warehouse", "open_project"]
_HOMES = {"UserError": "errors", "Warehouse": "api", "open_project": "api"}


def __getattr__(name: str) -> object:
    """Imports on first use, so that the command line starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'eval_platform' has no attribute '{name}'")
    return getattr(import_module(f"eval_platform.{_HOMES[name]}"), name)
