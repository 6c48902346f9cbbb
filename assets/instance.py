"""The Dagster instance that keeps a project's history of runs."""

import os
from pathlib import Path

from eval_platform.project import Project
from eval_platform.store.files import write_atomically

HOME_VARIABLE = "EVAL_PLATFORM_DAGSTER_HOME"
_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
"""


def dagster_home(project: Project) -> Path:
    """A team's own instance if the environment names one, else the project's."""
    if own := os.environ.get(HOME_VARIABLE):
        return Path(own).resolve()
    home = project.derived / "dagster"
    if not (home / "dagster.yaml").exists():
        write_atomically(home / "dagster.yaml", _SETTINGS)
    return home
