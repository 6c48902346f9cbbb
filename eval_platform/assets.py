"""Lets a checkout import its top-level `assets/` as `eval_platform.assets`. In a wheel, that package wins over this."""

from pathlib import Path

__path__ = [str(Path(__file__).parents[1] / "assets")]
