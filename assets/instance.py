"""The Dagster instance that keeps a project's history of runs."""

import os
from pathlib import Path

from eval_platform.errors import UserError
from eval_platform.project import Project
from eval_platform.store.files import write_atomically

HOME_VARIABLE = "EVAL_PLATFORM_DAGSTER_HOME"


def dagster_home(project: Project) -> Path:
    """A team's own instance if the environment names one, else the project's."""
    if own := os.environ.get(HOME_VARIABLE):
        if not Path(own).is_dir():
            raise UserError(f"{HOME_VARIABLE} names {own}, which is no folder. Name the one that has dagster.yaml.")
        return Path(own).resolve()
    settings, wanted = (
        project.derived / "dagster" / "dagster.yaml",
        Path(__file__).with_name("dagster.yaml").read_bytes(),
    )
    if not settings.exists() or settings.read_bytes() != wanted:
        write_atomically(settings, wanted)
    return settings.parent
